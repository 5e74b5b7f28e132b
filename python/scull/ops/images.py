"""Convolution, pooling and resizing. Images are [N, C, H, W] unless `layout` is "NHWC".

Volumes, where a function takes them, have a depth before the height. A size is one number for all
sides, or one for each.
"""

from collections.abc import Sequence

from ..errors import InvalidArgumentError
from ._call import Array, Tensor, choose, operand, run, run_all

Size = int | Sequence[int]


def per_side(size: Size, sides: int = 2) -> Sequence[int]:
    return size if isinstance(size, Sequence) else [size] * sides


def _sides(x: Tensor) -> int:
    shape = operand(x).shape
    if len(shape) not in (4, 5):
        raise InvalidArgumentError(
            f"x must be images of rank 4 or volumes of rank 5, got the shape {shape}"
        )
    return len(shape) - 2


def conv(
    x: Tensor,
    weight: Tensor,
    *,
    stride: Size = 1,
    padding: Size = 0,
    dilation: Size = 1,
    groups: int = 1,
    transposed: bool = False,
    layout: str = "NCHW",
) -> Array:
    """2-D or 3-D convolution. With a group for each channel it runs the depthwise kernels.

    weight is [out, in / groups, *kernel], or if transposed [in, out / groups, *kernel].
    """
    sides = _sides(x)
    return run(
        f"conv{sides}d_transpose" if transposed else f"conv{sides}d",
        {"Input": x, "Filter": weight},
        "Output",
        strides=per_side(stride, sides),
        paddings=per_side(padding, sides),
        dilations=per_side(dilation, sides),
        groups=groups,
        data_format=choose("layout", layout, {"NCHW": "NCHW", "NHWC": "NHWC"}),
    )


def pool(
    x: Tensor,
    kind: str,
    kernel: Size,
    *,
    stride: Size | None = None,
    padding: Size = 0,
    ceil_mode: bool = False,
    count_padding: bool = False,
    adaptive: bool = False,
    layout: str = "NCHW",
) -> Array:
    """The "max" or "mean" of each 2-D or 3-D window. The stride defaults to the kernel.

    If adaptive, `kernel` is the size of the output, so 1 pools globally.
    """
    sides = _sides(x)
    return run(
        f"pool{sides}d",
        {"X": x},
        pooling_type=choose("kind", kind, {"max": "max", "mean": "avg"}),
        ksize=per_side(kernel, sides),
        strides=per_side(kernel if stride is None else stride, sides),
        paddings=per_side(padding, sides),
        ceil_mode=ceil_mode,
        exclusive=not count_padding,
        adaptive=adaptive,
        data_format=layout,
    )


def max_pool_with_index(
    x: Tensor, kernel: Size, *, stride: Size | None = None, padding: Size = 0
) -> tuple[Array, ...]:
    """(maxima, indices) of 2-D or 3-D windows. An index counts the pixels of one channel."""
    sides = _sides(x)
    return run_all(
        f"max_pool{sides}d_with_index",
        {"X": x},
        ["Out", "Mask"],
        ksize=per_side(kernel, sides),
        strides=per_side(kernel if stride is None else stride, sides),
        paddings=per_side(padding, sides),
    )


def unpool(x: Tensor, indices: Tensor, size: Size) -> Array:
    """Images of that size, with zeros but for the maxima, where max_pool_with_index found them."""
    return run("unpool", {"X": x, "Indices": indices}, ksize=[1, 1], output_size=per_side(size))


def maxout(x: Tensor, size: int, axis: int = 1) -> Array:
    """The maximum of each `size` neighbouring channels."""
    return run("maxout", {"X": x}, groups=size, axis=axis)


def interpolate(
    x: Tensor,
    size: Size,
    method: str = "bilinear",
    *,
    align_corners: bool = False,
    layout: str = "NCHW",
) -> Array:
    """Resizes images, by "bilinear" or "nearest"."""
    height, width = per_side(size)
    return run(
        "bilinear_interp_v2",
        {"X": x},
        interp_method=method,
        out_h=height,
        out_w=width,
        align_corners=align_corners,
        align_mode=0,
        data_layout=layout,
    )


def im2col(
    x: Tensor, kernel: Size, *, stride: Size = 1, padding: Size = 0, dilation: Size = 1
) -> Array:
    """A column for each window: [N, C * KH * KW, OH * OW]. Its gradient is col2im."""
    return run(
        "unfold",
        {"X": x},
        "Y",
        kernel_sizes=per_side(kernel),
        strides=per_side(stride),
        paddings=[*per_side(padding)] * 2,
        dilations=per_side(dilation),
    )


def vol2col(
    x: Tensor, kernel: Size, *, stride: Size = 1, padding: Size = 0, dilation: Size = 1
) -> Array:
    """im2col for volumes: [N, C * KD * KH * KW, OD * OH * OW]. Its gradient is col2vol."""
    return run(
        "vol2col",
        {"X": x},
        kernel=per_side(kernel, 3),
        stride=per_side(stride, 3),
        padding=per_side(padding, 3),
        dilation=per_side(dilation, 3),
    )
