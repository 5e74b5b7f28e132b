"""Times scull beside ONNX Runtime, OpenVINO and Paddle Inference, on the CPU in float32."""

from __future__ import annotations

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from comparison.models.contest import SETTINGS, contest
from comparison.models.workload import Workload, parse_workloads
from comparison.options import add_shared, resolve_shared
from comparison.rows import Row, start_ms
from comparison.table import Table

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


def figures(row: Row) -> list[str]:
    if "error" in row:
        return ["-"] * 3
    return [f"{row['median_ms']:.3f}", f"{row['peak_rss_mb']:.0f}", f"{start_ms(row):.0f}"]


def main() -> int:
    options, workloads = parse()
    head = ["model", "threads", "engine", "setting", "median ms", "peak MiB", "load+first ms"]
    with tempfile.TemporaryDirectory() as folder:
        for index, workload in enumerate(workloads):
            if workload.shapes:
                workload.make_inputs(Path(folder, f"seeded-{index}.npz"))
        contests = [partial(contest, workload, options=options) for workload in workloads]
        return Table(LINE, head, figures).fill(contests, options)


if __name__ == "__main__":
    sys.exit(main())
