"""Saves a workload as a Paddle model. The field numbers are those of framework.proto."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from comparison.functors.protobuf import field, repeated
from comparison.functors.workload import Op, Slots, Workload
from comparison.tensors import offsets_of

DTYPES = {"int32": 2, "int64": 3, "float32": 5}
TENSOR, FEED, FETCH = 7, 9, 10
KIND_AND_FIELD = {int: (0, 3), float: (1, 4), str: (2, 5), list: (3, 6), bool: (6, 10)}


def names(slot: str | list[str]) -> list[str]:
    return [slot] if isinstance(slot, str) else slot


def attribute(name: str, value: Any) -> bytes:
    kind, number = KIND_AND_FIELD[type(value)]
    values = value if isinstance(value, list) else [value]
    return field(1, name) + field(2, kind) + repeated(number, values)


def op_desc(op: Op) -> bytes:
    def slots(number: int, table: Slots) -> bytes:
        return repeated(number, (field(1, k) + repeated(2, names(v)) for k, v in table.items()))

    attributes = repeated(4, (attribute(*item) for item in op.attributes.items()))
    return slots(1, op.inputs) + slots(2, op.outputs) + field(3, op.type) + attributes


def tensor_desc(dtype: str, shape: Sequence[int]) -> bytes:
    return field(1, DTYPES[dtype]) + repeated(2, shape)


def var_desc(
    name: str, dtype: str, shape: Sequence[int], levels: int = 0, persistable: bool = False
) -> bytes:
    tensor = field(3, field(1, tensor_desc(dtype, shape)) + field(2, levels))
    return field(1, name) + field(2, field(1, TENSOR) + tensor) + field(3, persistable)


def program(work: Workload) -> bytes:
    feeds = {name: array for name, array in work.inputs.items() if "@" not in name}
    made = {name for op in work.ops for slot in op.outputs.values() for name in names(slot)}
    variables = [
        field(1, name) + field(2, field(1, kind)) + field(3, True)
        for name, kind in (("feed", FEED), ("fetch", FETCH))
    ]
    for name, array in feeds.items():
        levels = len(offsets_of(name, work.inputs))
        variables.append(var_desc(name, array.dtype.name, (-1, *array.shape[1:]), levels))
    for name, array in work.weights.items():
        variables.append(var_desc(name, array.dtype.name, array.shape, persistable=True))
    for name in sorted(made):
        variables.append(var_desc(name, work.output_dtype if name == "y" else "float32", ()))
    ops = [Op("feed", {"X": "feed"}, {"Out": name}, {"col": i}) for i, name in enumerate(feeds)]
    ops += [*work.ops, Op("fetch", {"X": "y"}, {"Out": "fetch"}, {"col": 0})]
    block = field(1, 0) + field(2, -1) + repeated(3, variables) + repeated(4, map(op_desc, ops))
    return field(1, block)


def save_model(work: Workload, folder: Path) -> None:
    folder.mkdir(parents=True)
    (folder / "__model__").write_bytes(program(work))
    for name, weight in work.weights.items():
        desc = tensor_desc(weight.dtype.name, weight.shape)
        header = bytes(16) + struct.pack("<i", len(desc)) + desc
        (folder / name).write_bytes(header + weight.tobytes())
