"""Any of scull's operators as a node in PyTorch's graph."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import PackedSequence

from .._core import Lod
from ..ops._call import Node, Operand, flatten, lod_of


def _operand(tensor: torch.Tensor, lod: Lod | None = None) -> Operand:
    tensor = tensor.detach().resolve_neg().contiguous()
    return Operand(tensor.numpy() if tensor.is_cpu else tensor, lod)


def _tensor(value: Operand) -> torch.Tensor:
    on_host = isinstance(value.values, np.ndarray)
    return torch.from_numpy(value.values) if on_host else torch.from_dlpack(value.values)


def _run(node: Node, lod: Lod | None, tensors: Sequence[torch.Tensor]) -> list[Operand]:
    return node.run(_operands(lod, tensors), torch.get_num_threads())


def _operands(lod: Lod | None, tensors: Sequence[torch.Tensor]) -> list[Operand]:
    return [_operand(tensor, lod if i == 0 else None) for i, tensor in enumerate(tensors)]


class _Function(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    @staticmethod
    def forward(ctx: Any, node: Node, lod: Lod | None, *tensors: torch.Tensor) -> Any:
        ctx.node, ctx.lod = node.keeping(), lod
        results = _run(ctx.node, lod, tensors)
        outputs = [None if x.values is None else _tensor(x) for x in results]
        keeps = node.rule().keeps
        kept = [x if s in keeps else None for s, x in zip(ctx.node.outputs, outputs, strict=True)]
        # This way autograd notices if one is changed in place, and frees them after its pass.
        ctx.save_for_backward(*tensors, *kept)
        ctx.set_materialize_grads(False)
        return tuple(outputs[: len(node.outputs)])

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[misc, unused-ignore]
    def backward(ctx: Any, *gradients: torch.Tensor | None) -> Any:
        if all(gradient is None for gradient in gradients):
            return (None,) * len(ctx.needs_input_grad)
        node, saved = ctx.node, ctx.saved_tensors
        operands = _operands(ctx.lod, saved[: len(node.inputs)])
        kept = [None if x is None else _operand(x) for x in saved[len(node.inputs) :]]
        seeds = [None if x is None else _operand(x) for x in gradients]
        seeds += [None] * (len(kept) - len(seeds))
        wanted = ctx.needs_input_grad[2:]
        found = node.gradients(operands, kept, seeds, wanted, torch.get_num_threads())
        return None, None, *(None if x is None else _tensor(x) for x in found)


def apply(
    type: str,
    inputs: Mapping[str, Any],
    outputs: Sequence[str] = ("Out",),
    lod: Lod | None = None,
    /,
    **attributes: Any,
) -> tuple[torch.Tensor, ...]:
    """Runs an operator on PyTorch's tensors. `lod` gives the sequences of the first input."""
    slots, tensors = zip(*flatten(inputs), strict=True)
    node = Node.of(type, slots, outputs, attributes)
    if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors):
        return tuple(_Function.apply(node, lod, *tensors))
    return tuple(map(_tensor, _run(node, lod, tensors)))


def lod_of_packed(x: PackedSequence) -> Lod:
    """The offsets of its sequences, from the longest to the shortest."""
    sizes = x.batch_sizes.numpy()
    # Sequence i has a row in each step that holds more than i sequences.
    lengths = np.searchsorted(-sizes, -np.arange(sizes[0]))
    return lod_of(np.concatenate(([0], lengths.cumsum())))


def to_ragged(data: torch.Tensor, lod: Lod) -> torch.Tensor:
    """The rows of a PackedSequence, one sequence after another."""
    return apply("batch2sequence", {"X": data}, ["Out"], lod, reverse=False)[0]


def to_packed(rows: torch.Tensor, lod: Lod) -> torch.Tensor:
    return apply("sequence2batch", {"X": rows}, ["Out"], lod, reverse=False)[0]


def reorder(x: torch.Tensor, indices: torch.Tensor | None, dim: int = 0) -> torch.Tensor:
    return x if indices is None else x.index_select(dim, indices)
