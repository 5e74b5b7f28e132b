"""Counterparts of attention, from packed queries, keys and values to joined heads."""

from __future__ import annotations

from functools import partial

import torch
from torch import rand
from torch.nn import functional

from counterparts.inputs import Table, lengths_of
from torch_timer import Call


def attend(
    sequences: int, length: int, heads: int, size: int, mask: torch.Tensor | None = None
) -> Call:
    q, k, v = rand(sequences, length, 3, heads, size).permute(2, 0, 3, 1, 4)
    attention = partial(functional.scaled_dot_product_attention, q, k, v, mask, scale=0.125)
    return lambda: attention().transpose(1, 2).contiguous()


def biased(sequences: int, length: int, heads: int, size: int) -> Call:
    return attend(sequences, length, heads, size, rand(sequences, heads, length, length))


def ragged(sequences: int, mean_length: int, heads: int, size: int) -> Call:
    """On sequences that are padded already, with a mask."""
    lengths = lengths_of(sequences, mean_length)
    longest = int(lengths.max())
    present = torch.arange(longest) < lengths.view(-1, 1, 1, 1)
    return attend(sequences, longest, heads, size, present)


BY_NAME: Table = {
    "attention": attend,
    "attention_biased": biased,
    "attention_ragged": ragged,
}
