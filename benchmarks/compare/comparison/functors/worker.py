"""One engine's turn at every workload. A peer takes it in a process of its own.

There the arguments are the peer and a Turn as JSON, and the outcomes go to outcomes.json.
"""

from __future__ import annotations

import json
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from comparison.functors.catalogue import WORKLOADS
from comparison.functors.engines import PEERS
from comparison.functors.workload import Maker, Workload
from comparison.processes import Failure, scull_bench, scull_run
from comparison.rows import NO_COUNTERPART
from comparison.tensors import read

Outcome = float | str  # milliseconds, or why there are none


@dataclass
class Turn:
    folder: str  # has NAME/model and NAME/inputs.npz for each workload
    names: list[str]
    seed: int
    stretch: float
    threads: int
    seconds: float

    def workload(self, name: str) -> Workload:
        return WORKLOADS[name](Maker(self.seed, self.stretch))


def best(outcomes: list[Outcome]) -> Outcome:
    return min((ms for ms in outcomes if not isinstance(ms, str)), default=outcomes[0])


def cross_check(folder: Path, answer: np.ndarray) -> None:
    """The first answer is kept, and every later one must match it."""
    kept = folder / "answer.npy"
    if not kept.exists():
        np.save(kept, answer)
    got, want = answer.ravel(), np.load(kept).ravel()
    if got.size != want.size or not np.allclose(got, want, 1e-3, 1e-4 * abs(want).max()):
        raise Failure("wrong output, against the first engine's")


def median_ms(call: Callable[[], object], seconds: float) -> float:
    call()
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(times) < 5 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def time_peer(peer: str, turn: Turn, name: str) -> Outcome:
    folder = Path(turn.folder, name)
    outcomes: list[Outcome] = []
    for way in PEERS[peer](turn.workload(name), folder / "model", turn.threads):
        try:
            call, answer = way()
            cross_check(folder, answer)
            outcomes.append(median_ms(call, turn.seconds))
        except Exception as error:  # each peer has its own kinds, and a refusal is a result
            outcomes.append(" ".join(str(error).split())[-160:])
    return best(outcomes) if outcomes else NO_COUNTERPART


def time_scull(scull: Path, turn: Turn, name: str) -> Outcome:
    folder = Path(turn.folder, name)
    run = (scull, folder / "model", folder / "inputs.npz", turn.threads)
    try:
        scull_run(*run, folder / "outputs.npz")
        cross_check(folder, read(folder / "outputs.npz")["y"])
        return scull_bench(*run, turn.seconds)["median_ms"]
    except Failure as failure:
        return str(failure)


def main() -> None:
    peer, turn = sys.argv[1], Turn(**json.loads(sys.argv[2]))
    outcomes = [time_peer(peer, turn, name) for name in turn.names]
    Path(turn.folder, "outcomes.json").write_text(json.dumps(outcomes))


if __name__ == "__main__":
    main()
