"""The rules by which a caller's data becomes an array that the library can read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InvalidArgumentError, InvalidTypeError

# DLPack's codes for the host's memory: plain, and pinned by CUDA or by ROCm.
_HOST_DEVICES = (1, 3, 11)
_KINDS = {"f": "floats", "i": "integers", "u": "integers", "b": "booleans"}


def is_foreign(value: Any) -> bool:
    """Whether it is the DLPack tensor of a library other than NumPy."""
    return not isinstance(value, np.ndarray) and hasattr(value, "__dlpack_device__")


def is_on_gpu(value: Any) -> bool:
    return is_foreign(value) and value.__dlpack_device__()[0] not in _HOST_DEVICES


def to_numpy(value: Any, name: str) -> NDArray[Any]:
    """A view if that is possible. Errors start with `name`."""
    if type(value) is np.ndarray:
        return value
    # Asking numpy.ma itself would import it.
    if isinstance(value, np.ndarray) and np.any(getattr(value, "mask", False)):
        raise InvalidTypeError(f"{name} has masked elements; fill them first")
    try:
        if is_foreign(value) and not hasattr(value, "__array__"):
            return np.from_dlpack(value)
        return np.asarray(value)
    except (ValueError, TypeError, BufferError, RuntimeError) as error:
        kind = InvalidArgumentError if isinstance(error, ValueError) else InvalidTypeError
        raise kind(f"{name} does not convert to an array: {error}") from error


def convert(value: Any, dtype: np.dtype[Any], name: str) -> NDArray[Any]:
    """A contiguous, aligned array of `dtype`, which is `value` itself if that is one already.

    Floats become floats and integers become integers, if they fit. Nothing else converts.
    """
    array = to_numpy(value, name)
    if array.dtype != dtype:
        # NumPy calls an empty list float64.
        if array.size > 0 or hasattr(value, "dtype"):
            _check_kind(array, dtype, name)
        return _cast(array, dtype, name)
    flags = array.flags
    return array if flags.c_contiguous and flags.aligned else array.copy()


def _check_kind(array: NDArray[Any], dtype: np.dtype[Any], name: str) -> None:
    wanted = _KINDS[dtype.kind]
    if _KINDS.get(array.dtype.kind) == wanted:
        return
    if wanted == "integers" and array.dtype.kind == "O":
        # That is how NumPy holds Python's integers beyond 64 bits.
        for item in array.flat:
            if isinstance(item, int) and item.bit_length() >= 64:
                raise InvalidArgumentError(f"{name} holds an integer that does not fit in {dtype}")
    raise InvalidTypeError(f"{name} must hold {wanted} ({dtype}), got {array.dtype.name}")


def _cast(array: NDArray[Any], dtype: np.dtype[Any], name: str) -> NDArray[Any]:
    if array.size == 0 or np.can_cast(array.dtype, dtype):
        return array.astype(dtype, order="C")
    with np.errstate(all="ignore"):
        result = array.astype(dtype, order="C")
    if dtype.kind == "f":
        lost = np.isinf(result)
        if lost.any():
            lost = lost & np.isfinite(array)
    else:
        lost = (result != array) | ((result < 0) != (array < 0))
    if lost.any():
        raise InvalidArgumentError(f"{name} holds {array[lost][0]}, which does not fit in {dtype}")
    return result
