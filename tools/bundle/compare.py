"""Runs the GPU benchmarks, times PyTorch on the same shapes, and prints both in one table."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
from dataclasses import dataclass

MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3, "s": 1e6}


@dataclass
class Row:
    name: str  # the functor and its shape: softmax/4096x128
    microseconds: float = 0
    gigabytes_per_second: float | None = None
    torch_microseconds: float | None = None
    note: str = ""  # a row with a note stays out of the mean
    failed: bool = False

    @property
    def speedup(self) -> float | None:
        return self.torch_microseconds and self.torch_microseconds / self.microseconds


def time_scull(program: str, pattern: str, seconds: float) -> tuple[list[Row], float]:
    """Returns the rows, and the GB/s of a large copy on the device."""
    flags = [f"--benchmark_filter={pattern}", f"--benchmark_min_time={seconds}"]
    done = subprocess.run([program, "--benchmark_format=json", *flags], stdout=subprocess.PIPE)
    try:
        report = json.loads(done.stdout)
    except ValueError:
        sys.exit(f"no results for '{pattern}': the benchmarks ended with {done.returncode}")
    rows = [
        Row(entry["name"], note=entry["error_message"], failed=True)
        if entry.get("error_occurred")
        else Row(
            entry["name"], entry["real_time"] * MICROSECONDS[entry["time_unit"]], entry.get("GB/s")
        )
        for entry in report["benchmarks"]
    ]
    return rows, float(report["context"]["peak GB/s"])


def time_torch(rows: list[Row], on_gpu: bool, seconds: float) -> str:
    """Fills in PyTorch's times. Returns what it ran on, or why it did not."""
    try:
        import counterparts
        import torch_timer
    except ImportError as error:
        return f"skipped: {error}"
    device = torch_timer.open_device(on_gpu)
    if device is None:
        return "skipped: this build of it sees no GPU"
    for row in rows:
        functor, _, shape = row.name.partition("/")
        if row.failed:
            continue
        if functor not in counterparts.BY_NAME:
            row.note = "no counterpart"
            continue
        if functor in counterparts.DENSE_GEMM:
            row.note = "dense GEMM"
        sizes = [int(size) for size in shape.split("x")]
        try:
            row.torch_microseconds = 1e6 * torch_timer.seconds_per_call(
                counterparts.BY_NAME[functor], sizes, on_gpu, seconds
            )
        except RuntimeError as error:
            row.note = f"PyTorch failed: {str(error).splitlines()[0]}"
            row.failed = True
    return device


def print_table(rows: list[Row], bandwidth: float) -> None:
    def cell(value: float | None, style: str) -> str:
        return format(value, style) if value else "-"

    width = max(len("benchmark"), *(len(row.name) for row in rows))
    line = f"{{:<{width}}} {{:>11}} {{:>11}} {{:>8}} {{:>8}} {{:>9}}  {{}}".format
    print(line("benchmark", "scull us", "PyTorch us", "speedup", "GB/s", "of a copy", "").rstrip())
    for row in rows:
        cells = [
            cell(row.microseconds, ".1f"),
            cell(row.torch_microseconds, ".1f"),
            cell(row.speedup, ".2f"),
            cell(row.gigabytes_per_second, ".1f"),
            cell(row.gigabytes_per_second and row.gigabytes_per_second / bandwidth, ".0%"),
        ]
        print(line(row.name, *cells, row.note).rstrip())


def print_summary(rows: list[Row]) -> None:
    speedups = {row.name: row.speedup for row in rows if row.speedup and not row.note}
    if not speedups:
        return
    mean = statistics.geometric_mean(speedups.values())
    slowest = min(speedups, key=speedups.__getitem__)
    print(f"\nGeometric mean of {len(speedups)} speedups: {mean:.2f}")
    print(f"Lowest: {speedups[slowest]:.2f}, for {slowest}")
    print(f"Under 0.8: {sum(speedup < 0.8 for speedup in speedups.values())}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="scull_gpu_bench")
    parser.add_argument("--filter", default=".", help="a regular expression for benchmark names")
    parser.add_argument("--seconds", type=float, default=0.2, help="for each measurement")
    parser.add_argument("--back-end", choices=["cuda", "hip", "emu"], default="cuda")
    options = parser.parse_args()
    on_gpu = options.back_end != "emu"

    rows, bandwidth = time_scull(options.program, options.filter, options.seconds)
    print(f"Memory bandwidth: {bandwidth} GB/s, read plus written, by a large copy")
    print(f"PyTorch: {time_torch(rows, on_gpu, options.seconds)}")
    if not on_gpu:
        print("This is the emulator: its times say nothing about a GPU.")
    print()
    print_table(rows, bandwidth)
    print_summary(rows)
    return int(any(row.failed for row in rows))


if __name__ == "__main__":
    sys.exit(main())
