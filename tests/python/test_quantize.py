"""scull.quantize and the command of that name, on a model that multiplies by one matrix."""

import json
import struct
import subprocess
import sys

import numpy as np
import programs
import pytest
from programs import field

import scull

WEIGHT = np.random.default_rng(0).normal(size=(64, 48)).astype(np.float32)
X = np.random.default_rng(1).normal(size=(5, 64)).astype(np.float32)


@pytest.fixture
def source(tmp_path):
    tensor = field(1, programs.ELEMENT_CODES["float32"]) + field(2, 64) + field(2, 48)
    kind = field(1, programs.LOD_TENSOR) + field(3, field(1, tensor))
    parameter = field(3, field(1, "w") + field(2, kind) + field(3, 1))
    product = programs.operator("matmul_v2", {"X": "x", "Y": "w"}, {"Out": "y"})
    matrix = ("float32", [-1, -1])
    folder = programs.save(tmp_path / "float", {"x": matrix}, {"y": matrix}, [parameter, product])
    (folder / "w").write_bytes(bytes(16) + struct.pack("<i", len(tensor)) + tensor + WEIGHT.data)
    return folder


def command(*words):
    arguments = [sys.executable, "-m", "scull", *map(str, words)]
    return subprocess.run(arguments, capture_output=True, text=True, check=False)


def test_reports_what_the_saved_model_does(source, tmp_path):
    report = scull.quantize(source, tmp_path / "int8", [{"x": X[:2]}, {"x": X[2:].tolist()}])
    assert report.parameters == (("w", (64, 48), 64 * 48 * 4, 64 * 48 + 48 * 4),)
    assert report.bytes_before > 3 * report.bytes_after
    errors = scull.Model(tmp_path / "int8").run({"x": X})["y"] - X @ WEIGHT
    assert report.outputs["y"].max_error == pytest.approx(np.abs(errors).max(), rel=1e-3)
    assert report.outputs["y"].cosine > 0.999
    assert scull.quantize(source, tmp_path / "int8").outputs == {}


def test_refuses_bad_arguments(source, tmp_path):
    with pytest.raises(ValueError, match="overwrite its source"):
        scull.quantize(source, source)
    with pytest.raises(ValueError, match="excluded"):
        scull.quantize(source, tmp_path / "int8", exclude="w")
    with pytest.raises(ValueError, match="'x' is missing"):
        scull.quantize(source, tmp_path / "int8", {"z": X})
    with pytest.raises(FileNotFoundError):
        scull.quantize(tmp_path / "absent", tmp_path / "int8")
    assert not (tmp_path / "int8").exists()


def test_command_takes_a_folder_of_inputs(source, tmp_path):
    np.savez(tmp_path / "a.npz", x=X[:2])
    np.savez(tmp_path / "b.npz", x=X[2:])
    flags = [f"--save={tmp_path / 'int8'}", f"--inputs={tmp_path}"]
    want = scull.quantize(source, tmp_path / "int8", {"x": X}).outputs["y"]
    [got] = json.loads(command("quantize", source, *flags, "--json").stdout)["outputs"]
    assert got["relative_error"] == pytest.approx(want.relative_error)
    assert "y: max error" in command("quantize", source, *flags).stdout
    assert json.loads(command("inspect", tmp_path / "int8", "--json").stdout)["int8"] == {"fc": 1}
    assert command("quantize", source).returncode == 2
    assert command("quantize", source, f"--save={source}").returncode == 1
