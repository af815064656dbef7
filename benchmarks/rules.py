"""Each rule in a loop of one's own, and each schedule, beside torch or optax."""

from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import jax
import numpy as np
import optax
import torch
from torch import optim
from torch.optim import lr_scheduler

import course_lib as cl

from .timing import print_two_sizes, print_two_sizes_header, verify_and_time

#: From the weights and a gradient to a function that takes one step and returns the new weights.
Stepper = Callable[[Any, Any], Callable[[], Any]]
LR = 1e-3


def make_course_stepper(rule: Callable[..., Any]) -> Stepper:
    def make_step(w: Any, g: Any) -> Callable[[], Any]:
        optimizer = cl.Optimizer(rule, lr=LR)

        def take_step() -> Any:
            nonlocal w
            w = optimizer.step(w, g)
            return w

        return take_step

    return make_step


def make_torch_stepper(make: Callable[..., Any], max_norm: float = 0, **settings: Any) -> Stepper:
    def make_step(w: Any, g: Any) -> Callable[[], Any]:
        parameter = torch.tensor(w)
        parameter.grad = torch.tensor(g)
        optimizer = make([parameter], **{"lr": LR} | settings)

        def take_step() -> Any:
            if max_norm:
                torch.nn.utils.clip_grad_norm_(parameter, max_norm)
            optimizer.step()
            return parameter

        return take_step

    return make_step


def make_optax_stepper(optimizer: Any) -> Stepper:
    @partial(jax.jit, donate_argnums=(0, 1))
    def update(w: Any, state: Any, g: Any) -> Any:
        change, state = optimizer.update(g, state, w)
        return optax.apply_updates(w, change), state

    def make_step(w: Any, g: Any) -> Callable[[], Any]:
        w, g = jax.numpy.array(w), jax.numpy.array(g)
        state = optimizer.init(w)

        def take_step() -> Any:
            nonlocal w, state
            w, state = update(w, state, g)
            return w.block_until_ready()

        return take_step

    return make_step


def make_shampoo_step(w: Any, g: Any) -> Callable[[], Any]:
    """Neither library has Shampoo, so this is the same formula on tensors."""
    w, g = torch.tensor(w), torch.tensor(g)
    left, right = torch.zeros_like(w), torch.zeros_like(w)

    def compute_inverse_root(A: Any) -> Any:
        values, vectors = torch.linalg.eigh(A)
        return vectors * (values.clamp(min=0) + 1e-6) ** -0.25 @ vectors.T

    return lambda: w.sub_(
        compute_inverse_root(left.addmm_(g, g.T)) @ g @ compute_inverse_root(right.addmm_(g.T, g)),
        alpha=LR,
    )


def bench_steps(
    title: str, rule: Callable[..., Any], peer: Stepper, shapes: list[tuple[int, ...]], dtype: Any
) -> None:
    rng, results = np.random.default_rng(0), []
    for shape in shapes:
        w, g = rng.standard_normal((2, *shape), dtype)
        steps = [make_step(w / 1000, g) for make_step in (make_course_stepper(rule), peer)]
        results.append(verify_and_time(steps[0], steps[1], tolerance=1e-3))
    print_two_sizes(title, *results)


def bench_rules() -> None:
    print_two_sizes_header("One step on 1,000 or 100,000 float32 weights; peer")
    make_momentum_stepper = partial(make_torch_stepper, optim.SGD, momentum=0.9)
    peers: dict[str, tuple[Callable[..., Any], Stepper]] = {
        "`sgd`; torch": (cl.sgd, make_torch_stepper(optim.SGD)),
        "`momentum`; torch": (cl.momentum, make_momentum_stepper()),
        "`momentum_ewma`; torch": (cl.momentum_ewma, make_momentum_stepper(lr=LR / 10)),
        "`nesterov`; torch": (cl.nesterov, make_momentum_stepper(nesterov=True)),
        "`adagrad`; torch": (cl.adagrad, make_torch_stepper(optim.Adagrad, eps=1e-7)),
        "`rmsprop`; torch": (cl.rmsprop, make_torch_stepper(optim.RMSprop, alpha=0.9)),
        "`adam`; torch": (cl.adam, make_torch_stepper(optim.Adam)),
        "`adam`; torch with `fused=True`": (cl.adam, make_torch_stepper(optim.Adam, fused=True)),
        "`adamw`; torch": (cl.adamw, make_torch_stepper(optim.AdamW)),
        "`amsgrad`; torch": (cl.amsgrad, make_torch_stepper(optim.Adam, amsgrad=True)),
        "`lion`; compiled optax": (cl.lion, make_optax_stepper(optax.lion(LR))),
        "`clipped` momentum, with `clip_by_norm`; torch": (
            cl.clipped(cl.momentum, 1),
            make_momentum_stepper(max_norm=1),
        ),
    }
    for title, (rule, peer) in peers.items():
        bench_steps(title, rule, peer, [(1000,), (10**5,)], np.float32)
    print_two_sizes_header("One step on a matrix of 32 x 32 or 512 x 512; peer")
    matrices: list[tuple[int, ...]] = [(32, 32), (512, 512)]
    with patch.object(torch.Tensor, "bfloat16", torch.Tensor.clone):
        title = "`muon`, with `newton_schulz`; torch, kept in float32"
        bench_steps(
            title, cl.muon, make_torch_stepper(optim.Muon, weight_decay=0), matrices, np.float32
        )
    bench_steps("`shampoo`; its formula in torch", cl.shampoo, make_shampoo_step, matrices, float)


def bench_schedules() -> None:
    def list_torch_rates(make: Callable[[Any], Any], n: int) -> Any:
        optimizer = optim.SGD([torch.zeros(1)], lr=1.0)
        scheduler, rates = make(optimizer), []
        optimizer.step()
        for _ in range(n):
            rates.append(scheduler.get_last_lr()[0])
            scheduler.step()
        return rates

    def make_warmup(optimizer: Any) -> Any:
        return lr_scheduler.LinearLR(optimizer, 1 / 10, total_iters=9)

    def make_trapezoid(optimizer: Any, n: int) -> Any:
        decay = lr_scheduler.LinearLR(optimizer, 1, 0, total_iters=20)
        return lr_scheduler.SequentialLR(optimizer, [make_warmup(optimizer), decay], [n - 20])

    pairs: dict[str, Callable[[int], tuple[Any, Any]]] = {
        "step_decay": lambda n: (
            cl.step_decay(1, [n // 2, n - 9]),
            partial(lr_scheduler.MultiStepLR, milestones=[n // 2, n - 9]),
        ),
        "cosine_decay": lambda n: (
            cl.cosine_decay(1, n),
            partial(lr_scheduler.CosineAnnealingLR, T_max=n),
        ),
        "warmup": lambda n: (cl.warmup(1, 10), make_warmup),
        "warmup_stable_decay": lambda n: (
            cl.warmup_stable_decay(1, n, 10, 20),
            partial(make_trapezoid, n=n),
        ),
    }
    print_two_sizes_header("The rates of 100 or 100,000 steps; peer")
    for name, pair in pairs.items():
        title, results = f"`{name}`; torch's scheduler", []
        for n in 100, 100_000:
            schedule, peer = pair(n)
            rates = partial(lambda schedule, n: [schedule(t) for t in range(n)], schedule, n)
            results.append(verify_and_time(rates, partial(list_torch_rates, peer, n)))
        print_two_sizes(title, *results)


def main() -> None:
    bench_rules()
    bench_schedules()
