"""Pooling and the CRF loss."""

from typing import Any

import torch
from torch.nn.utils.rnn import PackedSequence

from .._arrays import unpack
from .._core import Lod
from ..errors import InvalidArgumentError, InvalidTypeError
from ..ops._call import choose
from ..ops.sequences import SEGMENT_POOLS, SEQUENCE_POOLS
from ..ragged import Ragged
from ._autograd import apply, lod_of_packed, reorder, to_ragged


def _sequences(x: PackedSequence | Ragged) -> tuple[torch.Tensor, Lod, torch.Tensor | None]:
    """Its rows, their offsets, and what puts a result for each sequence in the caller's order."""
    if isinstance(x, PackedSequence):
        offsets = lod_of_packed(x)
        return to_ragged(x.data, offsets), offsets, x.unsorted_indices
    rows, lod = unpack(x)
    if lod is None or not isinstance(rows, torch.Tensor):
        raise InvalidTypeError(f"expected a PackedSequence or a Ragged of a tensor, got {type(x)}")
    return rows, lod, None


def sequence_pool(x: PackedSequence | Ragged, kind: str = "mean") -> torch.Tensor:
    """One row for each sequence, or zeros for an empty one.

    Kinds: "sum", "mean", "sqrt" (the sum over the root of the length), "max", "first" and "last".
    """
    rows, lod, order = _sequences(x)
    pooltype = choose("kind", kind, SEQUENCE_POOLS)
    (pooled,) = apply("sequence_pool", {"X": rows}, ["Out"], lod, pooltype=pooltype)
    return reorder(pooled, order)


def segment_pool(x: torch.Tensor, ids: torch.Tensor, kind: str = "sum") -> torch.Tensor:
    """Row s is the "sum", "mean", "max" or "min" of x[ids == s], or 0. The ids must be sorted.

    Every element that ties for an extreme gets its whole gradient.
    """
    pooltype = choose("kind", kind, SEGMENT_POOLS)
    return apply("segment_pool", {"X": x, "SegmentIds": ids}, pooltype=pooltype)[0]


def _packed_labels(labels: Any, emission: PackedSequence, lod: Lod) -> torch.Tensor:
    def same(a: torch.Tensor | None, b: torch.Tensor | None) -> bool:
        return a is b or (a is not None and b is not None and torch.equal(a, b))

    if not (
        isinstance(labels, PackedSequence)
        and same(labels.batch_sizes, emission.batch_sizes)
        and same(labels.sorted_indices, emission.sorted_indices)
    ):
        raise InvalidArgumentError("labels must be packed as emission is")
    return to_ragged(labels.data, lod)


def crf_loss(
    emission: PackedSequence | Ragged,
    transition: torch.Tensor,
    labels: PackedSequence | Ragged | torch.Tensor,
) -> torch.Tensor:
    """[S]: the negative log-likelihood of each sequence's labels under a linear-chain CRF.

    emission has K scores in each row. transition is [K + 2, K]: the scores to start with a tag, to
    end with it, and to step from one to another. labels has an integer for each row of emission,
    and is packed if that is.
    """
    rows, lod, order = _sequences(emission)
    if isinstance(emission, PackedSequence):
        tags = _packed_labels(labels, emission, lod)
    elif isinstance(labels, PackedSequence):
        raise InvalidArgumentError("labels are packed, but emission is not")
    else:
        tags = torch.as_tensor(unpack(labels)[0])
    inputs = {"Emission": rows, "Transition": transition, "Label": tags.reshape(-1, 1)}
    (loss,) = apply("linear_chain_crf", inputs, ["LogLikelihood"], lod)
    return reorder(loss.squeeze(1), order)
