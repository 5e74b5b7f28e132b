"""Counterparts on ragged rows."""

from __future__ import annotations

from functools import partial

import torch
from torch import rand

from counterparts.inputs import Table, offsets_of, owners, skewed_lengths
from torch_timer import Call


def padded_rows(sequences: int, mean_length: int, time_major: bool) -> tuple[torch.Tensor, int]:
    """Where each row lies once it is padded, and how many rows that makes."""
    lengths = skewed_lengths(sequences, mean_length)
    longest = max(lengths)
    places = [
        step * sequences + sequence if time_major else sequence * longest + step
        for sequence, length in enumerate(lengths)
        for step in range(length)
    ]
    return torch.tensor(places), sequences * longest


def pad(sequences: int, mean_length: int, width: int, time_major: bool = False) -> Call:
    places, rows = padded_rows(sequences, mean_length, time_major)
    x, padded = rand(len(places), width), rand(rows, width)
    return lambda: padded.fill_(0.5).index_copy_(0, places, x)


def unpad(sequences: int, mean_length: int, width: int) -> Call:
    places, rows = padded_rows(sequences, mean_length, time_major=False)
    return partial(torch.index_select, rand(rows, width), 0, places)


def pool(kind: str, sequences: int, mean_length: int, width: int) -> Call:
    x, offsets = rand(sequences * mean_length, width), offsets_of(sequences, mean_length)
    return partial(torch.segment_reduce, x, kind, offsets=offsets, unsafe=True)


def expand(sequences: int, mean_length: int, width: int) -> Call:
    return partial(torch.index_select, rand(sequences, width), 0, owners(sequences, mean_length))


def reverse(sequences: int, mean_length: int, width: int) -> Call:
    offsets, owner = offsets_of(sequences, mean_length), owners(sequences, mean_length)
    mirrored = offsets[owner] + offsets[owner + 1] - 1 - torch.arange(len(owner))
    return partial(torch.index_select, rand(len(owner), width), 0, mirrored)


def concat(sequences: int, mean_length: int, width: int) -> Call:
    owner = owners(sequences, mean_length)
    order = owner.repeat(2).argsort(stable=True)
    parts = [rand(len(owner), width) for _ in range(2)]
    return lambda: torch.cat(parts).index_select(0, order)


def scale(sequences: int, mean_length: int, width: int) -> Call:
    owner = owners(sequences, mean_length)
    x, scales = rand(len(owner), width), rand(sequences, 1)
    return lambda: x * scales.index_select(0, owner)


def mask(sequences: int, width: int) -> Call:
    lengths = torch.randint(width, (sequences, 1))
    return partial(torch.lt, torch.arange(width), lengths, out=rand(sequences, width))


BY_NAME: Table = {
    "segment_max": partial(pool, "max"),
    "segment_mean": partial(pool, "mean"),
    "sequence_concat": concat,
    "sequence_expand": expand,
    "sequence_expand_grad": partial(pool, "sum"),
    "sequence_mask": mask,
    "sequence_pad": pad,
    "sequence_pad_time_major": partial(pad, time_major=True),
    "sequence_pool_max": partial(pool, "max"),
    "sequence_pool_sum": partial(pool, "sum"),
    "sequence_reverse": reverse,
    "sequence_scale": scale,
    "sequence_unpad": unpad,
}
