"""Times examples/embed.py on all-MiniLM-L6-v2 beside ONNX Runtime, CTranslate2 and PyTorch."""

from __future__ import annotations

import argparse
import sys
from functools import partial

from comparison.bert.contest import FORMS, contest
from comparison.options import add_shared, resolve_shared
from comparison.processes import Failure, call, peer_environment
from comparison.table import Table, formatted

LINE = "{:<8} {:>7}  {:<12} {:<24} {:>9} {:>8} {:>10} {:>8}  {}"
FIGURES = {"median_ms": ".1f", "min_ms": ".1f", "max_error": ".1e", "min_cosine": ".4f"}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bert", description=__doc__, allow_abbrev=False)
    add_shared(parser, list(FORMS), seconds=0.6, command=False)
    parser.add_argument("--all", action="store_true", help="also show the close ways that lost")
    parser.set_defaults(threads="1", rounds=5)
    options = parser.parse_args()
    resolve_shared(parser, options)

    model = options.cache.folder / "bert-model"
    try:
        if not (model / "complete").exists():
            command = [options.cache.python("bert"), "-m", "comparison.bert.prepare", str(model)]
            call(*command, environment=peer_environment(1))
    except Failure as failure:
        sys.exit(f"cannot prepare the model: {failure}")
    head = ["type", "threads", "engine", "setting", "median ms", "min ms", "max error", "cosine"]
    table = Table(LINE, head, formatted(FIGURES))
    return table.fill([partial(contest, model, options=options)], options)


if __name__ == "__main__":
    sys.exit(main())
