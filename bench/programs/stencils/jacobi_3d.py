"""Heat in a cube with one hot face, by sweeps between two arrays."""

from typing import Any

import numpy as np


def sweep(old: Any, new: Any) -> None:
    new[1:-1, 1:-1, 1:-1] = (
        old[2:, 1:-1, 1:-1]
        + old[:-2, 1:-1, 1:-1]
        + old[1:-1, 2:, 1:-1]
        + old[1:-1, :-2, 1:-1]
        + old[1:-1, 1:-1, 2:]
        + old[1:-1, 1:-1, :-2]
    ) / 6


def run() -> tuple[Any, ...]:
    n = 70
    a = np.zeros((n, n, n))
    a[0, :, :] = 100.0
    b = a.copy()
    for _ in range(100):
        sweep(a, b)
        a, b = b, a
    return (a,)
