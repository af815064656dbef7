"""The playground's page, with the course's rules and surfaces as starting points."""

import jinja2

import course_lib as cl
from course_lib.exercises.source import extract_source
from course_tools.browser.playground import LEARNING_RATES, OPPONENTS, STEP_COUNT

from .paths import BOOK

_LOSS_TEMPLATE = """\
def loss(w):
    x, y = w
    return {formula}


start = {start}
bounds = {bounds}"""
#: For each example: its formula, initial point and plotted range.
_LOSSES = {
    "Ill-conditioned quadratic": ("(x**2 + 30 * y**2) / 2", [-1.4, 1], [(-1.6, 1.6), (-1.2, 1.2)]),
    "Rosenbrock": ("(1 - x)**2 + 100 * (y - x**2)**2", [-1.2, 1], [(-2, 2), (-1, 3)]),
    "Himmelblau": ("(x**2 + y - 11)**2 + (x + y**2 - 7)**2", [0, 0], [(-5, 5), (-5, 5)]),
    "Saddle point": ("x**2 / 2 + (y**2 - 1)**2 / 4", [1.3, 0.01], [(-1.5, 1.5), (-1.5, 1.5)]),
    "Many local minima": (
        "(x**2 + y**2) / 4 + 2 - np.cos(3 * x) - np.cos(3 * y)", [-3.5, 2.6], [(-5, 5), (-5, 5)],
    ),
}  # fmt: skip
_SIGN_MOMENTUM = """\
def my_rule(w, g, v=0.0, *, lr, beta=0.7):
    v = beta * v + (1 - beta) * np.sign(g)
    return w - lr * v, v"""
#: The opponents that are selected at first, with their learning rates.
_INITIAL_RATES = {"gradient descent": 0.056, "Adam": 0.1}


def format_page() -> str:
    """The page's Markdown."""
    examples = {"Momentum": cl.momentum, "RMSProp": cl.rmsprop, "Adam": cl.adam}
    rules = {name: extract_source(rule, "my_rule") for name, rule in examples.items()}  # type: ignore[arg-type]
    losses = {
        name: _LOSS_TEMPLATE.format(formula=formula, start=start, bounds=bounds)
        for name, (formula, start, bounds) in _LOSSES.items()
    }
    source = (BOOK / "playground.md").read_text("utf-8")
    return jinja2.Template(source, autoescape=True, trim_blocks=True).render(
        examples={"rule": {"Momentum of signs": _SIGN_MOMENTUM, **rules}, "loss": losses},
        opponents=OPPONENTS,
        initial_rates=_INITIAL_RATES,
        learning_rates=LEARNING_RATES,
        step_count=STEP_COUNT,
    )
