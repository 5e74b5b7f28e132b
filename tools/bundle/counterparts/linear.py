"""Counterparts from linear algebra."""

from __future__ import annotations

from functools import partial

import torch
from torch import rand

from counterparts.inputs import Table, aten, binary, unary
from torch_timer import Call


def gemm(m: int, k: int, n: int) -> Call:
    return partial(torch.mm, rand(m, k), rand(k, n))


def matmul(batch: int, m: int, k: int, n: int) -> Call:
    return partial(torch.bmm, rand(batch, m, k), rand(batch, n, k).mT)


def gemv(m: int, k: int) -> Call:
    return partial(torch.mv, rand(m, k), rand(k))


def trsm(n: int, systems: int) -> Call:
    solve = torch.linalg.solve_triangular
    return partial(solve, rand(n, n) / n, rand(n, systems), upper=False, unitriangular=True)


def fc(m: int, k: int, n: int) -> Call:
    x, weight, bias = rand(m, k), rand(k, n), rand(n)
    return lambda: torch.addmm(bias, x, weight).relu_()


def fc_grad(m: int, k: int, n: int) -> Call:
    x, weight, y, dy = rand(m, k), rand(k, n), rand(m, n), rand(m, n)

    def backward() -> object:
        dz = aten.threshold_backward.default(dy, y, 0)
        return dz @ weight.T, x.T @ dz, dz.sum(0)

    return backward


BY_NAME: Table = {
    "blas_axpy": partial(binary, lambda x, y: y.add_(x, alpha=0.5)),
    "blas_dot": partial(binary, torch.dot),
    "blas_gemm": gemm,
    "blas_gemv": gemv,
    "blas_matmul": matmul,
    "blas_trsm": trsm,
    "fc": fc,
    "fc_grad": fc_grad,
    "matrix_inverse": partial(unary, torch.linalg.inv_ex),
}
