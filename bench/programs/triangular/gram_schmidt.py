"""QR factorisation by modified Gram-Schmidt, one pair of columns at a time."""

from typing import Any

import numpy as np
from numpy.random import default_rng

MATRIX = default_rng(11).normal(size=(400, 240))


def run() -> tuple[Any, ...]:
    A = np.array(MATRIX)
    m, n = A.shape
    Q, R = np.zeros((m, n)), np.zeros((n, n))
    for k in range(n):
        R[k, k] = np.sqrt(np.sum(A[:, k] ** 2))
        Q[:, k] = A[:, k] / R[k, k]
        for j in range(k + 1, n):
            R[k, j] = Q[:, k] @ A[:, j]
            A[:, j] -= R[k, j] * Q[:, k]
    return Q, R
