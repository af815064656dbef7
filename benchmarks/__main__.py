"""Run the sections named, or all of them, and print Markdown tables."""

import argparse
import compileall
import os
import sys
from importlib import import_module
from pathlib import Path

SECTIONS = [
    "chapters", "training", "sweeps", "rules", "surfaces", "models", "library", "figures",
    "scaling", "course", "browser", "website", "grading",
]  # fmt: skip

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    os.environ["COURSE_PROGRESS"] = "0"
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # The peers were compiled to bytecode when they were installed, as a wheel of ours would be.
    for package in "course_lib", "course_exercises", "course_tools":
        compileall.compile_dir(package, quiet=1)
    for name in parser.parse_args().sections or SECTIONS:
        print(f"\n## {name}\n", flush=True)
        import_module(f".{name}", __package__).main()
