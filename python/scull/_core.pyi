"""The compiled part of scull. It is private: use the names that the package exports."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

version: str

def run_command_line(arguments: Sequence[bytes], /) -> int: ...

class Lac:
    def __init__(
        self,
        tagger: Model,
        ranker: Model | None,
        ids: dict[str, int],
        unknown_id: int,
        tags: dict[int, tuple[bool, str]],
        words: Sequence[str] | None,
        piece_cost: float,
    ) -> None: ...
    def add_phrase(self, words_and_labels: Sequence[tuple[str, str]], /) -> None: ...
    def run(self, texts: Sequence[str], /) -> list[list[Any]]: ...

class Lod:
    def __init__(self, levels: Sequence[NDArray[np.int64]], /) -> None: ...
    def __len__(self) -> int: ...
    def __getitem__(self, level: int, /) -> NDArray[np.int64]: ...
    def check_covers(self, rows: int, /) -> None: ...

class Model:
    def __init__(
        self,
        path: bytes,
        device: str,
        threads: int,
        isa: str | None,
        optimize: bool,
        differentiate: Sequence[str],
        sparse_gradients: bool,
    ) -> None: ...
    def inputs(self) -> list[tuple[str, str, list[int], int]]: ...
    def outputs(self) -> list[tuple[str, str, list[int], int]]: ...
    def run(
        self, operands: Sequence[tuple[Any, Lod | None]], /
    ) -> list[tuple[Any, Lod | None]]: ...

class Kernel:
    def __init__(
        self,
        type: str,
        attributes: Mapping[str, bool | int | float | str | Sequence[int]],
        inputs: Sequence[str],
        outputs: Sequence[str],
        constants: Mapping[str, Any],
        device: str,
        /,
    ) -> None: ...
    def run(
        self, operands: Sequence[tuple[Any, Lod | None]], threads: int, /
    ) -> list[tuple[Any, Lod | None]]: ...

def gradient_rule(type: str, /) -> tuple[list[str], list[str], list[str]] | None: ...
def stream_of(device: str, /) -> int: ...
def shape_of(array: Any, /) -> list[int]: ...
def is_bfloat16(value: object, /) -> bool: ...
