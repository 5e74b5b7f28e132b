"""scull.ops against NumPy, and its gradients against central differences."""

import copy
import itertools
import math
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from scull import Ragged, ops

rng = np.random.default_rng(0)
normal = rng.standard_normal
OFFSETS = [0, 2, 5, 6]
CHECKS = {}


def checks(*libraries):
    """Notes which of the libraries in docs/functors.md a test covers."""

    def note(test):
        CHECKS.update(dict.fromkeys(libraries, test))
        return test

    return note


def ragged(*row):
    return Ragged(normal((6, *row)), OFFSETS)


def values(x):
    return x.values if isinstance(x, Ragged) else x


def same(actual, expected, tolerance=1e-9):
    assert values(actual).shape == np.shape(expected)
    np.testing.assert_allclose(values(actual), expected, rtol=tolerance, atol=tolerance)


def check(expected, function, *arguments, gradient=True, **options):
    """Compares the first result, and each gradient along one random direction."""

    def results(returned):
        listed = returned if isinstance(returned, tuple) else (returned,)
        return [values(y) for y in listed if values(y).dtype.kind == "f"]

    returned = function(*arguments, **options)
    same(returned[0] if isinstance(returned, tuple) else returned, expected)
    if not gradient:
        return
    returned, pullback = ops.vjp(function, *arguments, **options)
    seeds = [normal(y.shape) for y in results(returned)]
    pairs = [
        (values(x), values(dx))
        for given, found in zip(arguments, pullback(*seeds), strict=True)
        if found is not None
        for x, dx in (zip(given, found, strict=True) if type(found) is list else [(given, found)])
    ]
    assert pairs
    for x, dx in pairs:
        original, direction, losses = x.copy(), normal(x.shape), []
        for step in (1e-6, -1e-6):
            x[...] = original + step * direction
            moved = results(function(*arguments, **options))
            losses.append(sum(np.vdot(y, seed) for y, seed in zip(moved, seeds, strict=True)))
        x[...] = original
        assert np.vdot(dx, direction) == pytest.approx((losses[0] - losses[1]) / 2e-6, 1e-5, 1e-6)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x, axis=-1):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def normalised(x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


def windows(x, size, padding=0):
    """[N, C, *positions, *taps]."""
    sides = x.ndim - 2
    padded = np.pad(x, [(0, 0)] * 2 + [(padding, padding)] * sides)
    return sliding_window_view(padded, [size] * sides, tuple(range(2, x.ndim)))


def test_every_library_of_functors_is_covered():
    page = (Path(__file__).parents[2] / "docs/functors.md").read_text()
    assert set(CHECKS) == set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE))


def test_every_function_is_documented_and_tested():
    page = (Path(__file__).parents[2] / "docs/python-ops.md").read_text()
    here = Path(__file__).parent
    tests = (here / "test_ops.py").read_text() + (here / "test_ops_calls.py").read_text()
    for name in ops.__all__:
        assert getattr(ops, name).__doc__, name
        assert f"`{name}`" in page, name
        assert re.search(rf"\b{name}\b", tests), name


@checks("elementwise", "cpu_vec", "where", "cast")
def test_binary():
    x, y = normal((3, 4)) ** 2 + 0.1, normal(4)
    for name in ("add", "subtract", "multiply", "divide", "power", "maximum", "minimum"):
        check(getattr(np, name)(x, y), getattr(ops, name), x, y)
    a, b = rng.integers(-3, 4, (5, 4)), np.array([-2, 1, 2, 3])
    exact = ["floor_divide", "remainder", "equal", "not_equal", "less", "less_equal", "greater"]
    for name in [*exact, "greater_equal"]:
        same(getattr(ops, name)(a, b), getattr(np, name)(a, b))
    for name in ("logical_and", "logical_or", "logical_xor"):
        same(getattr(ops, name)(a > 0, b > 0), getattr(np, name)(a > 0, b > 0))
    same(ops.logical_not(a > 0), a <= 0)
    check(2 - x, ops.subtract, 2, x)
    check(2 * x + 3, ops.scale, x, 2, 3)
    z = normal((3, 4))
    check(np.where(z > 0, x, z), ops.where, z > 0, x, z)
    same(ops.mix(z, x, -x), z * x - (1 - z) * x)
    same(ops.cast(5 * z, np.int32), (5 * z).astype(np.int32))
    same(ops.cast(ops.cast(a, "float32"), np.int64), a)


@checks("unary", "activation_functions", "prelu")
def test_unary():
    x = 2 * normal((2, 3, 4, 1))
    for name in ("absolute", "square", "floor", "ceil", "exp", "tanh", "reciprocal"):
        check(getattr(np, name)(x), getattr(ops, name), x)
    check(np.log(x * x), ops.log, x * x)
    check(abs(x), ops.sqrt, x * x)
    check(1 / abs(x), ops.rsqrt, x * x)
    check(x.clip(0), ops.relu, x)
    check(sigmoid(x), ops.sigmoid, x)
    check(x * sigmoid(x), ops.swish, x)
    check(x * (x + 3).clip(0, 6) / 6, ops.hard_swish, x)
    check((0.2 * x + 0.5).clip(0, 1), ops.hard_sigmoid, x)
    check(x * (1 + np.vectorize(math.erf)(x / 2**0.5)) / 2, ops.gelu, x)
    check(np.where(x > 0, x, 2 * x), ops.leaky_relu, x, 2)
    check(x.clip(-1), ops.clip, x, -1)
    slope = normal(3)
    check(np.where(x > 0, x, slope[:, None, None] * x), ops.prelu, x, slope)


@checks("concat_and_split", "transpose", "strided_copy", "gather", "padding")
def test_moves():
    x, y = normal((4, 5)), normal((4, 2))
    check(np.hstack([x, y]), ops.concat, [x, y], 1)
    check(x[:, :2], ops.split, x, [2, -1], 1)
    check(x[:2], ops.split, x, 2)
    check(x.T, ops.transpose, x, [1, 0])
    check(x[::-1, 1::2], ops.strided_copy, x, [4, 2], [-5, 2], 16)
    check(x[:, [3, 0, 3]], ops.gather, x, [3, 0, 3], 1)
    check(np.pad(x, [(1, 0), (2, 3)], "reflect"), ops.pad, x, [(1, 0), (2, 3)], "reflect")
    check(np.pad(x, 1, constant_values=7), ops.pad, x, [(1, 1)] * 2, value=7)


@checks("reduce", "top_k", "math_function")
def test_reductions():
    x = normal((2, 3, 4))
    for kind, axes in itertools.product(["sum", "mean", "prod", "max", "min"], [None, 1, (0, 2)]):
        check(getattr(np, kind)(x, axes), ops.reduce, x, kind, axes)
    same(ops.argmax(x, 1), x.argmax(1))
    same(ops.argmin(x), x.argmin(-1))
    check(-np.sort(-x)[..., :2], ops.top_k, x, 2)
    same(ops.top_k(x, 2)[1], np.argsort(-x)[..., :2])
    same(ops.column_sum(x), x.sum((0, 1)))
    same(ops.row_sum(x), x.sum(-1))
    same(ops.row_sum(x, mean=True), x.mean(-1))
    same(ops.full_like(x, 2.5), np.full_like(x, 2.5))


@checks("blas", "matrix_inverse")
def test_linear_algebra():
    a, b, c = normal((3, 3)) + 3 * np.eye(3), normal((3, 2)), normal((3, 2))
    check(a.T @ b, ops.matmul, a, b, transpose_x=True)
    check(np.linalg.inv(a), ops.inverse, a)
    same(ops.gemm(a, b), a @ b)
    same(ops.gemm(a, b, c, alpha=2, beta=3, transpose_a=True), 2 * a.T @ b + 3 * c)
    same(ops.gemv(b, a[0], c[0], transpose=True), b.T @ a[0] + c[0])
    same(ops.trsm(a, b, upper=True), np.linalg.solve(np.triu(a), b))
    same(ops.axpy(2, b, c), 2 * b + c)
    same(ops.dot(b, c), np.vdot(b, c))
    same(ops.asum(b), abs(b).sum())


@checks("fc", "fc_softmax", "softmax", "embedding", "layer_norm", "batch_norm")
def test_dense_layers():
    x, weight, bias, scale = normal((2, 3, 4)), normal((4, 3)), normal(3), normal(4)
    check((x @ weight + bias).clip(0), ops.fc, x, weight, bias, relu=True)
    same(ops.fc_softmax(x[0], weight, bias), softmax(x[0] @ weight + bias))
    check(softmax(x, 1), ops.softmax, x, 1)
    check(np.log(softmax(x)), ops.log_softmax, x)
    check(weight[[1, 3, 1]] * [[1], [0], [1]], ops.embedding, weight, [1, 3, 1], padding_id=3)
    check(normalised(x), ops.layer_norm, x)
    check(normalised(x + x**2) * scale + 1, ops.layer_norm, x, scale, np.ones(4), x**2)
    expected = (x[0] - scale) / np.sqrt(scale**2 + 1e-5)
    check(expected, ops.batch_norm, x[0], scale, scale**2)


@checks("quantize")
def test_int8():
    weight, bias = normal((9, 5), np.float32), normal(5, np.float32)
    for per, axis in ("row", 1), ("column", 0):
        levels, scales = ops.quantize(weight, per)
        same(scales, abs(weight).max(axis) / 127, 1e-6)
        steps = np.expand_dims(scales, axis)
        assert levels.dtype == np.int8
        same(levels, np.rint(weight.astype(float) / steps))
        same(ops.dequantize(levels, scales, per), levels * steps)
    x = np.sign(normal((2, 3, 9), np.float32))  # rounding loses nothing of these
    expected = (x @ (levels * scales) + bias).clip(0)
    same(ops.fc(x, levels, bias, relu=True, scales=scales), expected, 1e-5)


@checks("dropout", "batch_norm_training")
def test_training_modes():
    x, scale, ones = normal((50, 4)), normal(4), np.ones(4)
    kept = ops.dropout(x, 0.25, seed=1) != 0
    assert 120 < kept.sum() < 180
    assert (kept != (ops.dropout(x, 0.25, seed=2) != 0)).any()
    check(x * kept / 0.75, ops.dropout, x, 0.25, seed=1)
    check(x * kept, ops.dropout, x, 0.25, seed=1, upscale=False)

    y, mean, variance = ops.batch_norm_training(x, ones, ones, scale, momentum=0.25)
    same(mean, 0.25 + 0.75 * x.mean(0))
    same(variance, 0.25 + 0.75 * x.var(0))
    same(y, normalised(x.T).T * scale)
    check(y, lambda x, scale: ops.batch_norm_training(x, ones, ones, scale)[0], x, scale)


@checks("optimizer", "global_norm")
def test_optimizers():
    start, gradient = normal((4, 3)), normal((4, 3))
    sparse = ops.SelectedRows(np.array([2, 0, 2]), gradient[:3].copy(), 4)
    summed = np.zeros((4, 3))
    np.add.at(summed, sparse.rows, sparse.values)

    momentum = ops.Optimizer("momentum", start.copy(), mu=0.5)
    momentum.step(gradient, 0.1)
    momentum.step(sparse, 0.1, gradient_scale=2)
    same(momentum.state[0], 0.5 * gradient + 2 * summed)
    same(momentum.parameter, start - 0.15 * gradient - 0.2 * summed)
    adam = ops.Optimizer("adam", start.copy(), epsilon=0, lazy_mode=True)
    for _ in range(3):
        adam.step(sparse, 0.1)
    same(adam.parameter, start - 0.3 * np.sign(summed))

    norm = math.hypot(np.linalg.norm(gradient), np.linalg.norm(summed))
    assert ops.global_norm([gradient, sparse]) == pytest.approx(norm)
    assert ops.clip_by_global_norm([gradient, sparse], 0.5) == pytest.approx(norm)
    assert ops.global_norm([sparse, gradient]) == pytest.approx(0.5)
    assert ops.global_norm([]) == 0

    for words, call in {
        "sgd has no option 'mu'": lambda: ops.Optimizer("sgd", start, mu=0.9),
        "writable, contiguous": lambda: ops.Optimizer("sgd", start.T),
        "the gradient must": lambda: adam.step(gradient[:2], 0.1),
    }.items():
        with pytest.raises(ValueError, match=words):
            call()
    assert adam.steps == 3


@checks("bert_encoder_functor")
def test_encoder():
    tables, ids = [normal((5, 4)), normal((3, 4))], [np.array([[4, 0]]), np.array([[2, 2]])]
    out = ops.embedding_layer_norm(tables, ids, np.ones(4), np.zeros(4))
    same(out, normalised(tables[0][ids[0]] + tables[1][ids[1]]))

    def attend(rows):
        q, k, v = rows.reshape(-1, 3, 2, 4).transpose(1, 2, 0, 3)
        return np.hstack(softmax(q @ k.swapaxes(1, 2) / 2) @ v)

    qkv = ragged(24)
    same(ops.attention(qkv, 2), np.vstack([attend(rows) for rows in qkv]))


@checks("tree2col", "tree_conv")
def test_trees():
    x, edges, weight = normal((1, 2, 1)), np.int32([[[1, 2]]]), normal((1, 3, 2, 2))
    root, child = x.ravel()
    patches = np.array([[[child / 4, child * 3 / 8, root + child / 2], [0, 0, child]]])
    check(patches, ops.tree2col, x, edges)
    check(np.tensordot(patches, weight[0], 1), ops.tree_conv, x, edges, weight)


@checks("convolution", "depthwise_conv", "conv_chain", "im2col", "vol2col")
def test_convolution():
    x, dense, each = normal((2, 3, 5, 4)), normal((4, 3, 3, 3)), normal((3, 1, 3, 3))
    taps = windows(x, 3, 1)
    depthwise = np.einsum("nchwij,cij->nchw", taps, each[:, 0])
    expected = np.einsum("nchwij,ocij->nohw", taps, dense)
    check(expected[..., ::2, ::2], ops.conv, x, dense, padding=1, stride=2)
    check(depthwise, ops.conv, x, each, padding=1, groups=3)
    flipped = dense.swapaxes(0, 1)[..., ::-1, ::-1].copy()
    check(expected, ops.conv, x, flipped, padding=1, transposed=True)
    check(taps.transpose(0, 1, 4, 5, 2, 3).reshape(2, 27, 20), ops.im2col, x, 3, padding=1)

    volumes, cube = normal((1, 2, 3, 3, 4)), normal((1, 2, 2, 2, 2))
    columns = windows(volumes, 2).transpose(0, 1, 5, 6, 7, 2, 3, 4).reshape(1, 16, 12)
    check(columns, ops.vol2col, volumes, 2)
    check((cube.ravel() @ columns).reshape(1, 1, 2, 2, 3), ops.conv, volumes, cube)

    bias = normal(4)
    first = ops.ChainLayer(np.float32(each), activation="relu", kind="depthwise", padding=1)
    chain = ops.ConvChain([first, ops.ChainLayer(np.float32(dense), np.float32(bias))])
    expected = np.einsum("nchwij,ocij->nhwo", windows(depthwise.clip(0), 3), dense) + bias
    same(chain(np.float32(x).transpose(0, 2, 3, 1)), expected, 1e-3)


@checks("pooling", "unpooling", "maxouting", "interpolation")
def test_pooling():
    x = normal((2, 4, 4, 6))
    tiles = windows(x, 2)[:, :, ::2, ::2]
    maxima, means = tiles.max((4, 5)), tiles.mean((4, 5))
    check(maxima, ops.pool, x, "max", 2)
    check(means, ops.pool, x, "mean", (2, 3), adaptive=True)
    check(maxima, ops.max_pool_with_index, x, 2)
    repeated = maxima.repeat(2, 2).repeat(2, 3)
    check(x * (x == repeated), ops.unpool, *ops.max_pool_with_index(x, 2), (4, 6))
    check(x.reshape(2, 2, 2, 4, 6).max(2), ops.maxout, x, 2)
    check(means, ops.interpolate, x, (2, 3))
    check(repeated, ops.interpolate, maxima, (4, 6), "nearest")


@checks("sequence_pooling", "segment_pooling", "sequence_softmax", "sequence_scale")
def test_sequence_arithmetic():
    x, ids = ragged(3), np.array([0, 0, 1, 1, 1, 2])
    for kind in ("sum", "mean", "max"):
        expected = [getattr(rows, kind)(0) for rows in x]
        check(expected, ops.sequence_pool, x, kind)
        check(expected, ops.segment_pool, x.values, ids, kind)
    same(ops.sequence_pool(Ragged([[1.0]], [0, 0, 1]), "last", empty=9), [[9], [1]])
    same(ops.embedding_pool(x.values, Ragged(np.arange(6), OFFSETS)), [r.sum(0) for r in x])
    scores, factors = ragged(), normal(3)
    check(np.concatenate([softmax(s) for s in scores]), ops.sequence_softmax, scores)
    check(x.values * factors[ids, None], ops.sequence_scale, x, factors)


@checks("sequence_padding", "sequence_rows", "sequence2batch")
def test_sequence_moves():
    x, rows = ragged(2), normal((3, 2))
    mask = np.arange(3) < x.lengths[:, None]
    padded = np.full((3, 3, 2), 7.0)
    padded[mask] = x.values
    same(ops.sequence_mask(x.lengths), mask)
    check(padded, ops.sequence_pad, x, 7)
    check(x.values, ops.sequence_unpad, padded, x.lengths)
    check(rows.repeat(x.lengths, 0), ops.sequence_expand, rows, x)
    check(rows.repeat(x.lengths, 0), ops.sequence_expand_as, rows, x)
    check(np.vstack([s[::-1] for s in x]), ops.sequence_reverse, x)
    check(np.vstack([s for s in x for _ in range(2)]), ops.sequence_concat, [x, copy.deepcopy(x)])
    batch = x.values[[2, 0, 5, 3, 1, 4]]
    check(batch, ops.sequence_to_batch, x)
    check(x.values, ops.batch_to_sequence, batch, OFFSETS)
    assert ops.batch_to_sequence(batch, OFFSETS).lod == [OFFSETS]


@checks("context_project", "sequence_conv")
def test_sequence_windows():
    x, padding, weight = ragged(2), normal((1, 2)), normal((4, 3))
    columns = np.vstack([np.hstack([np.vstack([padding, s[:-1]]), s]) for s in x])
    check(columns, ops.context_project, x, -1, 2, padding)
    check(columns @ weight, ops.sequence_conv, x, weight, -1, 2, padding)


def walk(x, step, *start):
    """The first part of the state after each row of each sequence."""
    return [s[0] for rows in x for s in list(itertools.accumulate(rows, step, initial=start))[1:]]


@checks("gru_compute", "lstm_compute", "lstm_unit", "rnn")
def test_recurrent_layers():
    zeros, weight, wide, first = np.zeros(2), normal((2, 6)), normal((2, 8)), normal((3, 6))

    def gru(state, z):
        u, r = np.split(sigmoid(z[:4] + state[0] @ weight.flat[:8].reshape(2, 4)), 2)
        c = np.tanh(z[4:] + (r * state[0]) @ weight.flat[8:].reshape(2, 2))
        return ((1 - u) * state[0] + u * c,)

    def lstm(state, z, projection=None):
        g, i, f, o = np.split(z + state[0] @ wide, 4)
        cell = np.tanh(g) * sigmoid(i) + sigmoid(f) * state[1]
        hidden = sigmoid(o) * np.tanh(cell)
        return hidden if projection is None else hidden @ projection, cell

    x = ragged(3)
    z = Ragged(x.values @ first, OFFSETS)
    check(walk(z, gru, zeros), ops.gru, z, weight)
    check(walk(z, gru, zeros), ops.gru, x, weight, None, None, first)
    z, square = ragged(8), normal((2, 2))
    check(walk(z, lstm, zeros, zeros), ops.lstm, z, wide)
    projected = walk(z, lambda state, row: lstm(state, row, square), zeros, zeros)
    check(projected, ops.lstm, z, wide, None, None, None, square)
    (i, f, o, g), cell = np.split(z.values, 4, 1), normal((6, 2))
    hidden = sigmoid(o) * np.tanh(sigmoid(f) * cell + sigmoid(i) * np.tanh(g))
    check(hidden, ops.lstm_unit, z.values, cell)
    w = [normal((2, 3)), square]
    plain = walk(x, lambda state, row: (np.tanh(w[0] @ row + w[1] @ state[0]),), zeros)
    check(plain, ops.rnn, x, w, cell="tanh", bias=False)


@checks("cross_entropy", "cos_sim_functor", "ctc_loss", "ctc_align")
def test_losses():
    x, y, labels = normal((3, 4)), normal((3, 4)), np.array([[1], [3], [0]])
    expected = -np.log(np.take_along_axis(softmax(x), labels, 1))
    check(expected, ops.cross_entropy, softmax(x), labels)
    check(expected, ops.cross_entropy, x, labels, logits=True)
    cosines = (x * y).sum(1) / np.linalg.norm(x, axis=1) / np.linalg.norm(y, axis=1)
    check(cosines[:, None], ops.cos_sim, x, y)
    p = softmax(x)
    total = p[0, 2] * (p[1, 2] + p[1, 0]) + p[0, 0] * p[1, 2]
    check([[-np.log(total)]], ops.ctc_loss, Ragged(x[:2], [0, 2]), Ragged([[2]], [0, 1]))
    same(ops.ctc_align(Ragged([[1], [1], [0], [1], [2]], [0, 5])), [[1], [1], [2]])


@checks("linear_chain_crf", "crf_decoding")
def test_crf():
    x, transition = normal((2, 3)), normal((5, 3))
    inner = x[0][:, None] + transition[2:] + x[1]
    scores = transition[0][:, None] + inner + transition[1]
    emission = Ragged(x, [0, 2])
    loss = np.log(np.exp(scores).sum()) - scores[2, 0]
    check([[loss]], ops.crf_loss, emission, transition, [[2], [0]])
    same(ops.crf_decode(emission, transition), np.array(divmod(scores.argmax(), 3))[:, None])
    best, path = ops.viterbi_decode(x[None], transition[2:], [2])
    same(best, [inner.max()])
    same(path, [divmod(inner.argmax(), 3)])


@checks("beam_search", "beam_search_decode", "gather_tree")
def test_beams():
    options = {"beam_size": 2, "end_id": 0}
    first = ops.beam_search([9], [0.0], Ragged([[0.0, 3.0, 2.0]], [[0, 1], [0, 1]]), **options)
    scores = Ragged([[0.0, 4.0, 1.0], [0.0, 1.0, 5.0]], first[0].lod)
    second = ops.beam_search(first[0], first[1], scores, **options)
    same(second[2], [0, 1])
    ids, scores = ops.beam_search_decode([first[0], second[0]], [first[1], second[1]], end_id=0)
    assert [hypothesis.tolist() for hypothesis in ids[0]] == [[2, 2], [1, 1]]
    same(scores, [2, 5, 3, 4])
    same(ops.gather_tree([[[1, 2]], [[3, 4]]], [[[0, 0]], [[1, 0]]]), [[[2, 1]], [[3, 4]]])


@checks("sampler", "sample_prob", "sample_logits", "nce")
def test_sampling():
    for sampler, expected in [
        (ops.Sampler(3), [1 / 3] * 3),
        (ops.Sampler(3, log_uniform=True), np.diff(np.log([1, 2, 3, 4])) / np.log(4)),
        (ops.Sampler.from_weights([1, 0, 3]), [0.25, 0, 0.75]),
    ]:
        same(np.bincount(sampler.sample(20000, seed=1)) / 20000, expected, 0.01)
        assert not np.array_equal(sampler.sample(50, seed=1), sampler.sample(50, seed=2))

    sampler, labels, logits = ops.Sampler(50), np.array([[1], [7]]), normal((2, 50))
    samples, chances = ops.sample_with_prob(labels, sampler, 3, seed=1, dtype=np.float64)
    assert samples[:, 0].tolist() == [1, 7] and len(set(samples[0, 1:])) == 3
    same(chances, np.full((2, 4), 3 / 50))
    expected = np.take_along_axis(logits, samples, 1) - np.log(chances)
    arguments = (logits, labels, samples, chances)
    check(expected, ops.sample_logits, *arguments, remove_accidental_hits=False)

    x, weight, options = normal((2, 4)), normal((50, 4)), {"sampler": sampler, "seed": 3}
    odds = sigmoid(np.einsum("nkd,nd->nk", weight[ops.nce(x, labels, weight, **options)[1]], x))
    loss = np.log1p(0.2 / odds[:, :1]) + np.log1p(odds[:, 1:] / 0.2).sum(1, keepdims=True)
    check(loss, ops.nce, x, labels, weight, **options)


@checks("matrix_bit_code", "hierarchical_sigmoid")
def test_paths():
    x, weight, bias = normal((2, 4)), normal((3, 4)), normal(3)
    nodes, bits = np.array([[1, 0], [2, 0]]), np.array([[1, 0], [0, 1]])
    z = np.einsum("nkd,nd->nk", weight[nodes], x) + bias[nodes]
    for paths in (ops.Paths([1, 2], classes=4), ops.Paths(nodes=nodes, bits=bits)):
        check(z, ops.path_logits, x, paths, weight, bias)
        same(ops.path_sum(z, paths), (z * bits).sum(1, keepdims=True))
        loss = (np.log1p(np.exp(z)) - bits * z).sum(1, keepdims=True)
        check(loss, ops.hierarchical_sigmoid, x, paths, weight, bias)


@checks("selected_rows_functor")
def test_selected_rows():
    rows, table = normal((3, 2)), np.ones((5, 2))
    term = ops.SelectedRows(np.array([4, 1, 4]), rows, 5)
    sums = np.array([rows[1], rows[0] + rows[2]])
    for merged in (ops.merge_rows([term] * 2, mean=True), ops.embedding_gradient(table, *term[:2])):
        same(merged.rows, [1, 4])
        same(merged.values, sums)
    same(ops.merge_rows([term] * 2).values, 2 * sums)
    ops.update_rows(table, term, "subtract")
    same(table[[0, 1, 4]], [[1, 1], *(1 - sums)])
