"""Counterparts that reduce along an axis, or select from it."""

from __future__ import annotations

from functools import partial

import torch
from torch import rand

from counterparts.inputs import Table, unary
from torch_timer import Call


def softmax_grad(*shape: int) -> Call:
    return partial(torch._softmax_backward_data, rand(shape), rand(shape), 1, torch.float32)


def beam_search(sources: int, beam: int, width: int, accumulated: bool = True) -> Call:
    scores, previous = rand(sources, beam, width), rand(sources, beam, 1)

    def step() -> object:
        sums = scores if accumulated else scores.log().add_(previous)
        best, index = sums.flatten(1).topk(beam)
        return best, index // width, index % width

    return step


def mean_grad(outer: int, length: int, inner: int) -> Call:
    return partial(torch.div, rand(outer, 1, inner).expand(outer, length, inner), length)


def top_k(rows: int, width: int, k: int) -> Call:
    return partial(torch.topk, rand(rows, width), k)


BY_NAME: Table = {
    "arg_max_axis_1": partial(unary, lambda x: x.argmax(1)),
    "beam_search": beam_search,
    "beam_search_of_probabilities": partial(beam_search, accumulated=False),
    "colwise_sum": partial(unary, lambda x: x.sum(0)),
    "log_softmax": partial(unary, lambda x: x.log_softmax(1)),
    "reduce_max_axis_1": partial(unary, lambda x: x.amax(1)),
    "reduce_mean_grad": mean_grad,
    "reduce_sum_all": partial(unary, torch.sum),
    "reduce_sum_axes_0_2": partial(unary, lambda x: x.sum((0, 2))),
    "reduce_sum_axis_1": partial(unary, lambda x: x.sum(1)),
    "rowwise_sum": partial(unary, lambda x: x.sum(1)),
    "softmax": partial(unary, lambda x: x.softmax(1)),
    "softmax_grad": softmax_grad,
    "top_k": top_k,
}
