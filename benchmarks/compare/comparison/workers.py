"""Both ends of a worker: an engine in a process of its own, which answers lines with JSON."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from comparison.processes import Failure, explain

Figures = dict[str, float]


class Worker:
    """The parent's end. The process lives as long as `stack`."""

    def __init__(
        self, stack: ExitStack, command: list[str], environment: dict[str, str], log: Path
    ) -> None:
        self.log = log
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stack.enter_context(log.open("w")),
            bufsize=0,
            env=environment,
        )
        stack.enter_context(self.process)
        stack.callback(self.process.kill)

    def ask(self, line: str) -> Figures:
        assert self.process.stdin
        if self.process.poll() is None:
            self.process.stdin.write(f"{line}\n".encode())
        return self.reply()

    def reply(self) -> Figures:
        assert self.process.stdout
        if not (line := self.process.stdout.readline()):
            raise Failure(explain(self.process.wait(), self.log.read_text(errors="replace")))
        return dict(json.loads(line))


class Replies:
    """The worker's end. From here on, what the engines print goes to stderr."""

    def __init__(self) -> None:
        self.file = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)

    def send(self, figures: Figures) -> None:
        settle()
        print(json.dumps({**figures, "peak_rss_mb": peak_rss_mb()}), file=self.file)


def time_round(run: Callable[[], float], seconds: float) -> Figures:
    """Calls `run`, which returns its milliseconds, at least once."""
    deadline = time.perf_counter() + seconds
    times = [run()]
    while time.perf_counter() < deadline:
        times.append(run())
    return {"median_ms": statistics.median(times), "min_ms": min(times), "runs": len(times)}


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
