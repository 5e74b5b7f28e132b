"""A workload as an ONNX model. The field numbers are those of onnx.proto."""

from __future__ import annotations

import numpy as np

from comparison.functors.protobuf import field, repeated
from comparison.functors.workload import OnnxNode, Workload
from comparison.tensors import Tensors

DTYPES = {"float32": 1, "int32": 6, "int64": 7}
INT, INTS = 2, 7
IR_VERSION, OPSET = 8, 17


def attribute(name: str, value: int | list[int]) -> bytes:
    if isinstance(value, list):
        return field(1, name) + repeated(8, value) + field(20, INTS)
    return field(1, name) + field(3, value) + field(20, INT)


def node_proto(node: OnnxNode) -> bytes:
    ends = repeated(1, node.inputs.split(",")) + repeated(2, node.outputs.split(","))
    attributes = repeated(5, (attribute(*item) for item in node.attributes.items()))
    return ends + field(4, node.type) + attributes


def tensor_proto(name: str, array: np.ndarray) -> bytes:
    description = repeated(1, array.shape) + field(2, DTYPES[array.dtype.name])
    return description + field(8, name) + field(9, array.tobytes())


def value_info(name: str, dtype: str, shape: tuple[int, ...] = ()) -> bytes:
    sizes = field(2, repeated(1, (field(1, size) for size in shape))) if shape else b""
    return field(1, name) + field(2, field(1, field(1, DTYPES[dtype]) + sizes))


def used(work: Workload, tensors: Tensors) -> Tensors:
    """Those that an ONNX node reads."""
    names = {name for node in work.onnx_nodes for name in node.inputs.split(",")}
    return {name: array for name, array in tensors.items() if name in names}


def onnx_model(work: Workload) -> bytes:
    inputs, weights = used(work, work.inputs), used(work, work.weights | work.onnx_weights)
    graph = repeated(1, map(node_proto, work.onnx_nodes)) + field(2, "functor")
    graph += repeated(5, (tensor_proto(*item) for item in weights.items()))
    graph += repeated(11, (value_info(name, a.dtype.name, a.shape) for name, a in inputs.items()))
    graph += field(12, value_info("y", work.output_dtype))
    return field(1, IR_VERSION) + field(7, graph) + field(8, field(2, OPSET))
