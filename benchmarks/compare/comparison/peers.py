"""The peers' pinned versions, each installed into a virtual environment on first use."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from pathlib import Path

from comparison.processes import call

PINS = {
    "onnxruntime": "onnxruntime==1.32.0 numpy==2.4.6",
    "openvino": "openvino==2026.5.1 numpy==2.4.6",
    "paddle-2.6": "paddlepaddle==2.6.2 numpy==1.26.4 setuptools==65.5.0",
    "paddle-3.3": "paddlepaddle==3.3.1 numpy==2.4.6 setuptools==65.5.0",
    "torch": "torch==2.13.0 numpy==2.4.6",
    # One environment, since converting the model takes them all.
    "bert": (
        "torch==2.13.0 transformers==5.27.1 onnxruntime==1.32.0 onnx==1.24.0 ctranslate2==4.9.4 "
        "numpy==2.4.6"
    ),
    # paddle2onnx 2.1.0 fails on most of the PP-OCR models.
    "convert": (
        "paddle2onnx==1.3.1 paddlepaddle==2.6.2 onnx==1.17.0 numpy==1.26.4 setuptools==65.5.0"
    ),
}


@dataclass
class Cache:
    folder: Path
    given: dict[str, str]  # interpreters to use instead, by peer

    def python(self, name: str) -> str:
        if name in self.given:
            return self.given[name]
        home = self.folder / name
        python, stamp = home / "bin/python", home / "pins.txt"
        if not stamp.exists() or stamp.read_text() != PINS[name]:
            print(f"installing {PINS[name]} into {home}", file=sys.stderr)
            call(sys.executable, "-m", "venv", "--clear", home)
            call(python, "-m", "pip", "install", "--quiet", *PINS[name].split())
            stamp.write_text(PINS[name])
        return str(python)
