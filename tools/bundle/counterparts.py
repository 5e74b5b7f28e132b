"""What each benchmark in benchmarks/ does, as a practised user would write it in PyTorch.

Each function takes the sizes in a benchmark's name, makes its inputs and returns the call to time.
What depends only on the shapes, such as the indices of ragged rows, is worked out off the clock.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from functools import partial

import torch
from torch import rand
from torch.nn import functional
from torch.nn.utils import rnn
from torch_timer import Call

# cuDNN always projects its input. Where our benchmark does not, this makes that nearly free.
NARROW_INPUT = 8


def unary(function: Callable[[torch.Tensor], object], *shape: int) -> Call:
    return partial(function, rand(shape))


def binary(function: Callable[[torch.Tensor, torch.Tensor], object], *shape: int) -> Call:
    return partial(function, rand(shape), rand(shape))


def add_row(*shape: int) -> Call:
    return partial(torch.add, rand(shape), rand(shape[-1]))


def add_channel(*shape: int) -> Call:
    return partial(torch.add, rand(shape), rand(shape[1], 1, 1))


def scale(*shape: int) -> Call:
    return partial(torch.add, torch.tensor(1.0, device="cpu"), rand(shape), alpha=0.125)


def transpose(axes: tuple[int, ...], *shape: int) -> Call:
    return partial(torch.Tensor.contiguous, rand(shape).permute(axes))


def softmax_grad(*shape: int) -> Call:
    return partial(torch._softmax_backward_data, rand(shape), rand(shape), 1, torch.float32)


def concat(rows: int, parts: int, width: int) -> Call:
    return partial(torch.cat, [rand(rows, width) for _ in range(parts)], 1)


def split(rows: int, parts: int, width: int) -> Call:
    return partial(torch.split_with_sizes_copy, rand(rows, parts * width), [width] * parts, 1)


def embedding(count: int, rows: int, width: int) -> Call:
    return partial(functional.embedding, torch.randint(rows, (count,)), rand(rows, width))


def embedding_grad(count: int, rows: int, width: int, one_id: bool = False) -> Call:
    ids = torch.randint(1 if one_id else rows, (count,))
    backward = torch.ops.aten.embedding_dense_backward.default
    return partial(backward, rand(count, width), ids, rows, -1, False)


def beam_search(sources: int, beam: int, width: int, accumulated: bool = True) -> Call:
    scores, previous = rand(sources, beam, width), rand(sources, beam, 1)

    def step() -> object:
        sums = scores if accumulated else scores.log().add_(previous)
        best, index = sums.flatten(1).topk(beam)
        return best, index // width, index % width

    return step


def gemm(m: int, k: int, n: int) -> Call:
    return partial(torch.mm, rand(m, k), rand(k, n))


def matmul(batch: int, m: int, k: int, n: int) -> Call:
    return partial(torch.bmm, rand(batch, m, k), rand(batch, n, k).mT)


def gemv(m: int, k: int) -> Call:
    return partial(torch.mv, rand(m, k), rand(k))


def trsm(n: int, systems: int) -> Call:
    solve = torch.linalg.solve_triangular
    return partial(solve, rand(n, n) / n, rand(n, systems), upper=False, unitriangular=True)


def fc(m: int, k: int, n: int) -> Call:
    x, weight, bias = rand(m, k), rand(k, n), rand(n)
    return lambda: torch.addmm(bias, x, weight).relu_()


def fc_grad(m: int, k: int, n: int) -> Call:
    x, weight, y, dy = rand(m, k), rand(k, n), rand(m, n), rand(m, n)

    def backward() -> object:
        dz = torch.ops.aten.threshold_backward.default(dy, y, 0)
        return dz @ weight.T, x.T @ dz, dz.sum(0)

    return backward


def im2col(n: int, c: int, h: int, w: int, kernel: int, stride: int) -> Call:
    return partial(functional.unfold, rand(n, c, h, w), kernel, 1, kernel // 2, stride)


def im2col_by_views(
    nhwc: bool, ocf: bool, n: int, c: int, h: int, w: int, kernel: int, stride: int
) -> Call:
    """For the layouts that unfold lacks: one copy pads, and another gathers the windows."""
    images = rand(n, h, w, c).permute(0, 3, 1, 2) if nhwc else rand(n, c, h, w)
    order = (0, 2, 3, 1, 4, 5) if ocf else (0, 1, 4, 5, 2, 3)

    def gather() -> object:
        padded = functional.pad(images, [kernel // 2] * 4)
        windows = padded.unfold(2, kernel, stride).unfold(3, kernel, stride)
        return windows.permute(order).contiguous()

    return gather


def col2im(nhwc: bool, ocf: bool, n: int, c: int, h: int, w: int, kernel: int, stride: int) -> Call:
    columns = functional.unfold(rand(n, c, h, w), kernel, 1, kernel // 2, stride)
    if ocf:
        columns = columns.mT.contiguous().mT
    layout = torch.channels_last if nhwc else torch.contiguous_format
    fold = partial(functional.fold, columns, (h, w), kernel, 1, kernel // 2, stride)
    return lambda: fold().contiguous(memory_format=layout)


def skewed_lengths(sequences: int, mean_length: int) -> list[int]:
    """The lengths of SkewedLod, in benchmarks/harness/data.cc."""
    golden = (1 + math.sqrt(5)) / 2
    weights = (0.25 - math.log(1 - 0.99 * (i * golden % 1)) for i in range(1, sequences + 1))
    shares = [0.0, *itertools.accumulate(weights)]
    others = sequences * (mean_length - 1)
    offsets = [i + int(others * share / shares[-1] + 0.5) for i, share in enumerate(shares)]
    return [end - start for start, end in itertools.pairwise(offsets)]


def pack(rows: torch.Tensor, sequences: int, mean_length: int) -> rnn.PackedSequence:
    pieces = torch.split(rows, skewed_lengths(sequences, mean_length))
    with torch.device("cpu"):  # where it must keep the lengths
        return rnn.pack_sequence(list(pieces), enforce_sorted=False)


def reorder_steps(to_batch: bool, sequences: int, mean_length: int, width: int) -> Call:
    rows = sequences * mean_length
    order = pack(torch.arange(rows), sequences, mean_length).data
    return partial(torch.index_select, rand(rows, width), 0, order if to_batch else order.argsort())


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


BY_NAME: dict[str, Callable[..., Call]] = {
    "add": partial(binary, torch.add),
    "add_channel": add_channel,
    "add_channel_grad": partial(unary, lambda dout: dout.sum((0, 2, 3))),
    "add_row": add_row,
    "batch2sequence": partial(reorder_steps, False),
    "beam_search": beam_search,
    "beam_search_of_probabilities": partial(beam_search, accumulated=False),
    "bidirectional_gru": partial(gru, bidirectional=True),
    "blas_axpy": partial(binary, lambda x, y: y.add_(x, alpha=0.5)),
    "blas_dot": partial(binary, torch.dot),
    "blas_gemm": gemm,
    "blas_gemv": gemv,
    "blas_matmul": matmul,
    "blas_trsm": trsm,
    "col2im": partial(col2im, False, False),
    "col2im_nhwc": partial(col2im, True, False),
    "col2im_ocf": partial(col2im, False, True),
    "colwise_sum": partial(unary, lambda x: x.sum(0)),
    "concat": concat,
    "embedding": embedding,
    "embedding_grad": embedding_grad,
    "embedding_grad_one_id": partial(embedding_grad, one_id=True),
    "fc": fc,
    "fc_grad": fc_grad,
    "gru": gru,
    "gru_grad": gru_grad,
    "im2col": im2col,
    "im2col_nhwc": partial(im2col_by_views, True, False),
    "im2col_ocf": partial(im2col_by_views, False, True),
    "im2col_ocf_nhwc": partial(im2col_by_views, True, True),
    "log_softmax": partial(unary, lambda x: x.log_softmax(1)),
    "lstm": lstm,
    "lstm_grad": lstm_grad,
    "lstmp": lstm,
    "lstmp_grad": lstm_grad,
    "relu": partial(unary, torch.relu),
    "rowwise_sum": partial(unary, lambda x: x.sum(1)),
    "scale": scale,
    "sequence2batch": partial(reorder_steps, True),
    "sequence_pad": pad,
    "sequence_pad_time_major": partial(pad, time_major=True),
    "sequence_unpad": unpad,
    "set_constant": partial(unary, lambda x: x.fill_(1.5)),
    "sigmoid": partial(unary, torch.sigmoid),
    "softmax": partial(unary, lambda x: x.softmax(1)),
    "softmax_grad": softmax_grad,
    "split": split,
    "tanh": partial(unary, torch.tanh),
    "tanh_grad": partial(binary, torch.ops.aten.tanh_backward.default),
    "transpose": partial(transpose, (1, 0)),
    "transpose_heads": partial(transpose, (0, 2, 1, 3)),
    "transpose_to_nhwc": partial(transpose, (0, 2, 3, 1)),
}

# Both sides call the vendor's library, so these stay out of the mean.
DENSE_GEMM = {"blas_gemm", "blas_matmul", "fc", "fc_grad"}
