"""Counterparts that work on each element by itself."""

from __future__ import annotations

from functools import partial

import torch
from torch import rand
from torch.nn import functional

from counterparts.inputs import Table, aten, backward, binary, image, unary
from torch_timer import Call


def add_row(*shape: int) -> Call:
    return partial(torch.add, rand(shape), rand(shape[-1]))


def add_channel(*shape: int) -> Call:
    return partial(torch.add, rand(shape), rand(shape[1], 1, 1))


def scale(*shape: int) -> Call:
    return partial(torch.add, torch.tensor(1.0, device="cpu"), rand(shape), alpha=0.125)


def cast(source: torch.dtype, target: torch.dtype, *shape: int) -> Call:
    return partial(torch.Tensor.to, (255 * rand(shape)).to(source), target)


def prelu(nhwc: bool, *shape: int) -> Call:
    x = image(nhwc, *shape)
    return partial(torch.prelu, x - 0.5, rand(x.shape[1]))


def prelu_grad(*shape: int) -> Call:
    return backward(torch.prelu, rand(shape) - 0.5, rand(shape[1]))


def where(*shape: int) -> Call:
    causal = torch.ones(shape[-2:], dtype=torch.bool).tril()
    return partial(torch.where, causal, rand(shape), rand(1))


BY_NAME: Table = {
    "add": partial(binary, torch.add),
    "add_channel": add_channel,
    "add_channel_grad": partial(unary, lambda dout: dout.sum((0, 2, 3))),
    "add_row": add_row,
    "cast_float32_int64": partial(cast, torch.float32, torch.int64),
    "cast_uint8_float32": partial(cast, torch.uint8, torch.float32),
    "dropout": partial(unary, partial(functional.dropout, p=0.1)),
    "gelu": partial(unary, functional.gelu),
    "gelu_grad": partial(binary, aten.gelu_backward.default),
    "gelu_tanh": partial(unary, partial(functional.gelu, approximate="tanh")),
    "hard_swish": partial(unary, functional.hardswish),
    "less_than": partial(binary, torch.lt),
    "log": partial(unary, torch.log),
    "prelu_grad": prelu_grad,
    "prelu_nchw": partial(prelu, False),
    "prelu_nhwc": partial(prelu, True),
    "relu": partial(unary, torch.relu),
    "scale": scale,
    "set_constant": partial(unary, lambda x: x.fill_(1.5)),
    "sigmoid": partial(unary, torch.sigmoid),
    "swish": partial(unary, functional.silu),
    "tanh": partial(unary, torch.tanh),
    "tanh_grad": partial(binary, aten.tanh_backward.default),
    "where": where,
}
