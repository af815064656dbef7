"""The site's scripts and styles, bundled from jupyter_book/web and its npm packages."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from .paths import BOOK, EXTRA, NODE_MODULES

_ENTRY_POINTS = ["page.js", "worker.js", "site.css"]


def install_packages() -> None:
    """Install the packages of jupyter_book/package.json into the cache, unless they are there."""
    npm, manifest = shutil.which("npm"), (BOOK / "package.json").read_bytes()
    marker = NODE_MODULES / ".manifest"
    if npm is None:
        sys.exit("The book needs Node.js 20 or later, with npm, to build its scripts.")
    if not marker.exists() or marker.read_bytes() != manifest:
        NODE_MODULES.mkdir(parents=True, exist_ok=True)
        shutil.copy(BOOK / "package.json", NODE_MODULES.parent)
        options = ["--no-package-lock", "--no-audit", "--no-fund", "--loglevel=error"]
        subprocess.run([npm, "install", *options], cwd=NODE_MODULES.parent, check=True)
        marker.write_bytes(manifest)


def get_node_environment() -> dict[str, str]:
    """The environment in which Node.js finds the installed packages."""
    return os.environ | {"NODE_PATH": str(NODE_MODULES)}


def bundle_assets() -> dict[str, Any]:
    """Write the bundles. Return the path of each entry point, and the "chunks" of page.js."""
    metafile = NODE_MODULES.parent / "metafile.json"
    command = [
        str(NODE_MODULES / ".bin" / "esbuild"), *(str(BOOK / "web" / x) for x in _ENTRY_POINTS),
        "--bundle", "--splitting", "--minify", "--format=esm", "--target=es2022",
        "--outdir=assets", "--entry-names=[name]-[hash]", f"--metafile={metafile}",
        # Every supported browser reads WOFF2, so KaTeX's other font formats are left out.
        "--loader:.woff2=file", "--external:*.woff", "--external:*.ttf",
        "--legal-comments=linked", "--log-level=warning",
    ]  # fmt: skip
    EXTRA.mkdir(parents=True, exist_ok=True)
    subprocess.run(command, cwd=EXTRA, env=get_node_environment(), check=True)
    outputs = json.loads(metafile.read_bytes())["outputs"]
    paths = {Path(x["entryPoint"]).name: path for path, x in outputs.items() if "entryPoint" in x}
    imports = outputs[paths["page.js"]]["imports"]
    chunks = [x["path"] for x in imports if x["kind"] == "import-statement"]
    return {**{name: paths[name] for name in _ENTRY_POINTS}, "chunks": chunks}
