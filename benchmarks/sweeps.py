"""`sweep` beside optax under jit and vmap, for each elementwise rule on each surface."""

import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

import course_lib as cl

from .timing import Times, format_ratio, print_header, print_row, verify_and_time

jax.config.update("jax_enable_x64", True)
STEPS, RATES = 500, np.geomspace(1e-5, 1e-4, 4096)
SURFACES = {
    "quadratic": cl.problems.quadratic(30, 20),
    "rosenbrock": cl.problems.rosenbrock(),
    "himmelblau": cl.problems.himmelblau(),
    "saddle": cl.problems.saddle(),
    "ripples": cl.problems.ripples(),
}


@cl.batchable
def reader_momentum(w: Any, g: Any, v: Any = 0.0, *, lr: Any) -> Any:
    v = 0.9 * v + g
    return w - lr * v, v


#: For each rule, the optax optimizer that takes the same steps, as a function of the rate.
RULES: dict[Callable[..., Any], Callable[[Any], Any]] = {
    cl.sgd: optax.sgd,
    cl.momentum: partial(optax.sgd, momentum=0.9),
    reader_momentum: partial(optax.sgd, momentum=0.9),
    cl.momentum_ewma: lambda lr: optax.sgd(0.1 * lr, momentum=0.9),
    cl.nesterov: partial(optax.sgd, momentum=0.9, nesterov=True),
    cl.adagrad: partial(optax.adagrad, initial_accumulator_value=0.0, eps=1e-20),
    cl.rmsprop: partial(optax.rmsprop, decay=0.9, eps_in_sqrt=False),
    cl.adam: optax.adam,
    cl.adamw: partial(optax.adamw, weight_decay=0.01),
    cl.amsgrad: optax.amsgrad,
    cl.lion: optax.lion,
}


def compute_ripples(w: Any) -> Any:
    """The other surfaces use only operators, so JAX can trace their own losses."""
    return jnp.sum(w**2 / 4 + 1 - jnp.cos(3 * w))


def make_optax_sweep(make_optimizer: Callable[[Any], Any], problem: cl.Problem) -> Any:
    """A jitted function from the rates to the last weights and every loss, as `sweep` returns."""
    loss = compute_ripples if problem is SURFACES["ripples"] else problem.loss

    def run_one(lr: Any) -> Any:
        optimizer = make_optimizer(lr)

        def take_step(carry: Any, _: None) -> Any:
            w, state = carry
            value, g = jax.value_and_grad(loss)(w)
            update, state = optimizer.update(g, state, w)
            return (optax.apply_updates(w, update), state), value

        w = jnp.asarray(problem.start)
        (w, _), losses = jax.lax.scan(take_step, (w, optimizer.init(w)), length=STEPS)
        return w, losses

    return jax.jit(jax.vmap(run_one))


def time_sweep(rule: Callable[..., Any], problem: cl.Problem, is_first_call: bool) -> Times:
    peer = make_optax_sweep(RULES[rule], problem)

    def run_peer() -> Any:
        if is_first_call:
            jax.clear_caches()
        return jax.block_until_ready(peer(RATES))[0]

    # optax's AMSGrad takes its maximum after the bias correction, so its path differs slightly.
    tolerance = 0.05 if rule is cl.amsgrad else 1e-4
    return verify_and_time(
        lambda: cl.sweep(rule, problem, STEPS, lr=RATES).w, run_peer, 3, tolerance
    )


def main() -> None:
    print_header(
        f"{len(RATES):,} runs of {STEPS} steps", "Ours on `rosenbrock`, ms",
        *(f"First call, `{name}`" for name in SURFACES), "Compiled, `rosenbrock`",
    )  # fmt: skip
    for rule in RULES:
        ratios = [format_ratio(time_sweep(rule, problem, True)) for problem in SURFACES.values()]
        compiled = time_sweep(rule, SURFACES["rosenbrock"], False)
        duration = f"{statistics.median(compiled[0]):.0f}"
        print_row(f"`{rule.__name__}`", duration, *ratios, format_ratio(compiled))
