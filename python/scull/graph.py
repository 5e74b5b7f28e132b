"""Makes a model from layers and operators, or changes a saved one."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import as_path, reading
from ._convert import convert, to_numpy
from ._core import Initializer, Recurrence, Var, Weights, Window
from .errors import InvalidArgumentError, InvalidTypeError
from .model import Model, TensorInfo

__all__ = ["Graph", "Initializer", "Var"]

_XAVIER = Initializer.xavier()


class Graph:
    """A model that can be added to, cut, saved, compiled and trained.

    >>> graph = scull.Graph(seed=1)
    >>> words = graph.input("words", [-1, 1], "int64", lod_levels=1)
    >>> states = graph.gru(graph.embedding(words, 5000, 64), 32)
    >>> graph.set_outputs(scores=graph.fc(graph.sequence_pool(states, "max"), 2))
    >>> model = graph.compile()

    A layer called NAME has the parameters NAME.w and NAME.b, and layers of one name share them.
    Ids and labels are int64 [rows, 1]. Each call is checked at once.

    Args:
        seed: The same seed and the same calls give the same parameters.
    """

    def __init__(self, seed: int = 0) -> None:
        self._builder = _core.GraphBuilder(seed)

    @classmethod
    def load(cls, path: str | os.PathLike[str], seed: int = 0) -> "Graph":
        """A saved model, in any layout that Model reads. `seed` is for the parameters to come."""
        graph = cls()
        with reading(path):
            graph._builder = _core.GraphBuilder.load(as_path(path), seed)
        return graph

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes model.pdmodel and model.pdiparams into a folder, in place of the model it holds.

        A save that fails or is killed leaves the previous one whole. Other files stay.
        """
        self._builder.save(as_path(path))

    def compile(self, device: str = "cpu", threads: int = 0, **options: Any) -> Model:
        """A Model of the graph as it is now. It takes Model's options."""
        return Model(self._builder, device, threads, **options)

    def copy(self) -> "Graph":
        """An independent graph, which also takes the variables that this one has so far."""
        graph = type(self)()
        graph._builder = self._builder.copy()
        return graph

    __copy__ = copy

    # Variables

    @property
    def variables(self) -> list[Var]:
        """Inputs, parameters, and then results in the order in which they are computed."""
        return self._builder.variables()

    @property
    def inputs(self) -> list[Var]:
        return self._builder.inputs()

    @property
    def parameters(self) -> list[Var]:
        return self._builder.parameters()

    @property
    def outputs(self) -> dict[str, Var]:
        return dict(self._builder.outputs())

    def __getitem__(self, name: str) -> Var:
        """The variable or output of that name."""
        return self._builder.find(name)

    def __contains__(self, name: str) -> bool:
        return self._builder.has(name)

    def __repr__(self) -> str:
        inputs = ", ".join(var.name for var in self.inputs)
        return f"<scull.Graph ({inputs}) -> ({', '.join(self.outputs)})>"

    def input(
        self, name: str, shape: Sequence[int], dtype: DTypeLike = "float32", lod_levels: int = 0
    ) -> Var:
        """A new input. -1 is any size. With `lod_levels` it is a Ragged of that many rows."""
        return self._builder.add_input(name, _dtype_name(dtype), list(shape), lod_levels)

    def cut_as_input(self, var: Var | str) -> Var:
        """Makes a variable an input. What only served to compute it is left out."""
        var = self._var(var)
        self._builder.cut_as_input(var)
        return var

    def set_outputs(
        self, outputs: Mapping[str, Var | str] | None = None, /, **more: Var | str
    ) -> None:
        """Replaces the outputs. Saving, compiling and training leave out what they do not need."""
        named = {**(outputs or {}), **more}
        self._builder.set_outputs(list(named), [self._var(var) for var in named.values()])

    def add_output(self, name: str, var: Var | str) -> None:
        self._builder.add_output(name, self._var(var))

    # Parameters

    def parameter(
        self,
        name: str,
        shape: Sequence[int] | None = None,
        initializer: Initializer = _XAVIER,
        dtype: DTypeLike | None = None,
        *,
        value: ArrayLike | None = None,
    ) -> Var:
        """A parameter of that shape, shared if it exists, or a new one that copies `value`.

        Floats are float32 unless `dtype` says otherwise.
        """
        if value is None and shape is not None:
            kind = _dtype_name("float32" if dtype is None else dtype)
            return self._builder.add_parameter(name, list(shape), initializer, kind)
        if value is None or shape is not None:
            raise InvalidArgumentError(f"the parameter {name!r} needs either a shape or a value")
        array = to_numpy(value, name)
        if dtype is None:
            dtype = "float32" if array.dtype.kind == "f" else array.dtype
        return self._builder.add_value(name, convert(array, np.dtype(_dtype_name(dtype)), name))

    def get_parameter(self, name: str) -> NDArray[Any]:
        """A copy of its value."""
        return self._builder.get_parameter(name)

    def set_parameter(self, name: str, value: ArrayLike) -> None:
        """Copies a value of the same shape. Models that were compiled before keep the old one."""
        self._builder.set_parameter(name, convert(value, np.dtype(self[name].dtype), name))

    def freeze(self, *patterns: str) -> None:
        """Training will leave these parameters as they are. * stands for any characters."""
        for pattern in patterns:
            self._builder.freeze(pattern)

    def unfreeze(self, *patterns: str) -> None:
        for pattern in patterns:
            self._builder.unfreeze(pattern)

    @property
    def frozen(self) -> list[str]:
        return self._builder.frozen()

    # Operators

    def op(
        self,
        type: str,
        inputs: Mapping[str, Var | Iterable[Var]],
        outputs: str | Sequence[str] = "Out",
        /,
        *,
        declare: Sequence[TensorInfo] | None = None,
        **attributes: Any,
    ) -> Any:
        """Adds any operator, with Paddle's names for its slots and attributes.

        >>> y = graph.op("scale", {"X": x}, scale=0.5)
        >>> a, b = graph.op("split", {"X": x}, ["Out", "Out"], num=2, axis=1)

        Args:
            outputs: The slot of the result, or a list of slots for a list of results.
            declare: Each result's type, if running the operator on made-up inputs cannot tell.
        """
        slots = [outputs] if isinstance(outputs, str) else list(outputs)
        if declare is not None and len(declare) != len(slots):
            raise InvalidArgumentError(f"{type}: {len(slots)} results, but {len(declare)} declared")
        results = self._builder.add_op(
            type,
            {slot: self._vars(given) for slot, given in inputs.items()},
            {name: _attribute(name, value) for name, value in attributes.items()},
            slots,
            [(name, _dtype_name(t), list(shape), lod) for name, t, shape, lod in declare or ()],
        )
        return results[0] if isinstance(outputs, str) else results

    # Layers. paddle/fluid/inference/layers.h defines them.

    def embedding(
        self,
        ids: Var,
        vocabulary: int,
        width: int,
        *,
        is_sparse: bool = False,
        name: str = "",
        initializer: Initializer = _XAVIER,
    ) -> Var:
        """Rows of a table. With `is_sparse` its gradient holds only those that were read."""
        return self._builder.embedding(
            ids, vocabulary, width, Weights(name, initializer), is_sparse
        )

    def fc(
        self,
        x: Var,
        width: int,
        activation: str | None = None,
        *,
        bias: bool = True,
        name: str = "",
        initializer: Initializer = _XAVIER,
    ) -> Var:
        """x w + b, over the last dimension."""
        y = self._builder.fc(x, width, Weights(name, initializer), bias)
        return y if activation is None else self.activation(y, activation)

    def gru(
        self,
        x: Var,
        width: int,
        *,
        reverse: bool = False,
        initial_hidden: Var | None = None,
        name: str = "",
        initializer: Initializer = _XAVIER,
    ) -> Var:
        """The hidden states of sequences. It projects x itself, by NAME.input.w."""
        recurrence = Recurrence(reverse, initial_hidden, None)
        return self._builder.gru(x, width, Weights(name, initializer), recurrence)

    def lstm(
        self,
        x: Var,
        width: int,
        *,
        reverse: bool = False,
        initial_hidden: Var | None = None,
        initial_cell: Var | None = None,
        name: str = "",
        initializer: Initializer = _XAVIER,
    ) -> Var:
        """The hidden states of sequences. It projects x itself, by NAME.input.w."""
        recurrence = Recurrence(reverse, initial_hidden, initial_cell)
        return self._builder.lstm(x, width, Weights(name, initializer), recurrence)

    def gru_unit(
        self, x: Var, hidden: Var, *, name: str = "", initializer: Initializer = _XAVIER
    ) -> Var:
        """The next hidden state. Under the name of a gru it is one step of that layer."""
        return self._builder.gru_unit(x, hidden, Weights(name, initializer))

    def conv2d(
        self,
        x: Var,
        channels: int,
        size: int = 3,
        *,
        stride: int = 1,
        padding: int = 0,
        groups: int = 1,
        bias: bool = True,
        name: str = "",
        initializer: Initializer = _XAVIER,
    ) -> Var:
        """Images are [batch, channels, height, width]."""
        window = Window(size, stride, padding)
        return self._builder.conv2d(x, channels, window, Weights(name, initializer), groups, bias)

    def pool2d(
        self, x: Var, type: str, size: int, *, stride: int | None = None, padding: int = 0
    ) -> Var:
        """`type` is "max" or "avg". By default the windows do not overlap."""
        window = Window(size, size if stride is None else stride, padding)
        return self._builder.pool2d(x, type, window)

    def batch_norm(
        self, x: Var, *, momentum: float = 0.9, epsilon: float = 1e-5, name: str = ""
    ) -> Var:
        """Over dimension 1. It also has NAME.mean and NAME.variance."""
        return self._builder.batch_norm(x, name, momentum, epsilon)

    def dropout(self, x: Var, probability: float) -> Var:
        """It only acts in training."""
        return self._builder.dropout(x, probability)

    def layer_norm(self, x: Var, *, epsilon: float = 1e-5, name: str = "") -> Var:
        """Over the last dimension."""
        return self._builder.layer_norm(x, name, epsilon)

    def softmax(self, x: Var) -> Var:
        """Over the last dimension."""
        return self._builder.softmax(x)

    def activation(self, x: Var, type: str) -> Var:
        """`type` is "relu", "tanh", "sigmoid", "gelu" or any other operator from X to Out."""
        return self._builder.activation(x, type)

    def add(self, x: Var, y: Var) -> Var:
        """Broadcasts as NumPy does."""
        return self._builder.add(x, y)

    def concat(self, parts: Iterable[Var], axis: int = -1) -> Var:
        return self._builder.concat(list(parts), axis)

    def sequence_pool(self, x: Var, type: str) -> Var:
        """One row for each sequence: its "sum", "average", "sqrt", "max", "first" or "last"."""
        return self._builder.sequence_pool(x, type)

    def mean(self, x: Var) -> Var:
        """Of all elements."""
        return self._builder.mean(x)

    def softmax_with_cross_entropy(self, logits: Var, labels: Var) -> Var:
        """The loss of each row."""
        return self._builder.softmax_with_cross_entropy(logits, labels)

    def hierarchical_sigmoid(
        self,
        x: Var,
        labels: Var,
        classes: int,
        *,
        is_sparse: bool = False,
        name: str = "",
        initializer: Initializer = _XAVIER,
    ) -> Var:
        """The loss of each row, with the classes as the leaves of a complete binary tree."""
        weights = Weights(name, initializer)
        return self._builder.hierarchical_sigmoid(x, labels, classes, weights, is_sparse)

    def linear_chain_crf(self, emissions: Var, labels: Var, transition: str = "crf.w") -> Var:
        """The loss of each sequence. `transition` names a parameter, which is made if need be."""
        return self._builder.linear_chain_crf(emissions, labels, transition)

    def crf_decoding(self, emissions: Var, transition: str = "crf.w") -> Var:
        """The best tag of each row."""
        return self._builder.crf_decoding(emissions, transition)

    def _var(self, var: Var | str) -> Var:
        if not isinstance(var, Var | str):
            raise InvalidTypeError(f"expected a variable or its name, got {type(var).__name__}")
        return self[var] if isinstance(var, str) else var

    def _vars(self, given: Var | Iterable[Var]) -> list[Var]:
        if isinstance(given, str) or not isinstance(given, Iterable):
            return [self._var(given)]
        return [self._var(var) for var in given]


def _dtype_name(dtype: DTypeLike) -> str:
    try:
        parsed = np.dtype(dtype)
    except TypeError as error:
        raise InvalidTypeError(str(error)) from None
    if parsed.kind not in "biuf":
        raise InvalidTypeError(f"a variable holds numbers or booleans, not {parsed}")
    return str(parsed.name)


def _attribute(name: str, value: Any) -> Any:
    """A Python scalar, or a list of one kind of them."""
    array = to_numpy(value, f"the attribute {name}")
    if array.ndim > 1 or array.dtype.kind not in "biufU":
        raise InvalidTypeError(
            f"the attribute {name} must be a number, a string or a list of either, got {value!r}"
        )
    return (array.astype(np.int64) if array.ndim and array.dtype == bool else array).tolist()
