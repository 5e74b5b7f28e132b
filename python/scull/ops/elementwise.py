"""Functions of one or two elements at a time. Two operands share a type and broadcast."""

import math
from typing import Any

from ._call import Array, Tensor, number_like, run, type_code


def _binary(operator: str, x: Tensor | float, y: Tensor | float) -> Array:
    return run(operator, {"X": number_like(x, y), "Y": number_like(y, x)})


def add(x: Tensor | float, y: Tensor | float) -> Array:
    """x + y."""
    return _binary("elementwise_add", x, y)


def subtract(x: Tensor | float, y: Tensor | float) -> Array:
    """x - y."""
    return _binary("elementwise_sub", x, y)


def multiply(x: Tensor | float, y: Tensor | float) -> Array:
    """x * y."""
    return _binary("elementwise_mul", x, y)


def divide(x: Tensor | float, y: Tensor | float) -> Array:
    """x / y. Integers round toward zero."""
    return _binary("elementwise_div", x, y)


def floor_divide(x: Tensor | float, y: Tensor | float) -> Array:
    """x // y."""
    return _binary("elementwise_floordiv", x, y)


def remainder(x: Tensor | float, y: Tensor | float) -> Array:
    """x % y, with the sign of y."""
    return _binary("elementwise_mod", x, y)


def power(x: Tensor | float, y: Tensor | float) -> Array:
    """x ** y."""
    return _binary("elementwise_pow", x, y)


def maximum(x: Tensor | float, y: Tensor | float) -> Array:
    """The larger of x and y."""
    return _binary("elementwise_max", x, y)


def minimum(x: Tensor | float, y: Tensor | float) -> Array:
    """The smaller of x and y."""
    return _binary("elementwise_min", x, y)


def equal(x: Tensor | float, y: Tensor | float) -> Array:
    """x == y."""
    return _binary("equal", x, y)


def not_equal(x: Tensor | float, y: Tensor | float) -> Array:
    """x != y."""
    return _binary("not_equal", x, y)


def less(x: Tensor | float, y: Tensor | float) -> Array:
    """x < y."""
    return _binary("less_than", x, y)


def less_equal(x: Tensor | float, y: Tensor | float) -> Array:
    """x <= y."""
    return _binary("less_equal", x, y)


def greater(x: Tensor | float, y: Tensor | float) -> Array:
    """x > y."""
    return _binary("greater_than", x, y)


def greater_equal(x: Tensor | float, y: Tensor | float) -> Array:
    """x >= y."""
    return _binary("greater_equal", x, y)


def logical_and(x: Tensor | float, y: Tensor | float) -> Array:
    """x and y."""
    return _binary("logical_and", x, y)


def logical_or(x: Tensor | float, y: Tensor | float) -> Array:
    """x or y."""
    return _binary("logical_or", x, y)


def logical_xor(x: Tensor | float, y: Tensor | float) -> Array:
    """x or y, but not both."""
    return _binary("logical_xor", x, y)


def logical_not(x: Tensor) -> Array:
    """Whether x is false."""
    return run("logical_not", {"X": x})


def absolute(x: Tensor) -> Array:
    """|x|."""
    return run("abs", {"X": x})


def square(x: Tensor) -> Array:
    """x * x."""
    return run("square", {"X": x})


def floor(x: Tensor) -> Array:
    """The largest whole number not above x."""
    return run("floor", {"X": x})


def ceil(x: Tensor) -> Array:
    """The smallest whole number not below x."""
    return run("ceil", {"X": x})


def exp(x: Tensor) -> Array:
    """e ** x."""
    return run("exp", {"X": x})


def log(x: Tensor) -> Array:
    """The natural logarithm."""
    return run("log", {"X": x})


def sqrt(x: Tensor) -> Array:
    """The square root."""
    return run("sqrt", {"X": x})


def rsqrt(x: Tensor) -> Array:
    """1 / sqrt(x)."""
    return run("rsqrt", {"X": x})


def reciprocal(x: Tensor) -> Array:
    """1 / x."""
    return run("reciprocal", {"X": x})


def relu(x: Tensor) -> Array:
    """max(x, 0)."""
    return run("relu", {"X": x})


def sigmoid(x: Tensor) -> Array:
    """1 / (1 + exp(-x))."""
    return run("sigmoid", {"X": x})


def tanh(x: Tensor) -> Array:
    """The hyperbolic tangent."""
    return run("tanh", {"X": x})


def swish(x: Tensor) -> Array:
    """x * sigmoid(x), also known as SiLU."""
    return run("silu", {"X": x})


def hard_swish(x: Tensor) -> Array:
    """x * clip(x + 3, 0, 6) / 6."""
    return run("hard_swish", {"X": x})


def gelu(x: Tensor, *, approximate: bool = False) -> Array:
    """x times the normal distribution function of x, or its approximation by tanh."""
    return run("gelu", {"X": x}, approximate=approximate)


def leaky_relu(x: Tensor, slope: float = 0.01) -> Array:
    """x where it is positive, and else slope * x."""
    return run("leaky_relu", {"X": x}, alpha=slope)


def hard_sigmoid(x: Tensor, slope: float = 0.2, offset: float = 0.5) -> Array:
    """clip(slope * x + offset, 0, 1)."""
    return run("hard_sigmoid", {"X": x}, slope=slope, offset=offset)


def prelu(x: Tensor, slope: Tensor, mode: str = "channel", *, layout: str = "NCHW") -> Array:
    """leaky_relu with one slope for "all", for each "channel", or for each "element" of a row."""
    return run("prelu", {"X": x, "Alpha": slope}, mode=mode, data_format=layout)


def clip(x: Tensor, low: float = -math.inf, high: float = math.inf) -> Array:
    """min(max(x, low), high)."""
    return run("clip", {"X": x}, min=low, max=high)


def scale(x: Tensor, factor: float, bias: float = 0.0) -> Array:
    """factor * x + bias."""
    return run("scale", {"X": x}, scale=factor, bias=bias)


def mix(weight: Tensor, x: Tensor, y: Tensor) -> Array:
    """weight * x + (1 - weight) * y, for three floats of one shape, on one CPU thread."""
    return run("vec_cross", {"Weight": weight, "X": x, "Y": y})


def where(condition: Tensor, x: Tensor, y: Tensor) -> Array:
    """x where the condition holds, and else y."""
    return run("where", {"Condition": condition, "X": x, "Y": y})


def cast(x: Tensor, dtype: Any) -> Array:
    """x as another element type."""
    return run("cast", {"X": x}, out_dtype=type_code(dtype))
