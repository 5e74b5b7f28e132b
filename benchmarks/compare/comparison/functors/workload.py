"""One functor as a tiny Paddle model, and the peers' ways to get the same answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from comparison.tensors import Tensors

Slots = Mapping[str, str | list[str]]
# Takes the torch module and the tensors by name, and returns the call to time.
TorchWay = Callable[[Any, dict[str, Any]], Callable[[], Any]]


@dataclass
class Op:
    type: str
    inputs: Slots
    outputs: Slots
    attributes: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class OnnxNode:
    type: str
    inputs: str  # separated by commas, as are the outputs
    outputs: str
    attributes: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Workload:
    """Its one output is called y."""

    ops: list[Op]
    inputs: Tensors
    weights: Tensors = field(default_factory=dict)
    torch_ways: list[TorchWay] = field(default_factory=list)
    output_dtype: str = "float32"
    onnx_nodes: list[OnnxNode] = field(default_factory=list)
    onnx_weights: Tensors = field(default_factory=dict)

    def in_onnx(self, *nodes: OnnxNode, **weights: np.ndarray) -> Workload:
        self.onnx_nodes, self.onnx_weights = list(nodes), weights
        return self


class Maker:
    """Seeded data. `stretch` scales the row counts, so that other sizes can be tried."""

    def __init__(self, seed: int, stretch: float) -> None:
        self.rng = np.random.RandomState(seed)
        self.stretch = stretch

    def n(self, size: int) -> int:
        return max(1, round(size * self.stretch))

    def normal(self, *shape: int, scale: float = 1.0) -> np.ndarray:
        return (self.rng.standard_normal(shape) * scale).astype(np.float32)

    def ids(self, rows: int, limit: int) -> np.ndarray:
        return self.rng.randint(0, limit, (rows, 1)).astype(np.int64)

    def image(self, channels: int, size: int) -> np.ndarray:
        return self.normal(1, channels, self.n(size), size)

    def offsets(self, count: int, longest: int) -> np.ndarray:
        lengths = np.clip(self.rng.lognormal(np.log(longest / 5), 0.8, self.n(count)), 1, longest)
        return np.concatenate([[0], np.cumsum(lengths.astype(np.int64))])

    def ragged(self, count: int, longest: int, width: int) -> Tensors:
        offsets = self.offsets(count, longest)
        return {"x": self.normal(int(offsets[-1]), width), "x@lod0": offsets}
