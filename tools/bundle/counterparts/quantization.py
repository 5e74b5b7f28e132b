"""Counterparts of the functors on int8."""

from __future__ import annotations

from functools import partial

import torch
from torch import rand
from torch.nn import functional

from counterparts.inputs import Table, unary
from torch_timer import Call

# On a GPU, PyTorch's int8 product refuses fewer.
FEWEST_ROWS = 17


def quantize(axis: int, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    scales = torch.linalg.vector_norm(x, torch.inf, axis, keepdim=True).div_(127)
    return (x / scales).round_().to(torch.int8), scales


def dequantize(*shape: int) -> Call:
    return partial(torch.mul, *quantize(0, rand(shape)))


def fc(m: int, k: int, n: int) -> Call:
    # The product is fastest on a weight whose columns are contiguous.
    weight, scales = (part.T for part in quantize(1, rand(n, k)))
    x, bias = rand(m, k), rand(n)

    def forward() -> object:
        rows, row_scales = quantize(1, x)
        if m < FEWEST_ROWS:
            rows = functional.pad(rows, (0, 0, 0, FEWEST_ROWS - m))
        return torch.addcmul(bias, torch._int_mm(rows, weight)[:m] * row_scales, scales).relu_()

    return forward


BY_NAME: Table = {
    "dequantize": dequantize,
    "fc_int8": fc,
    "quantize_columns": partial(unary, partial(quantize, 0)),
    "quantize_rows": partial(unary, partial(quantize, 1)),
}
