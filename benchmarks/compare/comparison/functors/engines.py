"""Each peer's ways to do a workload. A peer is imported only in its own process."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from comparison.functors.onnx_file import onnx_model, used
from comparison.functors.workload import TorchWay, Workload
from comparison.tensors import offsets_of

# Sets an engine up, and returns the call to time and the answer of a first call.
Way = Callable[[], tuple[Callable[[], object], np.ndarray]]


def torch_ways(work: Workload, _: Path, threads: int) -> list[Way]:
    import torch

    def prepare(way: TorchWay) -> tuple[Callable[[], object], np.ndarray]:
        tensors = {name: torch.from_numpy(a) for name, a in (work.inputs | work.weights).items()}
        call = way(torch, tensors)
        return call, call().contiguous().numpy()

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    return [partial(prepare, way) for way in work.torch_ways]


def onnxruntime_ways(work: Workload, _: Path, threads: int) -> list[Way]:
    import onnxruntime

    def prepare() -> tuple[Callable[[], object], np.ndarray]:
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(onnx_model(work), settings)
        call = partial(session.run, None, used(work, work.inputs))
        return call, call()[0]

    return [prepare] if work.onnx_nodes else []


def paddle_ways(work: Workload, model: Path, threads: int) -> list[Way]:
    from paddle import inference

    def prepare(onednn: bool) -> tuple[Callable[[], object], np.ndarray]:
        config = inference.Config(str(model))
        config.disable_glog_info()
        config.set_cpu_math_library_num_threads(threads)
        config.switch_ir_optim(onednn)
        if onednn:
            config.enable_mkldnn()
        predictor = inference.create_predictor(config)
        for name in predictor.get_input_names():
            feed = predictor.get_input_handle(name)
            feed.copy_from_cpu(work.inputs[name])
            if offsets := offsets_of(name, work.inputs):
                feed.set_lod(offsets)
        predictor.run()
        return predictor.run, predictor.get_output_handle("y").copy_to_cpu()

    return [partial(prepare, False), partial(prepare, True)]


PEERS = {"torch": torch_ways, "onnxruntime": onnxruntime_ways, "paddle-2.6": paddle_ways}
