#!/usr/bin/env python3
"""Turns texts into vectors with a BERT, and prints how alike they are. See docs/bert.md.

pip install huggingface_hub safetensors tokenizers
examples/embed.py "A man is eating." "Someone has lunch." "The sky is blue."
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import scull
from sentence_bert.folder import Array, Settings, Weights, locate
from sentence_bert.network import build
from sentence_bert.tokenizer import load_tokenizer

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TOKENS_PER_RUN = 2048  # bounds the memory that a long list takes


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
        self.tokenizer = load_tokenizer(folder, self.settings)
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
            raise scull.InvalidTypeError("expected a list of strings")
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
    except (scull.Error, OSError) as error:
        print(f"embed: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
