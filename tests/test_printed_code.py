"""The functions that the chapters print behave as the library's do."""

import ast
import inspect
import itertools
from pathlib import Path

import nbformat
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import course_lib as cl
from course_lib import modern, optimizers, problems

MODULES = optimizers.__name__, modern.__name__
RULES = [name for name in cl.__all__ if getattr(getattr(cl, name), "__module__", "") in MODULES]


def printed_functions(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    nodes = [node for cell in cells for node in ast.parse(cell.source).body]
    return [node for node in nodes if isinstance(node, ast.FunctionDef)]


CHAPTERS = {
    path.stem: printed_functions(path)
    for path in sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
}


def printed(*names):
    return [
        pytest.param(chapter, node, id=f"{chapter}-{node.name}")
        for chapter, nodes in CHAPTERS.items()
        for node in nodes
        if node.name in names
    ]


def formula(node):
    """A function's parameters, defaults and statements, without its documentation."""
    body = node.body[1:] if ast.get_docstring(node) else node.body
    arguments = node.args
    names = [[a.arg for a in group] for group in (arguments.args, arguments.kwonlyargs)]
    defaults = [d and ast.literal_eval(d) for d in arguments.defaults + arguments.kw_defaults]
    lines = [ast.unparse(statement).replace("cl.", "") for statement in body]
    return names, defaults, [line for line in lines if not line.startswith("require_matrix(")]


@pytest.mark.parametrize("chapter, node", printed(*RULES))
def test_a_printed_rule_is_the_librarys_line_for_line(chapter, node):
    assert formula(node) == formula(
        ast.parse(inspect.getsource((vars(modern) | vars(cl))[node.name])).body[0]
    )


def search_case(name):
    def case(f, rng):
        arguments = (
            problems.himmelblau().loss,
            np.sort(rng.normal(size=(2, 2))),
            rng.integers(2, 9),
        )
        found = getattr(cl, name)(*arguments)
        return np.append(*f(*arguments)), np.append(found.w, found.loss)

    return case


def schedule_case(name, draw):
    def case(f, rng):
        arguments = draw(rng)
        return [[make(*arguments)(t) for t in range(30)] for make in (f, getattr(cl, name))]

    return case


def gradient_case(make, classes):
    def case(f, rng):
        X, y = rng.normal(size=(9, 4)), np.arange(9) % classes
        model = make(X, y)
        w = rng.normal(size=model.start.shape)
        params = model.unflatten(w)
        ours = f(params if len(params) > 1 else params[0].squeeze(), X, y)
        return np.concatenate([np.ravel(part) for part in ours]), model.grad(w)

    return case


def descent_case(f, rng):
    problem, start = problems.himmelblau(), rng.normal(size=2)
    return f(problem.grad, start, 0.01, 9), cl.run(cl.sgd, problem, 9, start=start, lr=0.01).path


def numerical_case(f, rng):
    arguments = (lambda w: np.sum(np.sin(w) * w[0]), rng.integers(-3, 4, size=(2, 3)), 0.01)
    return f(*arguments), cl.numerical_gradient(*arguments)


def minibatch_case(f, rng):
    n, size = rng.integers(1, 20, size=2)
    epochs = [make(n, size, np.random.default_rng(n)) for make in (f, cl.minibatches)]
    return [np.concatenate([[*rows, -1] for rows in epoch]) for epoch in epochs]


def ewma_case(f, rng):
    arguments = rng.integers(-9, 9, size=20), rng.random(), rng.random() < 0.5
    return f(*arguments), cl.ewma(*arguments)


def make_clipping_case(f, rng):
    arguments = rng.normal(size=(2, 3)), rng.uniform(0, 5)
    return f(*arguments), cl.clip_by_norm(*arguments)


CASES = {
    "clip_by_norm": make_clipping_case,
    "grid_search": search_case("grid_search"),
    "random_search": search_case("random_search"),
    "gradient_descent": descent_case,
    "numerical_gradient": numerical_case,
    "linear_gradient": gradient_case(problems.linear_regression, 5),
    "logistic_gradient": gradient_case(problems.logistic_regression, 2),
    "softmax_gradient": gradient_case(problems.logistic_regression, 3),
    "mlp_gradient": gradient_case(problems.mlp, 3),
    "minibatches": minibatch_case,
    "step_decay": schedule_case("step_decay", lambda r: (r.random(), r.integers(30, size=3), 0.3)),
    "cosine_decay": schedule_case("cosine_decay", lambda r: (2, r.integers(1, 25), r.random())),
    "warmup": schedule_case("warmup", lambda r: (cl.cosine_decay(1, 20), r.integers(1, 9))),
    "warmup_stable_decay": schedule_case(
        "warmup_stable_decay", lambda r: (r.random(), 25, r.integers(1, 9), r.integers(1, 9))
    ),
    "ewma": ewma_case,
}


@pytest.mark.parametrize("chapter, node", printed(*CASES))
@given(seed=st.integers(0, 10**6))
def test_a_printed_function_gives_the_librarys_numbers(chapter, node, seed):
    helpers = [x for x in CHAPTERS[chapter] if x.name in ("sigmoid", "softmax", "sgd")]
    namespace = {"np": np, "cl": cl, "itertools": itertools}
    exec(compile(ast.Module([*helpers, node], []), chapter, "exec"), namespace)
    ours, library = CASES[node.name](namespace[node.name], np.random.default_rng(seed))
    np.testing.assert_allclose(ours, library, rtol=1e-9, atol=1e-12)


def test_every_formula_is_printed_and_nothing_printed_escapes_these_tests():
    names = {node.name for nodes in CHAPTERS.values() for node in nodes}
    assert names & {*cl.__all__, *RULES, *CASES} == {*RULES, *CASES}
