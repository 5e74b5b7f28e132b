"""Runs a model that PaddlePaddle saved."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _core
from ._arguments import as_count, as_limits, as_names, as_path, as_text, reading
from ._arrays import pack
from ._inputs import Inputs
from .errors import InvalidTypeError


class TensorInfo(NamedTuple):
    """An input or output as the model declares it."""

    name: str
    dtype: str
    """NumPy's name for the type of its elements."""
    shape: tuple[int, ...]
    """-1 is any size."""
    lod_levels: int
    """Its levels of offsets. With one or more, it is a Ragged."""

    def __str__(self) -> str:
        text = f"{self.name}: {self.dtype}{list(self.shape)}"
        return f"{text} ragged" if self.lod_levels else text


class Model:
    """A model, fused and packed for one device.

    >>> model = scull.Model("lac_seg/model", threads=2)
    >>> outputs = model.run({"words": scull.Ragged(ids, offsets)})

    Args:
        path: A folder, a program file, or the NAME of NAME.pdmodel.
        device: "cpu", "gpu" or "gpu:N".
        threads: The most that one run uses, the caller's included. 0 means every usable CPU.
        isa: A CPU instruction set, as `scull info` names it. The default is the best one.
        optimize: False runs each operator as the file lists it.
        limits: Limits to change, such as {"tensor_bytes": 64 << 30}. See docs/limits.md.
        differentiate: Outputs to differentiate. The model then also takes NAME@GRAD for each,
            and gives NAME@GRAD for each floating-point input and parameter.
        sparse_gradients: The gradient of a sparse embedding table holds only the rows that were
            read, and NAME@GRAD@rows lists them.
        precision: "fp32", or on a GPU "fp16" or "bf16": how weights and intermediate values are
            stored. Inputs and outputs keep their types.
        replay: Whether a GPU replays a run as one CUDA or HIP graph once its shapes repeat.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | _core.GraphBuilder,
        device: str = "cpu",
        threads: int = 0,
        *,
        isa: str | None = None,
        optimize: bool = True,
        limits: Mapping[str, int | str] | None = None,
        differentiate: str | Iterable[str] = (),
        sparse_gradients: bool = False,
        precision: str = "fp32",
        replay: bool = True,
    ) -> None:
        source = path if isinstance(path, _core.GraphBuilder) else as_path(path)
        self._path = os.fsdecode(source) if isinstance(source, bytes) else "graph"
        self._device = device
        if not isinstance(device, str):
            raise InvalidTypeError(f"device must be 'cpu', 'gpu' or 'gpu:N', got {device!r}")
        if not isinstance(precision, str):
            raise InvalidTypeError(f"precision must be 'fp32', 'fp16' or 'bf16', got {precision!r}")
        with reading(self._path):
            self._model = _core.Model(
                source,
                device,
                as_count("threads", threads),
                isa and as_text("isa", isa),
                bool(optimize),
                as_limits(limits),
                as_names("differentiate", differentiate),
                bool(sparse_gradients),
                precision,
                bool(replay),
            )
        self._inputs = _describe(self._model.inputs())
        self._outputs = _describe(self._model.outputs())
        self._feed = Inputs({info.name: info.dtype for info in self._inputs}, device)

    @property
    def inputs(self) -> tuple[TensorInfo, ...]:
        """What run takes."""
        return self._inputs

    @property
    def outputs(self) -> tuple[TensorInfo, ...]:
        """What run gives."""
        return self._outputs

    def run(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """Computes the outputs. It releases the GIL, and many threads may call it at once.

        Args:
            inputs: By name: arrays, lists, DLPack tensors or Ragged. They are only read. Floats
                convert to the model's float type and integers to its integer type, if they fit.

        Returns:
            By name: NumPy arrays, or Ragged for those with offsets. They own their memory.

        Raises:
            TypeError: An input holds another kind of element than the model takes.
            ValueError: An input is missing or unknown, or has the wrong shape or values.
        """
        results = self._model.run(self._feed.operands(inputs))
        return {info.name: pack(*out) for info, out in zip(self._outputs, results, strict=True)}

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(str, infos)) for infos in (self._inputs, self._outputs))
        return f"<scull.Model {self._path!r} on {self._device}: ({inputs}) -> ({outputs})>"


def _describe(infos: Iterable[tuple[str, str, list[int], int]]) -> tuple[TensorInfo, ...]:
    return tuple(TensorInfo(name, dtype, tuple(shape), lod) for name, dtype, shape, lod in infos)
