"""Finds and loads the models. pybind/lac.cc takes each text from there to its answer."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from .. import _core
from ..errors import InvalidArgumentError, InvalidTypeError, MissingFileError
from ..model import Model
from .dictionaries import UNKNOWN, parse_phrase, read_ids, read_lines, read_tags, read_words
from .fetch import MODES, fetch_models

# Enough to keep the kernels busy. The networks' memory then does not grow with a list's length.
_TEXTS_PER_RUN = 256


class LAC:
    """Analyses Chinese text as the class of this name in Baidu's `lac` package does.

    Args:
        model_path: A model's folder, which holds `model` and `conf`, or the folder above
            `seg_model`, `lac_model` and `rank_model`. Mode "rank" also reads the `lac_model`
            beside its own. By default Baidu's models, which `fetch_models` downloads once.
        mode: "seg" gives words, "lac" adds their labels, and "rank" adds their weights too.
        use_cuda: Runs the networks on the GPU, which takes a GPU build of scull.
        threads: As for `scull.Model`.
    """

    def __init__(
        self,
        model_path: str | os.PathLike[str] | None = None,
        mode: Literal["seg", "lac", "rank"] = "lac",
        use_cuda: bool = False,
        *,
        threads: int = 0,
    ) -> None:
        if mode not in MODES:
            raise InvalidArgumentError(f"mode must be 'seg', 'lac' or 'rank', not {mode!r}")
        self.mode = mode
        self.model_path = _find(fetch_models() if model_path is None else Path(model_path), mode)
        tagger = _find(self.model_path.parent, "lac") if mode == "rank" else self.model_path

        def load(folder: Path) -> _core.Model:
            return Model(folder / "model", "gpu" if use_cuda else "cpu", threads)._model

        conf = tagger / "conf"
        ids = read_ids(conf)
        words, piece_cost = (None, 0.0) if mode == "seg" else read_words(conf)
        ranker = load(self.model_path) if mode == "rank" else None
        self._lac = _core.Lac(
            load(tagger), ranker, ids, ids[UNKNOWN], read_tags(conf), words, piece_cost
        )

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
        self._lac.add_phrase(parse_phrase(word, sep))

    def load_customization(
        self, customization_file: str | os.PathLike[str], sep: str | None = None
    ) -> None:
        """Calls `add_word` on each line of a UTF-8 file."""
        for _, line in read_lines(Path(customization_file)):
            self.add_word(line, sep)


def _find(path: Path, mode: str) -> Path:
    """The folder of the mode's model: `path` itself, or the one that Baidu's package has in it."""
    for folder in (path / f"{mode}_model", path):
        if (folder / "conf").is_dir():
            return Path(os.path.abspath(folder))
    raise MissingFileError(
        f"no LAC model in {path}: expected the folders model and conf, there or in {mode}_model"
    )
