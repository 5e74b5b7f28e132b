"""The flags that the comparisons share."""

from __future__ import annotations

import argparse
import json
import shutil
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from comparison.peers import PINS, Cache
from comparison.rows import Row

ROOT = Path(__file__).resolve().parents[3]
COMMAND, PACKAGE = "build/cpu/bin/scull", "build/python/python"


def positive(text: str) -> int:
    if (value := int(text)) < 1:
        raise ValueError(text)
    return value


def counts(text: str) -> list[int]:
    return [positive(word) for word in text.split(",")]


def add_shared(
    parser: argparse.ArgumentParser, peers: Sequence[str], seconds: float, command: bool = True
) -> None:
    """scull runs as its `command`, or else as the Python package."""
    add = parser.add_argument
    if command:
        add("--scull", default=str(ROOT / COMMAND), help=f"default: {COMMAND}")
    else:
        add("--package", type=Path, default=ROOT / PACKAGE, help="the folder of scull/")
    add("--peers", default=",".join(peers), help="default: %(default)s")
    add("--threads", type=counts, default="1,2", help="default: %(default)s")
    add("--rounds", type=positive, default=3, help="default: %(default)s")
    add("--seconds", type=float, default=seconds, help="of each timing; default: %(default)s")
    add("--cache", type=Path, default="~/.cache/scull-peers", help="default: %(default)s")
    add("--python", action="append", default=[], metavar="PEER=PATH", help="use this interpreter")
    add("--json", type=Path, metavar="FILE", help="save the rows, for `report`")


def resolve_shared(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    """Checks the flags, and makes `scull` a Path, `peers` a list and `cache` a Cache."""
    given = {name: path for name, _, path in (pair.partition("=") for pair in options.python)}
    options.peers = list(dict.fromkeys(peer for peer in options.peers.split(",") if peer))
    unknown = set(options.peers) - set(parser.get_default("peers").split(","))
    if unknown := unknown | (set(given) - set(PINS)):
        parser.error(f"unknown peer: {', '.join(sorted(unknown))}")
    if "scull" in options:
        if not (scull := shutil.which(options.scull)):
            parser.error(f"cannot run {options.scull}: build the cpu preset, or give --scull")
        options.scull = Path(scull).absolute()
    elif not (options.package / "scull").is_dir():
        parser.error(f"{options.package} lacks scull: run `tools/test python`, or give --package")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"no such folder: {options.json.parent}")
    options.cache = Cache(options.cache.expanduser().resolve(), given)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # unwinds, which removes temporary files


def save(options: argparse.Namespace, rows: list[Row]) -> None:
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1) + "\n")
