"""Gray-Scott reaction and diffusion, on views of the interior that live for the whole run."""

from typing import Any

import numpy as np
from numpy.random import default_rng


def run() -> tuple[Any, ...]:
    n = 256
    Du, Dv, F, k = 0.16, 0.08, 0.060, 0.062
    U = np.zeros((n + 2, n + 2))
    V = np.zeros((n + 2, n + 2))
    u, v = U[1:-1, 1:-1], V[1:-1, 1:-1]
    r = 20
    u[...] = 1.0
    U[n // 2 - r : n // 2 + r, n // 2 - r : n // 2 + r] = 0.50
    V[n // 2 - r : n // 2 + r, n // 2 - r : n // 2 + r] = 0.25
    rng = default_rng(3)
    u += 0.05 * np.array(rng.random((n, n)))
    v += 0.05 * np.array(rng.random((n, n)))
    for _ in range(300):
        Lu = U[0:-2, 1:-1] + U[1:-1, 0:-2] - 4 * U[1:-1, 1:-1] + U[1:-1, 2:] + U[2:, 1:-1]
        Lv = V[0:-2, 1:-1] + V[1:-1, 0:-2] - 4 * V[1:-1, 1:-1] + V[1:-1, 2:] + V[2:, 1:-1]
        uvv = u * v * v
        u += Du * Lu - uvv + F * (1 - u)
        v += Dv * Lv + uvv - (F + k) * v
    return U, V
