"""At one thread count: a step of each engine in turn, and scull's step at each vocabulary."""

from __future__ import annotations

import argparse
import os
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import astuple, dataclass, field
from pathlib import Path

from comparison.processes import Failure, peer_environment
from comparison.rows import Row, ranked
from comparison.training.workload import Size
from comparison.workers import Worker, time_round

# Those of LAC's models.
SIZES = {"seg": Size(8224, 96, 96, 4), "lac": Size(58224, 128, 128, 49)}
# Training holds four copies of a table, which at this width and ten million rows is 5 GiB.
GROWING_TABLE_WIDTH = 32
FORMS = {
    "paddle-1.8": ["dense", "sparse", "shared"],
    "paddle-2.6": ["dense", "sparse"],
    "torch": ["packed", "padded"],
}
CHECKED_STEPS = 3
LOSS_ERROR = 1e-4
SPINNING_SECONDS = 0.25  # of a thread pool after its last task, which would slow the next engine


@dataclass(eq=False)
class Way:
    engine: str
    setting: str
    worker: Worker
    error: str = ""
    losses: list[float] = field(default_factory=list)
    rounds: list[dict[str, float]] = field(default_factory=list)
    agreement: dict[str, float] = field(default_factory=dict)

    def step(self) -> float:
        reply = self.worker.ask("")
        self.losses.append(reply["loss"])
        return reply["ms"]

    def time(self, seconds: float) -> None:
        try:
            if not self.error:
                self.rounds.append(time_round(self.step, seconds))
        except (Failure, OSError) as failure:
            self.error = str(failure)

    def check(self, ours: Way) -> None:
        """After an update, PyTorch's cell no longer agrees with the others'."""
        steps = 1 if self.engine == "torch" else CHECKED_STEPS
        errors = [abs(self.losses[i] / ours.losses[i] - 1) for i in range(steps)]
        self.agreement = {"loss_error": max(errors)}
        if not all(error <= LOSS_ERROR for error in errors):
            self.error = f"its losses are {self.losses[:steps]}, and scull's {ours.losses[:steps]}"

    def row(self, workload: str, threads: int) -> Row:
        row = dict(workload=workload, threads=threads, engine=self.engine, setting=self.setting)
        if self.error:
            return row | {"error": self.error}
        median_ms = statistics.median(figures["median_ms"] for figures in self.rounds)
        min_ms = min(figures["min_ms"] for figures in self.rounds)
        return row | self.agreement | dict(median_ms=median_ms, min_ms=min_ms, rounds=self.rounds)


def start(
    stack: ExitStack, engine: str, form: str, size: Size, threads: int, options: argparse.Namespace
) -> Worker:
    own = {"scull": sys.executable, "paddle-1.8": str(options.old_python)}
    command = [own.get(engine) or options.cache.python(engine), "-m", "comparison.training.worker"]
    paths = os.pathsep.join([os.environ["PYTHONPATH"], str(options.package)])
    environment = peer_environment(threads) | {"PYTHONPATH": paths}
    log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "log")
    arguments = [engine, form, *map(str, (threads, *astuple(size)))]
    return Worker(stack, command + arguments, environment, log)


def race(ways: list[Way], rounds: int, seconds: float, pause: float) -> None:
    for way in ways:
        for _ in range(CHECKED_STEPS):
            way.time(0)
        way.rounds.clear()
    for turn in range(rounds * len(ways)):
        time.sleep(pause)
        ways[(turn + turn // len(ways)) % len(ways)].time(seconds)


def beside_peers(name: str, threads: int, options: argparse.Namespace) -> list[Row]:
    entrants = [
        ("scull", "adam"),
        *((peer, form) for peer in options.peers for form in FORMS[peer]),
    ]
    with ExitStack() as stack:
        ours, *peers = ways = [
            Way(engine, form, start(stack, engine, form, SIZES[name], threads, options))
            for engine, form in entrants
            if form != "shared" or threads > 1
        ]
        race(ways, options.rounds, options.seconds, SPINNING_SECONDS if threads > 1 else 0)
    for way in peers:
        if not ours.error and not way.error:
            way.check(ours)
    return ranked([way.row(name, threads) for way in ways])


def growing_table(threads: int, options: argparse.Namespace) -> list[Row]:
    with ExitStack() as stack:
        ways = []
        for words in options.vocabularies:
            size = Size(words, GROWING_TABLE_WIDTH, SIZES["seg"].width, SIZES["seg"].tags)
            worker = start(stack, "scull", "lazy", size, threads, options)
            ways.append(Way("scull", f"lazy, {words:,}", worker))
        race(ways, options.rounds, options.seconds, pause=0)
    first, *larger = rows = [way.row("vocabulary", threads) | {"best": True} for way in ways]
    for row in larger:
        if "error" not in row and "error" not in first:
            row["time_ratio"] = row["median_ms"] / first["median_ms"]
    return rows


def contest(threads: int, options: argparse.Namespace) -> list[Row]:
    return beside_peers(options.size, threads, options) + growing_table(threads, options)
