"""The update of one parameter, and clipping. scull.Trainer does these for a whole model."""

import operator
from collections.abc import Iterable

import numpy as np

from .._convert import to_numpy
from ._call import Array, Many, Tensor, check_writable, run, run_all
from .sparse_rows import SelectedRows

_MOST_STATES = 3


class Optimizer:
    """Updates a contiguous float32 or float64 parameter in place, by a rule of Paddle 1.8.

    The rules, with their options:

        sgd
        momentum  mu, use_nesterov=False
        adam      beta1=0.9, beta2=0.999, epsilon=1e-8, lazy_mode=False
        adagrad   epsilon=1e-6
        rmsprop   decay=0.95, epsilon=1e-6, momentum=0, centered=False
        ftrl      l1=0, l2=0, lr_power=-0.5
        lamb      weight_decay=0.01, beta1=0.9, beta2=0.999, epsilon=1e-6

    `state` lists the rule's tensors, and `steps` counts the steps so far.
    """

    def __init__(self, rule: str, parameter: Tensor, **options: float) -> None:
        check_writable("the parameter", parameter)
        self._attributes = {"rule": rule, **options}
        outputs = ["State"] * _MOST_STATES
        state = run_all("optimizer_state", {"Parameter": parameter}, outputs, **self._attributes)
        self.parameter = parameter
        self.state: list[Array] = [x for x in state if x is not None]
        self.steps = 0

    def step(
        self, gradient: Tensor | SelectedRows, learning_rate: float, *, gradient_scale: float = 1.0
    ) -> None:
        """One step by gradient * gradient_scale.

        With sgd, adagrad, ftrl and lazy_mode, the rows that SelectedRows lack stay as they are.
        """
        rows, values, height = (
            gradient if isinstance(gradient, SelectedRows) else (None, gradient, 0)
        )
        for written in (self.parameter, *self.state):
            check_writable("the parameter or its state", written, rows, values, self.parameter)
        inputs = {
            "Parameter": self.parameter,
            "State": Many(self.state),
            "Rows": rows,
            "Values": values,
            "NumberAndHeight": np.array([self.steps + 1, operator.index(height)], np.int64),
            "RateAndScale": np.array([learning_rate, gradient_scale], np.float64),
        }
        run_all("optimizer_step", inputs, [], **self._attributes)
        self.steps += 1


def _norm(gradients: Iterable[Tensor | SelectedRows], max_norm: float | None) -> float:
    listed = list(gradients)
    dense = Many(g for g in listed if not isinstance(g, SelectedRows))
    sparse = [g for g in listed if isinstance(g, SelectedRows)]
    rows, values = Many(g.rows for g in sparse), Many(g.values for g in sparse)
    if max_norm is not None:
        for written in (*dense, *values):
            check_writable("a gradient", written, *dense, *rows, *values)
    inputs = {"Dense": dense, "Rows": rows, "Values": values}
    norm = run("global_norm", inputs, heights=[g.height for g in sparse], max_norm=max_norm)
    return float(to_numpy(norm, "the norm"))


def global_norm(gradients: Iterable[Tensor | SelectedRows]) -> float:
    """The L2 norm of all gradients together, after repeated rows are summed."""
    return _norm(gradients, None)


def clip_by_global_norm(gradients: Iterable[Tensor | SelectedRows], max_norm: float) -> float:
    """Scales the gradients down, in place, to a global_norm of max_norm. Returns the one they had.

    If that is smaller, or not finite, they stay as they are.
    """
    return _norm(gradients, float(max_norm))
