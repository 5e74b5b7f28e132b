"""Inference through a run of convolutions, whose intermediate images stay in the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._call import Array, Node, Tensor, choose, operand, result
from .images import Size, per_side

# As ChainLayer::Kind and Nonlinearity number them.
_KINDS = {"dense": 0, "depthwise": 1, "transposed": 2}
_ACTIVATIONS: dict[str | None, dict[str, float]] = {
    None: {},
    "relu": {"nonlinearity": 1, "high": float("inf")},
    "relu6": {"nonlinearity": 1, "high": 6},
    "hard_swish": {"nonlinearity": 2},
    "sigmoid": {"nonlinearity": 4},
    "swish": {"nonlinearity": 5},
}


@dataclass(frozen=True)
class ChainLayer:
    """activation(conv(x, weight) + bias), in float32.

    The kind is "dense", "depthwise" with a weight [C, 1, KH, KW], or "transposed", whose stride
    must be its kernel. The activation is "relu", "relu6", "hard_swish", "sigmoid" or "swish".
    """

    weight: Tensor
    bias: Tensor | None = None
    activation: str | None = None
    kind: str = "dense"
    stride: Size = 1
    padding: Size = 0
    dilation: Size = 1


class ConvChain:
    """Packs its layers' weights once. Call it on float32 images [N, H, W, C], on the CPU."""

    def __init__(self, layers: Sequence[ChainLayer]) -> None:
        attributes: dict[str, Any] = {"terms": 1, "layers": len(layers)}
        constants = {}
        for i, layer in enumerate(layers):
            options = {
                "kind": choose("kind", layer.kind, _KINDS),
                "strides": per_side(layer.stride),
                "dilations": per_side(layer.dilation),
                "paddings": [width for width in per_side(layer.padding) for _ in range(2)],
                **choose("activation", layer.activation, _ACTIVATIONS),
            }
            attributes |= {f"{name}.{i}": value for name, value in options.items()}
            constants[f"Filter.{i}"] = operand(layer.weight, "weight").values
            if layer.bias is not None:
                constants[f"Bias.{i}"] = operand(layer.bias, "bias").values
        self._node = Node.of("conv_chain", ["Input.0"], ["Out"], attributes)
        self._kernel = self._node.build("cpu", constants)

    def __call__(self, images: Tensor) -> Array:
        return result(self._node.run([operand(images)], kernel=self._kernel)[0])
