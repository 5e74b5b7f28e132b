"""Writes a Paddle model as ONNX: to_onnx.py MODEL.pdmodel INPUT_SHAPES_AS_JSON OUT.onnx"""

from __future__ import annotations

import contextlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import onnx
import paddle
import paddle2onnx

OPSET = 14  # the first with HardSwish


def keep_unit_axes(squeeze: Any, block: Any) -> None:
    """Paddle passes over an axis whose size is not 1, but ONNX fails on it."""
    shape, axes = block.var(squeeze.input("X")[0]).shape, squeeze.attr("axes")
    if units := [axis for axis in axes if shape[axis] == 1]:
        squeeze.desc._set_attr("axes", units)
    elif axes:
        squeeze.desc.set_type("assign")


def with_shapes(program_bytes: bytes, shapes: dict[str, list[int]]) -> bytes:
    """paddle2onnx builds on the shapes in the file, which may be those of another input size."""
    paddle.enable_static()
    program = paddle.static.Program.parse_from_string(program_bytes)
    block = program.global_block()
    for name, shape in shapes.items():
        if block.has_var(name):
            block.var(name).desc.set_shape(shape)
    for op in block.ops:
        if op.type == "squeeze2":
            keep_unit_axes(op, block)
        if op.type not in ("feed", "fetch"):
            # Where Paddle cannot tell a shape before running, the saved one stays.
            with contextlib.suppress(ValueError, RuntimeError):
                op.desc.infer_shape(block.desc)
    return bytes(program.desc.serialize_to_string())


def main() -> None:
    program, shapes, target = Path(sys.argv[1]), json.loads(sys.argv[2]), sys.argv[3]
    weights = program.with_suffix(".pdiparams")
    with tempfile.NamedTemporaryFile(suffix=".pdmodel") as resized:
        Path(resized.name).write_bytes(with_shapes(program.read_bytes(), shapes))
        data = paddle2onnx.export(resized.name, str(weights), opset_version=OPSET, verbose=False)
    model = onnx.load_from_string(data)
    for value in model.graph.output:
        value.type.tensor_type.ClearField("shape")
    onnx.save(model, target)


if __name__ == "__main__":
    main()
