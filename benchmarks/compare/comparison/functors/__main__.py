"""Times single functors beside PyTorch, ONNX Runtime and Paddle Inference, on the CPU."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

from comparison.functors.catalogue import WORKLOADS
from comparison.functors.engines import PEERS
from comparison.functors.paddle_file import save_model
from comparison.functors.worker import Outcome, Turn, best, time_scull
from comparison.options import add_shared, resolve_shared, save
from comparison.processes import Failure, call, confine, peer_environment
from comparison.report.tables import markdown
from comparison.rows import Row, exit_status, ranked


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="functors", description=__doc__, epilog=f"workloads: {', '.join(WORKLOADS)}"
    )
    parser.add_argument("prefixes", nargs="*", default=[""], help="of workloads; default: all")
    add_shared(parser, list(PEERS), seconds=0.2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--stretch", type=float, default=1.0, help="a factor on the row counts")
    options = parser.parse_args()
    resolve_shared(parser, options)
    for prefix in options.prefixes:
        if not any(name.startswith(prefix) for name in WORKLOADS):
            parser.error(f"no workload starts with '{prefix}'")
    return options


def take_turn(engine: str, turn: Turn, options: argparse.Namespace) -> list[Outcome]:
    if engine == "scull":
        return [time_scull(options.scull, turn, name) for name in turn.names]
    try:
        worker = [options.cache.python(engine), "-m", "comparison.functors.worker"]
        call(*worker, engine, json.dumps(asdict(turn)), environment=peer_environment(turn.threads))
    except Failure as failure:
        return [str(failure)] * len(turn.names)
    return list(json.loads(Path(turn.folder, "outcomes.json").read_text()))


def contest(turn: Turn, options: argparse.Namespace) -> list[Row]:
    engines = [*options.peers, "scull"]  # a peer gives the first answer
    rounds = [{e: take_turn(e, turn, options) for e in engines} for _ in range(options.rounds)]

    def row(index: int, engine: str) -> Row:
        outcome = best([outcomes[engine][index] for outcomes in rounds])
        labels = {"workload": turn.names[index], "threads": turn.threads, "engine": engine}
        key = "error" if isinstance(outcome, str) else "median_ms"
        return labels | {"setting": "", key: outcome}

    return [r for i in range(len(turn.names)) for r in ranked([row(i, e) for e in engines])]


def main() -> int:
    options = parse()
    names = [name for name in WORKLOADS if name.startswith(tuple(options.prefixes))]
    rows: list[Row] = []
    for threads in options.threads:
        confine(threads)
        with tempfile.TemporaryDirectory() as folder:
            turn = Turn(folder, names, options.seed, options.stretch, threads, options.seconds)
            for name in names:
                work = turn.workload(name)
                save_model(work, Path(folder, name, "model"))
                np.savez(Path(folder, name, "inputs.npz"), **work.inputs)
            rows += contest(turn, options)
        save(options, rows)
    print(markdown(rows))
    return exit_status(rows)


if __name__ == "__main__":
    sys.exit(main())
