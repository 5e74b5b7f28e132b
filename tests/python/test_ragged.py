import copy
import pickle

import numpy as np
import pytest

from scull import Ragged


def as_lists(item):
    return item.tolist() if isinstance(item, np.ndarray) else [as_lists(part) for part in item]


@pytest.mark.parametrize(
    "ragged",
    [
        Ragged([1, 2, 3, 4, 5], [0, 2, 2, 5]),
        Ragged([1, 2, 3, 4, 5], [[0, 2, 2, 5]]),
        Ragged([1, 2, 3, 4, 5], np.array([0, 9, 2, 9, 2, 9, 5], ">u2")[::2]),
        Ragged.from_lengths([1, 2, 3, 4, 5], [2, 0, 3]),
        Ragged.from_list([[1, 2], [], [3, 4, 5]]),
        Ragged.from_list(iter([np.array([1, 2]), np.array([]), (3, 4, 5)])),
    ],
)
def test_every_way_to_make_one_agrees(ragged):
    assert ragged.values.dtype == np.int64
    assert ragged.lod == [[0, 2, 2, 5]]
    assert ragged.offsets.tolist() == [0, 2, 2, 5]
    assert ragged.lengths.tolist() == [2, 0, 3]
    assert as_lists(ragged.to_list()) == as_lists(ragged) == [[1, 2], [], [3, 4, 5]]
    assert (len(ragged), ragged[-1].tolist()) == (3, [3, 4, 5])


def test_sequences_of_sequences():
    ragged = Ragged.from_lengths(np.arange(6), [[2, 0, 1], [1, 2, 3]])
    assert ragged.lod == [[0, 2, 2, 3], [0, 1, 3, 6]]
    assert as_lists(ragged.to_list()) == [[[0], [1, 2]], [], [[3, 4, 5]]]
    assert [as_lists(ragged[i]) for i in range(3)] == as_lists(ragged)
    with pytest.raises(IndexError):
        ragged[3]


def test_no_sequences_and_no_rows():
    assert Ragged.from_list([]).lod == Ragged.from_lengths([], []).lod == [[0]]
    empty = Ragged.from_list([np.empty((0, 3), np.float32), []])
    assert (empty.values.shape, empty.values.dtype, empty.lod) == ((0, 3), np.float32, [[0, 0, 0]])


def test_shares_its_values_and_keeps_its_own_offsets():
    values, offsets = np.arange(4.0), np.array([0, 1, 4])
    ragged = Ragged(values, offsets)
    offsets[1] = 99
    assert ragged.values is values and np.shares_memory(ragged[1], values)
    kept = ragged.offsets
    del ragged
    assert kept.tolist() == [0, 1, 4]
    with pytest.raises(ValueError, match="read-only"):
        kept[1] = 99


@pytest.mark.parametrize(
    "offsets", [[], [1, 3], [0, 2], [0, 4], [0, 2, 1, 3], [[0, 2], [0, 3]], [[[0, 3]]], 3]
)
def test_wrong_offsets(offsets):
    with pytest.raises(ValueError, match="(?i)offsets|lod"):
        Ragged([1, 2, 3], offsets)


def test_other_wrong_arguments():
    with pytest.raises(TypeError, match="offsets must hold integers"):
        Ragged([1, 2, 3], [0.0, 3.0])
    with pytest.raises(ValueError, match="dimension of rows"):
        Ragged(1, [0, 1])
    with pytest.raises(ValueError, match="negative, got -1"):
        Ragged.from_lengths([1, 2, 3], [4, -1])
    with pytest.raises(ValueError, match=r"0 has shape \(1, 2\) and 1 has \(1, 3\)"):
        Ragged.from_list([np.ones((1, 2)), np.ones((1, 3))])
    with pytest.raises(TypeError, match="not one array"):
        np.asarray(Ragged([1, 2], [0, 1, 2]))


def test_copies_and_pickles():
    ragged = Ragged(np.arange(3), [[0, 2], [0, 1, 3]])
    for twin in (copy.deepcopy(ragged), pickle.loads(pickle.dumps(ragged))):
        assert (twin.lod, twin.values.tolist()) == (ragged.lod, [0, 1, 2])


def test_repr_stays_short():
    ragged = Ragged(np.zeros((100, 2), np.float32), range(101))
    assert repr(ragged) == "Ragged(float32[100, 2], lod=[[0, 1, 2, 3, 4, 5, ..., 100]])"
