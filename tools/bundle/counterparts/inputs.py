"""What the families of counterparts share."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from functools import partial

import torch
from torch import rand
from torch.nn import functional

from torch_timer import Call

Table = dict[str, Callable[..., Call]]
aten = torch.ops.aten


def unary(function: Callable[[torch.Tensor], object], *shape: int) -> Call:
    return partial(function, rand(shape))


def binary(function: Callable[[torch.Tensor, torch.Tensor], object], *shape: int) -> Call:
    return partial(function, rand(shape), rand(shape))


def skewed_lengths(sequences: int, mean_length: int) -> list[int]:
    """The lengths of SkewedLod, in benchmarks/harness/data.cc."""
    golden = (1 + math.sqrt(5)) / 2
    weights = (0.25 - math.log(1 - 0.99 * (i * golden % 1)) for i in range(1, sequences + 1))
    shares = [0.0, *itertools.accumulate(weights)]
    others = sequences * (mean_length - 1)
    offsets = [i + int(others * share / shares[-1] + 0.5) for i, share in enumerate(shares)]
    return [end - start for start, end in itertools.pairwise(offsets)]


def lengths_of(sequences: int, mean_length: int) -> torch.Tensor:
    return torch.tensor(skewed_lengths(sequences, mean_length))


def offsets_of(sequences: int, mean_length: int) -> torch.Tensor:
    return functional.pad(lengths_of(sequences, mean_length).cumsum(0), (1, 0))


def owners(sequences: int, mean_length: int) -> torch.Tensor:
    """The sequence of each row."""
    return torch.repeat_interleave(lengths_of(sequences, mean_length))


def image(nhwc: bool, *shape: int) -> torch.Tensor:
    """`shape` is the order in memory. PyTorch always indexes an image as NCHW."""
    return rand(shape).permute(0, 3, 1, 2) if nhwc else rand(shape)


def backward(function: Callable[..., torch.Tensor], *inputs: torch.Tensor) -> Call:
    """The gradient alone, by autograd, where no single call of PyTorch gives it."""
    y = function(*(x.requires_grad_() for x in inputs))
    return partial(torch.autograd.grad, y, inputs, torch.rand_like(y), retain_graph=True)
