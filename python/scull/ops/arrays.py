"""Moving elements about, and reducing them."""

from collections.abc import Sequence

from ._call import Array, Many, Tensor, choose, run, run_all


def concat(parts: Sequence[Tensor], axis: int = 0) -> Array:
    """Joins tensors along an axis."""
    return run("concat", {"X": Many(parts)}, axis=axis)


def split(x: Tensor, sizes: int | Sequence[int], axis: int = 0) -> tuple[Array, ...]:
    """Cuts x into so many equal parts, or into parts of these sizes; -1 stands for the rest."""
    if isinstance(sizes, Sequence):
        return run_all("split", {"X": x}, ["Out"] * len(sizes), sections=sizes, axis=axis)
    return run_all("split", {"X": x}, ["Out"] * sizes, num=sizes, axis=axis)


def transpose(x: Tensor, axes: Sequence[int]) -> Array:
    """A copy of x whose axis i is x's axes[i]."""
    return run("transpose", {"X": x}, axis=axes)


def strided_copy(x: Tensor, shape: Sequence[int], strides: Sequence[int], offset: int = 0) -> Array:
    """out[i, j, ...] = x.flat[offset + i * strides[0] + j * strides[1] + ...]."""
    return run("strided_copy", {"X": x}, shape=shape, strides=strides, offset=offset)


def gather(x: Tensor, index: Tensor, axis: int = 0) -> Array:
    """The slices of x along an axis that a vector of indices names."""
    return run("gather", {"X": x, "Index": index}, axis=axis)


def pad(
    x: Tensor, widths: Sequence[tuple[int, int]], mode: str = "constant", value: float = 0.0
) -> Array:
    """Pads each axis by (before, after). Modes: "constant", "reflect", "edge" and "circular"."""
    paddings = [width for pair in widths for width in pair]
    return run("pad", {"X": x}, paddings=paddings, mode=mode, pad_value=value)


def full_like(x: Tensor, value: float) -> Array:
    """A tensor of x's type and shape, filled with one value."""
    return run("fill_any_like", {"X": x}, value=value)


def reduce(
    x: Tensor, kind: str = "sum", axes: int | Sequence[int] | None = None, *, keepdims: bool = False
) -> Array:
    """The "sum", "mean", "prod", "max" or "min" over some axes, by default all."""
    kinds = {name: f"reduce_{name}" for name in ("sum", "mean", "prod", "max", "min")}
    return run(
        choose("kind", kind, kinds),
        {"X": x},
        dim=axes if axes is None or isinstance(axes, Sequence) else [axes],
        reduce_all=axes is None,
        keep_dim=keepdims,
    )


def argmax(x: Tensor, axis: int = -1, *, keepdims: bool = False) -> Array:
    """Where the first maximum along an axis is."""
    return run("arg_max", {"X": x}, axis=axis, keepdims=keepdims)


def argmin(x: Tensor, axis: int = -1, *, keepdims: bool = False) -> Array:
    """Where the first minimum along an axis is."""
    return run("arg_min", {"X": x}, axis=axis, keepdims=keepdims)


def top_k(x: Tensor, k: int) -> tuple[Array, ...]:
    """(values, indices) of the k largest along the last axis, the largest first."""
    return run_all("top_k", {"X": x}, ["Out", "Indices"], k=k)


def column_sum(x: Tensor) -> Array:
    """The sum of the rows of x: [..., N] gives [N]."""
    return run("colwise_sum", {"X": x})


def row_sum(x: Tensor, *, mean: bool = False) -> Array:
    """The sum, or the mean, along the last axis."""
    return run("rowwise_sum", {"X": x}, mean=mean)
