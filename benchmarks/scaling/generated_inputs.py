"""Writes inputs for `scull bench`. Their values are arbitrary, and do not affect the time."""

import itertools
import math
import random
import struct
import zipfile
from array import array
from pathlib import Path


def npy(dtype: str, shape: tuple[int, ...], elements: bytes) -> bytes:
    header = f"{{'descr': '{dtype}', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + elements


def sentences(lengths: list[int], folder: Path) -> Path:
    ids = array("q", random.Random(0).choices(range(5000), k=sum(lengths)))
    offsets = array("q", itertools.accumulate(lengths, initial=0))
    path = folder / "sentences.npz"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("words.npy", npy("<i8", (len(ids), 1), ids.tobytes()))
        archive.writestr("words@lod0.npy", npy("<i8", (len(offsets),), offsets.tobytes()))
    return path


def images(shape: tuple[int, ...], folder: Path) -> Path:
    generator = random.Random(0)
    period = array("f", (generator.uniform(-1, 1) for _ in range(10007)))
    count = math.prod(shape)
    path = folder / "images.npy"
    path.write_bytes(npy("<f4", shape, (period * (count // len(period) + 1))[:count].tobytes()))
    return path
