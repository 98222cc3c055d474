"""LU factorisation with partial pivoting, and the two triangular solves."""

from typing import Any

import numpy as np
from numpy.random import default_rng

rng = default_rng(10)
MATRIX, RIGHT = rng.normal(size=(600, 600)), rng.normal(size=600)


def factorise(A: Any) -> Any:
    n = len(A)
    order = np.arange(n)
    for k in range(n - 1):
        p: Any = k + np.argmax(np.abs(A[k:, k]))
        if p != k:
            A[[k, p]] = A[[p, k]]
            order[[k, p]] = order[[p, k]]
        A[k + 1 :, k] /= A[k, k]
        A[k + 1 :, k + 1 :] -= np.outer(A[k + 1 :, k], A[k, k + 1 :])
    return order


def solve(LU: Any, b: Any) -> Any:
    x = b.copy()
    for i in range(len(x)):
        x[i] -= LU[i, :i] @ x[:i]
    for i in reversed(range(len(x))):
        x[i] = (x[i] - LU[i, i + 1 :] @ x[i + 1 :]) / LU[i, i]
    return x


def run() -> tuple[Any, ...]:
    LU = np.array(MATRIX)
    order = factorise(LU)
    return LU, order, solve(LU, np.array(RIGHT)[order])
