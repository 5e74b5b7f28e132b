"""Counterparts that copy, gather or scatter."""

from __future__ import annotations

from functools import partial

import torch
from torch import rand
from torch.nn import functional

from counterparts.inputs import Table, aten, image, offsets_of
from torch_timer import Call


def transpose(axes: tuple[int, ...], *shape: int) -> Call:
    return partial(torch.Tensor.contiguous, rand(shape).permute(axes))


def concat(rows: int, parts: int, width: int) -> Call:
    return partial(torch.cat, [rand(rows, width) for _ in range(parts)], 1)


def split(rows: int, parts: int, width: int) -> Call:
    return partial(torch.split_with_sizes_copy, rand(rows, parts * width), [width] * parts, 1)


def embedding(count: int, rows: int, width: int) -> Call:
    return partial(functional.embedding, torch.randint(rows, (count,)), rand(rows, width))


def embedding_grad(count: int, rows: int, width: int, one_id: bool = False) -> Call:
    ids = torch.randint(1 if one_id else rows, (count,))
    gradient = aten.embedding_dense_backward.default
    return partial(gradient, rand(count, width), ids, rows, -1, False)


def gather(outer: int, length: int, inner: int, picks: int) -> Call:
    return partial(
        torch.index_select, rand(outer, length, inner), 1, torch.randint(length, (picks,))
    )


def gather_grad(outer: int, length: int, inner: int, picks: int) -> Call:
    dx, dout = rand(outer, length, inner), rand(outer, picks, inner)
    index = torch.randint(length, (picks,))
    return lambda: dx.zero_().index_add_(1, index, dout)


def lookup_pool(sequences: int, mean_length: int, width: int, rows: int) -> Call:
    ids = torch.randint(rows, (sequences * mean_length,))
    starts = offsets_of(sequences, mean_length)[:-1]
    return partial(functional.embedding_bag, ids, rand(rows, width), starts, mode="sum")


def merge_add(height: int, rows: int, width: int) -> Call:
    ids = torch.randint(height, (1, rows))
    values = rand(rows, width)
    sparse = torch.sparse_coo_tensor(ids, values, (height, width), check_invariants=False)
    return partial(torch.Tensor.coalesce, sparse)


def add_rows(height: int, rows: int, width: int) -> Call:
    return partial(
        rand(height, width).index_add_, 0, torch.randint(height, (rows,)), rand(rows, width)
    )


def pad(mode: str, planes: int, height: int, width: int, channels: int) -> Call:
    return partial(functional.pad, image(True, planes, height, width, channels), [1] * 4, mode)


def strided_slice(rows: int, width: int) -> Call:
    return partial(torch.Tensor.contiguous, rand(rows, width).narrow(1, width // 4, width // 2))


def strided_expand(rows: int, width: int) -> Call:
    return partial(torch.Tensor.contiguous, rand(rows, 1).expand(rows, width))


BY_NAME: Table = {
    "concat": concat,
    "embedding": embedding,
    "embedding_grad": embedding_grad,
    "embedding_grad_one_id": partial(embedding_grad, one_id=True),
    "gather": gather,
    "gather_grad": gather_grad,
    "lookup_pool": lookup_pool,
    "merge_add": merge_add,
    "pad_constant": partial(pad, "constant"),
    "pad_reflect": partial(pad, "reflect"),
    "selected_rows_add_to_tensor": add_rows,
    "split": split,
    "strided_expand": strided_expand,
    "strided_slice": strided_slice,
    "transpose": partial(transpose, (1, 0)),
    "transpose_heads": partial(transpose, (0, 2, 1, 3)),
    "transpose_to_nhwc": partial(transpose, (0, 2, 3, 1)),
}
