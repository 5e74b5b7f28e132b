"""Counterparts that shrink or enlarge images."""

from __future__ import annotations

from functools import partial

import torch
from torch import rand
from torch.nn import functional

from counterparts.inputs import Table, aten, image
from torch_timer import Call


def max_pool(nhwc: bool, *sizes: int) -> Call:
    *shape, kernel = sizes
    return partial(functional.max_pool2d, image(nhwc, *shape), kernel, 2, (kernel - 1) // 2)


def max_pool_grad(*sizes: int) -> Call:
    """PyTorch is given the indices, which scull must find again."""
    *shape, kernel = sizes
    x, window = rand(shape), ([kernel] * 2, [2, 2], [(kernel - 1) // 2] * 2, [1, 1], False)
    y, indices = aten.max_pool2d_with_indices.default(x, *window)
    return partial(aten.max_pool2d_with_indices_backward.default, y, x, *window, indices)


def avg_pool(nhwc: bool, *sizes: int) -> Call:
    *shape, kernel = sizes
    x = image(nhwc, *shape)
    if kernel == 0:
        return partial(functional.adaptive_avg_pool2d, x, 1)
    return partial(functional.avg_pool2d, x, kernel, 2, (kernel - 1) // 2, False, False)


def avg_pool_grad(n: int, c: int, h: int, w: int, kernel: int) -> Call:
    if kernel == 0:
        return partial(torch.div, rand(n, c, 1, 1).expand(n, c, h, w), h * w)
    x = rand(n, c, h, w)
    window = ([kernel] * 2, [2, 2], [(kernel - 1) // 2] * 2, False, False, None)
    dy = aten.avg_pool2d.default(x, *window)
    return partial(aten.avg_pool2d_backward.default, dy, x, *window)


def unpool(*shape: int) -> Call:
    pooled, indices = functional.max_pool2d(rand(shape), 2, return_indices=True)
    return partial(functional.max_unpool2d, pooled, indices, [2, 2])


def maxout(axis: int, *sizes: int) -> Call:
    *shape, group = sizes
    return partial(torch.amax, rand(shape).unflatten(axis, (-1, group)), axis + 1)


def enlarge(mode: str, nhwc: bool, *sizes: int) -> Call:
    *shape, factor = sizes
    return partial(functional.interpolate, image(nhwc, *shape), scale_factor=factor, mode=mode)


BY_NAME: Table = {
    "avg_pool_grad": avg_pool_grad,
    "avg_pool_nchw": partial(avg_pool, False),
    "avg_pool_nhwc": partial(avg_pool, True),
    "bilinear_nchw": partial(enlarge, "bilinear", False),
    "bilinear_nhwc": partial(enlarge, "bilinear", True),
    "max_pool_grad": max_pool_grad,
    "max_pool_nchw": partial(max_pool, False),
    "max_pool_nhwc": partial(max_pool, True),
    "maxout_nchw": partial(maxout, 1),
    "maxout_nhwc": partial(maxout, 3),
    "nearest_nchw": partial(enlarge, "nearest", False),
    "nearest_nhwc": partial(enlarge, "nearest", True),
    "unpool": unpool,
}
