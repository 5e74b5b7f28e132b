"""Counterparts of the optimisers' steps. PyTorch has neither FTRL nor LAMB."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import torch
from torch import optim, rand

from counterparts.inputs import Table
from torch_timer import Call

Rule = Callable[..., optim.Optimizer]
fused_adam = partial(optim.Adam, fused=True)
fused_sgd = partial(optim.SGD, fused=True)


def dense(rule: Rule, *shape: int) -> Call:
    parameter = rand(shape)
    parameter.grad = rand(shape)
    step: Call = rule([parameter], lr=1e-4).step
    return step


def sparse_gradient(height: int, width: int, rows: int) -> torch.Tensor:
    ids = torch.randint(height, (1, rows))
    return torch.sparse_coo_tensor(ids, rand(rows, width), (height, width), check_invariants=False)


def adam_sparse(height: int, width: int, rows: int) -> Call:
    """Every row's moments decay, which takes a dense gradient."""
    parameter, gradient = rand(height, width), sparse_gradient(height, width, rows)
    adam = fused_adam([parameter], lr=1e-4)

    def step() -> object:
        parameter.grad = gradient.to_dense()
        return adam.step()

    return step


def adam_lazy(height: int, width: int, rows: int) -> Call:
    parameter = rand(height, width)
    parameter.grad = sparse_gradient(height, width, rows)
    step: Call = optim.SparseAdam([parameter], lr=1e-4).step
    return step


BY_NAME: Table = {
    "adagrad": partial(dense, optim.Adagrad),
    "adam": partial(dense, fused_adam),
    "adam_lazy": adam_lazy,
    "adam_sparse": adam_sparse,
    "momentum": partial(dense, partial(fused_sgd, momentum=0.9)),
    "rmsprop": partial(dense, partial(optim.RMSprop, momentum=0.9)),
    "sgd": partial(dense, fused_sgd),
}
