"""An engine with one setting, on one workload at one thread count."""

from __future__ import annotations

import json
import statistics
from abc import ABC, abstractmethod
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path

from comparison.models.conversion import onnx_file
from comparison.models.engines import Job
from comparison.models.workload import Workload
from comparison.peers import Cache
from comparison.processes import peer_environment, scull_bench, scull_run
from comparison.rows import Row
from comparison.tensors import Tensors, read
from comparison.workers import Worker


@dataclass
class Entrant(ABC):
    engine: str
    setting: str
    workload: Workload
    threads: int
    folder: Path  # its own, for outputs and logs
    error: str = ""
    rounds: list[dict[str, float]] = field(default_factory=list)

    @abstractmethod
    def start(self, stack: ExitStack) -> None:
        """Saves the outputs of each input. What `stack` holds is released after the contest."""

    @abstractmethod
    def time(self, seconds: float) -> dict[str, float]:
        """The figures of one round."""

    def outputs(self, index: int) -> Tensors:
        return read(self.folder / f"{index}.npz")

    def median(self, key: str = "median_ms") -> float:
        return statistics.median(figures[key] for figures in self.rounds)

    def row(self) -> Row:
        row: Row = {"workload": self.workload.name, "threads": self.threads}
        row |= {"engine": self.engine, "setting": self.setting}
        if self.error:
            return row | {"error": self.error}
        row |= {key: self.median(key) for key in ("median_ms", "load_ms", "first_ms")}
        row["min_ms"] = min(figures["min_ms"] for figures in self.rounds)
        row["peak_rss_mb"] = max(figures["peak_rss_mb"] for figures in self.rounds)
        return row | {"rounds": self.rounds}


@dataclass(kw_only=True)
class Scull(Entrant):
    command: Path

    def start(self, stack: ExitStack) -> None:
        for index, file in enumerate(self.workload.files()):
            outputs = self.folder / f"{index}.npz"
            scull_run(self.command, self.workload.model, file, self.threads, outputs)

    def time(self, seconds: float) -> dict[str, float]:
        model, inputs = self.workload.model, self.workload.inputs
        assert inputs
        return scull_bench(self.command, model, inputs, self.threads, seconds)


@dataclass(kw_only=True)
class Peer(Entrant):
    """A worker process, which lives through all rounds."""

    cache: Cache

    def start(self, stack: ExitStack) -> None:
        workload = self.workload
        model = onnx_file(workload, self.cache) if self.setting == "onnx" else workload.model
        files = [str(file) for file in workload.files()]
        engine = self.engine.partition("-")[0]
        job = Job(engine, self.setting, str(model), files, str(self.folder), self.threads)
        python = self.cache.python(self.engine)
        command = [python, "-m", "comparison.models.worker", json.dumps(asdict(job))]
        self.worker = Worker(stack, command, peer_environment(self.threads), self.folder / "log")
        self.startup = self.worker.reply()

    def time(self, seconds: float) -> dict[str, float]:
        return self.startup | self.worker.ask(str(seconds))
