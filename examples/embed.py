#!/usr/bin/env python3
"""Turns texts into vectors with a BERT, and prints how alike they are. See docs/bert.md.

pip install huggingface_hub safetensors tokenizers
examples/embed.py "A man is eating." "Someone has lunch." "The sky is blue."
"""

from __future__ import annotations

import argparse
import importlib
import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

import scull
from scull.errors import FileError, InvalidTypeError, UnsupportedError
from scull.graph import Var

Array: TypeAlias = NDArray[Any]

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOKENS_PER_RUN = 2048  # bounds the memory that a long list takes
FLOAT64, INT64 = 6, 3  # Paddle's codes for them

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
        raise scull.errors.UnavailableError(
            f"this needs {package}: pip install {package}"
        ) from None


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
    if default is not None and not path.exists():
        return default
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise FileError(f"cannot read {path}: {error}") from None


def require(what: str, value: Any, supported: Sequence[Any]) -> None:
    if value not in supported:
        choices = " or ".join(map(repr, supported))
        raise UnsupportedError(f"{what} is {value!r}, but only {choices} is implemented")


@dataclass
class Settings:
    """What a folder's JSON files say. Without sentence-transformers' own, it pools by the mean."""

    layers: int
    heads: int
    activation: str
    epsilon: float
    pooling: str
    normalize: bool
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
        longest = sentences.get("max_seq_length") or words.get("model_max_length") or sys.maxsize
        return cls(
            layers=config.get("num_hidden_layers", 12),
            heads=config.get("num_attention_heads", 12),
            activation=config.get("hidden_act", "gelu"),
            epsilon=config.get("layer_norm_eps", 1e-12),
            pooling=POOLINGS[pooling],
            normalize="Normalize" in kinds,
            max_length=min(longest, config.get("max_position_embeddings", 512)),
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


def positions_in_sequences(graph: scull.Graph, ids: Var) -> Var:
    """0, 1, 2, ... from the start of each: a row's number less that of its sequence's first."""
    ones = graph.op("fill_any_like", {"X": ids}, value=1.0, dtype=FLOAT64)
    rows = graph.op("cumsum", {"X": ones}, axis=0)
    firsts = graph.op("sequence_expand_as", {"X": graph.sequence_pool(rows, "first"), "Y": rows})
    steps = graph.op("elementwise_sub", {"X": rows, "Y": firsts})
    return cast(Var, graph.op("cast", {"X": steps}, out_dtype=INT64))


def build(settings: Settings, weights: Weights) -> scull.Graph:
    """From `ids`, a ragged int64 [tokens, 1], to `embeddings`, float32 [sequences, width]."""
    graph = scull.Graph()

    def parameter(name: str) -> Var:
        return graph.parameter(name, value=weights[name])

    def norm(name: str) -> dict[str, Var]:
        return {"Scale": parameter(f"{name}.weight"), "Bias": parameter(f"{name}.bias")}

    def dense(x: Var, name: str) -> Var:
        weight = graph.parameter(f"{name}.weight", value=weights[f"{name}.weight"].T)
        return cast(
            Var, graph.op("fc", {"Input": x, "W": weight, "Bias": parameter(f"{name}.bias")})
        )

    def add_back(x: Var, update: Var, name: str) -> Var:
        slots = {"X": dense(update, f"{name}.dense"), "Y": x, **norm(f"{name}.LayerNorm")}
        return cast(
            Var, graph.op("skip_layernorm", slots, epsilon=settings.epsilon, begin_norm_axis=1)
        )

    def attend(x: Var, name: str) -> Var:
        parts = [f"{name}.{part}" for part in ("query", "key", "value")]
        weight = np.stack([weights[f"{part}.weight"].T for part in parts], axis=1)
        bias = np.stack([weights[f"{part}.bias"] for part in parts])
        slots = {
            "Input": x,
            "W": graph.parameter(f"{name}.weight", value=weight),
            "Bias": graph.parameter(f"{name}.bias", value=bias),
        }
        alpha = (settings.heads / bias.shape[1]) ** 0.5
        return cast(
            Var, graph.op("multihead_matmul", slots, head_number=settings.heads, alpha=alpha)
        )

    # A single text is all of type 0, so that row is added to the positions' once and for all.
    places = weights["embeddings.position_embeddings.weight"]
    places = places + weights["embeddings.token_type_embeddings.weight"][0]
    words = parameter("embeddings.word_embeddings.weight")
    ids = graph.input("ids", [-1, 1], "int64", lod_levels=1)
    lookups = {
        "Ids": [ids, positions_in_sequences(graph, ids)],
        "Embs": [words, graph.parameter("embeddings.positions", value=places)],
    }
    x = graph.op(
        "fused_embedding_eltwise_layernorm",
        {**lookups, **norm("embeddings.LayerNorm")},
        epsilon=settings.epsilon,
    )
    activation, attributes = ACTIVATIONS[settings.activation]
    for layer in (f"encoder.layer.{i}" for i in range(settings.layers)):
        x = add_back(x, attend(x, f"{layer}.attention.self"), f"{layer}.attention.output")
        wide = graph.op(activation, {"X": dense(x, f"{layer}.intermediate.dense")}, **attributes)
        x = add_back(x, wide, f"{layer}.output")
    x = graph.sequence_pool(x, settings.pooling)
    if settings.normalize:
        squares = graph.op(
            "reduce_sum", {"X": graph.op("square", {"X": x})}, dim=[1], keep_dim=True
        )
        inverse = graph.op("rsqrt", {"X": graph.op("scale", {"X": squares}, bias=1e-24)})
        x = graph.op("elementwise_mul", {"X": x, "Y": inverse})
    graph.set_outputs(embeddings=x)
    return graph


def word_pieces(vocabulary: Path, config: dict[str, Any]) -> dict[str, Any]:
    """What tokenizer.json would say, for a folder that has only the list of pieces."""
    pieces = vocabulary.read_text("utf-8").removesuffix("\n").split("\n")
    ids = {piece: index for index, piece in enumerate(pieces)}
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    specials = [name for name in ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]") if name in ids]
    ends = {"cls": ["[CLS]", ids["[CLS]"]], "sep": ["[SEP]", ids["[SEP]"]]}
    rules = {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    return {
        "version": "1.0",
        "added_tokens": [{"id": ids[s], "content": s, "special": True, **flags} for s in specials],
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": config.get("tokenize_chinese_chars", True),
            "strip_accents": config.get("strip_accents"),
            "lowercase": config.get("do_lower_case", True),
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", **ends},
        "model": {"type": "WordPiece", "unk_token": "[UNK]", "vocab": ids, **rules},
    }


def load_tokenizer(folder: Path, max_length: int) -> Any:
    """It is set up through its JSON, which tokenizers reads alike before and after version 1."""
    tokenizers = optional("tokenizers")
    config = read_json(folder / "tokenizer_config.json", {})
    side = config.get("truncation_side", "right").title()
    cut = {"max_length": max_length, "direction": side, "strategy": "LongestFirst", "stride": 0}
    try:
        given = read_json(folder / "tokenizer.json", {}) or word_pieces(
            folder / "vocab.txt", config
        )
        spec = given | {"padding": None, "truncation": cut}
        tokenizer = tokenizers.Tokenizer.from_str(json.dumps(spec))
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    except Exception as error:  # it raises nothing narrower
        raise FileError(f"cannot read tokenizer.json or vocab.txt in {folder}: {error}") from None


def runs_of(sequences: Sequence[Array]) -> Iterator[list[Array]]:
    """Nothing is padded, so there is no need to sort."""
    run: list[Array] = []
    tokens = 0
    for ids in sequences:
        if run and tokens + len(ids) > TOKENS_PER_RUN:
            yield run
            run, tokens = [], 0
        run.append(ids)
        tokens += len(ids)
    if run:
        yield run


class Embedder:
    """A BERT from Hugging Face or a folder. `options` are scull.Model's, such as `threads`."""

    def __init__(self, model: str | Path = DEFAULT_MODEL, int8: bool = False, **options: Any):
        folder = locate(model)
        self.settings = Settings.read(folder)
        self.tokenizer = load_tokenizer(folder, self.settings.max_length)
        self.graph = build(self.settings, Weights(folder))
        self.int8 = int8
        with tempfile.TemporaryDirectory() as saved:
            self.save(Path(saved, "model"))
            self.model = scull.Model(Path(saved, "model"), **options)

    def save(self, folder: str | Path) -> None:
        """Writes the model that `scull run` takes."""
        if not self.int8:
            return self.graph.save(folder)
        with tempfile.TemporaryDirectory() as floats:
            self.graph.save(floats)
            scull.quantize(floats, folder)

    def tokenize(self, texts: Sequence[str]) -> list[Array]:
        """The ids of each text, cut to the model's maximum length."""
        if isinstance(texts, str) or not all(isinstance(text, str) for text in texts):
            raise InvalidTypeError("expected a list of strings")
        texts = [(text.lower() if self.settings.lower_case else text).strip() for text in texts]
        return [np.array(found.ids, np.int64) for found in self.tokenizer.encode_batch(texts)]

    def embed_ids(self, sequences: Sequence[Array]) -> Array:
        parts = [np.empty((0, self.model.outputs[0].shape[1]), np.float32)]
        for run in runs_of(sequences):
            parts.append(self.model.run({"ids": ragged(run)})["embeddings"])
        return np.concatenate(parts)

    def embed(self, texts: Sequence[str]) -> Array:
        """A row for each text."""
        return self.embed_ids(self.tokenize(texts))


def ragged(sequences: Sequence[Array]) -> scull.Ragged:
    return scull.Ragged.from_list([ids[:, None] for ids in sequences])


def run(options: argparse.Namespace) -> None:
    embedder = Embedder(options.model, options.int8, device=options.device, threads=options.threads)
    if options.save:
        embedder.save(options.save)
    if options.save_inputs:
        ids = ragged(embedder.tokenize(options.texts))
        np.savez(options.save_inputs, **{"ids": ids.values, "ids@lod0": ids.offsets})
    vectors = embedder.embed(options.texts)
    if options.output:
        np.save(options.output, vectors)
        return
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    for text, cosines in zip(options.texts, units @ units.T, strict=True):
        print(*(f"{cosine:6.3f}" for cosine in cosines), "", text)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT")
    add("--model", default=DEFAULT_MODEL, help="a name or a folder; default: %(default)s")
    add("--int8", action="store_true", help="quantise the weights")
    add("--device", default="cpu")
    add("--threads", type=int, default=0)
    add("--output", metavar="FILE.npy", help="write the vectors instead of printing cosines")
    add("--save", metavar="FOLDER", help="write the model, for `scull run`")
    add("--save_inputs", metavar="FILE.npz", help="write the texts' ids, for `scull run`")
    options = parser.parse_args()
    if not options.texts and (options.save_inputs or not options.save):
        parser.error("give at least one text")
    try:
        run(options)
    except (scull.errors.Error, OSError) as error:
        print(f"embed: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
