"""What needs a process of its own: imports, the command, other frameworks and fork."""

import importlib.util
import subprocess
import sys
import textwrap

import numpy as np
import programs
import pytest

import scull

# Large enough for both threads. Only ops.gemm calls OpenBLAS.
PRODUCTS = """
import numpy as np
import scull

models = [scull.Model(dtype, threads=2) for dtype in ("float32", "float64")]

def multiply(models=models):
    a = np.ones((200, 200))
    assert all((model.run({"a": a, "b": a})["c"] == 200).all() for model in models)
    assert (scull.ops.gemm(a, a) == 200).all()

multiply()
"""


@pytest.fixture
def python(tmp_path):
    for dtype in ("float32", "float64"):
        programs.save_product(tmp_path / dtype, dtype)

    def run(*arguments, status=0):
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == status, done.stderr
        return done

    return run


def test_import_is_silent_and_needs_only_numpy(python):
    script = """
        import sys, numpy
        before = set(sys.modules)
        import scull
        added = set(sys.modules) - before
        assert not added & {"scull.lac", "scull.ops", "scull.torch"}
        packages = {name.split(".")[0] for name in added}
        assert packages - sys.stdlib_module_names <= {"scull", "numpy"}
    """
    done = python("-W", "error", "-c", textwrap.dedent(script))
    assert done.stdout + done.stderr == ""


def test_the_command(python, tmp_path):
    assert python("-m", "scull", "--version").stdout == f"scull {scull.__version__}\n"
    np.savez(tmp_path / "in.npz", a=np.eye(2), b=np.full((2, 1), 3.0))
    python("-m", "scull", "run", "float64", "--inputs=in.npz", "--outputs=out.npz")
    assert np.load(tmp_path / "out.npz")["c"].tolist() == [[3], [3]]
    assert "absent" in python("-m", "scull", "inspect", "absent", status=1).stderr
    assert "unknown command" in python("-m", "scull", "row", status=2).stderr


def test_a_forked_child_runs_old_and_new_models(python):
    script = """
        import os, signal, sys
        child = os.fork()
        if child == 0:
            signal.alarm(60)
            multiply()
            multiply([scull.Model("float32", threads=2)])
            sys.exit(0)  # which also destroys the parent's models
        multiply()
        assert os.waitpid(child, 0)[1] == 0
    """
    python("-c", PRODUCTS + textwrap.dedent(script))


@pytest.mark.parametrize("scull_first", [True, False])
@pytest.mark.parametrize("framework", ["torch", "paddle"])
def test_shares_a_process_with(python, framework, scull_first):
    # The folder of C++ sources passes for a package called paddle, but one with no origin.
    if getattr(importlib.util.find_spec(framework), "origin", None) is None:
        pytest.skip(f"{framework} is not installed")
    theirs = f"import {framework} as other\nones = other.ones([200, 200])\nones @ ones\n"
    both = """
        assert float((ones @ ones).mean()) == 200
        assert (models[0].run({"a": ones, "b": ones})["c"] == 200).all()
        multiply()
        try:
            scull.Model("absent")
        except FileNotFoundError:
            print("caught")
    """
    script = (PRODUCTS + theirs if scull_first else theirs + PRODUCTS) + textwrap.dedent(both)
    assert "caught" in python("-c", script).stdout
