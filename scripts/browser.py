"""Chromium, a local copy of the site and a real JupyterLab, for tests and benchmarks."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

SITE = Path(__file__).parents[1] / "jupyter_book" / "_build" / "html"
_DISABLED_FEATURES = "gpu quic background-networking component-update sync"


@contextmanager
def launch_chromium() -> Iterator[Any]:
    """The system's browser: `chromium`, or the program that $CHROMIUM names."""
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if program is None:
        raise RuntimeError("Install chromium, or set CHROMIUM to a Chromium-based browser.")
    with sync_playwright() as playwright:
        flags = [f"--disable-{feature}" for feature in _DISABLED_FEATURES.split()]
        yield playwright.chromium.launch(
            executable_path=program, args=flags, ignore_default_args=["--hide-scrollbars"]
        )


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *args: Any) -> None:
        pass


@contextmanager
def serve_site() -> Iterator[str]:
    """The address of the built book, on loopback and under a sub-path, as on GitHub Pages."""
    handler = partial(_Handler, directory=str(SITE.parent))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{SITE.name}/"
        server.shutdown()


@contextmanager
def start_jupyterlab(directory: Path) -> Iterator[str]:
    """Runs `course lab` on directory/course, with settings of its own, and gives its address."""
    token = secrets.token_hex()
    environment = os.environ | {
        "JUPYTER_TOKEN": token,
        "JUPYTER_CONFIG_DIR": str(directory / "config"),
        "JUPYTER_RUNTIME_DIR": str(directory / "runtime"),
    }
    command = [sys.executable, "-m", "course_tools", "lab", str(directory / "course"), "--"]
    options = ["--no-browser", "--ip=127.0.0.1", "--expose-app-in-browser"]
    with subprocess.Popen(
        [*command, *options],
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            log = iter(server.stderr or [])
            address = next(m[0] for line in log if (m := re.search(r"http://127.0.0.1:\d+", line)))
            threading.Thread(target=list, args=[log], daemon=True).start()
            yield f"{address}/?token={token}"
        finally:
            server.terminate()
            server.wait()


def run_in_lab(page: Any, notebook: str) -> None:
    """Open a notebook in the JupyterLab on `page`, with every cell drawn, and run it all."""
    page.wait_for_function("window.jupyterapp?.shell.currentWidget")
    page.evaluate(
        """async (path) => {
            await jupyterapp.restored;
            const panel = await jupyterapp.commands.execute("docmanager:open", { path });
            await panel.context.ready;
            await panel.sessionContext.ready;
            const { content, sessionContext: kernel } = panel;
            content.notebookConfig = { ...content.notebookConfig, windowingMode: "none" };
            jupyterapp.shell.activateById(panel.id);
            const { shell } = jupyterapp;
            const deadline = Date.now() + 120_000;
            while (kernel.kernelDisplayStatus !== "idle" || shell.currentWidget !== panel) {
                if (Date.now() > deadline) throw new Error(`${path} was not ready in 120 s`);
                shell.activateById(panel.id);
                await new Promise((resolve) => setTimeout(resolve, 100));
            }
            await jupyterapp.commands.execute("notebook:run-all-cells");
        }""",
        notebook,
    )


def scroll_to_end(page: Any) -> None:
    """Scroll through a page of the site, and wait for its figures, fonts and editors."""
    page.evaluate(
        """async () => {
            for (const image of document.querySelectorAll("picture img")) {
                image.scrollIntoView();
                await image.decode();
            }
            for (const textarea of document.querySelectorAll("textarea")) {
                textarea.scrollIntoView();
                while (textarea.isConnected) await new Promise(requestAnimationFrame);
            }
            await document.fonts.ready;
        }"""
    )
