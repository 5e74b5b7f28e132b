"""Sequences of different lengths, without padding."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._convert import convert, is_foreign, to_numpy
from .errors import InvalidArgumentError, InvalidTypeError

_INT64 = np.dtype(np.int64)
_MOST_OFFSETS_SHOWN = 8


class Ragged:
    """The rows of several sequences, one after another, and the offsets where each starts.

    >>> ragged = Ragged([1, 2, 3, 4, 5], [0, 2, 2, 5])
    >>> ragged.to_list()
    [array([1, 2]), array([], dtype=int64), array([3, 4, 5])]

    `values` is an array, a list or any DLPack tensor; arrays and tensors are not copied.
    `offsets` start at 0, never decrease, and end at len(values). For sequences of sequences, give
    a list of levels, outermost first: each one indexes the sequences of the next.
    """

    __slots__ = ("_lod", "_values")

    def __init__(self, values: Any, offsets: Any) -> None:
        self._values: Any = values if is_foreign(values) else to_numpy(values, "values")
        # A DLPack tensor need not tell its shape. It is then checked where it is used.
        shape = getattr(self._values, "shape", None)
        if shape is not None and len(shape) == 0:
            raise InvalidArgumentError(f"values must have a dimension of rows, got {values!r}")
        self._lod = _core.Lod(_levels(offsets, "offsets"))
        self._lod.check_covers(shape[0] if shape is not None else int(self.offsets[-1]))

    @classmethod
    def from_lengths(cls, values: Any, lengths: Any) -> Ragged:
        """From the length of each sequence, or a list of such levels, outermost first."""
        levels = []
        for level in _levels(lengths, "lengths"):
            if (level < 0).any():
                raise InvalidArgumentError(f"lengths must not be negative, got {level.min()}")
            levels.append(np.concatenate(([0], level.cumsum())))
        return cls(values, levels)

    @classmethod
    def from_list(cls, sequences: Iterable[Any]) -> Ragged:
        """A copy of arrays or lists that differ only in their first dimension."""
        given = list(sequences)
        arrays = [to_numpy(sequence, f"sequence {i}") for i, sequence in enumerate(given)]
        # An empty list says nothing about the type or the shape of a row.
        typed = [i for i, item in enumerate(given) if hasattr(item, "dtype") or arrays[i].size]
        for i in typed:
            if arrays[i].ndim == 0 or arrays[i].shape[1:] != arrays[typed[0]].shape[1:]:
                raise InvalidArgumentError(
                    "sequences must have a first dimension and agree in the others, but sequence "
                    f"{typed[0]} has shape {arrays[typed[0]].shape} and {i} has {arrays[i].shape}"
                )
        # Nor may the default type of an empty array turn integers into floats.
        parts = [array for array in arrays if array.size] or [arrays[i] for i in typed]
        values = np.concatenate(parts) if parts else np.empty(0)
        return cls.from_lengths(values, [len(array) for array in arrays])

    @property
    def values(self) -> Any:
        """The rows of all sequences."""
        return self._values

    @property
    def lod(self) -> list[list[int]]:
        """The offsets of every level, outermost first, as Paddle gives them: [[0, 2, 2, 5]]."""
        return [level.tolist() for level in self._levels()]

    @property
    def offsets(self) -> NDArray[np.int64]:
        """The innermost offsets, which index the rows. Read-only."""
        return self._lod[-1].view(_INT64)

    @property
    def lengths(self) -> NDArray[np.int64]:
        """The number of rows in each innermost sequence."""
        return np.diff(self.offsets)

    def to_list(self) -> list[Any]:
        """A view of each sequence, in lists nested as deeply as there are levels."""
        items = self._values
        for level in reversed(self.lod):
            items = [items[start:end] for start, end in pairwise(level)]
        return list(items)

    def __len__(self) -> int:
        """The number of outermost sequences."""
        return len(self._lod[0]) - 1

    def __iter__(self) -> Iterator[Any]:
        return iter(self.to_list())

    def __getitem__(self, index: int) -> Any:
        """The same as to_list()[index]."""
        index = operator.index(index)
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no sequence {index} among {len(self)}")
        return self._item(0, index % len(self))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        raise InvalidTypeError("a Ragged is not one array; use its values or to_list()")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._values, self._levels())

    def __repr__(self) -> str:
        values = self._values
        rows = f"{values.dtype}{list(values.shape)}" if hasattr(values, "shape") else repr(values)
        return f"Ragged({rows}, lod=[{', '.join(map(_abbreviate, self.lod))}])"

    def _levels(self) -> list[NDArray[np.int64]]:
        return [self._lod[level] for level in range(len(self._lod))]

    def _item(self, level: int, index: int) -> Any:
        start, end = self._lod[level][index : index + 2].tolist()
        if level + 1 == len(self._lod):
            return self._values[start:end]
        return [self._item(level + 1, inner) for inner in range(start, end)]


def _levels(given: Any, name: str) -> list[NDArray[np.int64]]:
    """One level of integers, or several, as a list of int64 arrays."""
    if isinstance(given, list | tuple):
        nested = len(given) > 0 and not isinstance(given[0], int) and np.ndim(given[0]) > 0
    else:
        given = to_numpy(given, name)
        nested = given.ndim > 1 and len(given) > 0
    levels = [convert(level, _INT64, name) for level in (given if nested else [given])]
    for level in levels:
        if level.ndim != 1:
            raise InvalidArgumentError(f"a level of {name} has one dimension, got {level.shape}")
    return levels


def _abbreviate(level: list[int]) -> str:
    if len(level) <= _MOST_OFFSETS_SHOWN:
        return str(level)
    return f"[{', '.join(map(str, level[: _MOST_OFFSETS_SHOWN - 2]))}, ..., {level[-1]}]"
