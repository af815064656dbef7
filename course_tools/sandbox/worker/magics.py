"""IPython's magics in a worker. IPython is slow to import, so it is used only where it matters."""

import importlib
from functools import cached_property
from types import ModuleType
from typing import Any

#: These bind no name in the notebook, and do nothing in a worker.
IGNORED_MAGICS = {
    "matplotlib", "config", "load_ext", "reload_ext", "autoreload", "aimport", "pip", "conda",
    "mamba", "uv", "timeit", "precision", "pinfo", "pinfo2", "psearch", "psource", "pdoc",
    "who", "whos", "ls", "pwd", "history", "xmode", "pdb", "debug", "autosave", "clear", "lsmagic",
    "html", "markdown", "latex", "javascript", "js", "svg", "bash", "sh", "script",
}  # fmt: skip
#: These are run by a real IPython shell. Any magic in neither set raises UnsupportedMagicError.
DELEGATED_MAGICS = {
    "time", "capture", "prun", "run", "writefile", "file", "reset", "reset_selective", "xdel",
    "env", "set_env", "cd", "pylab",
}  # fmt: skip


class UnsupportedMagicError(Exception):
    """The notebook uses a magic whose effect a worker cannot reproduce."""


class NullObject:
    """Accepts any call or attribute access, and does nothing."""

    def __getattr__(self, name: str) -> "NullObject":
        return self

    def __call__(self, *args: Any, **kwargs: Any) -> "NullObject":
        return self


class Shell(NullObject):
    """What ``get_ipython()`` returns in the notebook whose globals are those of `module`."""

    def __init__(self, module: ModuleType) -> None:
        self.module, self.user_ns = module, vars(module)

    def run_line_magic(self, name: str, line: str) -> Any:
        return self._run_magic(name, line)

    def run_cell_magic(self, name: str, line: str, cell: str) -> Any:
        return self._run_magic(name, line, cell)

    def getoutput(self, command: str) -> list[str]:
        return []

    def _run_magic(self, name: str, line: str, *cell: str) -> Any:
        if name in IGNORED_MAGICS:
            return NullObject()
        if name not in DELEGATED_MAGICS:
            raise UnsupportedMagicError(f"the magic %{name} is not available")
        if name == "pylab":  # The real magic also starts a GUI event loop.
            from IPython.core.pylabtools import import_pylab

            return import_pylab(self.user_ns, import_all="--no-import-all" not in line)
        if name.startswith("reset"):  # A student confirmed the prompt.
            line = f"-f {line}"
        try:
            run = self._ipython.run_cell_magic if cell else self._ipython.run_line_magic
            return run(name, line, *cell)
        finally:
            self.user_ns.pop("get_ipython", None)  # It would hide this class.
            importlib.invalidate_caches()  # The magic may have written a module.

    @cached_property
    def _ipython(self) -> Any:
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        config = Config(HistoryManager={"enabled": False})
        shell = InteractiveShell(config=config, ipython_dir=".", user_module=self.module)
        del shell.builtin_trap.auto_builtins["get_ipython"]
        return shell
