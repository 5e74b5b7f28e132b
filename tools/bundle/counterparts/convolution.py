"""Counterparts of convolution, and of the windows that it reads."""

from __future__ import annotations

from functools import partial

import torch
from torch import rand
from torch.nn import functional

from counterparts.inputs import Table, aten
from torch_timer import Call


def im2col(n: int, c: int, h: int, w: int, kernel: int, stride: int) -> Call:
    return partial(functional.unfold, rand(n, c, h, w), kernel, 1, kernel // 2, stride)


def im2col_by_views(
    nhwc: bool, ocf: bool, n: int, c: int, h: int, w: int, kernel: int, stride: int
) -> Call:
    """For the layouts that unfold lacks: one copy pads, and another gathers the windows."""
    images = rand(n, h, w, c).permute(0, 3, 1, 2) if nhwc else rand(n, c, h, w)
    order = (0, 2, 3, 1, 4, 5) if ocf else (0, 1, 4, 5, 2, 3)

    def gather() -> object:
        padded = functional.pad(images, [kernel // 2] * 4)
        windows = padded.unfold(2, kernel, stride).unfold(3, kernel, stride)
        return windows.permute(order).contiguous()

    return gather


def col2im(nhwc: bool, ocf: bool, n: int, c: int, h: int, w: int, kernel: int, stride: int) -> Call:
    columns = functional.unfold(rand(n, c, h, w), kernel, 1, kernel // 2, stride)
    if ocf:
        columns = columns.mT.contiguous().mT
    layout = torch.channels_last if nhwc else torch.contiguous_format
    fold = partial(functional.fold, columns, (h, w), kernel, 1, kernel // 2, stride)
    return lambda: fold().contiguous(memory_format=layout)


def vol2col(n: int, c: int, d: int, h: int, w: int, kernel: int, stride: int) -> Call:
    volumes = rand(n, c, d, h, w)

    def gather() -> object:
        windows = functional.pad(volumes, [kernel // 2] * 6)
        for axis in (2, 3, 4):
            windows = windows.unfold(axis, kernel, stride)
        return windows.permute(0, 1, 5, 6, 7, 2, 3, 4).contiguous()

    return gather


def convolve(
    step: str,
    nhwc: bool,
    n: int,
    c: int,
    side: int,
    outputs: int,
    kernel: int,
    stride: int,
    groups: int = 1,
) -> Call:
    """On a GPU this is cuDNN, but for a depthwise convolution that PyTorch does better itself."""
    layout = torch.channels_last if nhwc else torch.contiguous_format
    x = rand(n, c, side, side).contiguous(memory_format=layout)
    weight = rand(outputs, c // groups, kernel, kernel).contiguous(memory_format=layout)
    window = ([stride] * 2, [kernel // 2] * 2, [1, 1])
    forward = partial(torch.conv2d, x, weight, None, *window, groups)
    if step == "":
        return forward
    wanted = [step == "_input_grad", step == "_filter_grad", False]
    gradient = aten.convolution_backward.default
    return partial(gradient, forward(), x, weight, None, *window, False, [0, 0], groups, wanted)


def depthwise(step: str, nhwc: bool, n: int, c: int, side: int, kernel: int, stride: int) -> Call:
    return convolve(step, nhwc, n, c, side, c, kernel, stride, groups=c)


BY_NAME: Table = {
    "col2im": partial(col2im, False, False),
    "col2im_nhwc": partial(col2im, True, False),
    "col2im_ocf": partial(col2im, False, True),
    "im2col": im2col,
    "im2col_nhwc": partial(im2col_by_views, True, False),
    "im2col_ocf": partial(im2col_by_views, False, True),
    "im2col_ocf_nhwc": partial(im2col_by_views, True, True),
    "vol2col": vol2col,
}
BY_NAME |= {
    name + step + layout: partial(function, step, layout == "_nhwc")
    for name, function in (("convolution", convolve), ("depthwise_conv", depthwise))
    for step in ("", "_input_grad", "_filter_grad")
    for layout in ("", "_nhwc")
}
