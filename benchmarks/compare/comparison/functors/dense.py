"""Workloads on matrices. In a TorchWay, t is torch and v holds the tensors."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from comparison.functors.workload import Maker, OnnxNode, Op, Workload


def softmax(m: Maker, rows: int, width: int) -> Workload:
    op = Op("softmax", {"X": "x"}, {"Out": "y"}, {"axis": -1})
    work = Workload([op], {"x": m.normal(m.n(rows), width)})
    work.torch_ways = [lambda t, v: partial(t.softmax, v["x"], -1)]
    return work.in_onnx(OnnxNode("Softmax", "x", "y"))


def cross_entropy(m: Maker) -> Workload:
    def way(t: Any, v: Any) -> Any:
        return partial(t.nn.functional.cross_entropy, v["x"], v["k"][:, 0], reduction="none")

    outputs = {"Softmax": "p", "Loss": "y"}
    op = Op("softmax_with_cross_entropy", {"Logits": "x", "Label": "k"}, outputs)
    inputs = {"x": m.normal(m.n(128), 10000), "k": m.ids(m.n(128), 10000)}
    return Workload([op], inputs, torch_ways=[way])


def skip_layer_norm(m: Maker) -> Workload:
    add = Op("elementwise_add", {"X": "x", "Y": "r"}, {"Out": "s"}, {"axis": -1})
    outputs = {"Y": "y", "Mean": "mean", "Variance": "variance"}
    norm = Op("layer_norm", {"X": "s", "Scale": "g", "Bias": "b"}, outputs, {"begin_norm_axis": 1})
    inputs = {"x": m.normal(m.n(512), 768), "r": m.normal(m.n(512), 768)}
    work = Workload([add, norm], inputs, {"g": m.normal(768), "b": m.normal(768)})
    work.torch_ways = [lambda t, v: lambda: t.layer_norm(v["x"] + v["r"], (768,), v["g"], v["b"])]
    return work.in_onnx(OnnxNode("Add", "x,r", "s"), OnnxNode("LayerNormalization", "s,g,b", "y"))


def fc(m: Maker, rows: int) -> Workload:
    def plain(t: Any, v: Any) -> Any:
        return lambda: t.addmm(v["b"], v["x"], v["w"]).relu_()

    def transposed(t: Any, v: Any) -> Any:
        weight = v["w"].T.contiguous()
        return lambda: t.nn.functional.linear(v["x"], weight, v["b"]).relu_()

    op = Op("fc", {"Input": "x", "W": "w", "Bias": "b"}, {"Out": "y"}, {"activation_type": "relu"})
    weights = {"w": m.normal(512, 512, scale=0.05), "b": m.normal(512)}
    work = Workload([op], {"x": m.normal(m.n(rows), 512)}, weights, [plain, transposed])
    return work.in_onnx(OnnxNode("Gemm", "x,w,b", "s"), OnnxNode("Relu", "s", "y"))


def cos_sim(m: Maker) -> Workload:
    op = Op("cos_sim", {"X": "x", "Y": "z"}, {"Out": "y", "XNorm": "a", "YNorm": "b"})
    work = Workload([op], {"x": m.normal(m.n(2048), 256), "z": m.normal(m.n(2048), 256)})
    work.torch_ways = [lambda t, v: partial(t.cosine_similarity, v["x"], v["z"])]
    return work


def inverse(m: Maker) -> Workload:
    op = Op("inverse", {"Input": "x"}, {"Output": "y"})
    x = m.normal(m.n(1000), 8, 8) + 8 * np.eye(8, dtype=np.float32)
    return Workload([op], {"x": x}, torch_ways=[lambda t, v: partial(t.linalg.inv, v["x"])])
