"""Recurrent layers over sequences. A state that is not given starts at 0."""

from collections.abc import Sequence
from typing import Any

from ._call import Array, Many, Tensor, choose, run, run_all

# As RnnCell numbers them.
_CELLS = {"lstm": 0, "gru": 1, "tanh": 2, "relu": 3}


def gru(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    h0: Tensor | None = None,
    input_weight: Tensor | None = None,
    *,
    reverse: bool = False,
    origin_mode: bool = False,
    gate: str = "sigmoid",
    candidate: str = "tanh",
) -> Array:
    """The states [T, D] of Paddle's GRU. For PyTorch's, see rnn.

    x is ragged: [T, 3D] with the gates update, reset and candidate, or [T, M] with an input_weight
    [M, 3D]. weight has the shape [D, 3D], but holds a [D, 2D] matrix and then a [D, D] one.
    """
    inputs = {"Bias": bias, "H0": h0}
    if input_weight is None:
        inputs |= {"Input": x, "Weight": weight}
    else:
        inputs |= {"X": x, "WeightH": weight, "WeightX": input_weight}
    return run(
        "gru" if input_weight is None else "fusion_gru",
        inputs,
        "Hidden",
        is_reverse=reverse,
        origin_mode=origin_mode,
        gate_activation=gate,
        activation=candidate,
    )


def lstm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    h0: Tensor | None = None,
    c0: Tensor | None = None,
    projection: Tensor | None = None,
    *,
    peepholes: bool = False,
    reverse: bool = False,
) -> tuple[Array, ...]:
    """(hidden, cell) at each step of Paddle's LSTM. For PyTorch's, see rnn.

    x is ragged [T, 4D] with the gates candidate, input, forget and output; weight is [P, 4D]; bias
    has 4D elements, or 7D with peepholes. P is D unless a projection [D, P] multiplies the state.
    """
    return run_all(
        "lstm" if projection is None else "lstmp",
        {"Input": x, "Weight": weight, "Bias": bias, "H0": h0, "C0": c0, "ProjWeight": projection},
        ["Hidden" if projection is None else "Projection", "Cell"],
        use_peepholes=peepholes,
        is_reverse=reverse,
        proj_activation="identity",
    )


def lstm_unit(z: Tensor, cell: Tensor, *, forget_bias: float = 0.0) -> tuple[Array, ...]:
    """(hidden, cell) after one step, from the gates z [N, 4D]: input, forget, output, candidate."""
    return run_all("lstm_unit", {"X": z, "C_prev": cell}, ["H", "C"], forget_bias=forget_bias)


def rnn_outputs(cell: str) -> list[str]:
    return ["Y", "LastHidden", "LastCell"][: 3 if cell == "lstm" else 2]


def rnn_attributes(cell: str, bidirectional: bool, bias: bool) -> dict[str, Any]:
    return {"cell": choose("cell", cell, _CELLS), "bidirectional": bidirectional, "bias": bias}


def rnn(
    x: Tensor,
    weights: Sequence[Tensor],
    h0: Tensor | None = None,
    c0: Tensor | None = None,
    *,
    cell: str = "lstm",
    bidirectional: bool = False,
    bias: bool = True,
    lengths: Tensor | None = None,
) -> tuple[Array, ...]:
    """A stack of "lstm", "gru", "tanh" or "relu" layers, as PyTorch and cuDNN define them.

    x is ragged [T, I], or padded [L, S, I] with optional lengths. weights lists, by layer and then
    by direction, weight_ih, weight_hh and, if there is a bias, bias_ih and bias_hh. States are
    [layers * directions, S, D]. Returns (y, last hidden), and for the LSTM also the last cell.
    """
    inputs = {"X": x, "Weights": Many(weights), "H0": h0, "C0": c0, "Lengths": lengths}
    attributes = rnn_attributes(cell, bidirectional, bias)
    return run_all("rnn_stack", inputs, rnn_outputs(cell), **attributes)
