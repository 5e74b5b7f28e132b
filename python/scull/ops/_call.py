"""From a Python function's arguments to one node of the C++ library, and back."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from .. import _core
from .._arguments import as_count
from .._arrays import pack, unpack
from .._convert import convert, is_foreign, is_on_gpu, to_numpy
from ..errors import InvalidArgumentError, InvalidTypeError, UnsupportedError

# An argument: a NumPy array or what converts to one, a DLPack tensor, or a Ragged of either.
Tensor: TypeAlias = Any
# A result: a NumPy array, on a GPU a DLPack tensor, or a Ragged of either.
Array: TypeAlias = Any

_K = TypeVar("_K")
_V = TypeVar("_V")

# As framework/type_codes.h numbers them.
_TYPE_CODES = {
    "bool": 0,
    "int16": 1,
    "int32": 2,
    "int64": 3,
    "float16": 4,
    "float32": 5,
    "float64": 6,
    "uint8": 20,
    "int8": 21,
    "bfloat16": 22,
}
# The same types by dtype.char, which is far quicker to read than dtype.name.
_TYPE_CHARACTERS = "?hilqefdBb"
_GRAD = "@GRAD"
_MOST_KERNELS_KEPT = 512

_threads = 0


def set_num_threads(threads: int) -> None:
    """Sets how many CPU threads a call may use. The default, 0, is all that the process may."""
    global _threads
    _threads = as_count("threads", threads)


class Many(tuple[Any, ...]):
    """The tensors of a slot that takes several. A plain list would be one tensor's elements."""


class Operand(NamedTuple):
    """A tensor in a form that _core can borrow."""

    values: Any
    lod: _core.Lod | None = None
    # Where it is among the arguments that vjp differentiates by.
    source: tuple[int, ...] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        shape = getattr(self.values, "shape", None)
        return tuple(_core.shape_of(self.values) if shape is None else shape)


def operand(value: Tensor, name: str = "an argument") -> Operand:
    """Copies only host memory that is strided, misaligned or in the other byte order."""
    if isinstance(value, Operand):
        return value
    values, lod = unpack(value)
    # NumPy cannot hold these two kinds.
    if not (is_foreign(values) and (is_on_gpu(values) or _core.is_bfloat16(values))):
        values = to_numpy(values, name)
        flags, dtype = values.flags, values.dtype
        if dtype.char not in _TYPE_CHARACTERS:
            raise InvalidTypeError(f"{name} has the unsupported type {dtype}")
        if not (flags.c_contiguous and flags.aligned and dtype.isnative):
            values = np.array(values, dtype.newbyteorder("="), order="C")
    return Operand(values, lod)


def check_writable(name: str, written: Tensor, *beside: Tensor) -> None:
    """Raises unless a call with the arguments `beside` would write to it, and not to a copy."""
    if is_on_gpu(written):
        return
    array = to_numpy(written, name)
    if not (hasattr(written, "__dlpack__") and array.flags.carray and array.dtype.isnative):
        raise InvalidArgumentError(f"{name} must be a writable, contiguous array")
    if any(map(is_on_gpu, beside)):
        raise InvalidArgumentError(f"{name} is on the host, but another argument is on a GPU")


def lod_of(offsets: Any) -> _core.Lod:
    return _core.Lod([convert(offsets, np.dtype(np.int64), "offsets").reshape(-1)])


def result(value: Operand) -> Array:
    return pack(value.values, value.lod)


def number_like(number: Tensor | float, other: Tensor) -> Tensor:
    """A Python number in the other's type, which it must fit. A tensor stays as it is."""
    if not isinstance(number, int | float):
        return number
    values = operand(other).values
    if is_foreign(values):
        if isinstance(number, np.generic):  # np.float64 is a float too, but has its type
            return number
        raise InvalidTypeError("beside a GPU or bfloat16 tensor, a number must be an array")
    if isinstance(number, float) and values.dtype.kind != "f":
        raise InvalidTypeError(f"{number} is a float, but the tensor holds {values.dtype}")
    return np.asarray(number, values.dtype)


def choose(name: str, key: _K, choices: Mapping[_K, _V]) -> _V:
    if key not in choices:
        raise InvalidArgumentError(f"{name} must be one of {list(choices)}, got {key!r}")
    return choices[key]


def type_code(dtype: Any) -> int:
    return choose("dtype", dtype if dtype == "bfloat16" else np.dtype(dtype).name, _TYPE_CODES)


def _attribute(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, int | float | str):
        return value
    return tuple(map(operator.index, value))


def _device(operands: Sequence[Operand]) -> str:
    gpus = {x.values.__dlpack_device__()[1] for x in operands if is_on_gpu(x.values)}
    if len(gpus) > 1:
        raise InvalidArgumentError(f"the arguments must be on one GPU, got {sorted(gpus)}")
    return f"gpu:{gpus.pop()}" if gpus else "cpu"


class Rule(NamedTuple):
    """The slots of an operator's gradient, as `Gradient` in framework/registry.h has them."""

    of: list[str]
    seeds: list[str]
    keeps: list[str]


class Node(NamedTuple):
    """An operator with its attributes, and a slot for each of its tensors."""

    type: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    # Each with its repr, which tells the cache that 1, 1.0 and True, or 0.0 and -0.0, differ.
    attributes: tuple[tuple[str, Any, str], ...]

    @classmethod
    def of(
        cls, type: str, inputs: Iterable[str], outputs: Iterable[str], attributes: Mapping[str, Any]
    ) -> Node:
        """Leaves out the attributes that are None."""
        plain = [(name, _attribute(v)) for name, v in attributes.items() if v is not None]
        return cls(type, tuple(inputs), tuple(outputs), tuple((n, v, repr(v)) for n, v in plain))

    def build(self, device: str, constants: Mapping[str, Any] | None = None) -> _core.Kernel:
        attributes = {name: value for name, value, _ in self.attributes}
        arrays = dict(constants or {})
        return _core.Kernel(self.type, attributes, self.inputs, self.outputs, arrays, device)

    def run(
        self,
        operands: Sequence[Operand],
        threads: int | None = None,
        kernel: _core.Kernel | None = None,
    ) -> list[Operand]:
        device = _device(operands)
        # nce counts its calls in order to draw anew, so only a fresh one draws what its seed says.
        kernel = kernel or (self.build(device) if self.type == "nce" else _cached(self, device))
        pairs = [(x.values, x.lod) for x in operands]
        if device != "cpu":
            stream = _core.stream_of(device)
            pairs = [(v.__dlpack__(stream=stream) if is_on_gpu(v) else v, lod) for v, lod in pairs]
        return [Operand(*x) for x in kernel.run(pairs, _threads if threads is None else threads)]

    def rule(self) -> Rule:
        slots = _core.gradient_rule(self.type)
        if slots is None:
            raise UnsupportedError(f"{self.type} has no gradient")
        return Rule(*slots)

    def keeping(self) -> Node:
        """The same node, with the further outputs that its gradient reads at the end."""
        extra = [slot for slot in self.rule().keeps if slot not in self.outputs]
        return self._replace(outputs=(*self.outputs, *extra))

    def gradients(
        self,
        operands: Sequence[Operand],
        results: Sequence[Operand | None],
        seeds: Sequence[Operand | None],
        wanted: Sequence[bool],
        threads: int | None = None,
    ) -> list[Operand | None]:
        """The gradient of each wanted input that has one, for a node that `keeping` gave.

        results and seeds match the outputs. Only the results that the rule keeps are read.
        """
        rule = self.rule()
        given = list(zip(self.inputs, operands, strict=True))
        for slot, value, seed in zip(self.outputs, results, seeds, strict=True):
            if value is not None and value.values is not None and slot in rule.keeps:
                given.append((slot, value))
            if seed is not None and slot in rule.seeds:
                given.append((slot + _GRAD, seed))
        # A slot gets all of its gradients or none.
        slots = {s for s, flag in zip(self.inputs, wanted, strict=True) if flag and s in rule.of}
        if not slots:
            return [None] * len(operands)
        back = self._replace(
            type=f"{self.type}_grad",
            inputs=tuple(slot for slot, _ in given),
            outputs=tuple(slot + _GRAD for slot in self.inputs if slot in slots),
        )
        found = iter(back.run([value for _, value in given], threads))
        return [
            Operand(next(found).values, x.lod) if slot in slots else None
            for slot, x in zip(self.inputs, operands, strict=True)
        ]


@functools.lru_cache(_MOST_KERNELS_KEPT)
def _cached(node: Node, device: str) -> _core.Kernel:
    return node.build(device)


class Record(NamedTuple):
    """A call that vjp has seen. Its caller got the first `returned` results."""

    node: Node
    operands: list[Operand]
    results: list[Operand]
    returned: int


tape: ContextVar[list[Record] | None] = ContextVar("tape", default=None)


def flatten(inputs: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """(slot, tensor) for each tensor that is given."""
    return [
        (slot, value)
        for slot, given in inputs.items()
        if given is not None
        for value in (given if isinstance(given, Many) else (given,))
    ]


def run_all(
    type: str, inputs: Mapping[str, Any], outputs: Sequence[str], /, **attributes: Any
) -> tuple[Array, ...]:
    """Runs an operator. An input or an attribute that is None is absent."""
    given = flatten(inputs)
    operands = [operand(value, f"{type}: {slot}") for slot, value in given]
    node = Node.of(type, [slot for slot, _ in given], outputs, attributes)
    records = tape.get()
    if records is not None:
        node = node.keeping()
    results = node.run(operands)
    if records is not None:
        records.append(Record(node, operands, results, len(outputs)))
    return tuple(map(result, results[: len(outputs)]))


def run(type: str, inputs: Mapping[str, Any], output: str = "Out", /, **attributes: Any) -> Array:
    """run_all for one output."""
    return run_all(type, inputs, [output], **attributes)[0]
