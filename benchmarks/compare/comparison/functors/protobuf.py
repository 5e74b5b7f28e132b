"""Enough of protobuf's wire format to write small models, without Paddle or ONNX installed."""

from __future__ import annotations

import struct
from collections.abc import Iterable

Value = int | float | str | bytes


def varint(value: int) -> bytes:
    value &= 2**64 - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, value: Value) -> bytes:
    if isinstance(value, float):
        return varint(number * 8 + 5) + struct.pack("<f", value)
    if isinstance(value, int):
        return varint(number * 8) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number * 8 + 2) + varint(len(data)) + data


def repeated(number: int, values: Iterable[Value]) -> bytes:
    return b"".join(field(number, value) for value in values)
