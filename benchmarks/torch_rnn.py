"""Times scull.torch's GRU and LSTM, forward plus backward, beside PyTorch's packed and padded ones.

    python benchmarks/torch_rnn.py --threads 1 2

The batch is skewed, as sentences are: its lengths are log-normal. All three start from the form
that they take, and give the gradients of the input and of every weight. They take turns, and each
ratio is the median over the rounds of the better PyTorch time over scull's in that round.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence

import scull.torch

# (sequences, width of the input and the state, layers, bidirectional)
SHAPES = [(64, 128, 1, False), (64, 128, 2, True), (32, 256, 1, True)]


def step(module: Any, x: Any) -> Callable[[], list[torch.Tensor]]:
    """One forward and backward pass, which gives the gradients."""
    packed = isinstance(x, PackedSequence)
    leaves = [(x.data if packed else x).requires_grad_(), *module.parameters()]

    def output() -> Any:
        y = module(x)[0]
        return y.data if packed else y

    seed = torch.randn(output().shape, generator=torch.Generator().manual_seed(0))
    return lambda: list(torch.autograd.grad(output(), leaves, seed))


def compare(name: str, shape: tuple[int, int, int, bool], rounds: int) -> str:
    sequences, width, layers, bidirectional = shape
    lengths = np.random.default_rng(0).lognormal(2.8, 0.8, sequences).clip(1, 200).astype(int)
    padded = torch.randn(lengths.max(), sequences, width)
    packed = pack_padded_sequence(padded, torch.from_numpy(lengths), enforce_sorted=False)
    theirs = getattr(torch.nn, name)(width, width, layers, bidirectional=bidirectional)
    ours = getattr(scull.torch, name)(width, width, layers, bidirectional=bidirectional)
    ours.load_state_dict(theirs.state_dict())
    steps = [step(ours, packed), step(theirs, packed), step(theirs, padded)]
    torch.testing.assert_close(steps[0](), steps[1](), rtol=1e-3, atol=1e-3)
    steps[2]()

    times: list[list[float]] = [[], [], []]
    for turn in range(3 * rounds):
        which = (turn + turn // 3) % 3  # each round starts with another
        start = time.perf_counter()
        steps[which]()
        times[which].append(1e3 * (time.perf_counter() - start))
    ratio = statistics.median(min(peers) / own for own, *peers in zip(*times, strict=True))
    cells = [
        name,
        f"{layers} x {1 + bidirectional} x {width}",
        f"{sequences}, mean {lengths.mean():.0f}, longest {lengths.max()}",
        torch.get_num_threads(),
        *(f"{statistics.median(column):.1f}" for column in times),
        f"{ratio:.2f}",
    ]
    return f"| {' | '.join(map(str, cells))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    torch.manual_seed(0)
    print(f"PyTorch {torch.__version__}; times in ms\n")
    print("| Cell | Layers x directions x width | Sequences | Threads |", end=" ")
    print("scull | Packed | Padded | Ratio |\n" + "|---" * 8 + "|")
    for threads in options.threads:
        torch.set_num_threads(threads)
        for name in ("GRU", "LSTM"):
            for shape in SHAPES:
                print(compare(name, shape, options.rounds), flush=True)


if __name__ == "__main__":
    main()
