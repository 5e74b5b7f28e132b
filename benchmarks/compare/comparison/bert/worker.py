"""One form of one engine in a process of its own: worker ENGINE FORM THREADS FOLDER

Each line on stdin asks for a round, as JSON: [batch size, seconds, a file for the embeddings].
"""

from __future__ import annotations

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np

from comparison.bert.engines import LOADERS, Batch, Encoder
from comparison.bert.workload import sequences
from comparison.workers import Replies, time_round, timed


def embed(encode: Encoder, texts: Batch, size: int) -> np.ndarray:
    """Sorts by length, encodes `size` at a time and restores the order."""
    if size >= len(texts):
        return encode(texts)
    order = np.argsort([len(ids) for ids in texts])
    batches = [[texts[i] for i in order[at : at + size]] for at in range(0, len(texts), size)]
    return np.concatenate([encode(batch) for batch in batches])[np.argsort(order)]


def main(engine: str, form: str, threads: str, folder: str) -> None:
    replies = Replies()
    encode = LOADERS[engine](Path(folder), form, int(threads))
    texts = sequences()

    def run(size: int, output: str) -> float:
        embeddings, ms = timed(embed, encode, texts, size)
        np.save(output, embeddings)
        return ms

    for line in sys.stdin:
        size, seconds, output = json.loads(line)
        replies.send(time_round(partial(run, size, output), seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
