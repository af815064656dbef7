"""The directories of the book's sources and of its build."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
BOOK = ROOT / "jupyter_book"
BUILD = BOOK / "_build"
#: Sphinx's source directory, its output, and the files that it copies to the output unchanged.
STAGE, HTML, EXTRA = BUILD / "source", BUILD / "html", BUILD / "source" / "_extra"
#: What is kept between builds: npm's packages, the compiled runtime and the executed notebooks.
CACHE = BUILD / "cache"
NODE_MODULES = CACHE / "node" / "node_modules"
