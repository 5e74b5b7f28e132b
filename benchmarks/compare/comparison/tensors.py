"""Named arrays, as an .npz file holds them. Level N of the offsets of `x` is named `x@lodN`."""

from __future__ import annotations

from pathlib import Path

import numpy as np

Tensors = dict[str, np.ndarray]


def read(path: str | Path) -> Tensors:
    with np.load(path) as bundle:
        return dict(bundle)


def offsets_of(name: str, tensors: Tensors) -> list[list[int]]:
    return [tensors[key].tolist() for key in sorted(tensors) if key.startswith(f"{name}@lod")]
