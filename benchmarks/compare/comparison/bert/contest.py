"""All engines at one thread count: a check of their vectors, and then rounds in turn."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from comparison.bert.workload import LENGTHS
from comparison.options import ROOT
from comparison.processes import Failure, peer_environment
from comparison.rows import Row, ranked
from comparison.workers import Worker

FORMS = {
    "torch": ["sdpa"],
    "onnxruntime": ["exported", "fused"],
    "ctranslate2": ["float32", "int8"],
}
BATCH_SIZES = (4, 2, 1, 8, len(LENGTHS))
CONTENDER = 1.15  # a way this many times slower than its engine's best leaves after a round
HOPELESS = 1.6  # the same for the first, cold run
FLOAT_ERROR = 1e-4
INT8_COSINE = 0.99


@dataclass(eq=False)
class Way:
    """One form of an engine, at one batch size."""

    engine: str
    form: str
    size: int
    worker: Worker
    output: Path
    error: str = ""
    agreement: dict[str, float] = field(default_factory=dict)
    rounds: list[dict[str, float]] = field(default_factory=list)

    @property
    def precision(self) -> str:
        return "int8" if self.form == "int8" else "float32"

    def time(self, seconds: float) -> None:
        try:
            self.rounds.append(self.worker.ask(json.dumps([self.size, seconds, str(self.output)])))
        except (Failure, OSError) as failure:
            self.error = str(failure)

    def fastest(self) -> float:
        return min(figures["min_ms"] for figures in self.rounds)

    def check(self, judge: Way) -> None:
        got, want = np.load(self.output), np.load(judge.output)
        error, cosine = float(np.abs(got - want).max()), float((got * want).sum(1).min())
        self.agreement = {"max_error": error, "min_cosine": cosine}
        # A peer's int8 is timed as it is, and the table shows how near it came.
        if self.precision == "float32" and not error <= FLOAT_ERROR:
            self.error = f"differs from {judge.engine} by {error:.1e}"
        elif self.engine == "scull" and not cosine >= INT8_COSINE:
            self.error = f"has a cosine of {cosine:.4f} with {judge.engine}"

    def row(self, threads: int) -> Row:
        batching = "one batch" if self.size == len(LENGTHS) else f"sorted, by {self.size}"
        row: Row = {"workload": self.precision, "threads": threads, "engine": self.engine}
        row["setting"] = f"{self.form}, {batching}"
        if self.error:
            return row | {"error": self.error}
        row["median_ms"] = statistics.median(figures["median_ms"] for figures in self.rounds)
        return row | self.agreement | {"min_ms": self.fastest(), "rounds": self.rounds}


def sound(ways: list[Way]) -> list[Way]:
    return [way for way in ways if not way.error]


def contenders(ways: list[Way], margin: float) -> list[Way]:
    def best(way: Way) -> float:
        kind = (way.engine, way.precision)
        return min(other.fastest() for other in ways if (other.engine, other.precision) == kind)

    return [way for way in ways if way.fastest() <= margin * best(way)]


def start(stack: ExitStack, model: Path, threads: int, options: argparse.Namespace) -> list[Way]:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    paths = [os.environ["PYTHONPATH"], str(options.package), str(ROOT / "examples")]
    environment = peer_environment(threads) | {"PYTHONPATH": os.pathsep.join(paths)}
    command = [options.cache.python("bert"), "-m", "comparison.bert.worker"]
    ways = []
    for engine in [*options.peers, "scull"]:
        for form in FORMS.get(engine, ["float32", "int8"]):
            name = f"{engine}-{form}"
            arguments = [engine, form, str(threads), str(model)]
            worker = Worker(stack, command + arguments, environment, folder / name)
            for size in BATCH_SIZES if engine in FORMS else [len(LENGTHS)]:
                ways.append(Way(engine, form, size, worker, folder / f"{name}-{size}.npy"))
    return ways


def contest(model: Path, threads: int, options: argparse.Namespace) -> list[Row]:
    with ExitStack() as stack:
        ways = start(stack, model, threads, options)
        for way in ways:
            way.time(0)
        peers = [way for way in sound(ways) if way.engine in FORMS and way.precision == "float32"]
        if not peers:
            print("no peer ran: the outputs are unchecked", file=sys.stderr)
        for way in sound(ways) if peers else ():
            way.check(judge=peers[0])
        running = contenders(sound(ways), HOPELESS)
        for way in running:
            way.rounds.clear()
        for _ in range(options.rounds):
            for way in running:
                way.time(options.seconds)
            running = contenders(sound(running[1:] + running[:1]), CONTENDER)
        rows = [way.row(threads) for way in ways if way in running or way.error]
    kinds = ("float32", "int8")
    return [row for kind in kinds for row in ranked([r for r in rows if r["workload"] == kind])]
