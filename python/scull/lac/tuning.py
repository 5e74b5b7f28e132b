"""Fine-tunes a LAC tagger, and saves it with its dictionaries."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from .._arguments import as_path
from ..errors import InvalidArgumentError
from ..graph import Graph
from ..ragged import Ragged
from ..trainer import Trainer
from .corpus import Sentence
from .dictionaries import read_tags

_TRANSITIONS = "crfw"
_LOSS = "tuning/loss"
_SENTENCES_PER_TEST = 256


class Tuner:
    """Trains the model in `source`, to be saved in `target`. `options` are a Trainer's."""

    def __init__(self, source: Path, target: Path, **options: Any) -> None:
        self._source, self._target = source, target
        graph = Graph.load(source / "model")
        self._outputs = list(graph.outputs)
        _add_loss(graph, source)
        self._trainer = Trainer(graph, "adam", loss=_LOSS, clip_global_norm=5.0, **options)
        for part in ("model", "conf"):
            self._trainer._group.check_can_write_folder(as_path(target / part))

    def fit(self, sentences: Sequence[Sentence], epochs: int, size: int, progress: bool) -> None:
        def shuffled(epoch: int) -> list[dict[str, Ragged]]:
            order = np.random.default_rng(epoch).permutation(len(sentences))
            return _batches([sentences[index] for index in order], size)

        self._trainer.fit(shuffled, epochs, progress=progress)

    def test(self, sentences: Sequence[Sentence]) -> None:
        """Prints the precision and the recall of whole words with their labels."""
        if self._trainer.rank > 0:
            return
        model, tags = self._trainer.compile(self._outputs), read_tags(self._source / "conf")

        def words(ids: Any) -> set[tuple[int, int, str]]:
            marks = [tags[tag] for tag in ids.ravel().tolist()]
            cuts = [at for at, (starts_word, _) in enumerate(marks) if starts_word or at == 0]
            return {(start, end, marks[end - 1][1]) for start, end in pairwise([*cuts, len(marks)])}

        right = found = wanted = 0
        for batch in _batches(sentences, _SENTENCES_PER_TEST):
            (answers,) = model.run({"words": batch["words"]}).values()
            for got, want in zip(map(words, answers), map(words, batch["targets"]), strict=True):
                right, found, wanted = right + len(got & want), found + len(got), wanted + len(want)
        f1 = 2 * right / (found + wanted)
        print(f"[test] P: {right / found:.5f}, R: {right / wanted:.5f}, F1: {f1:.5f}")

    def save(self) -> None:
        # The dictionaries come first, since the other ranks only wait for the model.
        if self._trainer.rank == 0:
            _copy_files(self._source / "conf", self._target / "conf")
        self._trainer.save(self._target / "model", self._outputs)


def _add_loss(graph: Graph, source: Path) -> None:
    """The model ends in a CRF, whose emissions are the last rows with a score for each tag."""
    width = graph[_TRANSITIONS].shape[1:] if _TRANSITIONS in graph else None
    scores = [var for var in graph.variables if var.lod_levels and var.shape[1:] == width]
    if not scores:
        raise InvalidArgumentError(
            f"the model in {source} cannot be trained: it has no CRF called {_TRANSITIONS}"
        )
    targets = graph.input("targets", [-1, 1], "int64", lod_levels=1)
    graph.add_output(_LOSS, graph.linear_chain_crf(scores[-1], targets, _TRANSITIONS))


def _batches(sentences: Sequence[Sentence], size: int) -> list[dict[str, Ragged]]:
    def column(rows: Sequence[list[int]]) -> Ragged:
        return Ragged.from_lengths(np.concatenate(rows)[:, None], [len(row) for row in rows])

    parts = (sentences[start : start + size] for start in range(0, len(sentences), size))
    return [
        {"words": column([each.ids for each in part]), "targets": column([e.tags for e in part])}
        for part in parts
    ]


def _copy_files(source: Path, target: Path) -> None:
    """Each appears whole, also if the two folders are one."""
    target.mkdir(parents=True, exist_ok=True)
    for file in [path for path in source.iterdir() if path.is_file()]:
        partial = target / f".{file.name}.partial"
        try:
            os.replace(shutil.copyfile(file, partial), target / file.name)
        finally:
            partial.unlink(missing_ok=True)
