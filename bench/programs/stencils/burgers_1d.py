"""Burgers' equation on a ring of 2,000 points, for many short steps."""

from typing import Any

import numpy as np


def run() -> tuple[Any, ...]:
    n, nu = 2000, 0.01
    dx = 2 * np.pi / n
    dt = 0.2 * dx**2 / nu
    u = 1.5 + np.sin(np.arange(n) * dx)
    for _ in range(8000):
        un = u.copy()
        u[1:-1] = (
            un[1:-1]
            - un[1:-1] * dt / dx * (un[1:-1] - un[:-2])
            + nu * dt / dx**2 * (un[2:] - 2 * un[1:-1] + un[:-2])
        )
        u[0] = u[-2]
        u[-1] = u[1]
    return (u,)
