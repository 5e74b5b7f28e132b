"""Neural-network kernels, and a runtime for the models that PaddlePaddle saves.

Model runs a saved model, Graph makes or changes one, and Trainer trains it. Ragged holds sequences
of different lengths. The modules ops (single kernels), lac (Chinese word segmentation) and torch
(PyTorch layers) are imported on first use.
"""

import importlib
from types import ModuleType

from . import _core
from .errors import (
    Error,
    FileError,
    InvalidArgumentError,
    InvalidTypeError,
    MissingFileError,
    OutOfMemoryError,
    UnavailableError,
    UnsupportedError,
)
from .graph import Graph, Initializer, Var
from .model import Model, TensorInfo
from .quantization import QuantizeReport, quantize
from .ragged import Ragged
from .trainer import Trainer

__version__ = _core.version

__all__ = [
    "Error",
    "FileError",
    "Graph",
    "Initializer",
    "InvalidArgumentError",
    "InvalidTypeError",
    "MissingFileError",
    "Model",
    "OutOfMemoryError",
    "QuantizeReport",
    "Ragged",
    "TensorInfo",
    "Trainer",
    "UnavailableError",
    "UnsupportedError",
    "Var",
    "quantize",
]


def __getattr__(name: str) -> ModuleType:
    if name in ("lac", "ops", "torch"):
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
