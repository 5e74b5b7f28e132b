"""Counterparts of the recurrent layers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import torch
from torch import rand
from torch.nn.utils import rnn

from counterparts.inputs import Table, backward, skewed_lengths
from torch_timer import Call

# cuDNN always projects its input. Where our benchmark does not, this makes that nearly free.
NARROW_INPUT = 8


def pack(rows: torch.Tensor, sequences: int, mean_length: int) -> rnn.PackedSequence:
    pieces = torch.split(rows, skewed_lengths(sequences, mean_length))
    with torch.device("cpu"):  # where it must keep the lengths
        return rnn.pack_sequence(list(pieces), enforce_sorted=False)


def reorder_steps(to_batch: bool, sequences: int, mean_length: int, width: int) -> Call:
    rows = sequences * mean_length
    order = pack(torch.arange(rows), sequences, mean_length).data
    return partial(torch.index_select, rand(rows, width), 0, order if to_batch else order.argsort())


def gru(sequences: int, mean_length: int, units: int, bidirectional: bool = False) -> Call:
    layer = torch.nn.GRU(units, units, bidirectional=bidirectional)
    return recurrent(layer, sequences, mean_length)


def gru_grad(sequences: int, mean_length: int, units: int) -> Call:
    return recurrent_grad(torch.nn.GRU(NARROW_INPUT, units), sequences, mean_length)


def lstm(sequences: int, mean_length: int, units: int, projection: int = 0) -> Call:
    layer = torch.nn.LSTM(NARROW_INPUT, units, proj_size=projection)
    return recurrent(layer, sequences, mean_length)


def lstm_grad(sequences: int, mean_length: int, units: int, projection: int = 0) -> Call:
    layer = torch.nn.LSTM(NARROW_INPUT, units, proj_size=projection)
    return recurrent_grad(layer, sequences, mean_length)


def recurrent(layer: torch.nn.RNNBase, sequences: int, mean_length: int) -> Call:
    """On a GPU this is cuDNN, on sequences that are packed already."""
    packed = pack(rand(sequences * mean_length, layer.input_size), sequences, mean_length)
    return partial(layer.requires_grad_(False).eval(), packed)


def recurrent_grad(layer: torch.nn.RNNBase, sequences: int, mean_length: int) -> Call:
    packed = pack(rand(sequences * mean_length, layer.input_size), sequences, mean_length)
    hidden = layer(packed)[0].data
    weights = list(layer.parameters())
    return partial(torch.autograd.grad, hidden, weights, torch.rand_like(hidden), retain_graph=True)


def padded(cell: Callable[..., torch.nn.RNNBase], gradient: bool, *sizes: int) -> Call:
    steps, sequences, width, units, directions = sizes
    layer, x = cell(width, units, bidirectional=directions == 2), rand(steps, sequences, width)
    if gradient:
        return backward(lambda x, *_: layer(x)[0], x, layer.weight_ih_l0, layer.weight_hh_l0)
    return partial(layer.requires_grad_(False).eval(), x)


def lstm_unit(rows: int, units: int) -> Call:
    z, c0 = rand(rows, 4 * units), rand(rows, units)

    def step() -> object:
        i, f, o = z[:, : 3 * units].sigmoid().chunk(3, 1)
        cell = torch.addcmul(f * c0, i, z[:, 3 * units :].tanh())
        return o * cell.tanh(), cell

    return step


BY_NAME: Table = {
    "batch2sequence": partial(reorder_steps, False),
    "bidirectional_gru": partial(gru, bidirectional=True),
    "gru": gru,
    "gru_grad": gru_grad,
    "lstm": lstm,
    "lstm_grad": lstm_grad,
    "lstm_unit": lstm_unit,
    "lstmp": lstm,
    "lstmp_grad": lstm_grad,
    "rnn_gru": partial(padded, torch.nn.GRU, False),
    "rnn_gru_grad": partial(padded, torch.nn.GRU, True),
    "rnn_lstm": partial(padded, torch.nn.LSTM, False),
    "rnn_lstm_grad": partial(padded, torch.nn.LSTM, True),
    "sequence2batch": partial(reorder_steps, True),
}
