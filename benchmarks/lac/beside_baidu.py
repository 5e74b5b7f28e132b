"""Times scull.lac beside Baidu's lac package, from text to words, and compares their answers.

The package needs Python 3.7:  pip install paddlepaddle==1.8.5 'protobuf<3.21' lac==2.1.2
The two take turns of some milliseconds, each in its own process. The ratio is the median, over the
rounds, of the package's time over scull's. The exit status is 1 if an answer differs.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

HERE = Path(__file__).parent
BATCH = 64


class Worker:
    def __init__(self, python: str, module: str, **options: object) -> None:
        self._process = subprocess.Popen(
            [python, HERE / "lac_worker.py", module, json.dumps(options)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self) -> Worker:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()

    def run(self, calls: Sequence[object]) -> tuple[float, Any]:
        assert self._process.stdin and self._process.stdout
        print(json.dumps(calls), file=self._process.stdin, flush=True)
        reply = self._process.stdout.readline()
        if not reply:
            sys.exit("a worker ended; its messages are above")
        seconds, answers = json.loads(reply)
        return seconds, answers


def race(workers: Sequence[Worker], calls: Sequence[object], rounds: int) -> str:
    """The cells of a table: each side's milliseconds a call, and the ratio with its quartiles."""
    for worker in workers:
        worker.run(calls)
    times: list[list[float]] = [[], []]
    for turn in range(rounds):
        for side in (turn % 2, 1 - turn % 2):
            time.sleep(0.005)  # until the other side's threads have stopped spinning
            times[side].append(workers[side].run(calls)[0] / len(calls) * 1e3)
    ratios = sorted(original / scull for scull, original in zip(*times, strict=True))
    spread = f"{ratios[rounds // 4]:.1f}-{ratios[rounds * 3 // 4]:.1f}"
    return f"{median(times[0]):.2f} | {median(times[1]):.2f} | {median(ratios):.1f}x ({spread})"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("python", help="the interpreter that has Baidu's package")
    parser.add_argument("--texts", type=Path, default=HERE / "sentences.txt", help="one a line")
    parser.add_argument("--threads", type=int, default=0, help="scull's; the package uses one")
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    texts = [line for line in options.texts.read_text("utf-8-sig").splitlines() if line]
    batch = [texts[i % len(texts)] for i in range(BATCH)]
    workloads: dict[str, Sequence[object]] = {"one text": texts, f"{BATCH} texts": [batch]}

    print("| Mode | Call | scull, ms | lac, ms | Ratio (quartiles) |\n|---|---|---|---|---|")
    for mode in ("seg", "lac", "rank"):
        with (
            Worker(sys.executable, "scull.lac", mode=mode, threads=options.threads) as ours,
            Worker(options.python, "LAC", mode=mode) as theirs,
        ):
            # In mode rank, the package may weigh a text differently within a list.
            expected = theirs.run(texts)[1]
            if ours.run(texts)[1] != expected or ours.run([texts])[1] != [expected]:
                sys.exit(f"the answers differ in mode {mode}")
            for name, calls in workloads.items():
                print(f"| {mode} | {name} | {race([ours, theirs], calls, options.rounds)} |")


if __name__ == "__main__":
    main()
