"""The built site: page loads beside version 0.1.0's, and checks beside JupyterLite's."""

import statistics
import time
from typing import Any
from urllib.parse import urlencode

from course_lib.exercises.catalog import load_chapter, load_exercise, read_index
from course_lib.exercises.kinds import Implement
from course_lib.exercises.source import apply_edits
from scripts.browser import SITE, launch_chromium, scroll_to_end

from .jupyterlite import build_jupyterlite
from .release import build_release_site
from .server import StaticServer, serve_directory
from .timing import format_spread, print_comparison, print_header, print_row

#: Bytes per second, and seconds of latency.
CONNECTIONS = {"unthrottled": (float("inf"), 0.0), "9 Mbit/s and 60 ms": (9e6 / 8, 0.06)}
CHAPTERS = [path.name for path in sorted(SITE.glob("[01]*.html"))]
_TIMEOUT_MILLISECONDS = 120_000
_RECORD_FIRST_EXPLORER = """
new MutationObserver(() => {
    if (document.querySelector(".course-explorer canvas[height]"))
        window.liveTime ??= performance.now();
}).observe(document, { subtree: true, childList: true, attributeFilter: ["height"] });
"""
#: Stores an answer as another tab would, clicks Check, and returns the milliseconds and status.
_TIME_CHECK = """async ([name, answer]) => {
    localStorage[`grid-to-adam:answer:${name}`] = JSON.stringify({ kind: "code", answer });
    dispatchEvent(new Event("storage"));
    const box = document.querySelector(`[data-exercise=${name}]`);
    const result = box.querySelector(".result");
    const start = performance.now();
    box.querySelector("[data-action=check]").click();
    while (result.dataset.status === "busy") {
        await new Promise((resolve) =>
            new MutationObserver(resolve).observe(result, { attributes: true }));
    }
    return [performance.now() - start, result.dataset.status];
}"""
_JUPYTERLITE_CELL = """\
import numpy as np
from pyodide.http import pyfetch
await (await pyfetch("{address}course.zip")).unpack_archive(extract_dir="/tmp/course")
import sys; sys.path.append("/tmp/course")
from course_lib.exercises import check
{code}
print("verdict:", check("adam", my_adam).status)"""


def open_page(browser: Any) -> Any:
    """A page with an empty cache."""
    page = browser.new_page()
    page.set_default_timeout(_TIMEOUT_MILLISECONDS)
    return page


def time_first_explorer(browser: Any, address: str) -> float:
    with open_page(browser) as page:
        page.add_init_script(_RECORD_FIRST_EXPLORER)
        page.goto(address, wait_until="commit")
        return page.wait_for_function("window.liveTime").json_value()


def time_first_verdict(browser: Any, address: str) -> float:
    """From the request for the chapter, with an answer checked as soon as the page has loaded."""
    with open_page(browser) as page:
        start = time.perf_counter()
        page.goto(f"{address}14_adam.html")
        assert page.evaluate(_TIME_CHECK, ["adam", load_exercise("adam").code])[1] == "passed"
        return 1000 * (time.perf_counter() - start)


def time_jupyterlite_verdict(browser: Any, address: str) -> float:
    """From the request for its lightest application, the console, which runs the cell at once."""
    code = _JUPYTERLITE_CELL.format(address=address, code=load_exercise("adam").code)
    with open_page(browser) as page:
        start = time.perf_counter()
        page.goto(f"{address}repl/index.html?{urlencode({'kernel': 'python', 'code': code})}")
        page.wait_for_function("document.body.textContent.includes('verdict: passed')", polling=50)
        return 1000 * (time.perf_counter() - start)


def bench_loading(browser: Any, site: StaticServer) -> None:
    comparisons = [
        ("First explorer live; version 0.1.0", build_release_site(), CHAPTERS[::3],
         time_first_explorer, time_first_explorer),
        ("First verdict; JupyterLite", build_jupyterlite(), [""] * 3,
         time_first_verdict, time_jupyterlite_verdict),
    ]  # fmt: skip
    print_header()
    for title, directory, paths, time_site, time_peer in comparisons:
        with serve_directory(directory) as peer:
            # The first connection is run twice, since its first visits wait for the compression.
            for index, name in enumerate([next(iter(CONNECTIONS)), *CONNECTIONS]):
                for server in site, peer:
                    server.bytes_per_second, server.latency_seconds = CONNECTIONS[name]
                pairs = [
                    (time_site(browser, site.address + x), time_peer(browser, peer.address + x))
                    for x in (paths if index else dict.fromkeys(paths))
                ]
                if index:
                    times = [x for x, _ in pairs], [x for _, x in pairs]
                    print_comparison(title.replace(";", f", {name};"), times)


def bench_chapters(browser: Any, site: StaticServer) -> None:
    site.bytes_per_second, site.latency_seconds = CONNECTIONS["unthrottled"]
    page_sizes, runtime_sizes = [], []
    times: dict[str, list[float]] = {"passed": [], "failed": []}
    for chapter in read_index():
        with open_page(browser) as page:
            site.sent_bytes = 0
            page.goto(f"{site.address}{chapter}.html")
            scroll_to_end(page)
            page_sizes.append(site.sent_bytes / 1000)
            site.sent_bytes = 0
            for exercise in (x for x in load_chapter(chapter) if isinstance(x, Implement)):
                # A blank answer stands for the preparation that happens while a reader types.
                page.evaluate(_TIME_CHECK, [exercise.name, ""])
                page.wait_for_timeout(500)  # The browser is still drawing that report.
                mistake = [x for x in exercise.mistakes if not x.convention][-1]
                for code in apply_edits(exercise.code, mistake.edits), exercise.code:
                    duration, status = page.evaluate(_TIME_CHECK, [exercise.name, code])
                    times[status].append(duration)
            runtime_sizes += [site.sent_bytes / 1000] if site.sent_bytes else []
    print_header("Over all chapters", "Median and range")
    print_row("A chapter read to its end, kB", format_spread(page_sizes))
    print_row("Python, once, kB", format_spread([statistics.median(runtime_sizes)]))
    print_row("A later verdict on a correct function, ms", format_spread(times["passed"]))
    print_row("A later verdict on a wrong function, ms", format_spread(times["failed"]))


def main() -> None:
    with launch_chromium() as browser, serve_directory(SITE) as site:
        bench_loading(browser, site)
        bench_chapters(browser, site)
