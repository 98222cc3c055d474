"""The sweep is compiled as it stands."""

from typing import Any

import numba
import numpy as np


@numba.njit
def sweep(u: Any) -> None:
    for i in range(1, len(u) - 1):
        for j in range(1, len(u) - 1):
            u[i, j] = 0.25 * (u[i + 1, j] + u[i - 1, j] + u[i, j + 1] + u[i, j - 1])


def run() -> tuple[Any, ...]:
    n = 60
    u = np.zeros((n, n))
    u[0, :] = np.sin(np.linspace(0, np.pi, n))
    changes = []
    for _ in range(50):
        old = u.copy()
        sweep(u)
        changes.append(np.abs(u - old).max())
    return u, np.array(changes)
