"""Teaches Baidu's LAC segmenter new words, from sentences that the old model helps to write.

python examples/new_words.py tuned 云上钢琴师 猫系咖啡
"""

import argparse
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from scull.lac import LAC

# What comes before a noun, and what comes after it.
OPENINGS = ["我很喜欢", "他们正在讨论", "你听说过", "昨天我们看到了", "这是关于", "大家都觉得", ""]
ENDINGS = ["的故事", "非常有意思", "，所以来晚了", "吗？", "已经出现在北京", "和别的东西", "。"]
ORDINARY = ["音乐", "电影", "这家公司", "新的计划", "上海的天气", "孩子们"]


def write_corpus(path: Path, lac: LAC, new_words: Sequence[str]) -> None:
    """Each new word in many settings. Ordinary phrases in the same ones keep the old cuts alive."""
    middles = [[word] for word in new_words] + lac.run(ORDINARY)
    sentences = product(lac.run(OPENINGS), middles, lac.run(ENDINGS))
    lines = [" ".join([*opening, *middle, *ending]) for opening, middle, ending in sentences]
    path.write_text("\n".join(lines), "utf-8")


def teach(lac: LAC, new_words: Sequence[str], folder: Path, rate: float = 3e-4) -> None:
    """A higher rate, or more passes, would move more of the old cuts."""
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus.txt")
        write_corpus(corpus, lac, new_words)
        lac.train(folder, corpus, iter_num=2, learning_rate=rate)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="where to save the tuned model")
    parser.add_argument("words", nargs="+")
    parser.add_argument("--model", help="the model to start from; by default Baidu's")
    options = parser.parse_args()

    lac = LAC(options.model, mode="seg")
    texts = [f"老师说{word}明天就到" for word in options.words]
    before = lac.run(texts)
    teach(lac, options.words, options.folder)
    for old, new in zip(before, lac.run(texts), strict=True):
        print(*old, " -> ", *new)


if __name__ == "__main__":
    main()
