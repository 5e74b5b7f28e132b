"""Writes a small part of Paddle's ProgramDesc, which paddle/fluid/framework/io/ defines.

The graph builder would need the Python package, and cannot make loops.
"""

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

Attribute = int | float | str | list[int]
Slots = dict[str, list[str]]

BOOL, FLOAT32 = 0, 5


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, value: int | float | str | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value % 2**64)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, list):
        kind, data = 3, b"".join(field(6, item) for item in value)
    elif isinstance(value, float):
        kind, data = 1, field(4, value)
    elif isinstance(value, str):
        kind, data = 2, field(5, value)
    else:
        kind, data = (8, field(12, value)) if name == "sub_block" else (0, field(3, value))
    return field(1, name) + field(2, kind) + data


def tensor_type(dtype: int, shape: tuple[int, ...]) -> bytes:
    return field(1, dtype) + b"".join(field(2, size) for size in shape)


class Program:
    """All variables belong to the main block. Methods give the name of their result."""

    def __init__(self) -> None:
        self.variables: list[bytes] = []
        self.blocks: list[list[bytes]] = [[]]
        self.ops = self.blocks[0]
        self.weights: dict[str, bytes] = {}
        self.columns = {"feed": 0, "fetch": 0}

    def variable(self, shape: tuple[int, ...], dtype: int = FLOAT32, stored: bool = False) -> str:
        name = f"v{len(self.variables)}"
        kind = field(1, 7) + field(3, field(1, tensor_type(dtype, shape)))
        self.variables.append(field(3, field(1, name) + field(2, kind) + field(3, stored)))
        return name

    def input(self, *shape: int) -> str:
        name = self.variable(shape)
        self.add("feed", {"X": ["feed"]}, {"Out": [name]}, col=self.next_column("feed"))
        return name

    def output(self, name: str) -> None:
        self.add("fetch", {"X": [name]}, {"Out": ["fetch"]}, col=self.next_column("fetch"))

    def next_column(self, kind: str) -> int:
        self.columns[kind] += 1
        return self.columns[kind] - 1

    def parameter(self, value: float, *shape: int) -> str:
        name = self.variable(shape, stored=True)
        kind = tensor_type(FLOAT32, shape)
        elements = struct.pack("<f", value) * math.prod(shape)
        self.weights[name] = struct.pack("<IQIi", 0, 0, 0, len(kind)) + kind + elements
        return name

    def add(self, kind: str, inputs: Slots, outputs: Slots, **attributes: Attribute) -> None:
        parts = [
            field(number, field(1, slot) + b"".join(field(2, name) for name in names))
            for number, slots in ((1, inputs), (2, outputs))
            for slot, names in slots.items()
        ]
        parts += [field(3, kind), *(field(4, attribute(*item)) for item in attributes.items())]
        self.ops.append(field(4, b"".join(parts)))

    def op(self, kind: str, x: str, y: str | None = None) -> str:
        """From X, and perhaps Y, to an Out that is declared as a matrix."""
        out = self.variable((-1, -1))
        self.add(kind, {"X": [x]} | ({"Y": [y]} if y else {}), {"Out": [out]})
        return out

    @contextmanager
    def loop(self, condition: str) -> Iterator[None]:
        outer, index = self.ops, len(self.blocks)
        self.ops = []
        self.blocks.append(self.ops)
        yield
        self.ops = outer
        self.add("while", {"Condition": [condition]}, {}, sub_block=index)

    def save(self, folder: Path) -> None:
        blocks = [self.variables + self.blocks[0], *self.blocks[1:]]
        program = (field(1, field(1, i) + b"".join(parts)) for i, parts in enumerate(blocks))
        (folder / "model.pdmodel").write_bytes(b"".join(program))
        if self.weights:
            records = (self.weights[name] for name in sorted(self.weights))
            (folder / "model.pdiparams").write_bytes(b"".join(records))
