"""One GRU or LSTM layer, on padded sequences of skewed lengths."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from comparison.functors.workload import Maker, OnnxNode, Op, Workload

UNITS = 128
ONNX_GATE_ORDER = {"GRU": [1, 0, 2], "LSTM": [0, 3, 1, 2]}


def recurrent(m: Maker, mode: str, count: int) -> Workload:
    order = ONNX_GATE_ORDER[mode]
    rows = len(order) * UNITS
    states = ["h", "c"] if mode == "LSTM" else ["h"]
    lengths = np.diff(m.offsets(count, 120)).astype(np.int32)
    inputs = {"x": m.normal(int(lengths.max()), len(lengths), UNITS), "n": lengths}
    inputs |= {state: np.zeros((1, len(lengths), UNITS), np.float32) for state in states}
    weights = {f"weight_{side}_l0": m.normal(rows, UNITS, scale=0.08) for side in ("ih", "hh")}
    weights |= {f"bias_{side}_l0": m.normal(rows, scale=0.08) for side in ("ih", "hh")}
    op = Op(
        "rnn",
        {"Input": "x", "PreState": states, "WeightList": list(weights), "SequenceLength": "n"},
        {"Out": "y", "State": [f"{s}_out" for s in states], "Reserve": "r", "DropoutState": "d"},
        {"mode": mode, "input_size": UNITS, "hidden_size": UNITS, "is_test": True},
    )

    def layer(t: Any, v: Any) -> Any:
        module = getattr(t.nn, mode)(UNITS, UNITS).eval()
        module.load_state_dict({name: v[name] for name in weights})
        return module

    def padded(t: Any, v: Any) -> Any:
        module, mask = layer(t, v), (t.arange(len(v["x"]))[:, None] < v["n"])[..., None]
        return lambda: module(v["x"])[0] * mask

    def packed(t: Any, v: Any) -> Any:
        module, rnn = layer(t, v), t.nn.utils.rnn
        pack = partial(rnn.pack_padded_sequence, v["x"], v["n"], enforce_sorted=False)
        return lambda: rnn.pad_packed_sequence(module(pack())[0])[0]

    w, r, *biases = (
        array.reshape(len(order), UNITS, -1)[order].reshape(1, *array.shape)
        for array in weights.values()
    )
    attributes = {"hidden_size": UNITS} | ({"linear_before_reset": 1} if mode == "GRU" else {})
    node = OnnxNode(mode, "x,w,r,b,n", "y", attributes)
    work = Workload([op], inputs, weights, [padded, packed])
    return work.in_onnx(node, w=w, r=r, b=np.hstack(biases))
