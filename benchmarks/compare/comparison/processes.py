"""Running other programs, and saying in one line why one failed."""

from __future__ import annotations

import json
import os
import re
import subprocess
from pathlib import Path

TIME_LIMIT_SECONDS = 1800


class Failure(Exception):
    """An engine could not do the work. That is a result: it becomes a row of the table."""


def explain(status: int, log: str) -> str:
    lines = [line.strip() for line in log.splitlines() if line.strip()]
    heads = [i for i, line in enumerate(lines) if re.match(r"\S*(Error|Exception)\S*:", line)]
    return f"exit {status}: {' '.join(lines[heads[-1] if heads else -1 :])[:160]}"


def call(*words: str | Path, environment: dict[str, str] | None = None) -> str:
    """Returns what the program printed."""
    try:
        done = subprocess.run(
            words,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIME_LIMIT_SECONDS,
            env=environment,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    if done.returncode:
        raise Failure(explain(done.returncode, done.stderr))
    return done.stdout


USABLE_CPUS = sorted(os.sched_getaffinity(0))


def confine(threads: int) -> None:
    """Gives each process started from now on the same CPUs, one for each thread.

    Paddle's executor would take more, and one CPU may be slower than another for seconds on end.
    """
    os.sched_setaffinity(0, USABLE_CPUS[:threads])


def peer_environment(threads: int) -> dict[str, str]:
    return os.environ | {
        "OMP_NUM_THREADS": str(threads),
        "MKL_NUM_THREADS": str(threads),
        "GLOG_minloglevel": "2",
        "ORT_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }


def scull_run(scull: Path, model: Path, inputs: Path, threads: int, outputs: Path) -> None:
    call(scull, "run", model, f"--inputs={inputs}", f"--threads={threads}", f"--outputs={outputs}")


def scull_bench(
    scull: Path, model: Path, inputs: Path, threads: int, seconds: float
) -> dict[str, float]:
    flags = [f"--inputs={inputs}", f"--threads={threads}", f"--seconds={seconds}", "--json"]
    reply = json.loads(call(scull, "bench", model, *flags))
    keys = ("load_ms", "first_ms", "median_ms", "min_ms", "runs", "peak_rss_mb")
    return {key: reply[key] for key in keys}
