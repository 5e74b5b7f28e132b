"""Measures how time and memory grow with ten times the input, or ten times the graph.

Run it as `python3 benchmarks/scaling`. It needs only the scull command. Graphs are generated, and
each model that is given adds its cases. docs/limits.md has the method and the results.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import generated_graphs
import generated_inputs

FACTOR = 10
Figures = dict[str, float]


@dataclass(frozen=True)
class Case:
    name: str
    usual: int
    # Writes what one size needs into a folder, and gives the arguments of `scull bench`. Size 0
    # stands for the least that runs.
    prepare: Callable[[int, Path], list[str]]


def sentence_cases(model: Path) -> Iterator[Case]:
    def prepare(batch: int, length: int, folder: Path) -> list[str]:
        lengths = [length] * batch if batch * length else [1]
        return [str(model), f"--inputs={generated_inputs.sentences(lengths, folder)}"]

    yield Case("LAC, 64 sentences: length", 30, partial(prepare, 64))
    yield Case("LAC, 1 sentence: length", 30, partial(prepare, 1))
    yield Case("LAC, 30 characters: batch", 64, lambda batch, folder: prepare(batch, 30, folder))


@dataclass(frozen=True)
class ImageModel:
    title: str
    least: tuple[int, int]  # height and width
    usual: tuple[int, int]
    batch: int
    growth: tuple[int, int] | None  # of the height and the width, for ten times the area


IMAGE_MODELS = {
    "detector": ImageModel("OCR detector", (32, 32), (640, 640), 1, (2, 5)),
    "classifier": ImageModel("OCR classifier", (48, 192), (48, 192), 6, None),
    "crnn": ImageModel("OCR CRNN", (32, 32), (32, 320), 6, (1, 10)),
    "recogniser": ImageModel("OCR recogniser", (48, 32), (48, 320), 6, (1, 10)),
    "pnet": ImageModel("MTCNN PNet", (12, 12), (480, 640), 1, (2, 5)),
    "rnet": ImageModel("MTCNN RNet", (24, 24), (24, 24), 256, None),
}


def image_cases(kind: ImageModel, model: Path) -> Iterator[Case]:
    def prepare(batch: int, sides: tuple[int, int], folder: Path) -> list[str]:
        shape = (batch, 3, *sides) if batch else (1, 3, *kind.least)
        return [str(model), f"--inputs={generated_inputs.images(shape, folder)}"]

    height, width = kind.usual
    name = f"{kind.title}, {height}×{width}"
    yield Case(f"{name}: batch", kind.batch, lambda size, to: prepare(size, kind.usual, to))
    if kind.growth:
        grown = (height * kind.growth[0], width * kind.growth[1])

        def by_area(area: int, folder: Path) -> list[str]:
            sides = grown if area > height * width else kind.usual
            return prepare(kind.batch if area else 0, sides, folder)

        yield Case(f"{name}: area", height * width, by_area)


def graph_cases(usual: int) -> Iterator[Case]:
    def prepare(graph: generated_graphs.Maker, size: int, folder: Path) -> list[str]:
        graph(max(size, 1)).save(folder)
        return [str(folder)]

    for name, graph in generated_graphs.GRAPHS.items():
        yield Case(f"Graph: {name}", usual, partial(prepare, graph))


def bench(options: argparse.Namespace, arguments: list[str]) -> Figures:
    flags = ["--json", f"--threads={options.threads}", f"--seconds={options.seconds}"]
    done = subprocess.run([options.scull, "bench", *arguments, *flags], stdout=subprocess.PIPE)
    if done.returncode != 0:
        raise SystemExit(f"scull bench {' '.join(arguments)} failed with {done.returncode}")
    report = json.loads(done.stdout)
    return {
        "start": report["load_ms"] + report["first_ms"],
        "run": report["min_ms"],
        "memory": report["peak_rss_mb"],
    }


def measure(options: argparse.Namespace, case: Case) -> list[Figures]:
    """The best figures at the least size, the usual one and ten times that, which take turns."""
    with tempfile.TemporaryDirectory() as root:
        sizes = (0, case.usual, FACTOR * case.usual)
        runs = [case.prepare(size, Path(tempfile.mkdtemp(dir=root))) for size in sizes]
        rounds = [[bench(options, run) for run in runs] for _ in range(options.rounds)]
    return [
        {key: min(turn[key] for turn in turns) for key in turns[0]}
        for turns in zip(*rounds, strict=True)
    ]


def growth(usual: float, large: float) -> str:
    figures = " → ".join(f"{x:.0f}" if x >= 100 else f"{x:.3g}" for x in (usual, large))
    return f"{figures} | {large / usual:.1f}"


def row(case: Case, least: Figures, usual: Figures, large: Figures) -> str:
    above = [figures["memory"] - least["memory"] for figures in (usual, large)]
    # Resident memory moves in huge pages of 2 MiB, so a ratio to less than that means nothing.
    memory = growth(*above) if above[0] >= 2 else f"under 2 → {max(above[1], 0):.1f} | "
    times = [growth(usual[key], large[key]) for key in ("run", "start")]
    return f"| {case.name} | {case.usual:,} | {' | '.join(times)} | {memory} |"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/scaling", description=__doc__)
    built = Path(__file__).resolve().parents[2] / "build/cpu/bin/scull"
    parser.add_argument("--scull", type=Path, default=built, help="the command")
    parser.add_argument("--lac", type=Path, metavar="MODEL", help="LAC's segmenter or tagger")
    for flag, kind in IMAGE_MODELS.items():
        parser.add_argument(f"--{flag}", type=Path, metavar="MODEL", help=f"the {kind.title}")
    parser.add_argument("--graph_size", type=int, default=1000, help="the usual one; 0 for none")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.1, help="of each size in each round")
    options = parser.parse_args()
    if not options.scull.is_file():
        parser.error(f"{options.scull} is not there: build the preset cpu, or give --scull")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    cases = list(sentence_cases(options.lac)) if options.lac else []
    for flag, kind in IMAGE_MODELS.items():
        if model := getattr(options, flag):
            cases += image_cases(kind, model)
    if options.graph_size > 0:
        cases += graph_cases(options.graph_size)

    print("| What grows | From | Run, ms | × | Load and first run, ms | × | Memory, MiB | × |")
    print("|---" * 8 + "|")
    for case in cases:
        print(row(case, *measure(options, case)), flush=True)


if __name__ == "__main__":
    main()
