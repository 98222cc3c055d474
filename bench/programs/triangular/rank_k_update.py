"""A symmetric rank-k update of the lower triangle of a matrix."""

from typing import Any

import numpy as np
from numpy.random import default_rng

rng = default_rng(12)
SQUARE, FACTOR = rng.random((300, 300)), rng.random((300, 200))


def run() -> tuple[Any, ...]:
    C, A = np.array(SQUARE), np.array(FACTOR)
    alpha, beta = 0.7, 1.3
    for i in range(len(C)):
        C[i, : i + 1] *= beta
        for k in range(A.shape[1]):
            C[i, : i + 1] += alpha * A[i, k] * A[: i + 1, k]
    return (C,)
