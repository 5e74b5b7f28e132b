"""Checks the arguments that are not arrays, so that a wrong one is refused by its name."""

import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any

from .errors import FileError, InvalidArgumentError, InvalidTypeError, MissingFileError

Names = str | Iterable[str]
Path = str | os.PathLike[str]


def as_text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise InvalidTypeError(f"{name} must be a str, got {value!r}")
    return value


def as_names(name: str, given: Names) -> list[str]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [as_text(name, given)]
    return [as_text(name, each) for each in given]


def as_number(name: str, value: object) -> float:
    if not isinstance(value, Real):
        raise InvalidTypeError(f"{name} must be a number, got {value!r}")
    return float(value)


def as_count(name: str, value: Any, least: int = 0, bits: int = 31) -> int:
    if not hasattr(value, "__index__"):
        raise InvalidTypeError(f"{name} must be a whole number, got {value!r}")
    if not least <= (count := operator.index(value)) < 2**bits:
        raise InvalidArgumentError(f"{name} must be from {least} to 2**{bits} - 1, got {count}")
    return count


def as_limits(limits: Mapping[str, int | str] | None) -> str:
    """As the command's --limits takes them."""
    return ",".join(f"{name}={value}" for name, value in dict(limits or {}).items())


def as_path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise InvalidArgumentError(f"the path {os.fsdecode(encoded)!r} holds a null character")
    return encoded


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Makes a FileError a MissingFileError if there is nothing at the path."""
    try:
        yield
    except FileError as error:
        if os.path.exists(path):
            raise
        raise MissingFileError(str(error)) from None
