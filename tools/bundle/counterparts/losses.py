"""Counterparts of the losses, and of cosine similarity."""

from __future__ import annotations

from functools import partial

import torch
from torch import rand
from torch.nn import functional

from counterparts.inputs import Table, backward, binary, skewed_lengths
from torch_timer import Call


def cross_entropy(gradient: bool, outer: int, classes: int, inner: int) -> Call:
    logits = rand(outer, classes, inner).squeeze(2)
    labels = torch.randint(classes, (outer, inner)).squeeze(1)
    loss = partial(functional.cross_entropy, target=labels, reduction="none")
    return backward(loss, logits) if gradient else partial(loss, logits)


def ctc_loss(sequences: int, mean_length: int, classes: int) -> Call:
    """The loss and its gradient, on logits that are padded already."""
    lengths = skewed_lengths(sequences, mean_length)
    label_lengths = skewed_lengths(sequences, mean_length // 4)
    logits = rand(max(lengths), sequences, classes, requires_grad=True)
    labels, dloss = torch.randint(1, classes, (sum(label_lengths),)), rand(sequences)

    def train() -> object:
        loss = torch.ctc_loss(logits.log_softmax(2), labels, lengths, label_lengths, reduction=0)
        return torch.autograd.grad(loss, logits, dloss)

    return train


def cos_sim_grad(*shape: int) -> Call:
    return backward(torch.cosine_similarity, rand(shape), rand(shape))


BY_NAME: Table = {
    "cos_sim": partial(binary, torch.cosine_similarity),
    "cos_sim_grad": cos_sim_grad,
    "cross_entropy": partial(cross_entropy, False),
    "cross_entropy_grad": partial(cross_entropy, True),
    "ctc_loss": ctc_loss,
}
