"""Times PyTorch in the way that benchmarks/harness times scull."""

from __future__ import annotations

import time
from collections.abc import Callable

import torch

Call = Callable[[], object]


def open_device(on_gpu: bool) -> str | None:
    """Describes the device that the counterparts will use. None if there is no GPU."""
    if not on_gpu:
        return f"{torch.__version__} on the CPU"
    if not torch.cuda.is_available():
        return None
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    return f"{torch.__version__} on {torch.cuda.get_device_name()}, TF32 off"


def seconds_per_call(
    prepare: Callable[..., Call], sizes: list[int], on_gpu: bool, seconds: float
) -> float:
    # Only while the inputs are made: a default device slows every call of PyTorch down.
    with torch.device("cuda" if on_gpu else "cpu"):
        call = prepare(*sizes)

    def run(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        if on_gpu:
            torch.cuda.synchronize()
        return time.perf_counter() - start

    # After the warm-up, each wait for the device covers about 10 ms of calls.
    batch = max(1, min(1000, int(1e-2 / min(run(1), run(1)))))
    total, calls = run(batch), batch
    while total < seconds:
        total += run(batch)
        calls += batch
    return total / calls
