"""The main loop of a comparison: it holds the contests, and prints and saves the rows of each."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from comparison.options import save
from comparison.processes import confine
from comparison.rows import Row, exit_status

Contest = Callable[[int], list[Row]]  # takes a number of threads


@dataclass
class Table:
    line: str  # a format for four labels, the figures and a remark
    head: Sequence[str]
    figures: Callable[[Row], Sequence[str]]

    def show(self, row: Row) -> str:
        labels = [row[key] for key in ("workload", "threads", "engine", "setting")]
        return self.line.format(*labels, *self.figures(row), remark(row)).rstrip()

    def fill(self, contests: Iterable[Contest], options: argparse.Namespace) -> int:
        """Holds each contest at each number of threads. Returns the exit status."""
        print(self.line.format(*self.head, "").rstrip(), flush=True)
        rows: list[Row] = []
        for contest in contests:
            for threads in options.threads:
                confine(threads)
                result = contest(threads)
                shown = [row for row in result if options.all or row["best"] or "error" in row]
                print(*map(self.show, shown), "", sep="\n", flush=True)
                rows += result
                save(options, rows)
        return exit_status(rows)


def formatted(formats: Mapping[str, str]) -> Callable[[Row], list[str]]:
    """Figures that are a row's own entries."""
    return lambda row: [format(row[k], spec) if k in row else "-" for k, spec in formats.items()]


def remark(row: Row) -> str:
    if "speed_ratio" in row:
        return f"{row['speed_ratio']:.2f}x the speed of {row['fastest_peer']}"
    if "time_ratio" in row:
        return f"{row['time_ratio']:.2f}x as long"
    return str(row.get("error", ""))
