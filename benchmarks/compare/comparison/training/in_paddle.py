"""A static graph on LoD tensors, for Paddle 1.8 and 2.6.

The forms are `dense` and `sparse`, after the table's gradient, and for 1.8 `shared`, which shares
the batch out among the threads as Baidu's LAC does.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import paddle

from comparison.training import workload
from comparison.training.workload import LAYERS, OFFSETS, Size, cells

OLD = paddle.__version__.startswith("1.")
fluid = paddle.fluid if OLD else paddle.base


def op(kind: str, inputs: dict[str, Any], outputs: str = "Out", **attributes: Any) -> Any:
    """Adds an operator, since 2.6 has lost the layers for these. It returns the first output."""
    helper = fluid.layer_helper.LayerHelper(kind)
    made = {slot: helper.create_variable_for_type_inference("float32") for slot in outputs.split()}
    helper.append_op(type=kind, inputs=inputs, outputs=made, attrs=attributes)
    return next(iter(made.values()))


def tagger(weights: dict[str, np.ndarray], sparse: bool) -> Any:
    data = fluid.data if OLD else paddle.static.data
    create = fluid.layers.create_parameter if OLD else paddle.static.create_parameter
    words, tags = (data(name, [-1, 1], "int64", lod_level=1) for name in ("words", "tags"))
    p = {name: create(list(value.shape), "float32", name=name) for name, value in weights.items()}

    def gru(rows: Any, name: str) -> Any:
        gates = op("mul", {"X": rows, "Y": p[f"{name}.input.w"]})
        inputs = {"Input": gates, "Weight": p[f"{name}.w"], "Bias": p[f"{name}.b"]}
        outputs = "Hidden BatchGate BatchResetHiddenPrev BatchHidden"
        return op("gru", inputs, outputs, is_reverse=name.startswith("reverse"))

    rows = op("lookup_table", {"Ids": words, "W": p["table.w"]}, is_sparse=sparse)
    for layer in range(LAYERS):
        rows = op("concat", {"X": [gru(rows, name) for name in cells(layer)]}, axis=1)
    scores = op(
        "elementwise_add", {"X": op("mul", {"X": rows, "Y": p["head.w"]}), "Y": p["head.b"]}
    )
    inputs = {"Emission": scores, "Transition": p["crf.w"], "Label": tags}
    losses = op("linear_chain_crf", inputs, "LogLikelihood Alpha EmissionExps TransitionExps")
    return op("mean", {"X": losses})


def ragged(column: np.ndarray) -> Any:
    tensor = fluid.core.LoDTensor()
    tensor.set(column, fluid.CPUPlace())
    tensor.set_lod([OFFSETS.tolist()])
    return tensor


def prepare(size: Size, form: str, threads: int) -> Callable[[int], float]:
    if not OLD:
        paddle.enable_static()
    weights = workload.weights(size)
    loss = tagger(weights, sparse=form == "sparse")
    (fluid if OLD else paddle).optimizer.Adam(workload.LEARNING_RATE).minimize(loss)
    executor, program = fluid.Executor(fluid.CPUPlace()), fluid.default_main_program()
    executor.run(fluid.default_startup_program())
    for name, value in weights.items():
        fluid.global_scope().find_var(name).get_tensor().set(value, fluid.CPUPlace())
    fluid.core.set_num_threads(1 if form == "shared" else threads)
    if form == "shared":
        os.environ["CPU_NUM"] = str(threads)
        program = fluid.CompiledProgram(program).with_data_parallel(loss.name)
    feeds = [{"words": ragged(w), "tags": ragged(t)} for w, t in workload.batches(size)]

    def step(index: int) -> float:
        (losses,) = executor.run(program, feeds[index], [loss], use_program_cache=True)
        return float(losses.mean())

    return step
