"""Reads the text that LAC is trained on: a sentence to a line, with white space between words."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from .. import _core
from ..errors import InvalidArgumentError
from .dictionaries import read_lines

_LABELLED = re.compile(r".+/[A-Za-z]+")


class Sentence(NamedTuple):
    ids: list[int]
    tags: list[int]


def read_corpus(
    path: Path, labelled: bool, tokenizer: _core.Lac, tag_ids: Mapping[str, int]
) -> list[Sentence]:
    """Words are `WORD/LABEL` if `labelled`. A token takes the tag of its first character."""
    lines = [(number, words) for number, line in read_lines(path) if (words := line.split())]
    if not lines:
        raise InvalidArgumentError(f"{path} holds no sentence")
    if not labelled and all(_LABELLED.fullmatch(word) for _, words in lines for word in words):
        raise InvalidArgumentError(
            f"every word in {path} has a /LABEL: remove them, or train in mode 'lac'"
        )
    sentences = []
    for number, fields in lines:
        try:
            tagged = [(_labelled if labelled else _plain)(field, tag_ids) for field in fields]
        except ValueError as error:
            raise InvalidArgumentError(f"{path}, line {number}: {error}") from None
        tags = [tag for _, of_word in tagged for tag in of_word]
        ids, lengths = tokenizer.tokenize("".join(word for word, _ in tagged))
        sentences.append(Sentence(ids, [tags[at] for at in accumulate(lengths[:-1], initial=0)]))
    return sentences


def _plain(word: str, tag_ids: Mapping[str, int]) -> tuple[str, list[int]]:
    """The word, and the tag of each of its characters."""
    tags = ["-S"] if len(word) == 1 else ["-B", *["-I"] * (len(word) - 2), "-E"]
    if not tag_ids.keys() >= set(tags):
        raise ValueError("the model has labels, so it is trained in mode 'lac'")
    return word, [tag_ids[tag] for tag in tags]


def _labelled(field: str, tag_ids: Mapping[str, int]) -> tuple[str, list[int]]:
    word, _, label = field.rpartition("/")
    if not word or not label:
        raise ValueError(f"expected WORD/LABEL, got {field!r}")
    tags = [f"{label}-B", *[f"{label}-I"] * (len(word) - 1)]
    if not tag_ids.keys() >= set(tags):
        known = " ".join(tag[:-2] for tag in tag_ids if tag.endswith("-B")).strip() or "none"
        raise ValueError(f"the model lacks the label of {field!r}; it has {known}")
    return word, [tag_ids[tag] for tag in tags]
