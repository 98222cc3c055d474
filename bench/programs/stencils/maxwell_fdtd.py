"""Electromagnetic waves on a staggered grid, from a point source and past a dielectric block."""

from typing import Any

import numpy as np


def run() -> tuple[Any, ...]:
    nx, ny, steps = 300, 400, 250
    ez = np.zeros((nx, ny))
    hx = np.zeros((nx, ny - 1))
    hy = np.zeros((nx - 1, ny))
    eps = np.ones((nx, ny))
    eps[170:220, 150:250] = 4.0
    probe = np.zeros(steps)
    for t in range(steps):
        hx -= 0.5 * (ez[:, 1:] - ez[:, :-1])
        hy += 0.5 * (ez[1:, :] - ez[:-1, :])
        curl = hy[1:, 1:-1] - hy[:-1, 1:-1] - hx[1:-1, 1:] + hx[1:-1, :-1]
        ez[1:-1, 1:-1] += 0.5 * curl / eps[1:-1, 1:-1]
        ez[nx // 2, ny // 2] += np.sin(0.2 * t)
        probe[t] = ez[180, 200]
    return ez, hx, hy, probe
