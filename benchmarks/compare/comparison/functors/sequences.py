"""Workloads on ragged rows. In a TorchWay, t is torch and v holds the tensors."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from comparison.functors.workload import Maker, OnnxNode, Op, Workload


def pool_op(source: str, kind: str) -> Op:
    attributes = {"pooltype": kind.upper(), "is_test": True}
    return Op("sequence_pool", {"X": source}, {"Out": "y", "MaxIndex": "i"}, attributes)


def sequence_pool(m: Maker, kind: str) -> Workload:
    def segments(t: Any, v: Any) -> Any:
        return partial(t.segment_reduce, v["x"], kind, offsets=v["x@lod0"])

    def bags(t: Any, v: Any) -> Any:
        rows = t.arange(len(v["x"]))
        return partial(t.nn.functional.embedding_bag, rows, v["x"], v["x@lod0"][:-1], mode=kind)

    return Workload([pool_op("x", kind)], m.ragged(256, 120, 128), torch_ways=[segments, bags])


def embedding_bag(m: Maker) -> Workload:
    def bags(t: Any, v: Any) -> Any:
        ids = v["x"][:, 0]
        return partial(t.nn.functional.embedding_bag, ids, v["w"], v["x@lod0"][:-1], mode="sum")

    offsets = m.offsets(512, 120)
    inputs = {"x": m.ids(offsets[-1], 50000), "x@lod0": offsets}
    ops = [Op("lookup_table", {"W": "w", "Ids": "x"}, {"Out": "e"}), pool_op("e", "sum")]
    return Workload(ops, inputs, {"w": m.normal(50000, 64)}, [bags])


def segment_mean(m: Maker) -> Workload:
    lengths = np.diff(m.offsets(4000, 30))
    ids = np.repeat(np.arange(len(lengths)), lengths)

    def segments(t: Any, v: Any) -> Any:
        return lambda: t.segment_reduce(v["x"], "mean", lengths=t.bincount(v["k"]))

    def scatter(t: Any, v: Any) -> Any:
        zeros = partial(t.zeros, len(lengths), 32)
        return lambda: zeros().index_add_(0, v["k"], v["x"]) / t.bincount(v["k"])[:, None]

    outputs = {"Out": "y", "SummedIds": "s"}
    op = Op("segment_pool", {"X": "x", "SegmentIds": "k"}, outputs, {"pooltype": "MEAN"})
    return Workload([op], {"x": m.normal(len(ids), 32), "k": ids}, torch_ways=[segments, scatter])


def sequence_pad(m: Maker) -> Workload:
    def way(t: Any, v: Any) -> Any:
        return lambda: t.nn.utils.rnn.pad_sequence(v["x"].split(v["x@lod0"].diff().tolist()), True)

    outputs = {"Out": "y", "Length": "n"}
    op = Op("sequence_pad", {"X": "x", "PadValue": "p"}, outputs, {"padded_length": -1})
    return Workload([op], m.ragged(128, 120, 64), {"p": np.zeros(1, np.float32)}, [way])


def sequence_conv(m: Maker) -> Workload:
    window = {"contextLength": 3, "contextStart": -1}
    op = Op("sequence_conv", {"X": "x", "Filter": "w"}, {"Out": "y"}, window)
    return Workload([op], m.ragged(64, 120, 128), {"w": m.normal(384, 128, scale=0.05)})


def crf_decoding(m: Maker) -> Workload:
    op = Op("crf_decoding", {"Emission": "x", "Transition": "w"}, {"ViterbiPath": "y"})
    return Workload([op], m.ragged(64, 120, 57), {"w": m.normal(59, 57)}, output_dtype="int64")


def beam_step(m: Maker) -> Workload:
    """The engines order the survivors differently, so the answer is the sum of their scores."""
    sources, beam = m.n(8), 4
    rows = sources * beam
    inputs = {"k": np.ones((rows, 1), np.int64), "s": m.normal(rows, 1), "x": m.normal(rows, 32000)}
    for name in list(inputs):
        inputs[f"{name}@lod0"] = np.arange(sources + 1) * beam
        inputs[f"{name}@lod1"] = np.arange(rows + 1)
    search = Op(
        "beam_search",
        {"pre_ids": "k", "pre_scores": "s", "scores": "x"},
        {"selected_ids": "ids", "selected_scores": "best", "parent_idx": "parents"},
        {"level": 0, "beam_size": beam, "end_id": 0, "is_accumulated": True},
    )
    work = Workload([search, Op("reduce_sum", {"X": "best"}, {"Out": "y"}, {"dim": [0]})], inputs)
    work.torch_ways = [lambda _, v: lambda: v["x"].view(sources, -1).topk(beam).values.sum()]
    return work.in_onnx(
        OnnxNode("Reshape", "x,shape", "r"),
        OnnxNode("TopK", "r,beam", "t,i"),
        OnnxNode("ReduceSum", "t", "y"),
        shape=np.array([sources, -1]),
        beam=np.array([beam]),
    )
