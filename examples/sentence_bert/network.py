"""A BERT on ragged rows, as a scull.Graph."""

from __future__ import annotations

from typing import cast

import numpy as np

import scull
from scull import Var

from .folder import ACTIVATIONS, Settings, Weights

FLOAT64, INT64 = 6, 3  # Paddle's codes for them


def positions_in_sequences(graph: scull.Graph, ids: Var) -> Var:
    """0, 1, 2, ... from the start of each: a row's number less that of its sequence's first."""
    ones = graph.op("fill_any_like", {"X": ids}, value=1.0, dtype=FLOAT64)
    rows = graph.op("cumsum", {"X": ones}, axis=0)
    firsts = graph.op("sequence_expand_as", {"X": graph.sequence_pool(rows, "first"), "Y": rows})
    steps = graph.op("elementwise_sub", {"X": rows, "Y": firsts})
    return cast(Var, graph.op("cast", {"X": steps}, out_dtype=INT64))


def build(settings: Settings, weights: Weights) -> scull.Graph:
    """From `ids`, a ragged int64 [tokens, 1], to `embeddings`, float32 [sequences, width]."""
    graph = scull.Graph()

    def parameter(name: str) -> Var:
        return graph.parameter(name, value=weights[name])

    def norm(name: str) -> dict[str, Var]:
        return {"Scale": parameter(f"{name}.weight"), "Bias": parameter(f"{name}.bias")}

    def dense(x: Var, name: str) -> Var:
        weight = graph.parameter(f"{name}.weight", value=weights[f"{name}.weight"].T)
        return cast(
            Var, graph.op("fc", {"Input": x, "W": weight, "Bias": parameter(f"{name}.bias")})
        )

    def add_back(x: Var, update: Var, name: str) -> Var:
        slots = {"X": dense(update, f"{name}.dense"), "Y": x, **norm(f"{name}.LayerNorm")}
        return cast(
            Var, graph.op("skip_layernorm", slots, epsilon=settings.epsilon, begin_norm_axis=1)
        )

    def attend(x: Var, name: str) -> Var:
        parts = [f"{name}.{part}" for part in ("query", "key", "value")]
        weight = np.stack([weights[f"{part}.weight"].T for part in parts], axis=1)
        bias = np.stack([weights[f"{part}.bias"] for part in parts])
        slots = {
            "Input": x,
            "W": graph.parameter(f"{name}.weight", value=weight),
            "Bias": graph.parameter(f"{name}.bias", value=bias),
        }
        alpha = (settings.heads / bias.shape[1]) ** 0.5
        return cast(
            Var, graph.op("multihead_matmul", slots, head_number=settings.heads, alpha=alpha)
        )

    # A single text is all of type 0, so that row is added to the positions' once and for all.
    places = weights["embeddings.position_embeddings.weight"]
    places = places + weights["embeddings.token_type_embeddings.weight"][0]
    words = parameter("embeddings.word_embeddings.weight")
    ids = graph.input("ids", [-1, 1], "int64", lod_levels=1)
    lookups = {
        "Ids": [ids, positions_in_sequences(graph, ids)],
        "Embs": [words, graph.parameter("embeddings.positions", value=places)],
    }
    x = graph.op(
        "fused_embedding_eltwise_layernorm",
        {**lookups, **norm("embeddings.LayerNorm")},
        epsilon=settings.epsilon,
    )
    activation, attributes = ACTIVATIONS[settings.activation]
    for layer in (f"encoder.layer.{i}" for i in range(settings.layers)):
        x = add_back(x, attend(x, f"{layer}.attention.self"), f"{layer}.attention.output")
        wide = graph.op(activation, {"X": dense(x, f"{layer}.intermediate.dense")}, **attributes)
        x = add_back(x, wide, f"{layer}.output")
    x = graph.sequence_pool(x, settings.pooling)
    if settings.normalize:
        squares = graph.op(
            "reduce_sum", {"X": graph.op("square", {"X": x})}, dim=[1], keep_dim=True
        )
        inverse = graph.op("rsqrt", {"X": graph.op("scale", {"X": squares}, bias=1e-24)})
        x = graph.op("elementwise_mul", {"X": x, "Y": inverse})
    graph.set_outputs(embeddings=x)
    return graph
