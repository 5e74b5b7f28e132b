"""The forms are `packed` and `padded`. Both use the fused Adam, and a CRF over the whole batch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from comparison.training import workload
from comparison.training.workload import LAYERS, Size, cells

LENGTHS = torch.from_numpy(workload.LENGTHS)
TIMES = torch.arange(int(LENGTHS.max()))[:, None]
SENTENCES = torch.arange(len(LENGTHS))
MASK = TIMES < LENGTHS
REVERSED = torch.where(MASK, LENGTHS - 1 - TIMES, TIMES)


def load_cell(gru: Any, suffix: str, weights: dict[str, np.ndarray], name: str) -> None:
    """Paddle's gates are update, reset and candidate, and its update is PyTorch's complement."""
    width = gru.hidden_size
    gates, candidate = np.split(weights[f"{name}.w"].ravel(), [2 * width**2])
    recurrent = np.hstack([gates.reshape(width, -1), candidate.reshape(width, -1)])
    parts = {"weight_ih": weights[f"{name}.input.w"], "weight_hh": recurrent}
    parts.update(bias_ih=weights[f"{name}.b"][0], bias_hh=np.zeros(3 * width, np.float32))
    for part, value in parts.items():
        update, reset, candidate = np.split(value.T, 3)
        ordered = torch.from_numpy(np.concatenate([reset, -update, candidate]))
        getattr(gru, f"{part}_{suffix}").data.copy_(ordered)


def packed(size: Size, weights: dict[str, np.ndarray]) -> tuple[Any, Callable[[Any, Any], Any]]:
    """The GRUs, and a function of the table and the padded words that gives padded states."""
    gru = torch.nn.GRU(size.table_width, size.width, LAYERS, bidirectional=True)
    for layer in range(LAYERS):
        for index, name in enumerate(cells(layer)):
            load_cell(gru, f"l{layer}" + "_reverse" * index, weights, name)

    def encode(table: Any, words: Any) -> Any:
        ids = pack_padded_sequence(words, LENGTHS, enforce_sorted=False)
        return pad_packed_sequence(gru(ids._replace(data=torch.embedding(table, ids.data)))[0])[0]

    return gru, encode


def padded(size: Size, weights: dict[str, np.ndarray]) -> tuple[Any, Callable[[Any, Any], Any]]:
    """Each sentence is reversed by itself, or the padding would reach its states."""
    grus = torch.nn.ModuleDict()
    for name in (name for layer in range(LAYERS) for name in cells(layer)):
        grus[name] = torch.nn.GRU(len(weights[f"{name}.input.w"]), size.width)
        load_cell(grus[name], "l0", weights, name)

    def encode(table: Any, words: Any) -> Any:
        rows = torch.embedding(table, words)
        for forward, reverse in map(cells, range(LAYERS)):
            back = grus[reverse](rows[REVERSED, SENTENCES])[0][REVERSED, SENTENCES]
            rows = torch.cat([grus[forward](rows)[0], back], 2)
        return rows

    return grus, encode


def crf_loss(scores: Any, tags: Any, transition: Any) -> Any:
    """Scores are [time, sentence, tag]. The forward algorithm runs on scaled exponentials."""
    start, end, moves = transition[0], transition[1], transition[2:]
    gold = (scores.gather(2, tags[..., None])[..., 0] * MASK).sum()
    gold = gold + (moves[tags[:-1], tags[1:]] * MASK[1:]).sum()
    gold = gold + start[tags[0]].sum() + end[tags[LENGTHS - 1, SENTENCES]].sum()

    peaks = scores.detach().amax(2, keepdim=True)
    chances, prior = moves.exp(), start.exp()
    alphas, sums = [], []
    for emission in (scores - peaks).exp().unbind():
        alpha = prior * emission
        sums.append(alpha.sum(1, keepdim=True))
        alphas.append(alpha / sums[-1])
        prior = alphas[-1] @ chances
    last = torch.stack(alphas)[LENGTHS - 1, SENTENCES]
    log_z = ((torch.stack(sums).log() + peaks)[..., 0] * MASK).sum() + (
        last @ end.exp()
    ).log().sum()
    return (log_z - gold) / len(LENGTHS)


def prepare(size: Size, form: str, threads: int) -> Callable[[int], float]:
    torch.set_num_threads(threads)
    weights = workload.weights(size)
    grus, encode = (packed if form == "packed" else padded)(size, weights)
    table, head, bias, transition = others = [
        torch.tensor(weights[name], requires_grad=True)
        for name in ("table.w", "head.w", "head.b", "crf.w")
    ]
    adam = torch.optim.Adam([*others, *grus.parameters()], workload.LEARNING_RATE, fused=True)
    batches = [
        [pad_sequence(torch.from_numpy(ids[:, 0]).split(LENGTHS.tolist())) for ids in batch]
        for batch in workload.batches(size)
    ]

    def step(index: int) -> float:
        words, tags = batches[index]
        adam.zero_grad()
        loss = crf_loss(encode(table, words) @ head + bias, tags, transition)
        loss.backward()
        adam.step()
        return float(loss.detach())

    return step
