import numpy as np
import pytest
import torch

import course_lib as cl


def make_autograd_pair(dtype, seed):
    generator = torch.Generator().manual_seed(seed)
    X = torch.randn(30, 3, generator=generator).to(dtype)
    y = torch.randint(2, (30,), generator=generator)

    def forward(w):
        logits = torch.tanh(X @ w[:12].reshape(3, 4)) @ w[12:].reshape(4, 2)
        return torch.nn.functional.cross_entropy(logits, y)

    def loss(w):
        return forward(torch.tensor(w, dtype=dtype)).item()

    def grad(w):
        return torch.func.grad(forward)(torch.tensor(w, dtype=dtype)).double().numpy()

    return loss, grad


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "dtype, reasons",
    [(torch.float64, [None]), (torch.float32, ["precision"]), (torch.bfloat16, ["precision", "constant", "step-dependent"])],
)  # fmt: skip
def test_autograd_is_never_wrong_and_its_negation_never_passes(dtype, reasons, seed):
    loss, grad = make_autograd_pair(dtype, seed)
    w = np.random.default_rng(seed).normal(size=20)
    check = cl.check_gradient(loss, grad, w)
    assert check.status != "wrong" and check.reason in reasons
    negated = cl.check_gradient(loss, lambda w: -grad(w), w)
    assert not negated and (negated.status == "wrong" or dtype == torch.bfloat16)
