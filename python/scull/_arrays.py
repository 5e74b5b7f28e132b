"""Arrays on their way to and from scull._core. pybind/arrays.h is the other half."""

from typing import Any

from . import _core
from .ragged import Ragged


def unpack(value: Any) -> tuple[Any, _core.Lod | None]:
    """The elements of an array or a Ragged, and its offsets if it has any."""
    if isinstance(value, Ragged):
        return value._values, value._lod
    return value, None


def pack(values: Any, lod: _core.Lod | None) -> Any:
    """The reverse of unpack, for offsets that are known to cover the values."""
    if lod is None:
        return values
    ragged = Ragged.__new__(Ragged)
    ragged._values, ragged._lod = values, lod
    return ragged
