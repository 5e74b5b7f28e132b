"""How each peer is imported and loads a model. A run is input arrays to output arrays."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from comparison.models.workload import program_of
from comparison.tensors import Tensors, offsets_of

Runner = Callable[[Tensors], Tensors]


@dataclass
class Job:
    engine: str  # a key of ENGINES
    setting: str
    model: str  # Paddle's, or an ONNX file
    inputs: list[str]  # .npz files, run in turn
    outputs: str  # a folder
    threads: int


def import_paddle() -> Any:
    import paddle

    return paddle.inference


def load_paddle(api: Any, job: Job, first: Tensors) -> Runner:
    if program := program_of(Path(job.model)):
        config = api.Config(str(program), str(program.with_suffix(".pdiparams")))
    else:
        config = api.Config(job.model)
    config.disable_gpu()
    config.disable_glog_info()
    config.switch_use_feed_fetch_ops(False)
    config.set_cpu_math_library_num_threads(job.threads)
    if "onednn" in job.setting:
        config.enable_mkldnn()
        if len(job.inputs) > 1:
            config.set_mkldnn_cache_capacity(10)  # as PaddleOCR bounds it
    elif hasattr(config, "disable_mkldnn"):
        config.disable_mkldnn()
    if "pir" in job.setting:
        config.enable_new_ir(True)
        config.enable_new_executor(True)
        config.set_optimization_level(3)
    elif not program or program.suffix != ".json":
        config.enable_memory_optim()
    predictor = api.create_predictor(config)
    feeds = {name: predictor.get_input_handle(name) for name in predictor.get_input_names()}
    ragged = {name for name in feeds if offsets_of(name, first)}
    fetches = predictor.get_output_names()

    def run(inputs: Tensors) -> Tensors:
        for name, feed in feeds.items():
            feed.copy_from_cpu(inputs[name])
            if name in ragged:
                feed.set_lod(offsets_of(name, inputs))
        predictor.run()
        return {name: predictor.get_output_handle(name).copy_to_cpu() for name in fetches}

    return run


def import_onnxruntime() -> Any:
    import onnxruntime

    return onnxruntime


def load_onnxruntime(api: Any, job: Job, _: Tensors) -> Runner:
    settings = api.SessionOptions()
    settings.graph_optimization_level = api.GraphOptimizationLevel.ORT_ENABLE_ALL
    settings.intra_op_num_threads = job.threads
    settings.inter_op_num_threads = 1
    session = api.InferenceSession(job.model, settings, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return lambda inputs: dict(zip(names, session.run(names, inputs), strict=True))


def import_openvino() -> Any:
    # Importing OpenVINO reports usage, unless this module is missing: then it takes a stub.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino


def load_openvino(api: Any, job: Job, first: Tensors) -> Runner:
    core = api.Core()
    model = core.read_model(job.model)
    if len(job.inputs) == 1:
        model.reshape({name: list(array.shape) for name, array in first.items()})
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": job.threads,
    }
    names = [output.any_name for output in model.outputs]
    request = core.compile_model(model, "CPU", settings).create_infer_request()

    def run(inputs: Tensors) -> Tensors:
        values = request.infer(inputs, share_inputs=True, share_outputs=True)
        return dict(zip(names, values.to_tuple(), strict=True))

    return run


ENGINES: dict[str, tuple[Callable[[], Any], Callable[[Any, Job, Tensors], Runner]]] = {
    "paddle": (import_paddle, load_paddle),
    "onnxruntime": (import_onnxruntime, load_onnxruntime),
    "openvino": (import_openvino, load_openvino),
}
