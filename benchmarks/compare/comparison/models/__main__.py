"""Times scull beside ONNX Runtime, OpenVINO and Paddle Inference, on the CPU in float32."""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from comparison.models.contest import SETTINGS, contest
from comparison.models.workload import Workload, parse_workloads
from comparison.options import add_shared, resolve_shared, save
from comparison.processes import confine
from comparison.rows import Row, exit_status, start_ms

MODEL_FLAGS = """after each MODEL:
  --inputs=PATH        an .npz file, or a folder of them that run in turn and count as one run
  --shape=INPUT=2x3x4  instead, seeded float32 values in [-1, 1); give it once for each input
  --name=NAME          what the table calls it
  --onnx=FILE          its ONNX form, if you have one; otherwise paddle2onnx converts it"""
LINE = "{:<16} {:>7}  {:<12} {:<11} {:>10} {:>9} {:>14}  {}"


def parse() -> tuple[argparse.Namespace, list[Workload]]:
    parser = argparse.ArgumentParser(
        prog="models",
        usage="%(prog)s MODEL --inputs=PATH [MODEL --inputs=PATH ...] [options]",
        description=__doc__,
        epilog=MODEL_FLAGS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add_shared(parser, list(SETTINGS), seconds=0.4)
    parser.add_argument("--all", action="store_true", help="also show the settings that lost")
    options, rest = parser.parse_known_args()
    resolve_shared(parser, options)
    try:
        return options, parse_workloads(rest)
    except ValueError as error:
        parser.error(str(error))


def show(row: Row) -> str:
    figures, remark = ["-"] * 3, row.get("error", "")
    if not remark:
        figures = [f"{row['median_ms']:.3f}", f"{row['peak_rss_mb']:.0f}", f"{start_ms(row):.0f}"]
    if "speed_ratio" in row:
        remark = f"{row['speed_ratio']:.2f}x the speed of {row['fastest_peer']}"
    labels = [row[key] for key in ("workload", "threads", "engine", "setting")]
    return LINE.format(*labels, *figures, remark).rstrip()


def main() -> int:
    options, workloads = parse()
    head = ["model", "threads", "engine", "setting", "median ms", "peak MiB", "load+first ms", ""]
    print(LINE.format(*head).rstrip(), flush=True)
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as folder:
        for workload in workloads:
            if workload.shapes:
                workload.make_inputs(Path(folder))
            for threads in options.threads:
                confine(threads)
                result = contest(workload, threads, options)
                shown = [row for row in result if options.all or row["best"] or "error" in row]
                print(*map(show, shown), "", sep="\n", flush=True)
                rows += result
                save(options, rows)
    return exit_status(rows)


if __name__ == "__main__":
    sys.exit(main())
