"""Reads the models' dictionaries and the user's."""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ..errors import FileError, InvalidArgumentError, MissingFileError

UNKNOWN = "OOV"  # the token that stands for any other

First = TypeVar("First")
Second = TypeVar("Second")


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines of a UTF-8 file that are not blank, each after its number."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        # UTF-16 without a byte order mark may decode, with NULs between the letters.
        if "\0" in text:
            raise UnicodeError("it holds NUL bytes, as UTF-16 does")
    except UnicodeError as error:
        raise InvalidArgumentError(
            f"{path} is in another encoding; save it as UTF-8 ({error})"
        ) from None
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
        raise kind(f"cannot read {path}: {error.strerror}") from None
    # Unicode's other spaces and line breaks are characters that a dictionary may list.
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(" \t")]


def read_ids(conf: Path) -> dict[str, int]:
    """The tokens' ids. A full-width or traditional character has the id of its usual form."""
    ids = {token: number for number, token in _read_pairs(conf / "word.dic", "\t", _natural, str)}
    if UNKNOWN not in ids:
        raise InvalidArgumentError(f"{conf / 'word.dic'} has no entry {UNKNOWN}")
    variants = _read_pairs(conf / "q2b.dic", "\t", str, str)
    return ids | {variant: ids.get(usual, ids[UNKNOWN]) for variant, usual in variants}


def read_tags(conf: Path) -> dict[int, tuple[bool, str]]:
    """Whether each tag starts a word, and its label. Of two lines for one id, the later holds."""
    tags = _read_pairs(conf / "tag.dic", "\t", _natural, str)
    return {number: (tag.endswith(("-B", "-S")), tag[:-2]) for number, tag in tags}


def read_tag_ids(conf: Path) -> dict[str, int]:
    """The id of each tag. Two tags may share one."""
    return {tag: number for number, tag in _read_pairs(conf / "tag.dic", "\t", _natural, str)}


def read_words(conf: Path) -> tuple[list[str], float]:
    """The words that a text is first cut into, and what each piece of a cut costs."""
    path = conf / "small_seg.dic"
    counts = _read_pairs(path, " ", str, _natural)
    total = sum(count for _, count in counts)
    if total == 0:
        raise InvalidArgumentError(f"the counts in {path} must add up to more than 0")
    return [word for word, _ in counts], math.log(total)


def parse_phrase(line: str, separator: str | None) -> list[tuple[str, str]]:
    """Reads `WORD[/TAG] ...`. The last slash counts, so `km/h/` is the word km/h with no tag."""
    phrase = []
    for field in line.strip().split(separator):
        word, _, label = field.rpartition("/")
        phrase.append((word, label.strip()) if word else (field, ""))
    return phrase


def _natural(text: str) -> int:
    if not 0 <= (number := int(text)) < 2**63:
        raise ValueError(f"{number} is out of range")
    return number


def _read_pairs(
    path: Path, separator: str, first: Callable[[str], First], second: Callable[[str], Second]
) -> list[tuple[First, Second]]:
    """The two fields of each line, converted."""
    pairs = []
    for number, line in read_lines(path):
        try:
            unindented = line.lstrip(" \t")  # unless the first field is a space
            left, right = (unindented if separator in unindented else line).split(separator, 1)
            right = right.rstrip(" \t") or right[:1]  # a token may be a space
            if not left or not right or "\t" in right:
                raise ValueError("too few or too many")
            pairs.append((first(left), second(right)))
        except ValueError as error:
            raise InvalidArgumentError(
                f"{path}, line {number}: cannot read {line!r} as two fields with {separator!r} "
                f"between them ({error})"
            ) from None
    if not pairs:
        raise InvalidArgumentError(f"{path} is empty")
    return pairs
