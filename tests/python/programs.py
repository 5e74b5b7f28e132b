"""Writes small models in Paddle's ProgramDesc format, so that the tests need no files."""

from pathlib import Path

ELEMENT_CODES = {
    "bool": 0,
    "int32": 2,
    "int64": 3,
    "float16": 4,
    "float32": 5,
    "float64": 6,
    "uint8": 20,
}
LOD_TENSOR, FEED_LIST, FETCH_LIST = 7, 9, 10


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(tag, value):
    if isinstance(value, int):
        return varint(tag << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else value
    return varint(tag << 3 | 2) + varint(len(data)) + data


def variable(name, dtype, shape, lod_levels=0):
    tensor = field(1, ELEMENT_CODES[dtype]) + b"".join(field(2, size) for size in shape)
    kind = field(1, LOD_TENSOR) + field(3, field(1, tensor) + field(2, lod_levels))
    return field(3, field(1, name) + field(2, kind))


def operator(kind, inputs, outputs, **attributes):
    """Each slot holds one variable, and each attribute is an int or a str."""
    message = field(3, kind)
    for tag, slots in ((1, inputs), (2, outputs)):
        for slot, name in slots.items():
            message += field(tag, field(1, slot) + field(2, name))
    for name, value in attributes.items():
        code, tag = (0, 3) if isinstance(value, int) else (2, 5)
        message += field(4, field(1, name) + field(2, code) + field(tag, value))
    return field(4, message)


def save(folder, inputs, outputs, operators):
    """`inputs` and `outputs` map names to (dtype, shape) or (dtype, shape, lod_levels)."""
    block = b"".join(variable(name, *kind) for name, kind in (inputs | outputs).items())
    for name, code in (("feed", FEED_LIST), ("fetch", FETCH_LIST)):
        block += field(3, field(1, name) + field(2, field(1, code)) + field(3, 1))
    for column, name in enumerate(inputs):
        block += operator("feed", {"X": "feed"}, {"Out": name}, col=column)
    block += b"".join(operators)
    for column, name in enumerate(outputs):
        block += operator("fetch", {"X": name}, {"Out": "fetch"}, col=column)
    Path(folder).mkdir(parents=True, exist_ok=True)
    (Path(folder) / "__model__").write_bytes(field(1, block))
    return folder


def save_identity(folder, dtype, lod_levels=0):
    """y = x."""
    kind = (dtype, [-1, -1], lod_levels)
    return save(folder, {"x": kind}, {"y": kind}, [operator("assign", {"X": "x"}, {"Out": "y"})])


def save_product(folder, dtype="float32"):
    """c = a @ b."""
    kind = (dtype, [-1, -1])
    product = operator("matmul_v2", {"X": "a", "Y": "b"}, {"Out": "c"})
    return save(folder, {"a": kind, "b": kind}, {"c": kind}, [product])


def save_pooling(folder):
    """sums = the sum of each sequence of x."""
    pool = operator("sequence_pool", {"X": "x"}, {"Out": "sums"}, pooltype="SUM")
    return save(folder, {"x": ("float32", [-1, 2], 1)}, {"sums": ("float32", [-1, 2])}, [pool])
