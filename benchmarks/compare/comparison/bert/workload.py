"""32 texts of 4 to 128 tokens, 1,432 in all, whose lengths are roughly log-normal."""

from __future__ import annotations

import numpy as np

# fmt: off
LENGTHS = (
    4, 9, 12, 14, 16, 18, 20, 21, 23, 25, 26, 28, 30, 32, 33, 35,
    37, 39, 42, 44, 47, 50, 53, 57, 61, 66, 72, 79, 89, 102, 120, 128,
)
# fmt: on
FIRST, LAST = 101, 102  # [CLS] and [SEP]
WORDS = (2000, 12000)  # common ones


def sequences() -> list[np.ndarray]:
    random = np.random.default_rng(0)
    return [
        np.array([FIRST, *random.integers(*WORDS, length - 2), LAST], np.int64)
        for length in random.permutation(LENGTHS)
    ]
