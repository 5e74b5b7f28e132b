import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import taggers
from taggers import batches, tagger
from test_graph import PADDLE

import scull

HERE = Path(__file__).parent
needs_mpi = pytest.mark.skipif(
    not shutil.which("mpirun") or not Path(scull.__file__).with_name("libscull_mpi.so").exists(),
    reason="needs Open MPI",
)
LINE = {"x": [[1.0], [2.0]], "y": [[3.0], [6.0]]}
LONG_LINE = dict.fromkeys("xy", np.ones((1000, 1)))


def line():
    """The loss is (w x - y)^2, from w = 1."""
    g = scull.Graph()
    x, y = g.input("x", [-1, 1]), g.input("y", [-1, 1])
    g.input("unread", [-1, 1])
    guess = g.fc(x, 1, bias=False, name="line", initializer=scull.Initializer.constant(1))
    g.set_outputs(loss=g.activation(g.op("elementwise_sub", {"X": guess, "Y": y}), "square"))
    return g


def adam(dropout=0.0, **options):
    return scull.Trainer(tagger(dropout=dropout), "adam", 0.02, loss="loss", **options)


def assert_same_bits(one, other):
    np.testing.assert_equal(one.parameters(), other.parameters())


@pytest.mark.parametrize(
    ("optimizer", "options", "weight"),
    [
        ("sgd", {}, 2),  # the gradient is -10
        ("sgd", {"clip_global_norm": 5}, 1.5),
        ("momentum", {"mu": 0.5, "use_nesterov": True}, 2.5),
        ("adagrad", {"epsilon": np.float32(10)}, 1.05),
    ],
)
def test_one_step_by_hand(tmp_path, optimizer, options, weight):
    graph = line()
    graph.save(tmp_path)
    for model in (graph, tmp_path):
        trainer = scull.Trainer(model, optimizer, 0.1, **options)
        assert trainer.step(LINE) == 10
        assert trainer.get_parameter("line.w") == pytest.approx(weight)
    assert graph.get_parameter("line.w") == 1
    assert (trainer.steps, trainer.trained, trainer.rank, trainer.size) == (1, ["line.w"], 0, 1)


def test_several_batches_count_as_one_and_inputs_convert():
    trainer = scull.Trainer(line(), "sgd")
    trainer.learning_rate = 0.1
    parts = [{"x": np.array([[x]]), "y": [[3 * x]], "unread": None} for x in (1.0, 2.0)]
    assert [info.name for info in trainer.inputs] == ["x", "y"]
    assert trainer.step(parts) == 10
    assert trainer.get_parameter("line.w") == pytest.approx(2)
    assert "update" in trainer.profile(LINE)


def test_fit_learns_and_shows_progress(tmp_path, capsys):
    trainer, data = adam(freeze="gru_0*"), batches(8)
    losses = trainer.fit(data, epochs=10)
    assert len(losses) == 80 and losses[-1] < losses[7] / 20
    assert f"epoch 10/10  step 80/80  loss {losses[-1]:.6g}" in capsys.readouterr().err
    np.testing.assert_equal(trainer.get_parameter("gru_0.w"), tagger().get_parameter("gru_0.w"))
    trainer.save(tmp_path, "path")
    for model in (trainer.compile(["path"]), scull.Model(tmp_path)):
        path = model.run({"words": data[0]["words"]})["path"]
        np.testing.assert_equal(path.values, data[0]["tags"].values)
    assert len(trainer.fit(iter(data), batches_per_step=3, progress=False)) == 3
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(("every", "kept"), [(None, 5), (3, 6)])
def test_resuming_gives_the_same_bits(tmp_path, every, kept):
    data, whole, resumed = batches(5), adam(0.3), adam(0.3)
    options = {"checkpoint": tmp_path / "state", "checkpoint_every": every, "resume": True}

    def shuffled(epoch):
        return [data[index] for index in np.random.default_rng(epoch).permutation(5)]

    def interrupted(epoch):
        yield from shuffled(epoch)[: 2 if epoch else 5]
        if epoch:
            raise KeyboardInterrupt

    losses = whole.fit(shuffled, 3)
    with pytest.raises(KeyboardInterrupt):
        adam(0.3).fit(interrupted, 3, **options)
    assert resumed.fit(shuffled, 3, **options) == losses[kept:]
    assert_same_bits(resumed, whole)
    finished = adam(0.3)
    assert finished.fit(shuffled, 3, **options) == []
    assert_same_bits(finished, whole)


def test_threads_take_turns():
    shared, alone, batch = adam(), adam(), batches(1)[0]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(shared.step, [batch] * 12))
    alone.fit([batch] * 12)
    assert_same_bits(shared, alone)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda t: t.step({"x": [[1.0]]}), ValueError, "'y' is missing"),
        (lambda t: t.step({**LINE, "z": 1}), ValueError, "no input 'z'"),
        (lambda t: t.step({**LINE, "x": "text"}), TypeError, "the input 'x'"),
        (lambda t: t.step([LINE, 3]), TypeError, "a dict"),
        (lambda t: t.step({**LINE, "y": [[np.nan], [1]]}), ValueError, "step 1.*loss"),
        (lambda t: t.fit(LINE), TypeError, "a list of dicts"),
        (lambda t: t.fit([]), ValueError, "no batches"),
        (lambda t: t.fit(iter([LINE]), 2), TypeError, "one epoch"),
        (lambda t: t.fit([LINE], 0), ValueError, "epochs"),
        (lambda t: t.fit([LINE], resume=True), ValueError, "need a checkpoint"),
        (lambda t: t.fit([LINE], checkpoint="no/such/state"), OSError, "no/such/state"),
        (lambda t: t.load_checkpoint("no/such/state"), FileNotFoundError, "no/such/state"),
        (lambda t: t.load_checkpoint(__file__), scull.Error, "checkpoint"),
        (lambda t: t.compile("absent"), ValueError, "absent"),
        (lambda t: setattr(t, "learning_rate", -1), ValueError, "learning.rate"),
        (
            lambda t: scull.Trainer(line(), limits={"tensor_bytes": 64}).step(LONG_LINE),
            MemoryError,
            "tensor_bytes",
        ),
        (lambda t: scull.Trainer(line(), "adamw"), ValueError, "adamw"),
        (lambda t: scull.Trainer(line(), "adam", mu=0.9), TypeError, "'mu'.*takes beta1"),
        (lambda t: scull.Trainer(line(), lazy_mode="no"), TypeError, "True or False"),
        (lambda t: scull.Trainer(line(), "momentum"), ValueError, "mu"),
        (lambda t: scull.Trainer(tagger()), ValueError, "loss must be named"),
        (lambda t: scull.Trainer(t.compile()), TypeError, "a Graph or a path"),
    ],
)
def test_mistakes_are_named_and_change_nothing(call, error, words):
    trainer = scull.Trainer(line(), "sgd", 0.1)
    with pytest.raises(error, match=words):
        call(trainer)
    assert (trainer.steps, trainer.step(LINE)) == (0, 10)


def two_ranks(folder, *arguments):
    launcher = HERE.parent / "platform/collective/mpirun.sh"
    command = [launcher, "2", sys.executable, taggers.__file__, folder, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return [dict(np.load(folder / f"{rank}_of_2.npz")) for rank in (0, 1)], done.stderr


@needs_mpi
def test_two_ranks_reach_the_weights_of_one(tmp_path, tmp_path_factory):
    (first, second), log = two_ranks(tmp_path)
    np.testing.assert_equal(first, second)
    assert log.count("step 8/8") == 1
    folder = tmp_path_factory.mktemp("alone")
    taggers.train(folder, batches_per_step=2)
    alone = dict(np.load(folder / "0_of_1.npz"))
    assert alone.pop("failure") == first["failure"] == ""
    for name, value in alone.items():
        np.testing.assert_allclose(first[name], value, atol=1e-5)


@needs_mpi
def test_one_ranks_bad_batch_stops_both(tmp_path):
    for result in two_ranks(tmp_path, "bad")[0]:
        assert result["steps"] == 1 and "the input 'words'" in str(result["failure"])


@pytest.mark.skipif(not PADDLE, reason="needs paddle, or SCULL_PADDLE_PYTHON")
def test_paddle_loads_a_fine_tuned_model_and_agrees(tmp_path):
    tagger(dropout=0.2).save(tmp_path / "start")
    trainer, data = scull.Trainer(tmp_path / "start", "adam", 0.02, loss="loss"), batches(8)
    trainer.fit(data, epochs=3)
    trainer.save(tmp_path)
    arrays = {name: ragged.values for name, ragged in data[3].items()}
    arrays |= {f"{name}@lod0": ragged.offsets for name, ragged in data[3].items()}
    np.savez(tmp_path / "in.npz", **arrays)
    command = [PADDLE, "-I", HERE / "run_in_paddle.py", "model", "in.npz", "out.npz"]
    subprocess.run(command, cwd=tmp_path, check=True)
    theirs, ours = np.load(tmp_path / "out.npz"), trainer.compile().run(data[3])
    for way in ("executor", "predictor"):
        np.testing.assert_allclose(theirs[f"{way}/loss"], ours["loss"], 1e-4, 1e-5)
        np.testing.assert_equal(theirs[f"{way}/path"], ours["path"].values)
