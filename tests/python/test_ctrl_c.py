"""Ctrl-C stops each call that would take a minute, and leaves its object usable."""

import os
import signal
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest
from test_lac_train import SEG_TAGS, TOKENS, untrained

import scull
from scull.lac import LAC

SIDE, PRODUCTS = 2048, 300  # 5 TFLOP
PATIENCE_SECONDS = 10
SMALL, LARGE = ({"x": np.eye(side, dtype=np.float32)} for side in (2, SIDE))


@contextmanager
def stopped_by_ctrl_c(handler=signal.default_int_handler):
    previous = signal.signal(signal.SIGINT, handler)
    timer = threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT])
    start = time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, previous)
    assert time.monotonic() - start < PATIENCE_SECONDS


def power(graph, square):
    y = square
    for _ in range(PRODUCTS):
        y = graph.op("matmul_v2", {"X": y, "Y": square})
    return y


def slow_graph():
    """For an identity matrix, y is x + b."""
    graph = scull.Graph()
    bias = graph.parameter("b", value=[0.0])
    graph.set_outputs(y=graph.add(power(graph, graph.input("x", [-1, -1])), bias))
    return graph


def slow_trainer():
    """Each step takes 1 from b."""
    return scull.Trainer(slow_graph(), "sgd", 1, threads=1)


@pytest.fixture
def lac(tmp_path):
    """Its time grows with the cube of a text's length."""
    untrained(tmp_path / "old", SEG_TAGS)
    graph = scull.Graph()
    words = graph.input("words", [-1, 1], "int64", lod_levels=1)
    scores = graph.embedding(words, len(TOKENS), len(SEG_TAGS))
    pairs = graph.op("matmul_v2", {"X": scores, "Y": scores}, trans_y=True)
    zeros = power(graph, graph.op("scale", {"X": pairs}, scale=0.0))
    zeros = graph.op("reduce_sum", {"X": zeros}, dim=[1], keep_dim=True)
    graph.set_outputs(path=graph.crf_decoding(graph.add(scores, zeros), "crfw"))
    graph.save(tmp_path / "old/model")
    return LAC(tmp_path / "old", threads=1)


def test_model_run():
    model = slow_graph().compile(threads=1)
    with stopped_by_ctrl_c():
        model.run(LARGE)
    assert model.run(SMALL)["y"].tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("call", "finished"),
    [
        (lambda trainer: trainer.step(LARGE), 0),
        (lambda trainer: trainer.step([SMALL, LARGE]), 0),
        (lambda trainer: trainer.fit([SMALL, SMALL, LARGE], progress=False), 2),
    ],
    ids=["step", "several batches", "fit"],
)
def test_trainer(call, finished):
    trainer = slow_trainer()
    with stopped_by_ctrl_c():
        call(trainer)
    assert (trainer.steps, trainer.get_parameter("b")) == (finished, -finished)
    assert trainer.step([SMALL, SMALL]) == 0.5 - finished
    assert trainer.get_parameter("b") == -finished - 1


def test_a_handler_within_a_step_may_save_but_not_change_the_trainer(tmp_path):
    trainer = slow_trainer()
    trainer.step(SMALL)

    def handler(*_):
        trainer.save_checkpoint(tmp_path / "state")
        with pytest.raises(scull.Error, match="middle of a step"):
            trainer.step(SMALL)
        with pytest.raises(scull.Error, match="middle of a step"):
            trainer.load_checkpoint(tmp_path / "state")
        raise KeyboardInterrupt

    with stopped_by_ctrl_c(handler):
        trainer.step(LARGE)
    trainer.step(SMALL)
    trainer.load_checkpoint(tmp_path / "state")
    assert (trainer.steps, trainer.get_parameter("b")) == (1, -1)


def test_quantize(tmp_path):
    graph = slow_graph()
    graph.add_output("z", graph.fc(graph.input("row", [-1, 64]), 64))
    graph.save(tmp_path / "float")
    row = {"row": np.ones((1, 64))}
    with stopped_by_ctrl_c():
        scull.quantize(tmp_path / "float", tmp_path / "int8", LARGE | row, threads=1)
    assert not (tmp_path / "int8").exists()
    report = scull.quantize(tmp_path / "float", tmp_path / "int8", SMALL | row)
    assert report.outputs["y"].max_error == 0


def test_lac_run(lac):
    before = lac.run("春天花朵开了")
    with stopped_by_ctrl_c():
        lac.run("花" * SIDE)
    assert lac.run("春天花朵开了") == before


def test_lac_train(lac, tmp_path):
    before = lac.run("春天花朵开了")
    (tmp_path / "text").write_text("花 " * SIDE, "utf-8")
    with stopped_by_ctrl_c():
        lac.train(tmp_path / "new", tmp_path / "text", thread_num=1)
    assert not (tmp_path / "new").exists()
    assert lac.run("春天花朵开了") == before
