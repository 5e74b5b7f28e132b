"""Learns word vectors by skip-gram with a hierarchical sigmoid, and shows some neighbours.

python examples/word2vec.py [TEXT_FILE]
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import scull

WIDTH = 32
WINDOW = 3
BATCH = 512
TOPICS = [
    "apple pear plum cherry grape melon lemon peach",
    "violin cello flute oboe piano harp drum horn",
    "oak elm birch pine maple willow cedar ash",
    "rain snow hail fog wind frost storm thunder",
]


def made_up_text() -> list[list[str]]:
    """Sentences that each keep to one topic, amid filler."""
    random, filler = np.random.default_rng(0), ["the", "a", "and", "of"]
    return [random.choice(topic.split() + filler, 10).tolist() for topic in TOPICS * 250]


def nearby_pairs(sentences: Sequence[Sequence[str]], words: Sequence[str]) -> np.ndarray:
    """Rows of a word's id and that of another in its window."""
    number = {word: index for index, word in enumerate(words)}
    ids = np.array([number[word] for sentence in sentences for word in sentence])
    line = np.repeat(np.arange(len(sentences)), [len(sentence) for sentence in sentences])
    gaps = range(1, WINDOW + 1)
    pairs = np.concatenate([np.c_[ids[:-n], ids[n:]][line[:-n] == line[n:]] for n in gaps])
    return np.concatenate([pairs, pairs[:, ::-1]])


def learn(sentences: Sequence[Sequence[str]], epochs: int = 3) -> tuple[list[str], np.ndarray]:
    """The words, most frequent first, and a unit vector for each."""
    words = [word for word, _ in Counter(w for each in sentences for w in each).most_common()]
    pairs = nearby_pairs(sentences, words)

    g = scull.Graph()
    word, near = g.input("word", [-1, 1], "int64"), g.input("near", [-1, 1], "int64")
    vectors = g.embedding(word, len(words), WIDTH, is_sparse=True, name="vectors")
    g.set_outputs(loss=g.hierarchical_sigmoid(vectors, near, len(words), is_sparse=True))

    def shuffled(epoch: int) -> Iterator[dict[str, np.ndarray]]:
        rows = np.random.default_rng(epoch).permutation(pairs)
        for start in range(0, len(rows), BATCH):
            yield {"word": rows[start : start + BATCH, :1], "near": rows[start : start + BATCH, 1:]}

    # Adagrad touches only the rows that a batch read, however large the vocabulary is.
    trainer = scull.Trainer(g, "adagrad", learning_rate=0.1)
    trainer.fit(shuffled, epochs)
    table = trainer.get_parameter("vectors.w")
    return words, table / np.linalg.norm(table, axis=1, keepdims=True)


def neighbours(word: str, words: Sequence[str], vectors: np.ndarray, count: int = 4) -> list[str]:
    likeness = vectors @ vectors[words.index(word)]
    return [words[index] for index in np.argsort(-likeness)[1 : count + 1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", nargs="?", type=Path, help="UTF-8, with a sentence on each line")
    path = parser.parse_args().text
    lines = path.read_text("utf-8-sig").splitlines() if path else None
    words, vectors = learn(made_up_text() if lines is None else [line.split() for line in lines])
    for word in words[:20]:
        print(f"{word}:", *neighbours(word, words, vectors))


if __name__ == "__main__":
    main()
