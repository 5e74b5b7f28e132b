"""torch.nn's recurrent modules, with scull's kernels in place of PyTorch's."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import PackedSequence

from .._arrays import pack, unpack
from .._core import Lod
from ..errors import InvalidArgumentError, UnsupportedError
from ..ops._call import Many
from ..ops.recurrent import rnn_attributes, rnn_outputs
from ..ragged import Ragged
from ._autograd import apply, lod_of_packed, reorder, to_packed, to_ragged

States = Sequence[torch.Tensor]


def _stack(
    module: torch.nn.RNNBase, x: torch.Tensor, lod: Lod | None, states: States
) -> tuple[torch.Tensor, States]:
    """For x that is ragged, or without a lod time-major. No states stands for zeros."""
    cell = module.mode.lower()
    attributes = rnn_attributes(cell, module.bidirectional, module.bias)
    passes = module.all_weights
    # One call runs all layers, unless dropout comes between them.
    drops = module.training and module.dropout > 0
    step = 1 + module.bidirectional if drops else len(passes)
    finals = []
    for first in range(0, len(passes), step):
        if first > 0:
            x = torch.nn.functional.dropout(x, module.dropout)
        part = slice(first, first + step)
        inputs = {"X": x, "Weights": Many(w for weights in passes[part] for w in weights)}
        inputs |= {slot: state[part] for slot, state in zip(("H0", "C0"), states, strict=False)}
        x, *last = apply("rnn_stack", inputs, rnn_outputs(cell), lod, **attributes)
        finals.append(last)
    return x, [torch.cat(parts) for parts in zip(*finals, strict=True)] if drops else finals[0]


def _forward(module: torch.nn.RNNBase, x: Any, states: States) -> tuple[Any, States]:
    if module.proj_size:
        raise UnsupportedError("scull.torch.LSTM has no proj_size")
    # Slicing and reordering the states would hide rows too many from the functor's checks.
    leading = [module.num_layers * (1 + module.bidirectional)]
    if isinstance(x, PackedSequence):
        leading.append(int(x.batch_sizes[0]))
    for state in states:
        if list(state.shape[: len(leading)]) != leading:
            raise InvalidArgumentError(
                f"a state's shape must start with {leading}, got {list(state.shape)}"
            )

    if isinstance(x, PackedSequence):
        offsets = lod_of_packed(x)
        states = [reorder(state, x.sorted_indices, 1) for state in states]
        y, last = _stack(module, to_ragged(x.data, offsets), offsets, states)
        packed = PackedSequence(to_packed(y, offsets), *x[1:])
        return packed, [reorder(state, x.unsorted_indices, 1) for state in last]
    if isinstance(x, Ragged):
        rows, lod = unpack(x)
        y, last = _stack(module, torch.as_tensor(rows), lod, states)
        return pack(y, lod), last
    if x.dim() == 2:
        y, last = _stack(module, x.unsqueeze(1), None, [state.unsqueeze(1) for state in states])
        return y.squeeze(1), [state.squeeze(1) for state in last]
    y, last = _stack(module, x.transpose(0, 1) if module.batch_first else x, None, states)
    return y.transpose(0, 1) if module.batch_first else y, last


class GRU(torch.nn.GRU):  # type: ignore[misc, unused-ignore]
    """torch.nn.GRU, with the same arguments, weights and results.

    Its input is a PackedSequence, a plain tensor, or a scull.Ragged of a tensor, which needs no
    regrouping and may have empty sequences. Its output is of the same kind.
    """

    def forward(self, input: Any, hx: torch.Tensor | None = None) -> tuple[Any, torch.Tensor]:
        output, (hidden,) = _forward(self, input, () if hx is None else (hx,))
        return output, hidden


class LSTM(torch.nn.LSTM):  # type: ignore[misc, unused-ignore]
    """torch.nn.LSTM, with the same arguments (but proj_size), weights and results.

    It takes the same kinds of input as GRU.
    """

    def forward(
        self, input: Any, hx: tuple[torch.Tensor, torch.Tensor] | None = None
    ) -> tuple[Any, tuple[torch.Tensor, torch.Tensor]]:
        if hx is not None and (isinstance(hx, torch.Tensor) or len(hx) != 2):
            raise InvalidArgumentError("hx must be the pair (h0, c0)")
        output, (hidden, cell) = _forward(self, input, hx or ())
        return output, (hidden, cell)
