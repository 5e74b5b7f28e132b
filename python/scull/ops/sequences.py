"""Functions of sequences, which come as a scull.Ragged. They use its last level of offsets."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._call import (
    Array,
    Many,
    Tensor,
    choose,
    lod_of,
    number_like,
    operand,
    run,
    run_all,
    type_code,
)

SEQUENCE_POOLS = {
    "sum": "SUM",
    "mean": "AVERAGE",
    "sqrt": "SQRT",
    "max": "MAX",
    "first": "FIRST",
    "last": "LAST",
}
SEGMENT_POOLS = {"sum": "SUM", "mean": "MEAN", "max": "MAX", "min": "MIN"}


def sequence_pool(x: Tensor, kind: str = "mean", *, empty: float = 0.0) -> Array:
    """One row for each sequence, or `empty` for one with no rows.

    Kinds: "sum", "mean", "sqrt" (the sum over the root of the length), "max", "first" and "last".
    """
    pooltype = choose("kind", kind, SEQUENCE_POOLS)
    return run("sequence_pool", {"X": x}, pooltype=pooltype, pad_value=empty)


def embedding_pool(table: Tensor, ids: Tensor, kind: str = "sum", *, padding_id: int = -1) -> Array:
    """sequence_pool(embedding(table, ids)) with no buffer for the rows. No gradient."""
    pooltype = choose("kind", kind, SEQUENCE_POOLS)
    return run("lookup_pool", {"W": table, "Ids": ids}, pooltype=pooltype, padding_idx=padding_id)


def segment_pool(x: Tensor, ids: Tensor, kind: str = "sum") -> Array:
    """Row s is the "sum", "mean", "max" or "min" of x[ids == s], or 0. The ids must be sorted."""
    pooltype = choose("kind", kind, SEGMENT_POOLS)
    return run("segment_pool", {"X": x, "SegmentIds": ids}, pooltype=pooltype)


def sequence_softmax(x: Tensor) -> Array:
    """The softmax within each sequence of x, which is [T] or [T, 1]."""
    return run("sequence_softmax", {"X": x})


def sequence_scale(x: Tensor, factors: Tensor) -> Array:
    """Multiplies each sequence of the outermost level by its own factor, which is a constant."""
    return run("sequence_scale", {"X": x, "Factors": factors})


def sequence_pad(x: Tensor, value: Tensor | float = 0, length: int = -1) -> tuple[Array, ...]:
    """(padded, lengths): [S, length, ...], by default as long as the longest, and int64 [S]."""
    inputs = {"X": x, "PadValue": number_like(value, x)}
    return run_all("sequence_pad", inputs, ["Out", "Length"], padded_length=length)


def sequence_unpad(x: Tensor, lengths: Tensor) -> Array:
    """The first lengths[s] rows of each x[s], as sequences."""
    return run("sequence_unpad", {"X": x, "Length": lengths})


def sequence_mask(lengths: Tensor, width: int = -1, dtype: Any = np.bool_) -> Array:
    """mask[s, t] = t < lengths[s]. By default it is as wide as the largest length."""
    return run("sequence_mask", {"X": lengths}, "Y", maxlen=width, out_dtype=type_code(dtype))


def sequence_expand(x: Tensor, like: Tensor, level: int = -1) -> Array:
    """Repeats sequence or row i of x as often as sequence i at that level of `like` is long."""
    return run("sequence_expand", {"X": x, "Y": like}, ref_level=level)


def sequence_expand_as(x: Tensor, like: Tensor) -> Array:
    """The sequences of `like`, with row i of x in every row of sequence i."""
    return run("sequence_expand_as", {"X": x, "Y": like})


def sequence_concat(parts: Sequence[Tensor]) -> Array:
    """Sequence i is sequence i of each part in turn."""
    return run("sequence_concat", {"X": Many(parts)})


def sequence_reverse(x: Tensor) -> Array:
    """Each sequence from its last row to its first."""
    return run("sequence_reverse", {"X": x}, "Y")


def sequence_to_batch(x: Tensor, *, reverse: bool = False) -> Array:
    """Regroups rows by time step, the longest sequence first, as in PyTorch's PackedSequence."""
    return run("sequence2batch", {"X": x}, reverse=reverse)


def batch_to_sequence(batch: Tensor, offsets: Sequence[int], *, reverse: bool = False) -> Array:
    """Undoes sequence_to_batch, for sequences with those offsets."""
    rows = operand(batch)._replace(lod=lod_of(offsets))
    return run("batch2sequence", {"X": rows}, reverse=reverse)


def context_project(x: Tensor, start: int, length: int, padding: Tensor | None = None) -> Array:
    """Row t is rows t + start to t + start + length - 1 side by side: [T, length * D].

    Beyond a sequence's ends it takes zeros, or the rows of `padding`: those before, then after.
    """
    return run("context_project", {"X": x, "Padding": padding}, start=start, length=length)


def sequence_conv(
    x: Tensor, weight: Tensor, start: int, length: int, padding: Tensor | None = None
) -> Array:
    """context_project(x, start, length, padding) @ weight."""
    return run(
        "sequence_conv",
        {"X": x, "Filter": weight, "PaddingData": padding},
        contextStart=start,
        contextLength=length,
        paddingTrainable=padding is not None,
    )
