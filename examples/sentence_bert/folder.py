"""Finds a model's folder, and reads its settings and its weights."""

from __future__ import annotations

import importlib
import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from scull.errors import FileError, UnavailableError, UnsupportedError

Array: TypeAlias = NDArray[Any]

# By their names in the model's files: an operator with its attributes, and a kind of sequence_pool.
ACTIVATIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "gelu": ("gelu", {}),
    "gelu_new": ("gelu", {"approximate": True}),
    "gelu_pytorch_tanh": ("gelu", {"approximate": True}),
    "relu": ("relu", {}),
}
POOLINGS = {"cls": "first", "max": "max", "mean": "average", "mean_sqrt_len": "sqrt"}


def optional(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise UnavailableError(f"this needs {package}: pip install {package}") from None


def locate(model: str | Path) -> Path:
    """A folder as it is, or a name on Hugging Face once it is downloaded."""
    if Path(model).is_dir():
        return Path(model)
    hub = optional("huggingface_hub")
    try:
        wanted = ["*.json", "model.safetensors", "vocab.txt"]
        return Path(hub.snapshot_download(str(model), allow_patterns=wanted))
    except Exception as error:  # its errors have no common base
        cause = str(error).strip().partition("\n")[0]
        raise FileError(f"{model} is no folder, and cannot be downloaded: {cause}") from None


def read_json(path: Path, default: Any = None) -> Any:
    """An object, or whatever kind `default` is. With that, the file need not exist."""
    if default is not None and not path.exists():
        return default
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise FileError(f"cannot read {path}: {error}") from None
    if not isinstance(content, kind := dict if default is None else type(default)):
        raise FileError(f"{path} should hold a {kind.__name__}, not a {type(content).__name__}")
    return content


def require(what: str, value: Any, supported: Sequence[Any]) -> None:
    if value not in supported:
        choices = " or ".join(map(repr, supported))
        raise UnsupportedError(f"{what} is {value!r}, but only {choices} is implemented")


def whole(config: dict[str, Any], key: str, default: int) -> int:
    value = default if config.get(key) is None else config[key]
    if not isinstance(value, int | float) or value % 1 != 0:
        raise FileError(f"{key} must be a whole number, not {value!r}")
    return int(value)


@dataclass
class Settings:
    """What a folder's JSON files say. Without sentence-transformers' own, it pools by the mean."""

    layers: int
    heads: int
    activation: str
    epsilon: float
    pooling: str
    normalize: bool
    vocabulary_size: int
    max_length: int
    lower_case: bool

    @classmethod
    def read(cls, folder: Path) -> Settings:
        config = read_json(folder / "config.json")
        require("model_type", config.get("model_type"), ["bert"])
        require("hidden_act", config.get("hidden_act", "gelu"), list(ACTIVATIONS))
        require("is_decoder", config.get("is_decoder", False), [False])
        positions = config.get("position_embedding_type", "absolute")
        require("position_embedding_type", positions, ["absolute"])
        prompts = read_json(folder / "config_sentence_transformers.json", {})
        require("default_prompt_name", prompts.get("default_prompt_name"), [None])

        modules = read_json(folder / "modules.json", [])
        kinds = [module["type"].rpartition(".")[2] for module in modules]
        pooling = "mean"
        if modules:
            pooled = ["Transformer", "Pooling"]
            require("the list of modules", kinds, [pooled, [*pooled, "Normalize"]])
            pooling = pooling_of(read_json(folder / modules[1]["path"] / "config.json"))
        sentences = read_json(folder / "sentence_bert_config.json", {})
        words = read_json(folder / "tokenizer_config.json", {})
        longest = whole(sentences, "max_seq_length", whole(words, "model_max_length", sys.maxsize))
        return cls(
            layers=whole(config, "num_hidden_layers", 12),
            heads=whole(config, "num_attention_heads", 12),
            activation=config.get("hidden_act", "gelu"),
            epsilon=config.get("layer_norm_eps", 1e-12),
            pooling=POOLINGS[pooling],
            normalize="Normalize" in kinds,
            vocabulary_size=whole(config, "vocab_size", sys.maxsize),
            max_length=min(longest, whole(config, "max_position_embeddings", 512)),
            lower_case=sentences.get("do_lower_case", False),
        )


def pooling_of(config: dict[str, Any]) -> str:
    """Newer files name the mode, and older ones have a flag for each."""
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    modes = config.get("pooling_mode") or [flag.removeprefix("pooling_mode_") for flag in flags]
    mode = modes if isinstance(modes, str) else "+".join(modes)
    mode = mode.removesuffix("_tokens").removesuffix("_token")
    require("the pooling", mode, list(POOLINGS))
    return mode


class Weights:
    """A folder's tensors as float32, by BertModel's names."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "model.safetensors"
        load = optional("safetensors.numpy").load_file
        try:
            tensors = load(self.path)
        except Exception as error:  # its errors have no common base
            raise FileError(f"cannot read {self.path}: {error}") from None
        self.tensors = {
            name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): value
            for name, value in tensors.items()
        }

    def __getitem__(self, name: str) -> Array:
        if name not in self.tensors:
            raise FileError(f"{self.path} lacks {name}")
        return np.asarray(self.tensors[name], np.float32)
