"""Times a training step of a BiGRU-CRF beside Paddle and PyTorch, and as the vocabulary grows."""

from __future__ import annotations

import argparse
import sys
from functools import partial
from pathlib import Path

from comparison.options import add_shared, counts, resolve_shared
from comparison.table import Table, formatted
from comparison.training.contest import FORMS, SIZES, contest
from comparison.training.workload import OFFSETS

LINE = "{:<10} {:>7}  {:<11} {:<16} {:>9} {:>8} {:>10}  {}"
FIGURES = {"median_ms": ".1f", "min_ms": ".1f", "loss_error": ".1e"}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="training", description=__doc__, allow_abbrev=False)
    add_shared(parser, list(FORMS), seconds=0.5, command=False)
    add = parser.add_argument
    add("--size", choices=SIZES, default="seg", help="which of LAC's models; default: seg")
    add("--vocabularies", type=counts, default="100000,10000000", help="default: %(default)s")
    add("--old_python", type=Path, help="has Paddle 1.8.5; default: CACHE/paddle-1.8/bin/python")
    parser.set_defaults(threads="1", all=True)
    options = parser.parse_args()
    resolve_shared(parser, options)
    options.old_python = options.old_python or options.cache.folder / "paddle-1.8/bin/python"
    if "paddle-1.8" in options.peers and not options.old_python.exists():
        parser.error(
            "paddle-1.8 needs a Python 3.7 with paddlepaddle==1.8.5 and protobuf<3.21: give "
            "--old_python, or leave it out of --peers"
        )
    return options


def main() -> int:
    options = parse()
    print(f"{len(OFFSETS) - 1} sentences, {OFFSETS[-1]} tokens")
    head = ["workload", "threads", "engine", "setting", "median ms", "min ms", "loss error"]
    return Table(LINE, head, formatted(FIGURES)).fill([partial(contest, options=options)], options)


if __name__ == "__main__":
    sys.exit(main())
