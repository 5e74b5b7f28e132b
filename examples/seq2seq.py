"""Trains a GRU encoder-decoder to reverse strings of digits, and decodes it by beam search.

python examples/seq2seq.py
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

import scull
from scull import Ragged, ops

END, START, TOKENS = 10, 11, 12  # after the ten digits
WIDTH = 64
LONGEST = 5
Digits = list[int]


def build() -> scull.Graph:
    """Layers of one name share parameters, so `next_*` is one step of the trained decoder."""
    g = scull.Graph(seed=1)
    source, given, wanted = (
        g.input(name, [-1, 1], "int64", lod_levels=1) for name in ("source", "given", "wanted")
    )
    last, state = g.input("last", [-1, 1], "int64"), g.input("state", [-1, WIDTH])

    def embed(ids: scull.Var) -> scull.Var:
        return g.embedding(
            ids, TOKENS, 32, name="tokens", initializer=scull.Initializer.normal(0, 1)
        )

    summary = g.sequence_pool(g.gru(embed(source), WIDTH), "last")
    states = g.gru(embed(given), WIDTH, initial_hidden=summary, name="decoder")
    next_state = g.gru_unit(embed(last), state, name="decoder")
    g.set_outputs(
        loss=g.softmax_with_cross_entropy(g.fc(states, TOKENS, name="head"), wanted),
        summary=summary,
        next_state=next_state,
        next_chances=g.softmax(g.fc(next_state, TOKENS, name="head")),
    )
    return g


def random_strings(count: int, seed: int) -> list[Digits]:
    random = np.random.default_rng(seed)
    return [random.integers(10, size=n).tolist() for n in random.integers(1, LONGEST + 1, count)]


def column(strings: Sequence[Digits]) -> Ragged:
    return Ragged.from_lengths(np.concatenate(strings)[:, None], [len(s) for s in strings])


def batch(strings: Sequence[Digits]) -> dict[str, Ragged]:
    return {
        "source": column(strings),
        "given": column([[START, *digits[::-1]] for digits in strings]),
        "wanted": column([[*digits[::-1], END] for digits in strings]),
    }


def train() -> scull.Trainer:
    trainer = scull.Trainer(build(), "adam", 0.01, loss="loss", clip_global_norm=1.0)
    batches = [batch(random_strings(32, seed)) for seed in range(300)]
    trainer.fit(batches, epochs=2)
    trainer.learning_rate /= 5
    trainer.fit(batches)
    return trainer


def decode(trainer: scull.Trainer, strings: Sequence[Digits], beam_size: int = 3) -> list[Digits]:
    """The likeliest answer to each string. All their hypotheses advance together."""
    encoder, step = trainer.compile("summary"), trainer.compile(["next_state", "next_chances"])
    state = encoder.run({"source": column(strings)})["summary"]
    one_each = np.arange(len(strings) + 1)
    ids: Any = Ragged(np.full((len(strings), 1), START), [one_each, one_each])
    scores: Any = np.zeros((len(strings), 1), np.float32)
    all_ids: list[Ragged] = []
    all_scores: list[Ragged] = []
    while len(ids.values) and len(all_ids) <= LONGEST:
        out = step.run({"last": ids.values, "state": state})
        chances = Ragged(out["next_chances"], ids.lod)
        ids, scores, parents = ops.beam_search(
            ids, scores, chances, beam_size=beam_size, end_id=END, accumulated=False
        )
        state = out["next_state"][parents]
        all_ids.append(ids)
        all_scores.append(scores)
    hypotheses, _ = ops.beam_search_decode(all_ids, all_scores, end_id=END)
    return [[token for token in best.tolist() if token != END] for best, *_ in hypotheses]


def main() -> None:
    strings = random_strings(200, seed=1000)
    pairs = list(zip(strings, decode(train(), strings), strict=True))
    for digits, answer in pairs[:5]:
        print(*digits, "->", *answer)
    print(f"{sum(answer == digits[::-1] for digits, answer in pairs)} of {len(pairs)} are right")


if __name__ == "__main__":
    main()
