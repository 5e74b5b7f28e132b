"""What all of scull.ops shares: conversion, memory, errors, the cache and threads."""

import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import scull
from scull import ops


class Foreign:
    """A tensor that offers DLPack and nothing else."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def test_contiguous_arguments_are_not_copied():
    x = np.ones((1024, 256))
    tracemalloc.start()
    try:
        sums = [ops.reduce(x), ops.reduce(Foreign(x))]
        sums.append(ops.sequence_pool(scull.Ragged(Foreign(x), [0, 1024]), "sum").sum())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert sums == [x.size] * 3 and peak < x.nbytes / 4


def test_any_layout_works():
    x = np.arange(12.0).reshape(3, 4)
    frozen = x.copy()
    frozen.flags.writeable = False
    for given in (x.T, x[::-1, ::2], x.astype(">f8"), frozen, x.tolist(), x[:0], x[0, 0]):
        np.testing.assert_array_equal(ops.square(given), np.square(given))


def test_a_result_never_shares_an_argument_s_memory():
    x = np.arange(4.0)
    for y in (ops.cast(x, x.dtype), ops.concat([x]), ops.split(x, 1)[0], ops.transpose(x, [0])):
        assert y.flags.writeable and not np.shares_memory(x, y) and y.tolist() == x.tolist()


def test_offsets_reach_results_and_gradients():
    x = scull.Ragged(np.ones((3, 2)), [0, 1, 3])
    y, pullback = ops.vjp(ops.fc, x, np.ones((2, 4)))
    dx, dweight = pullback(np.ones((3, 4)))
    assert y.lod == dx.lod == x.lod and isinstance(dweight, np.ndarray)


def test_an_array_that_is_given_twice_gets_two_gradients():
    x = np.array([3.0])
    assert ops.vjp(ops.subtract, x, x)[1]([1.0]) == (1, -1)


def test_bfloat16_makes_a_round_trip():
    halves = ops.cast(np.float32([1.0, 257.0]), "bfloat16")
    assert ops.cast(halves, np.float32).tolist() == [1, 256]


def test_the_cache_tells_equal_attributes_apart():
    signs = [np.signbit(ops.full_like([1.0], zero)[0]) for zero in (0.0, -0.0)]
    assert signs == [False, True]


X = np.ones((2, 3))


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: ops.matmul(X, X), ValueError, "matmul"),
        (lambda: ops.add(X, np.float32(X)), ValueError, "float32"),
        (lambda: ops.add(np.arange(3), 0.5), TypeError, "0.5"),
        (lambda: ops.relu(X * 1j), TypeError, "complex128"),
        (lambda: ops.relu(None), ValueError, "missing"),
        (lambda: ops.sequence_pool(X), ValueError, "sequence_pool"),
        (lambda: ops.sequence_pool(X, "median"), ValueError, "'mean'"),
        (lambda: ops.gather(X, [2]), ValueError, "gather"),
        (lambda: ops.batch_to_sequence(X, [0, 3]), ValueError, "3"),
        (lambda: ops.rnn(X, []), ValueError, "rnn"),
        (lambda: ops.Sampler(3).sample(-1, seed=0), ValueError, "sample"),
        (lambda: ops.update_rows(X.T, ops.SelectedRows([0], X[:1], 3)), ValueError, "contiguous"),
        (lambda: ops.vjp(ops.argmax, X), NotImplementedError, "no gradient"),
        (lambda: ops.vjp(lambda x: ops.exp(ops.exp(x)), X), ValueError, "one call"),
        (lambda: ops.vjp(ops.exp, X)[1](X.T), ValueError, "shape"),
        (lambda: ops.set_num_threads(-1), ValueError, "threads must be from 0 .* got -1"),
    ],
)
def test_errors(call, kind, words):
    with pytest.raises(kind, match=words) as caught:
        call()
    assert isinstance(caught.value, scull.Error)


def test_threads_change_no_bit():
    x = np.random.default_rng(0).standard_normal((8, 300, 300), np.float32)
    try:
        ops.set_num_threads(1)
        expected = [ops.softmax(part) for part in x]
        ops.set_num_threads(3)
        with ThreadPoolExecutor(4) as pool:
            np.testing.assert_array_equal(list(pool.map(ops.softmax, x)), expected)
    finally:
        ops.set_num_threads(0)
