"""The forms are `adam`, and `lazy`, which leaves alone the rows that a batch did not read."""

from __future__ import annotations

from collections.abc import Callable

import scull
from comparison.training import workload
from comparison.training.workload import LAYERS, OFFSETS, Size, cells


def tagger(size: Size) -> scull.Graph:
    g = scull.Graph()
    words, tags = (g.input(name, [-1, 1], "int64", lod_levels=1) for name in ("words", "tags"))
    rows = g.embedding(words, size.words, size.table_width, is_sparse=True, name="table")
    for layer in range(LAYERS):
        forward, reverse = cells(layer)
        there = g.gru(rows, size.width, name=forward)
        rows = g.concat([there, g.gru(rows, size.width, reverse=True, name=reverse)])
    g.set_outputs(loss=g.linear_chain_crf(g.fc(rows, size.tags, name="head"), tags))
    return g


def prepare(size: Size, form: str, threads: int) -> Callable[[int], float]:
    graph, lazy = tagger(size), form == "lazy"
    for name, value in () if lazy else workload.weights(size).items():  # only for the check
        graph.set_parameter(name, value)
    trainer = scull.Trainer(graph, "adam", workload.LEARNING_RATE, threads=threads, lazy_mode=lazy)
    batches = [
        {"words": scull.Ragged(words, OFFSETS), "tags": scull.Ragged(tags, OFFSETS)}
        for words, tags in workload.batches(size)
    ]
    return lambda index: trainer.step(batches[index])
