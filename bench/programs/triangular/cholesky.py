"""Cholesky's factorisation, by a dot product for each element."""

from typing import Any

import numpy as np
from numpy.random import default_rng

NOISE = default_rng(9).random((400, 400))


def cholesky(A: Any) -> Any:
    n = len(A)
    L = np.zeros_like(A)
    for i in range(n):
        for j in range(i):
            L[i, j] = (A[i, j] - np.dot(L[i, :j], L[j, :j])) / L[j, j]
        L[i, i] = np.sqrt(A[i, i] - np.dot(L[i, :i], L[i, :i]))
    return L


def run() -> tuple[Any, ...]:
    noise = np.array(NOISE)
    return (cholesky(noise + noise.T + len(noise) * np.eye(len(noise))),)
