"""One peer in a process of its own.

The only argument is a Job as JSON. The worker loads the model, runs every input once, saves the
outputs and prints a line of JSON. Then each line on stdin, a number of seconds, times a round.
"""

from __future__ import annotations

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from comparison.models.engines import ENGINES, Job
from comparison.tensors import read


def peak_rss_mb() -> float:
    # Unlike getrusage, this figure does not inherit the parent's peak.
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    result = call(*arguments)
    return result, (time.perf_counter() - start) * 1e3


def settle() -> None:
    """Thread pools spin for a while after their last task, which would slow the next engine."""
    for _ in range(50):
        before = time.process_time()
        time.sleep(0.02)
        if time.process_time() - before < 0.002:
            return


def main() -> None:
    job = Job(**json.loads(sys.argv[1]))
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # the engines print to stdout
    importer, loader = ENGINES[job.engine]
    api, import_ms = timed(importer)
    import_rss_mb = peak_rss_mb()
    first = read(job.inputs[0])
    run, load_ms = timed(loader, api, job, first)

    def run_all(save: bool = False) -> float:
        """Files are read one at a time and off the clock, so they add neither time nor memory."""
        total = 0.0
        for index, path in enumerate(job.inputs):
            outputs, ms = timed(run, read(path) if index else first)
            total += ms
            if save:
                np.savez(Path(job.outputs, f"{index}.npz"), **outputs)
        return total

    def reply(**figures: float) -> None:
        settle()
        print(json.dumps({**figures, "peak_rss_mb": peak_rss_mb()}), file=replies)

    first_ms = run_all(save=True)
    reply(import_ms=import_ms, import_rss_mb=import_rss_mb, load_ms=load_ms, first_ms=first_ms)
    for line in sys.stdin:
        deadline = time.perf_counter() + float(line)
        times = [run_all()]
        while time.perf_counter() < deadline:
            times.append(run_all())
        reply(median_ms=statistics.median(times), min_ms=min(times), runs=len(times))


if __name__ == "__main__":
    main()
