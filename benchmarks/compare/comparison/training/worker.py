"""One form of one engine in a process of its own: worker ENGINE FORM THREADS SIZE...

Each line on stdin asks for one step. Paddle 1.8 runs this under Python 3.7, which is too old for
the modules outside this folder.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
import time

from comparison.training.workload import BATCHES, Size


def main(engine: str, form: str, threads: str, *size: str) -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # the engines print to stdout
    module = importlib.import_module(f"comparison.training.in_{engine.partition('-')[0]}")
    step = module.prepare(Size(*map(int, size)), form, int(threads))
    for number, _ in enumerate(sys.stdin):
        start = time.perf_counter()
        loss = step(number % BATCHES)
        print(json.dumps({"ms": (time.perf_counter() - start) * 1e3, "loss": loss}), file=replies)


if __name__ == "__main__":
    main(*sys.argv[1:])
