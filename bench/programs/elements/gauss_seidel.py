"""Laplace's equation by Gauss-Seidel sweeps, with the largest change in each."""

from typing import Any

import numpy as np


def run() -> tuple[Any, ...]:
    n = 60
    u = np.zeros((n, n))
    u[0, :] = np.sin(np.linspace(0, np.pi, n))
    changes = []
    for _ in range(50):
        old = u.copy()
        for i in range(1, n - 1):
            for j in range(1, n - 1):
                u[i, j] = 0.25 * (u[i + 1, j] + u[i - 1, j] + u[i, j + 1] + u[i, j - 1])
        changes.append(np.abs(u - old).max())
    return u, np.array(changes)
