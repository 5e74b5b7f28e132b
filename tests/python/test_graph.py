import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import scull

# The folder of C++ sources is found too, as a package with no origin.
SPEC = importlib.util.find_spec("paddle")
PADDLE = os.environ.get("SCULL_PADDLE_PYTHON") or (SPEC and SPEC.origin and sys.executable)
OFFSETS = [0, 3, 4, 9]


def values(x):
    return x.values if isinstance(x, scull.Ragged) else x


def every_layer():
    """A graph with random parameters, and inputs for it."""
    g = scull.Graph(seed=3)
    words = g.input("words", [-1, 1], "int64", lod_levels=1)
    tags = g.input("tags", [-1, 1], "int64", lod_levels=1)
    classes = g.input("classes", [-1, 1], "int64")
    image = g.input("image", [-1, 4, 8, 8])

    planes = g.activation(g.batch_norm(g.conv2d(image, 6, padding=1, groups=2)), "relu")
    seen = g.fc(g.op("reshape2", {"X": g.pool2d(planes, "max", 4)}, shape=[0, 24]), 5, "tanh")
    rows = g.dropout(g.embedding(words, 20, 8, is_sparse=True), 0.1)
    both = [g.gru(rows, 5, initial_hidden=seen), g.lstm(rows, 5, reverse=True, initial_cell=seen)]
    states = g.layer_norm(g.concat(both))
    emissions = g.fc(states, 4)
    pooled = g.gru_unit(g.sequence_pool(states, "max"), g.add(seen, seen))
    logits = g.op("scale", {"X": g.fc(pooled, 4)}, scale=2, bias=0.1)
    g.set_outputs(
        path=g.crf_decoding(emissions),
        chances=g.softmax(logits),
        crf=g.mean(g.linear_chain_crf(emissions, tags)),
        entropy=g.softmax_with_cross_entropy(logits, classes),
        tree=g.hierarchical_sigmoid(pooled, classes, 4),
    )
    random = np.random.default_rng(0)
    for var in g.parameters:
        low = 0.5 if var.name.endswith(".variance") else -0.5
        g.set_parameter(var.name, random.uniform(low, low + 1, var.shape))
    return g, {
        "words": scull.Ragged(random.integers(20, size=(9, 1)), OFFSETS),
        "tags": scull.Ragged(random.integers(4, size=(9, 1)), OFFSETS),
        "classes": random.integers(4, size=(3, 1)),
        "image": random.normal(size=(3, 4, 8, 8)).astype("float32"),
    }


def test_a_saved_graph_gives_the_same_bits(tmp_path, monkeypatch):
    graph, inputs = every_layer()
    monkeypatch.chdir(tmp_path)
    graph.save(".")
    saved = scull.Graph.load(tmp_path).compile(threads=1).run(inputs)
    for name, output in graph.compile().run(inputs).items():
        np.testing.assert_array_equal(values(saved[name]), values(output))
    assert sorted(os.listdir()) == ["model.pdiparams", "model.pdmodel"]


@pytest.mark.skipif(not PADDLE, reason="needs paddle, or SCULL_PADDLE_PYTHON")
def test_paddle_loads_a_saved_graph_and_agrees(tmp_path):
    graph, inputs = every_layer()
    graph.save(tmp_path)
    arrays = {name: values(x) for name, x in inputs.items()}
    np.savez(tmp_path / "in.npz", **arrays, **{"words@lod0": OFFSETS, "tags@lod0": OFFSETS})
    script = Path(__file__).with_name("run_in_paddle.py")
    subprocess.run([PADDLE, "-I", script, "model", "in.npz", "out.npz"], cwd=tmp_path, check=True)
    theirs = np.load(tmp_path / "out.npz")
    for name, ours in graph.compile().run(inputs).items():
        for way in ("executor", "predictor"):
            np.testing.assert_allclose(theirs[f"{way}/{name}"], values(ours), 1e-4, 1e-5)


def test_every_weight_has_a_gradient():
    graph, inputs = every_layer()
    losses = [graph.mean(graph[name]) for name in ("crf", "entropy", "tree")]
    graph.set_outputs(loss=graph.op("sum", {"X": losses}))
    out = graph.compile(differentiate="loss").run({**inputs, "loss@GRAD": 1.0})
    silent = [var.name for var in graph.parameters if not out[f"{var.name}@GRAD"].any()]
    assert silent == ["batch_norm_0.mean", "batch_norm_0.variance"]


def test_a_new_head_on_a_cut_model(tmp_path):
    graph = scull.Graph()
    x = graph.input("x", [-1, 2])
    weight = graph.parameter("w", value=[[1.0, 2.0], [3.0, 4.0]])
    hidden = graph.op("matmul_v2", {"X": x, "Y": weight})
    graph.set_outputs(y=graph.fc(hidden, 7, name="old"))
    graph.save(tmp_path)

    graph = scull.Graph.load(tmp_path)
    graph.freeze("*")
    ones = scull.Initializer.constant(1)
    graph.set_outputs(y=graph.fc(graph[hidden.name], 1, name="new", initializer=ones))
    assert graph.frozen == ["old.b", "old.w", "w"]
    assert graph.compile().run({"x": [[1.0, 1.0]]})["y"] == 10
    head = graph.copy()
    head.cut_as_input(hidden.name)
    head.save(tmp_path)
    assert [var.name for var in scull.Graph.load(tmp_path).parameters] == ["new.b", "new.w"]
    assert scull.Model(tmp_path).run({hidden.name: [[1.0, 1.0]]})["y"] == 2


def test_gru_unit_is_a_step_of_the_gru_of_its_name():
    graph = scull.Graph()
    x = graph.input("x", [-1, 3], lod_levels=1)
    hidden = graph.input("hidden", [-1, 4])
    whole = graph.gru(x, 4, initial_hidden=hidden, name="cell")
    graph.set_outputs(whole=whole, step=graph.gru_unit(x, hidden, name="cell"))
    random = np.random.default_rng(0)
    rows = scull.Ragged(random.normal(size=(2, 3)), [0, 1, 2])
    out = graph.compile().run({"x": rows, "hidden": random.normal(size=(2, 4))})
    np.testing.assert_allclose(values(out["step"]), out["whole"].values, atol=1e-6)


def test_operators_with_several_or_declared_results():
    graph = scull.Graph()
    x = graph.input("x", [-1, 6], np.float64)
    left, right = graph.op("split", {"X": x}, ["Out", "Out"], sections=(2, 4), axis=np.int64(1))
    assert (left.shape, right.shape, right.dtype) == ((-1, 2), (-1, 4), "float64")
    weeks = scull.TensorInfo("weeks", "float64", (-1, 7), 0)
    graph.add_output("weeks", graph.op("reshape2", {"X": x}, shape=[-1, 7], declare=[weeks]))
    assert graph.compile().run({"x": np.ones((7, 6))})["weeks"].shape == (6, 7)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda g: g["absent"], ValueError, "no variable 'absent'"),
        (lambda g: g.freeze("x"), ValueError, "no parameter matches 'x'"),
        (lambda g: g.gru(g["x"], 2), ValueError, "gru.*offsets"),
        (lambda g: g.op("fft", {"X": g["x"]}), NotImplementedError, "no operator 'fft'"),
        (lambda g: g.op("relu", {"X": 3}), TypeError, "a variable or its name"),
        (lambda g: g.op("scale", {"X": g["x"]}, scale=None), TypeError, "attribute scale"),
        (lambda g: g.input("y", [2], "complex64"), TypeError, "complex64"),
        (lambda g: g.parameter("v"), ValueError, "a shape or a value"),
        (lambda g: g.set_parameter("w", [1.0]), ValueError, r"float32\[2\]"),
        (lambda g: g.compile(), ValueError, "no outputs"),
        (lambda g: g.load("no/such/model"), FileNotFoundError, "no/such/model"),
    ],
)
def test_mistakes_are_named_and_change_nothing(call, error, words):
    graph = scull.Graph()
    graph.input("x", [-1, 2])
    graph.parameter("w", [2])
    with pytest.raises(error, match=words):
        call(graph)
    assert [var.name for var in graph.variables] == ["x", "w"]
