"""Times a training step of a BiGRU-CRF beside Paddle and PyTorch, and as the vocabulary grows."""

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

from comparison.options import ROOT, add_shared, counts, resolve_shared, save
from comparison.processes import Failure, confine, peer_environment
from comparison.rows import Row, exit_status, ranked
from comparison.training.workload import OFFSETS, Size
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
LINE = "{:<10} {:>7}  {:<11} {:<16} {:>9} {:>8} {:>10}  {}"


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


def show(row: Row) -> str:
    formats = {"median_ms": ".1f", "min_ms": ".1f", "loss_error": ".1e"}
    figures = [format(row[key], spec) if key in row else "-" for key, spec in formats.items()]
    remark = row.get("error", "")
    if "speed_ratio" in row:
        remark = f"{row['speed_ratio']:.2f}x the speed of {row['fastest_peer']}"
    if "time_ratio" in row:
        remark = f"{row['time_ratio']:.2f}x as long"
    labels = [row[key] for key in ("workload", "threads", "engine", "setting")]
    return LINE.format(*labels, *figures, remark).rstrip()


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="training", description=__doc__, allow_abbrev=False)
    add_shared(parser, list(FORMS), seconds=0.5, command=False)
    add = parser.add_argument
    add("--package", type=Path, default=ROOT / "build/python/python", help="the folder of scull/")
    add("--size", choices=SIZES, default="seg", help="which of LAC's models; default: seg")
    add("--vocabularies", type=counts, default="100000,10000000", help="default: %(default)s")
    add("--old_python", type=Path, help="has Paddle 1.8.5; default: CACHE/paddle-1.8/bin/python")
    parser.set_defaults(threads="1")
    options = parser.parse_args()
    resolve_shared(parser, options)
    if not (options.package / "scull").is_dir():
        parser.error(f"{options.package} lacks scull: run `tools/test python`, or give --package")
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
    print(LINE.format(*head, "").rstrip(), flush=True)
    rows: list[Row] = []
    for threads in options.threads:
        confine(threads)
        result = beside_peers(options.size, threads, options) + growing_table(threads, options)
        print(*map(show, result), "", sep="\n", flush=True)
        rows += result
        save(options, rows)
    return exit_status(rows)


if __name__ == "__main__":
    sys.exit(main())
