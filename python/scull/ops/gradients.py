"""The gradient functors."""

from collections.abc import Callable
from typing import Any

from ..errors import InvalidArgumentError
from ..ragged import Ragged
from ._call import Operand, Record, Tensor, operand, result, tape


def _is_tensor(value: Any) -> bool:
    return isinstance(value, Ragged) or hasattr(value, "__dlpack__")


def _watch(value: Any, *source: int) -> Any:
    if _is_tensor(value):
        return operand(value)._replace(source=source)
    if type(value) in (list, tuple) and value and all(map(_is_tensor, value)):
        return [_watch(item, *source, i) for i, item in enumerate(value)]
    return value


def vjp(
    function: Callable[..., Any], /, *arguments: Any, **options: Any
) -> tuple[Any, Callable[..., tuple[Any, ...]]]:
    """Calls one function of scull.ops, and gives (its result, its pullback).

    >>> y, pullback = vjp(fc, x, weight, relu=True)
    >>> dx, dweight = pullback(dy)

    The pullback takes the gradient of each result that has one, and gives that of each positional
    argument, or None where there is none. It reads the arguments and results again, so leave them
    unchanged until then.
    """
    watched = [_watch(argument, i) for i, argument in enumerate(arguments)]
    records: list[Record] = []
    token = tape.set(records)
    try:
        returned = function(*watched, **options)
    finally:
        tape.reset(token)
    if len(records) != 1:
        raise InvalidArgumentError(f"vjp follows one call of scull.ops, but saw {len(records)}")
    node, operands, results, count = records[0]
    seeded = [i for i in range(count) if node.outputs[i] in node.rule().seeds]

    def pullback(*gradients: Tensor) -> tuple[Any, ...]:
        if len(gradients) != len(seeded):
            raise InvalidArgumentError(f"expected {len(seeded)} gradient(s), got {len(gradients)}")
        seeds: list[Operand | None] = [None] * len(results)
        for i, gradient in zip(seeded, gradients, strict=True):
            seeds[i] = seed = operand(gradient, "a gradient")._replace(lod=results[i].lod)
            if seed.shape != results[i].shape:
                raise InvalidArgumentError(
                    f"result {i} has the shape {results[i].shape}, but its gradient {seed.shape}"
                )
        found = node.gradients(operands, results, seeds, [x.source is not None for x in operands])
        by_source = {x.source: dx for x, dx in zip(operands, found, strict=True)}

        def gradient_of(argument: Any) -> Any:
            if isinstance(argument, Operand):
                dx = by_source.get(argument.source)
                return None if dx is None else result(dx._replace(lod=argument.lod))
            if isinstance(argument, list) and argument and isinstance(argument[0], Operand):
                return [gradient_of(item) for item in argument]
            return None

        return tuple(map(gradient_of, watched))

    return returned, pullback
