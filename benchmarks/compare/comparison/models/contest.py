"""All engines on one workload at one thread count: a cross-check, and then rounds in turn."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from comparison.models.cross_check import cross_check
from comparison.models.entrants import Entrant, Peer, Scull
from comparison.models.workload import Workload
from comparison.processes import Failure
from comparison.rows import Row, ranked

# For Paddle, `default` is oneDNN off, and `pir` is its new IR and executor.
SETTINGS = {
    "onnxruntime": ["onnx"],
    "openvino": ["onnx"],
    "paddle-2.6": ["onednn", "default"],
    "paddle-3.3": ["onednn", "default", "onednn+pir"],
}
CONTENDER = 1.25  # a setting this many times slower than its engine's best leaves after a round


@contextmanager
def recording_failure(entrant: Entrant) -> Iterator[None]:
    try:
        yield
    except (Failure, OSError, ValueError) as failure:
        entrant.error = str(failure)


def sound(entrants: list[Entrant]) -> list[Entrant]:
    return [entrant for entrant in entrants if not entrant.error]


def contenders(entrants: list[Entrant]) -> list[Entrant]:
    def best(engine: str) -> float:
        return min(entrant.median() for entrant in entrants if entrant.engine == engine)

    return [entrant for entrant in entrants if entrant.median() <= CONTENDER * best(entrant.engine)]


def contest(workload: Workload, threads: int, options: argparse.Namespace) -> list[Row]:
    with ExitStack() as stack:

        def folder() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory()))

        entrants: list[Entrant] = [
            Peer(peer, setting, workload, threads, folder(), cache=options.cache)
            for peer in options.peers
            for setting in SETTINGS[peer]
        ]
        entrants.append(Scull("scull", "", workload, threads, folder(), command=options.scull))
        for entrant in entrants:
            with recording_failure(entrant):
                entrant.start(stack)
        cross_check(sound(entrants))
        running = sound(entrants)
        for _ in range(options.rounds):
            for entrant in running:
                with recording_failure(entrant):
                    entrant.rounds.append(entrant.time(options.seconds))
            running = contenders(sound(running[1:] + running[:1]))
        return ranked([entrant.row() for entrant in entrants])
