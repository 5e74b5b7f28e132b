"""Results as they are saved: one row for each workload, thread count, engine and setting.

A row has `workload`, `threads`, `engine`, `setting` and `best`, and either `error` or `median_ms`.
Those of models also have `peak_rss_mb`, `load_ms`, `first_ms`, `min_ms` and `rounds`.
"""

from __future__ import annotations

import math
from typing import Any

Row = dict[str, Any]
NO_COUNTERPART = "no counterpart"  # the error of a peer that lacks the functor


def ranked(rows: list[Row]) -> list[Row]:
    """Sorts one contest, marks each engine's best setting, and gives scull its ratio."""
    rows = sorted(rows, key=lambda row: row.get("median_ms", math.inf))
    best: dict[str, Row] = {}
    for row in rows:
        row["best"] = "error" not in row and best.setdefault(row["engine"], row) is row
    scull = best.pop("scull", None)
    if scull and (fastest := next(iter(best.values()), None)):
        scull["fastest_peer"] = fastest["engine"]
        scull["speed_ratio"] = fastest["median_ms"] / scull["median_ms"]
    return rows


def start_ms(row: Row) -> float:
    return float(row["load_ms"] + row["first_ms"])


def exit_status(rows: list[Row]) -> int:
    return int(any("error" in row and row["engine"] == "scull" for row in rows))
