"""A small tagger and batches for it. As a script, it trains one: taggers.py FOLDER [bad]"""

import sys
from pathlib import Path

import numpy as np

import scull


def tagger(words=20, tags=4, dropout=0.0):
    """Shaped like LAC's, with the outputs `loss` and `path`."""
    g = scull.Graph(seed=1)
    ids = g.input("words", [-1, 1], "int64", lod_levels=1)
    wanted = g.input("tags", [-1, 1], "int64", lod_levels=1)
    rows = g.embedding(ids, words, 16, is_sparse=True, name="table")
    rows = g.dropout(rows, dropout) if dropout else rows
    scores = g.fc(g.concat([g.gru(rows, 16), g.gru(rows, 16, reverse=True)]), tags)
    g.set_outputs(
        loss=g.linear_chain_crf(scores, wanted, "crfw"), path=g.crf_decoding(scores, "crfw")
    )
    return g


def batches(count):
    """Of unequal sizes. A word's tag is its remainder by 4."""
    random = np.random.default_rng(0)
    made = []
    for index in range(count):
        lengths = random.integers(1, 7, 2 + index % 4)
        ids = random.integers(20, size=(lengths.sum(), 1))
        ragged = scull.Ragged.from_lengths
        made.append({"words": ragged(ids, lengths), "tags": ragged(ids % 4, lengths)})
    return made


def train(folder, bad=False, **options):
    trainer = scull.Trainer(tagger(), "momentum", 0.05, loss="loss", mu=0.9, threads=1)
    data = batches(7)
    if bad:
        data[3]["words"] = "text"
    failure = ""
    try:
        trainer.fit(data, 2, checkpoint=folder / "state", resume=True, **options)
    except scull.Error as error:
        failure = str(error)
    trainer.save(folder / "model", "path")
    saved = scull.Graph.load(folder / "model").get_parameter("crfw")
    facts = {"saved": saved, "steps": trainer.steps, "failure": failure}
    np.savez(folder / f"{trainer.rank}_of_{trainer.size}.npz", **trainer.parameters(), **facts)


if __name__ == "__main__":
    train(Path(sys.argv[1]), bad="bad" in sys.argv[2:])
