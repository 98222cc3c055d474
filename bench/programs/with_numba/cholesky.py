"""The dot products are loops, which Numba may reorder."""

from typing import Any

import numba
import numpy as np

from bench.programs.triangular.cholesky import NOISE


@numba.njit(fastmath=True)
def cholesky(A: Any) -> Any:
    L = np.zeros_like(A)
    for i in range(len(A)):
        for j in range(i + 1):
            rest = A[i, j]
            for k in range(j):
                rest -= L[i, k] * L[j, k]
            L[i, j] = np.sqrt(rest) if i == j else rest / L[j, j]
    return L


def run() -> tuple[Any, ...]:
    return (cholesky(NOISE + NOISE.T + len(NOISE) * np.eye(len(NOISE))),)
