"""Three species diffuse in one array. Functions write each through a view, boundaries last."""

from typing import Any

import numpy as np


def apply_bc(q: Any) -> None:
    q[0, :] = q[1, :]
    q[-1, :] = q[-2, :]
    q[:, 0] = 1.0
    q[:, -1] = 0.0


def diffuse(q: Any, alpha: float) -> None:
    q[1:-1, 1:-1] += alpha * (
        q[2:, 1:-1] + q[:-2, 1:-1] + q[1:-1, 2:] + q[1:-1, :-2] - 4 * q[1:-1, 1:-1]
    )


def run() -> tuple[Any, ...]:
    n = 200
    state = np.zeros((3, n, n))
    state[:, 80:120, 80:120] = 2.0
    alphas = [0.1, 0.2, 0.24]
    for _ in range(300):
        for s in range(3):
            diffuse(state[s], alphas[s])
            apply_bc(state[s])
    return (state,)
