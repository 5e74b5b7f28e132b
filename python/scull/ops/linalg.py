"""Linear algebra. All but matmul and inverse call OpenBLAS, cuBLAS or rocBLAS."""

from ._call import Array, Tensor, run


def matmul(x: Tensor, y: Tensor, *, transpose_x: bool = False, transpose_y: bool = False) -> Array:
    """x @ y, as numpy.matmul."""
    return run("matmul_v2", {"X": x, "Y": y}, trans_x=transpose_x, trans_y=transpose_y)


def gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transpose_a: bool = False,
    transpose_b: bool = False,
) -> Array:
    """alpha * a @ b + beta * c, for matrices or batches of them."""
    inputs = {"A": a, "B": b, "C": c}
    return run("gemm", inputs, alpha=alpha, beta=beta, trans_a=transpose_a, trans_b=transpose_b)


def gemv(
    a: Tensor,
    x: Tensor,
    y: Tensor | None = None,
    *,
    alpha: float = 1.0,
    beta: float = 1.0,
    transpose: bool = False,
) -> Array:
    """alpha * a @ x + beta * y, for a matrix and vectors."""
    return run("gemv", {"A": a, "X": x, "C": y}, alpha=alpha, beta=beta, transpose=transpose)


def trsm(
    a: Tensor,
    b: Tensor,
    *,
    upper: bool = False,
    right: bool = False,
    transpose: bool = False,
    unit_diagonal: bool = False,
) -> Array:
    """The x with a @ x = b, or with `right` x @ a = b. Reads one triangle of a."""
    return run(
        "trsm", {"A": a, "B": b}, upper=upper, right=right, transpose=transpose, unit=unit_diagonal
    )


def axpy(alpha: float, x: Tensor, y: Tensor) -> Array:
    """alpha * x + y, for one shape."""
    return run("axpy", {"X": x, "Y": y}, alpha=alpha)


def dot(x: Tensor, y: Tensor) -> Array:
    """The sum of x * y over all elements."""
    return run("dot", {"X": x, "Y": y})


def asum(x: Tensor) -> Array:
    """The sum of |x| over all elements."""
    return run("asum", {"X": x})


def inverse(x: Tensor) -> Array:
    """The inverse of each matrix of [..., n, n]. A singular one is an error."""
    return run("inverse", {"Input": x}, "Output")
