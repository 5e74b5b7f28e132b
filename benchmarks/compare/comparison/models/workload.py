"""A model and its inputs, from the command line."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np


@dataclass
class Workload:
    model: Path
    name: str
    inputs: Path | None = None  # an .npz file, or a folder of them
    shapes: dict[str, list[int]] = field(default_factory=dict)  # of inputs to make up instead
    onnx: Path | None = None

    def files(self) -> list[Path]:
        """What one run reads, in turn."""
        assert self.inputs
        return sorted(self.inputs.glob("*.npz")) if self.inputs.is_dir() else [self.inputs]

    def make_inputs(self, file: Path) -> None:
        generator = np.random.RandomState(0)
        arrays = {name: generator.uniform(-1, 1, shape) for name, shape in self.shapes.items()}
        self.inputs = file
        np.savez(self.inputs, **{name: array.astype(np.float32) for name, array in arrays.items()})


def program_of(model: Path) -> Path | None:
    """The program file of a model, in any form that scull takes. None if it has loose weights."""
    if model.is_dir():
        programs = [*model.glob("*.pdmodel"), *model.glob("*.json")]
    else:
        programs = [model, Path(f"{model}.pdmodel"), Path(f"{model}.json")]
    paired = (p for p in programs if p.is_file() and p.with_suffix(".pdiparams").exists())
    return next(paired, None)


def existing(text: str) -> Path:
    if not text or not Path(text).exists():
        raise ValueError(f"no such file or folder: '{text}'")
    return Path(text)


def apply_flag(workload: Workload, flag: str, value: str) -> None:
    if flag == "--inputs":
        workload.inputs = existing(value)
    elif flag == "--onnx":
        workload.onnx = existing(value)
    elif flag == "--name":
        workload.name = value
    elif flag != "--shape":
        raise ValueError(f"unknown flag: {flag}")
    elif match := re.fullmatch(r"(.+)=(\d+(x\d+)*)", value):
        workload.shapes[match[1]] = [int(size) for size in match[2].split("x")]
    else:
        raise ValueError(f"--shape takes INPUT=2x3x4, got '{value}'")


def parse_workloads(arguments: list[str]) -> list[Workload]:
    """Each model is followed by its own flags."""
    workloads: list[Workload] = []
    words = iter(arguments)
    for word in words:
        if not word.startswith("-"):
            model = Path(word) if program_of(Path(word)) else existing(word)
            workloads.append(Workload(model, model.resolve().name))
        elif workloads:
            flag, equals, value = word.partition("=")
            apply_flag(workloads[-1], flag, value if equals else next(words, ""))
        else:
            raise ValueError(f"{word} is unknown, or comes before its model")
    if not workloads:
        raise ValueError("name at least one model")
    for workload in workloads:
        if bool(workload.inputs) == bool(workload.shapes):
            raise ValueError(f"{workload.model} needs either --inputs or --shape")
        if workload.inputs and not workload.files():
            raise ValueError(f"{workload.inputs} holds no .npz file")
        if sum(other.name == workload.name for other in workloads) > 1:
            raise ValueError(f"two models are called {workload.name}: give one a --name")
    return workloads
