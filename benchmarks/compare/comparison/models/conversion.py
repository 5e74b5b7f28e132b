"""A workload's model as ONNX, converted once and kept in the cache."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path

from comparison.models.workload import Workload, program_of
from comparison.peers import PINS, Cache
from comparison.processes import Failure, call
from comparison.tensors import read

CONVERTER = Path(__file__).with_name("to_onnx.py")


def common_shapes(files: list[Path]) -> dict[str, list[int]]:
    """Each input's shape, with -1 where the files differ."""
    shapes: dict[str, list[int]] = {}
    for file in files:
        for name, array in read(file).items():
            known = shapes.get(name, array.shape)
            shapes[name] = [a if a == b else -1 for a, b in zip(known, array.shape, strict=True)]
    return shapes


def onnx_file(workload: Workload, cache: Cache) -> Path:
    if workload.onnx:
        return workload.onnx
    program = program_of(workload.model)
    if not program or program.suffix != ".pdmodel":
        raise Failure("cannot convert to ONNX: that takes a .pdmodel and its .pdiparams")
    shapes = json.dumps(common_shapes(workload.files()))
    recipe = hashlib.sha256((PINS["convert"] + shapes).encode())
    for file in (CONVERTER, program, program.with_suffix(".pdiparams")):
        recipe.update(file.read_bytes())
    target = cache.folder / "onnx" / f"{program.stem}-{recipe.hexdigest()[:16]}.onnx"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_suffix(".partial.onnx")
        try:
            call(cache.python("convert"), CONVERTER, program, shapes, partial)
        except Failure as failure:
            raise Failure(f"cannot convert to ONNX: {failure}") from failure
        partial.rename(target)
    return target
