"""Downloads the model and converts it for each peer, into the folder that is the only argument."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from ctranslate2.converters import TransformersConverter
from huggingface_hub import hf_hub_download, snapshot_download
from onnxruntime.transformers.optimizer import optimize_model

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
EXPORT = "Xenova/all-MiniLM-L6-v2"


def main(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    source = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors", "vocab.txt"])
    shutil.copytree(source, folder / "source")
    TransformersConverter(source).convert(str(folder / "ctranslate2"))
    shutil.copy(hf_hub_download(EXPORT, "onnx/model.onnx"), folder / "exported.onnx")
    fused = optimize_model(str(folder / "exported.onnx"), "bert", opt_level=0)
    fused.save_model_to_file(str(folder / "fused.onnx"))
    (folder / "complete").touch()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
