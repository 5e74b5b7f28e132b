"""Workloads on images, which go in and come out as NCHW for every engine."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from comparison.functors.workload import Maker, OnnxNode, Op, Workload


def channels_last(t: Any, x: Any) -> Any:
    return x.contiguous(memory_format=t.channels_last)


def unary(op: Op, x: np.ndarray, function: Callable[[Any, Any], Any]) -> Workload:
    """`function` takes torch.nn.functional and an image. It is tried in both layouts."""

    def planar(t: Any, v: Any) -> Any:
        return partial(function, t.nn.functional, v["x"])

    def interleaved(t: Any, v: Any) -> Any:
        return lambda: function(t.nn.functional, channels_last(t, v["x"])).contiguous()

    return Workload([op], {"x": x}, torch_ways=[planar, interleaved])


def im2col(m: Maker) -> Workload:
    window = {"kernel_sizes": [3, 3], "strides": [1, 1], "paddings": [1] * 4, "dilations": [1, 1]}
    op = Op("unfold", {"X": "x"}, {"Y": "y"}, window)
    return unary(op, m.image(32, 56), lambda f, x: f.unfold(x, 3, padding=1))


def max_pool(m: Maker) -> Workload:
    window = {"pooling_type": "max", "ksize": [3, 3], "strides": [2, 2], "paddings": [1, 1]}
    op = Op("pool2d", {"X": "x"}, {"Out": "y"}, window)
    work = unary(op, m.image(64, 112), lambda f, x: f.max_pool2d(x, 3, 2, 1))
    onnx_window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
    return work.in_onnx(OnnxNode("MaxPool", "x", "y", onnx_window))


def global_avg_pool(m: Maker) -> Workload:
    window = {"pooling_type": "avg", "ksize": [1, 1], "global_pooling": True}
    op = Op("pool2d", {"X": "x"}, {"Out": "y"}, window)
    work = unary(op, m.image(480, 28), lambda f, x: f.adaptive_avg_pool2d(x, 1))
    return work.in_onnx(OnnxNode("GlobalAveragePool", "x", "y"))


def maxout(m: Maker) -> Workload:
    op = Op("maxout", {"X": "x"}, {"Out": "y"}, {"groups": 4})
    return unary(op, m.image(128, 56), lambda _, x: x.unflatten(1, (-1, 4)).amax(2))


def conv(m: Maker, channels: int, size: int, kernel: int, groups: int = 1) -> Workload:
    padding = kernel // 2

    def planar(t: Any, v: Any) -> Any:
        return partial(t.conv2d, v["x"], v["w"], padding=padding, groups=groups)

    def interleaved(t: Any, v: Any) -> Any:
        weight = channels_last(t, v["w"])
        convolve = partial(t.conv2d, weight=weight, padding=padding, groups=groups)
        return lambda: convolve(channels_last(t, v["x"])).contiguous()

    op = Op(
        "depthwise_conv2d" if groups > 1 else "conv2d",
        {"Input": "x", "Filter": "w"},
        {"Output": "y"},
        {"strides": [1, 1], "paddings": [padding] * 2, "dilations": [1, 1], "groups": groups},
    )
    weights = {"w": m.normal(channels, channels // groups, kernel, kernel, scale=0.05)}
    work = Workload([op], {"x": m.image(channels, size)}, weights, [planar, interleaved])
    return work.in_onnx(OnnxNode("Conv", "x,w", "y", {"pads": [padding] * 4, "group": groups}))
