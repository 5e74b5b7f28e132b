"""Counterparts of the normalisations."""

from __future__ import annotations

from functools import partial

import torch
from torch import rand
from torch.nn import functional

from counterparts.inputs import Table, aten, backward, image, unary
from torch_timer import Call

EPSILON = 1e-5


def batch_norm(nhwc: bool, *shape: int) -> Call:
    x = image(nhwc, *shape)
    return partial(functional.batch_norm, x, *rand(4, x.shape[1]))


def batch_norm_grad(*shape: int) -> Call:
    """With given statistics."""
    scale, mean, variance = rand(3, shape[1])
    gradient = aten.native_batch_norm_backward.default
    saved = (torch.empty(0), torch.empty(0))
    return partial(
        gradient,
        rand(shape),
        rand(shape),
        scale,
        mean,
        variance,
        *saved,
        False,
        EPSILON,
        [True] * 3,
    )


def by_batch_statistics(
    x: torch.Tensor, scale: torch.Tensor | None = None, bias: torch.Tensor | None = None
) -> torch.Tensor:
    return functional.batch_norm(x, None, None, scale, bias, training=True)


def batch_norm_training(nhwc: bool, *shape: int) -> Call:
    return partial(by_batch_statistics, image(nhwc, *shape))


def batch_norm_training_grad(*shape: int) -> Call:
    return backward(by_batch_statistics, rand(shape), rand(shape[1]), rand(shape[1]))


def layer_norm(rows: int, width: int) -> Call:
    return partial(torch.layer_norm, rand(rows, width), [width], rand(width), rand(width))


def skip_layer_norm(rows: int, width: int) -> Call:
    x, residual, scale, bias = rand(rows, width), rand(rows, width), rand(width), rand(width)
    return lambda: torch.layer_norm(x + residual, [width], scale, bias)


def layer_norm_grad(rows: int, width: int) -> Call:
    x, scale, bias = rand(rows, width), rand(width), rand(width)
    dy, mean, inverse_deviation = torch.native_layer_norm(x, [width], scale, bias, EPSILON)
    gradient = aten.native_layer_norm_backward.default
    return partial(gradient, dy, x, [width], mean, inverse_deviation, scale, bias, [True] * 3)


def embedding_layer_norm(sequences: int, length: int, width: int) -> Call:
    ids, kinds = torch.randint(30000, (sequences, length)), torch.randint(2, (sequences, length))
    look_up, scale = partial(functional.embedding, weight=rand(30000, width)), rand(width)

    def embed() -> object:
        total = look_up(ids).add_(look_up(kinds)).add_(look_up(kinds))
        return torch.layer_norm(total, [width], scale, scale)

    return embed


BY_NAME: Table = {
    "batch_norm_grad": batch_norm_grad,
    "batch_norm_nchw": partial(batch_norm, False),
    "batch_norm_nhwc": partial(batch_norm, True),
    "batch_norm_training_grad": batch_norm_training_grad,
    "batch_norm_training_nchw": partial(batch_norm_training, False),
    "batch_norm_training_nhwc": partial(batch_norm_training, True),
    "embedding_layer_norm": embedding_layer_norm,
    "global_norm": partial(unary, torch.linalg.vector_norm),
    "layer_norm": layer_norm,
    "layer_norm_grad": layer_norm_grad,
    "skip_layer_norm": skip_layer_norm,
}
