"""course_lib in a worker. Every notebook imports it, few use it, and it is slow to load."""

import os
import sys
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

_SPEC: Any = find_spec("course_lib")
LIBRARY_DIRECTORY = os.path.dirname(_SPEC.origin)


def import_library_lazily() -> ModuleType:
    """Register course_lib as a module that is executed when one of its names is first read.

    importlib's LazyLoader would execute it at the notebook's own ``import course_lib``.
    """
    module = sys.modules["course_lib"] = module_from_spec(_SPEC)
    search_path = vars(module).pop("__path__")  # So that importing a submodule loads it first.

    def load_attribute(name: str) -> Any:
        del vars(module)["__getattr__"]
        module.__path__ = search_path
        _SPEC.loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = load_attribute
    return module
