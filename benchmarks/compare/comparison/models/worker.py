"""One peer in a process of its own.

The only argument is a Job as JSON. The worker loads the model, runs every input once, saves the
outputs and prints a line of JSON. Then each line on stdin, a number of seconds, times a round.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import numpy as np

from comparison.models.engines import ENGINES, Job
from comparison.tensors import read
from comparison.workers import Replies, peak_rss_mb, time_round, timed


def main() -> None:
    job = Job(**json.loads(sys.argv[1]))
    replies = Replies()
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

    startup = {"import_ms": import_ms, "import_rss_mb": import_rss_mb, "load_ms": load_ms}
    replies.send({**startup, "first_ms": run_all(save=True)})
    for line in sys.stdin:
        replies.send(time_round(run_all, float(line)))


if __name__ == "__main__":
    main()
