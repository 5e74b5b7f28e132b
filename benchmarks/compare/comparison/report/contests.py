"""Saved rows, grouped as the tables and the chart show them."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from comparison.rows import Row

TITLES = {
    "scull": "scull",
    "onnxruntime": "ONNX Runtime",
    "openvino": "OpenVINO",
    "torch": "PyTorch",
}


def title(engine: str) -> str:
    return TITLES.get(engine, engine.replace("-", " ").title())


def thread_count(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def ratio_text(ratio: float) -> str:
    """A loss is never rounded up to a draw."""
    return f"{min(ratio, 0.99) if ratio < 1 else ratio:.2f}×"


@dataclass
class Contest:
    workload: str
    threads: int
    rows: dict[str, Row] = field(default_factory=dict)  # each engine's fastest, or its failure

    @property
    def scull(self) -> Row:
        """The row with scull's ratio. Empty if it or every peer has no time."""
        row = self.rows.get("scull", {})
        return row if "speed_ratio" in row else {}


def contests_of(rows: list[Row]) -> list[Contest]:
    contests: dict[tuple[str, int], Contest] = {}
    for row in rows:
        key = (row["workload"], row["threads"])
        kept = contests.setdefault(key, Contest(*key)).rows
        fastest = kept.setdefault(row["engine"], row)
        if row.get("median_ms", math.inf) < fastest.get("median_ms", math.inf):
            kept[row["engine"]] = row
    workloads = list(dict.fromkeys(workload for workload, _ in contests))
    return sorted(contests.values(), key=lambda c: (workloads.index(c.workload), c.threads))
