import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import programs
import pytest

import scull
from scull.ops._call import Node

GRID = np.arange(12, dtype=np.float32).reshape(3, 4)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


@pytest.fixture
def echo(tmp_path):
    """What a model whose input has this type makes of a value."""
    return lambda dtype, x: scull.Model(programs.save_identity(tmp_path, dtype)).run({"x": x})["y"]


@pytest.fixture
def product(tmp_path):
    return scull.Model(programs.save_product(tmp_path), threads=2)


def test_describes_itself_and_runs_on_sequences(tmp_path):
    model = scull.Model(programs.save_pooling(tmp_path))
    assert model.inputs == (scull.TensorInfo("x", "float32", (-1, 2), 1),)
    assert model.outputs == (scull.TensorInfo("sums", "float32", (-1, 2), 0),)
    assert "on cpu: (x: float32[-1, 2] ragged) -> (sums: float32[-1, 2])" in repr(model)
    x = scull.Ragged.from_list([[[1.0, 2.0], [3.0, 4.0]], [], [[5.0, 6.0]]])
    assert model.run({"x": x})["sums"].tolist() == [[4, 6], [0, 0], [5, 6]]
    with pytest.raises(ValueError, match="the input 'x' .* offsets"):
        model.run({"x": x.values})


def test_the_owner_of_a_gpu_input_is_given_a_stream(tmp_path):
    path = programs.save_identity(tmp_path, "float32")
    try:
        model = scull.Model(path, device="gpu")
    except RuntimeError:
        pytest.skip("needs a GPU")
    upload = Node.of("assign", ["X"], ["Out"], {}).build("gpu:0")
    on_gpu = upload.run([(GRID, None)], 0)[0][0]
    streams = []

    def export(stream=None, **_):
        streams.append(stream)
        return on_gpu.__dlpack__()

    x = OnlyDLPack(on_gpu)
    x.__dlpack__ = export
    assert model.run({"x": x})["y"].tolist() == GRID.tolist()
    assert streams == [scull._core.stream_of("gpu")]


def test_an_output_with_offsets_is_ragged(echo):
    y = echo("float32", scull.Ragged(GRID, [[0, 2], [0, 1, 3]]))
    assert (y.lod, y.values.tolist()) == ([[0, 2], [0, 1, 3]], GRID.tolist())


@pytest.mark.parametrize(
    "x",
    [
        pytest.param(np.asfortranarray(GRID), id="column-major"),
        pytest.param(GRID.repeat(2, axis=1)[:, ::2], id="strided"),
        pytest.param(np.hstack([GRID, GRID])[:, :4], id="rows apart"),
        pytest.param(GRID[::-1].copy()[::-1], id="reversed"),
        pytest.param(np.frombuffer(GRID.tobytes(), np.float32).reshape(3, 4), id="read-only"),
        pytest.param(
            np.frombuffer(b"?" + GRID.tobytes(), np.float32, offset=1).reshape(3, 4), id="unaligned"
        ),
        pytest.param(GRID.astype(">f4"), id="big-endian"),
        pytest.param(GRID.astype(np.float16), id="float16"),
        pytest.param(GRID.astype(">f8"), id="float64"),
        pytest.param(GRID.tolist(), id="list"),
        pytest.param(OnlyDLPack(GRID), id="DLPack"),
    ],
)
def test_takes_floats_in_any_form(echo, x):
    y = echo("float32", x)
    assert (y.dtype, y.tolist()) == (np.float32, GRID.tolist())


@pytest.mark.parametrize(
    "dtype, x",
    [
        ("int64", np.array([[0, 2**63 - 1]], np.uint64)),
        ("int64", np.array([[-128, 127]], np.int8)),
        ("int32", [[-(2**31), 2**31 - 1]]),
        ("uint8", [[0, 255]]),
        ("bool", [[True, False]]),
        ("float16", [[0.5, 65504.0]]),
        ("float32", [[np.inf, -np.inf, np.nan]]),
        ("int64", [[], []]),
        ("float32", np.float64(3)),
    ],
)
def test_converts_what_fits(echo, dtype, x):
    y = echo(dtype, x)
    assert y.dtype.type is np.dtype(dtype).type and y.shape == np.shape(x)
    np.testing.assert_array_equal(y, x)


@pytest.mark.parametrize(
    "dtype, x, error, words",
    [
        ("int32", [[1, 2**31]], ValueError, "2147483648, which does not fit in int32"),
        ("int64", np.array([[2**63]], np.uint64), ValueError, "does not fit"),
        ("int64", [[2**70]], ValueError, "does not fit"),
        ("uint8", [[-1]], ValueError, "does not fit"),
        ("float32", [[np.inf, 1e300]], ValueError, r"1e\+300, which does not fit"),
        ("float32", [[1.0], [1.0, 2.0]], ValueError, "does not convert"),
        ("float32", np.ones((1,) * 10), ValueError, "10 dimensions"),
        ("int64", [[1.0]], TypeError, "must hold integers .* got float64"),
        ("int64", [[True]], TypeError, "got bool"),
        ("float32", [[1]], TypeError, "must hold floats"),
        ("float32", [[1j]], TypeError, "got complex"),
        ("float32", "text", TypeError, "got str"),
        ("float32", None, TypeError, "got object"),
        ("float32", np.ma.array(GRID, mask=GRID > 5), TypeError, "masked"),
    ],
)
def test_refuses_the_rest_by_name(echo, dtype, x, error, words):
    with pytest.raises(error, match=f"the input 'x'.*{words}") as caught:
        echo(dtype, x)
    assert isinstance(caught.value, scull.Error)


def test_wrong_inputs_leave_the_model_usable(product):
    with pytest.raises(ValueError, match="'b' is missing; there is no input 'B'"):
        product.run({"a": GRID, "B": GRID.T})
    with pytest.raises(TypeError, match="takes a dict"):
        product.run([GRID, GRID.T])
    with pytest.raises(scull.InvalidArgumentError, match="matmul"):
        product.run({"a": GRID, "b": GRID})
    assert product.run({"b": GRID.T, "a": GRID})["c"].tolist() == (GRID @ GRID.T).tolist()


def test_what_cannot_be_loaded(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        scull.Model(tmp_path / "absent\udcff")
    with pytest.raises(OSError, match="holds no model"):
        scull.Model(tmp_path)
    (tmp_path / "__model__").write_bytes(b"\xff" * 40)
    with pytest.raises(ValueError, match="__model__"):
        scull.Model(tmp_path)
    kind = ("float32", [1])
    novelty = programs.operator("novelty", {"X": "x"}, {"Out": "y"})
    with pytest.raises(NotImplementedError, match="novelty"):
        scull.Model(programs.save(tmp_path, {"x": kind}, {"y": kind}, [novelty]))


@pytest.mark.parametrize(
    "option, error, words",
    [
        ({"device": "tpu"}, ValueError, "tpu"),
        ({"device": "gpu:99"}, RuntimeError, "(?i)gpu"),
        ({"device": 0}, TypeError, "device"),
        ({"threads": -1}, ValueError, "threads"),
        ({"threads": 1.5}, TypeError, "threads must be a whole number"),
        ({"isa": 2}, TypeError, "isa must be a str"),
        ({"isa": "mmx"}, ValueError, "mmx"),
        ({"differentiate": "loss"}, ValueError, "loss"),
    ],
)
def test_wrong_options(tmp_path, option, error, words):
    with pytest.raises(error, match=words):
        scull.Model(programs.save_product(tmp_path), **option)


def test_gradients(tmp_path):
    model = scull.Model(programs.save_product(tmp_path, "float64"), differentiate="c")
    seed = np.arange(9.0).reshape(3, 3)
    out = model.run({"a": GRID, "b": GRID.T, "c@GRAD": seed})
    assert out["a@GRAD"].tolist() == (seed @ GRID).tolist()
    assert out["b@GRAD"].tolist() == (GRID.T @ seed).tolist()


def test_results_own_their_memory(tmp_path):
    kind = ("float32", [-1, 4])
    copies = [programs.operator("assign", {"X": "x"}, {"Out": name}) for name in "yz"]
    model = scull.Model(programs.save(tmp_path, {"x": kind}, dict.fromkeys("xyz", kind), copies))
    x = GRID.copy()
    results = list(model.run({"x": x}).values())
    model.run({"x": -x})
    del model
    gc.collect()
    x[:] = -1
    for result in results:
        assert result.tolist() == GRID.tolist()
        result[:] = -1


def test_many_threads_share_a_model(product):
    def square(size):
        a = np.full((size, size), 2, np.float32)
        return np.unique(product.run({"a": a, "b": a})["c"]).tolist()

    sizes = list(range(1, 100)) * 2
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(square, sizes)) == [[4 * size] for size in sizes]


def test_run_releases_the_gil(product):
    a = np.ones((300, 300), np.float32)
    gate = threading.Event()
    other = threading.Thread(target=gate.wait)
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that the other thread can run only if this one lets go
    try:
        gate.set()
        for _ in range(200):
            if other in threading.enumerate():
                product.run({"a": a, "b": a})
        assert other not in threading.enumerate()
    finally:
        sys.setswitchinterval(interval)


def test_a_limit_is_named_and_leaves_the_model_usable(tmp_path):
    model = scull.Model(programs.save_product(tmp_path), limits={"tensor_bytes": 1 << 20})
    with pytest.raises(MemoryError, match="tensor_bytes"):
        model.run({"a": np.ones((1000, 1)), "b": np.ones((1, 1000))})
    assert model.run({"a": [[2.0]], "b": [[3.0]]})["c"].tolist() == [[6.0]]
    with pytest.raises(ValueError, match="unknown limit 'rank'"):
        scull.Model(tmp_path, limits={"rank": 12})


def test_half_precision_needs_a_gpu(tmp_path):
    programs.save_product(tmp_path)
    with pytest.raises(scull.Error, match="GPU"):
        scull.Model(tmp_path, precision="bf16")
    with pytest.raises(ValueError, match="fp8"):
        scull.Model(tmp_path, precision="fp8")
