"""Stores a model's weights in int8."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from . import _core
from ._arguments import as_names, as_path
from .model import Model


class QuantizedInfo(NamedTuple):
    """A parameter that is now int8."""

    name: str
    shape: tuple[int, ...]
    bytes_before: int
    bytes_after: int
    """With its scales."""


class OutputChange(NamedTuple):
    """One output of both models, over all inputs. The last three are None unless it has floats."""

    dtype: str
    equal_share: float
    max_error: float | None = None
    relative_error: float | None = None
    """The L2 norm of the errors over that of the original."""
    cosine: float | None = None


class QuantizeReport(NamedTuple):
    """What `quantize` has done."""

    parameters: tuple[QuantizedInfo, ...]
    bytes_before: int
    """Of the model's files."""
    bytes_after: int
    outputs: dict[str, OutputChange]
    """By name. Empty if no inputs were given."""


def quantize(
    path: str | os.PathLike[str],
    save: str | os.PathLike[str],
    inputs: Mapping[str, Any] | Iterable[Mapping[str, Any]] | None = None,
    *,
    exclude: str | Iterable[str] = (),
    device: str = "cpu",
    threads: int = 0,
) -> QuantizeReport:
    """Saves a copy of a model with its weights in int8, which `Model` loads like any other.

    >>> report = scull.quantize("lac_seg/model", "lac_int8/model", {"words": words})

    Args:
        path: As for `Model`.
        save: The folder to write. It must not hold the source, at any depth.
        inputs: What `Model.run` takes, or a list of that. Both models run on it, to report how far
            the outputs move. It does not affect the weights.
        exclude: The names of parameters that stay float32.
        device: Where both models run, as for `Model`.
        threads: As for `Model`.

    Raises:
        ValueError: The model is quantised already or has nothing to quantise, a weight is not
            finite, or an argument is wrong. Nothing has then been written.
    """
    folder, names = as_path(save), as_names("exclude", exclude)
    model = Model(path, device, threads, optimize=False)  # only to check and convert the arguments
    given = [] if inputs is None else [inputs] if isinstance(inputs, Mapping) else inputs
    keys = [info.name for info in model.inputs]
    samples = [dict(zip(keys, model._feed.operands(one), strict=True)) for one in given]
    del model

    parameters, before, after, outputs = _core.quantize(
        as_path(path), folder, names, samples, device, threads
    )
    return QuantizeReport(
        tuple(QuantizedInfo(name, tuple(shape), old, new) for name, shape, old, new in parameters),
        before,
        after,
        {
            name: OutputChange(dtype, equal, *(errors if dtype in ("float32", "float64") else ()))
            for name, dtype, equal, *errors in outputs
        },
    )
