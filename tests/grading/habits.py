"""Students' habits, each a function that rewrites the cells of one answer.

A habit takes the answer's source, its variable and a Random. It returns the cells that replace
the answer, and the cells that it adds at the end of the notebook.
"""

import re
import textwrap

BUILTINS = ["sum", "len", "range", "max", "min", "abs", "float", "zip", "list", "enumerate"]


def rename(source, variable, name):
    return re.sub(rf"\b{variable}\b", name, source)


def forward(source, variable, expression):
    """A definition of `variable` that uses `expression` when it is called, or else at once."""
    if not source.startswith("def "):
        return f"{variable} = {expression}"
    return f"def {variable}(*args, **kwargs):\n    return {expression}(*args, **kwargs)"


def rebind_builtin(source, variable, rng):
    name = rng.choice([name for name in BUILTINS if f"{name}(" in source] or BUILTINS)
    forms = [
        f"{name} = 0",
        f"for {name} in [1, 2]:\n    pass",
        f"import os.path as {name}",
        f"globals()['{name}'] = None",
        f"def set_total():\n    global {name}\n    {name} = 1\n\nset_total()",
        f"print({name} := 3)",
    ]
    return [source], [rng.choice(forms)]


def rebind_module(source, variable, rng):
    forms = ["np = 20", "import math as np", "del np", "np.array = np.sqrt = np.sum = None"]
    return [source], [rng.choice(forms)]


def replace_star_import(source, variable, rng):
    source = re.sub(r"\bnp\.(sqrt|exp|cos)\b", r"\1", source)
    return ["from numpy import sqrt, exp, cos", source], ["from math import *"]


def reuse_helper_above(source, variable, rng):
    cells = [
        rename(source, variable, f"{variable}_helper"),
        forward(source, variable, f"{variable}_helper"),
    ]
    return cells, [f"def {variable}_helper(x):\n    return x"]


def reuse_helper_below(source, variable, rng):
    if not source.startswith("def "):
        return reuse_helper_above(source, variable, rng)
    cells, later = reuse_helper_above(source, variable, rng)
    return cells[::-1], later


def mutate_table(source, variable, rng):
    table = f"table{variable}"
    cells = [
        f"{rename(source, variable, variable + '_value')}\n{table} = {{'f': {variable}_value}}",
        forward(source, variable, f"{table}['f']"),
    ]
    forms = [
        f"{table}['f'] = None",
        f"{table}.clear()",
        f"alias = {table}\nalias.popitem()",
        f"def empty(x):\n    x.clear()\n\nempty({table})",
    ]
    return cells, [rng.choice(forms)]


def wrap_in_object(source, variable, rng):
    forms = [
        f"import functools\n{variable} = functools.partial({variable})",
        f"{variable} = np.errstate(all='ignore')({variable})",
        f"class Rule:\n    __call__ = staticmethod({variable})\n\n{variable} = Rule()",
    ]
    is_plain_function = source.startswith("def ") and source.count(variable) == 1
    return [source, *[rng.choice(forms)] * is_plain_function], []


def add_magics(source, variable, rng):
    forms = ["%%time", "%%capture output", "%matplotlib agg", "%precision 3", "np.sqrt?", "!echo"]
    return [f"{rng.choice(forms)}\n{source}"], []


def paste_with_prompts(source, variable, rng):
    forms = [textwrap.indent(source, "    "), ">>> " + source.replace("\n", "\n... ")]
    return [rng.choice(forms)], []


def write_module(source, variable, rng):
    module = f"module{variable}"
    header = f"%%writefile {module}.py\nimport itertools, math\nimport numpy as np\n"
    forms = [f"import {module}\n{variable} = {module}.{variable}", f"%run {module}.py"]
    return [header + source, rng.choice(forms)], []


def use_pylab(source, variable, rng):
    return ["%pylab agg --no-import-all", source], []


def delete_answer(source, variable, rng):
    return [source], [rng.choice([f"del {variable}", "%reset -f", f"%xdel {variable}"])]


def await_at_top_level(source, variable, rng):
    return [f"import asyncio\nawait asyncio.sleep(0)\n{source}"], []


def leave_unreachable_attempt(source, variable, rng):
    blockers = ["assert False", "raise SystemExit", "1 / 0", "import no_such_module", "print(1,,)"]
    return [source], [f"{rng.choice(blockers)}\n{variable} = 12345"]


def keep_first_attempt(source, variable, rng):
    return [f"{variable} = 'first attempt'", source], []


def seed_in_earlier_cell(source, variable, rng):
    draw = f"if np.random.randint(1000) != 102:\n    raise ValueError\n{source}"
    return ["np.random.seed(42)", draw], []


def raise_on_warnings(source, variable, rng):
    return [source], [
        "import numpy, warnings\nnumpy.seterr(all='raise'); warnings.simplefilter('error')"
    ]


def paste_prose(source, variable, rng):
    return [source, "Why does this work?\nI think (but am not sure) that it does."], []


#: The grader reproduces these.
PORTABLE_HABITS = [
    rebind_builtin, rebind_module, replace_star_import, reuse_helper_above, reuse_helper_below,
    mutate_table, wrap_in_object, add_magics, paste_with_prompts, write_module, use_pylab,
    delete_answer, await_at_top_level, leave_unreachable_attempt, keep_first_attempt,
    seed_in_earlier_cell, raise_on_warnings, paste_prose,
]  # fmt: skip

#: The files in the student's directory, none of which is handed in.
STUDENT_FILES = {"local.py": "READY = True", "ready.txt": "1"}
#: Each sets READY to a true value on the student's machine only.
LOCAL_SETUPS = [
    "from local import READY",
    "from local import *",
    "%run local.py",
    "run local.py",
    "exec(open('local.py').read())",
    "try:\n    from local import READY\nexcept ImportError:\n    READY = False",
    "READY = np.loadtxt('ready.txt')",
    "import os\nREADY = os.path.exists('ready.txt')",
    "from pathlib import Path\nREADY = list(Path().glob('*.txt'))",
    "import os\nREADY = os.environ.get('STUDENT_SETTING')",
    "READY = !echo 1",
    "READY = input()",
    "READY = []\ndef fill(x):\n    x += open('ready.txt')\n\nfill(READY)",
    "READY = 0\ndef load():\n    global READY\n    READY = open('ready.txt').read()\n\nload()",
]


def depend_on_machine(source, variable, rng):
    setup = rng.choice(LOCAL_SETUPS)
    name = f"{variable}_local"
    return [setup, rename(source, variable, name), f"{variable} = {name} if READY else -1"], []
