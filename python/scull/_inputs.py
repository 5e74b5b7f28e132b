"""Turns what a caller gives by name into what scull._core takes."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from . import _core
from ._arrays import unpack
from ._convert import convert, is_on_gpu
from .errors import InvalidArgumentError, InvalidTypeError


class Inputs:
    """The inputs of a model, with NumPy's name for the type of each. `unread` may be given too."""

    def __init__(
        self, dtypes: Mapping[str, str], device: str, unread: Collection[str] = ()
    ) -> None:
        # NumPy has no bfloat16, so such an input is passed on as the DLPack tensor that it is.
        self._dtypes = {
            name: None if dtype == "bfloat16" else np.dtype(dtype) for name, dtype in dtypes.items()
        }
        self._device = device
        self._known = {*dtypes, *unread}

    def operands(self, given: Mapping[str, Any]) -> list[tuple[Any, _core.Lod | None]]:
        """Checked, converted and in order."""
        if not isinstance(given, Mapping):
            raise InvalidTypeError(
                f"the model takes a dict with the keys {list(self._dtypes)}, "
                f"got {type(given).__name__}"
            )
        if given.keys() != self._dtypes.keys():
            self._check_names(given)
        return [self._operand(name, given[name]) for name in self._dtypes]

    def _operand(self, name: str, value: Any) -> tuple[Any, _core.Lod | None]:
        values, lod = unpack(value)
        dtype = self._dtypes[name]
        if is_on_gpu(values):
            return self._once_written(values), lod
        if dtype is None:
            return values, lod
        return convert(values, dtype, f"the input '{name}'"), lod

    def _once_written(self, tensor: Any) -> Any:
        """A GPU tensor, after the work that its owner has queued. Our streams wait for no other."""
        # Under mpirun, a trainer's "gpu" need not be the first.
        device = f"gpu:{tensor.__dlpack_device__()[1]}" if self._device == "gpu" else self._device
        stream = _core.stream_of(device)
        if stream == 0:  # the model is on the CPU
            return tensor
        capsule = tensor.__dlpack__(stream=stream)
        # Each concurrent run has a stream of its own, which is not chosen yet.
        _core.wait_for_stream_of(device)
        return capsule

    def _check_names(self, given: Mapping[str, Any]) -> None:
        faults = [f"the input {name!r} is missing" for name in self._dtypes if name not in given]
        faults += [f"there is no input {name!r}" for name in given if name not in self._known]
        if faults:
            raise InvalidArgumentError(f"{'; '.join(faults)}; the model takes {list(self._dtypes)}")
