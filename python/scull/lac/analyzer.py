"""Finds and loads the models. pybind/lac.cc takes each text from there to its answer."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from .. import _core
from .._arguments import as_count
from ..errors import InvalidArgumentError, InvalidTypeError, MissingFileError, UnsupportedError
from ..model import Model
from .corpus import read_corpus
from .dictionaries import (
    UNKNOWN,
    parse_phrase,
    read_ids,
    read_lines,
    read_tag_ids,
    read_tags,
    read_words,
)
from .fetch import MODES, fetch_models
from .tuning import Tuner

# Enough to keep the kernels busy. The networks' memory then does not grow with a list's length.
_TEXTS_PER_RUN = 256


class LAC:
    """Analyses Chinese text as the class of this name in Baidu's `lac` package does.

    Args:
        model_path: A model's folder, which holds `model` and `conf`, or the folder above
            `seg_model`, `lac_model` and `rank_model`. Mode "rank" also reads the `lac_model`
            beside its own. By default Baidu's models, which `fetch_models` downloads once.
        mode: "seg" gives words, "lac" adds their labels, and "rank" adds their weights too. By
            default "lac", or "seg" if `model_path` is one model that has no labels.
        use_cuda: Runs the networks on the GPU, which takes a GPU build of scull.
        threads: As for `scull.Model`.
    """

    def __init__(
        self,
        model_path: str | os.PathLike[str] | None = None,
        mode: Literal["seg", "lac", "rank"] | None = None,
        use_cuda: bool = False,
        *,
        threads: int = 0,
    ) -> None:
        if mode is not None and mode not in MODES:
            raise InvalidArgumentError(f"mode must be 'seg', 'lac' or 'rank', not {mode!r}")
        path = fetch_models() if model_path is None else Path(model_path)
        self.mode = mode or ("lac" if _has_labels(_find(path, "lac")) else "seg")
        self._device, self._threads = "gpu" if use_cuda else "cpu", threads
        self._phrases: list[list[tuple[str, str]]] = []
        self.load_model(path)

    def load_model(self, model_dir: str | os.PathLike[str]) -> None:
        """Goes on with another model, in the same mode and with the same phrases."""
        path = _find(Path(model_dir), self.mode)
        tagger = _find(path.parent, "lac") if self.mode == "rank" else path

        def load(folder: Path) -> _core.Model:
            return Model(folder / "model", self._device, self._threads)._model

        conf = tagger / "conf"
        ids = read_ids(conf)
        words, piece_cost = (None, 0.0) if self.mode == "seg" else read_words(conf)
        ranker = load(path) if self.mode == "rank" else None
        lac = _core.Lac(load(tagger), ranker, ids, ids[UNKNOWN], read_tags(conf), words, piece_cost)
        for phrase in self._phrases:
            lac.add_phrase(phrase)
        self.model_path, self._lac = path, lac

    def __repr__(self) -> str:
        return f"LAC({str(self.model_path)!r}, mode={self.mode!r})"

    def run(self, texts: str | Iterable[str]) -> list[Any]:
        """Analyses a text, or each of many, which is faster. Threads may call this at once.

        A text's answer is `words` in mode "seg", `[words, labels]` in mode "lac", and
        `[words, labels, weights]` in mode "rank". A weight is from 0 (filler) to 3 (key word).
        """
        if isinstance(texts, str):
            return self._lac.run([texts])[0]
        if isinstance(texts, bytes | bytearray) or not isinstance(texts, Iterable):
            raise InvalidTypeError(
                f"texts must be a str or a list of them, not {type(texts).__name__}"
            )
        texts = list(texts)
        for index, text in enumerate(texts):
            if not isinstance(text, str):
                raise InvalidTypeError(f"texts[{index}] must be a str, not {type(text).__name__}")
        answers = []
        for start in range(0, len(texts), _TEXTS_PER_RUN):
            answers += self._lac.run(texts[start : start + _TEXTS_PER_RUN])
        return answers

    def add_word(self, word: str, sep: str | None = None) -> None:
        """Adds a phrase that overrides the model, such as "春天/SEASON" or "花/n 开/v".

        Its words are separated by `sep`, by default white space. One without a /TAG keeps the
        model's label. Of the phrases that start at one place in a text, the longest wins.
        """
        phrase = parse_phrase(word, sep)
        self._lac.add_phrase(phrase)
        self._phrases.append(phrase)

    def load_customization(
        self, customization_file: str | os.PathLike[str], sep: str | None = None
    ) -> None:
        """Calls `add_word` on each line of a UTF-8 file."""
        for _, line in read_lines(Path(customization_file)):
            self.add_word(line, sep)

    def train(
        self,
        model_save_dir: str | os.PathLike[str],
        train_data: str | os.PathLike[str],
        test_data: str | os.PathLike[str] | None = None,
        iter_num: int = 10,
        thread_num: int = 10,
        *,
        batch_size: int = 32,
        learning_rate: float = 5e-4,
        progress: bool = True,
    ) -> None:
        """Fine-tunes the model, saves it, and uses it from then on.

        Args:
            model_save_dir: The folder for the new model, which `LAC(model_path=...)` loads.
            train_data: A UTF-8 file with a sentence on each line and white space between its words.
                In mode "lac" each is WORD/LABEL, with one of the model's labels.
            test_data: Another such file, on which scores are printed before and after.
            iter_num: How often to go through the data.
            thread_num: The most threads to use.
        """
        if self.mode == "rank":
            raise UnsupportedError("only the modes 'seg' and 'lac' can be trained")
        epochs, size = as_count("iter_num", iter_num, 1), as_count("batch_size", batch_size, 1)
        fewer_than_all = as_count("thread_num", thread_num, 1) < len(os.sched_getaffinity(0))
        target = Path(model_save_dir)
        if (inner := target / f"{self.mode}_model").is_dir():
            raise InvalidArgumentError(
                f"{inner} would be loaded in place of a model in {target}: save to another folder"
            )
        reading = (self.mode == "lac", self._lac, read_tag_ids(self.model_path / "conf"))
        sentences = read_corpus(Path(train_data), *reading)
        tests = read_corpus(Path(test_data), *reading) if test_data else None

        threads = thread_num if fewer_than_all else self._threads
        options = {"learning_rate": learning_rate, "device": self._device, "threads": threads}
        tuner = Tuner(self.model_path, target, **options)
        if tests:
            tuner.test(tests)
        tuner.fit(sentences, epochs, size, progress)
        tuner.save()
        self.load_model(target)
        if tests:
            tuner.test(tests)


def _has_labels(folder: Path) -> bool:
    return any(label for _, label in read_tags(folder / "conf").values())


def _find(path: Path, mode: str) -> Path:
    """The folder of the mode's model: `path` itself, or the one that Baidu's package has in it."""
    for folder in (path / f"{mode}_model", path):
        if (folder / "conf").is_dir():
            return Path(os.path.abspath(folder))
    raise MissingFileError(
        f"no LAC model in {path}: expected the folders model and conf, there or in {mode}_model"
    )
