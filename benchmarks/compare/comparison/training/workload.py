"""A tagger like LAC's: a table, two bidirectional GRU layers and a CRF, on 64 skewed sentences."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

LAYERS = 2
LEARNING_RATE = 1e-3
BATCHES = 32  # they differ in their words, so that a step does not find its rows in the cache
LENGTHS = np.random.RandomState(0).lognormal(2.8, 0.7, 64).clip(2, 128).astype(np.int64)
OFFSETS = np.concatenate([[0], LENGTHS.cumsum()])


@dataclass(frozen=True)
class Size:
    words: int
    table_width: int
    width: int
    tags: int


def batches(size: Size) -> list[tuple[np.ndarray, np.ndarray]]:
    """Words and their tags, as columns."""
    random, shape = np.random.RandomState(1), (OFFSETS[-1], 1)
    return [
        (random.randint(0, size.words, shape), random.randint(0, size.tags, shape))
        for _ in range(BATCHES)
    ]


def weights(size: Size) -> dict[str, np.ndarray]:
    """In Paddle's layout, by the names that scull.Graph gives them."""
    random, gates = np.random.RandomState(2), 3 * size.width
    shapes: dict[str, tuple[int, ...]] = {
        "table.w": (size.words, size.table_width),
        "head.w": (2 * size.width, size.tags),
        "head.b": (size.tags,),
        "crf.w": (size.tags + 2, size.tags),
    }
    for layer in range(LAYERS):
        for name in cells(layer):
            shapes[f"{name}.input.w"] = (2 * size.width if layer else size.table_width, gates)
            shapes[f"{name}.w"], shapes[f"{name}.b"] = (size.width, gates), (1, gates)
    values = {
        name: random.uniform(-0.2, 0.2, shape).astype(np.float32) for name, shape in shapes.items()
    }
    # PyTorch resets the state after the candidate's product, and Paddle before. While that weight
    # is zero the cells agree, so the first loss checks PyTorch too.
    for layer in range(LAYERS):
        for name in cells(layer):
            values[f"{name}.w"].reshape(-1)[2 * size.width**2 :] = 0
    return values


def cells(layer: int) -> list[str]:
    return [f"forward{layer}", f"reverse{layer}"]
