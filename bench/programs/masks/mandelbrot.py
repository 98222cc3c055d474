"""The Mandelbrot set, iterating only the points that have not escaped."""

from typing import Any

import numpy as np


def run() -> tuple[Any, ...]:
    x = np.linspace(-2, 0.6, 700)
    y = np.linspace(-1.2, 1.2, 500)
    C = x + 1j * y[:, None]
    Z = np.zeros_like(C)
    counts = np.zeros(C.shape, dtype=int)
    active = np.ones(C.shape, dtype=bool)
    for i in range(60):
        Z[active] = Z[active] ** 2 + C[active]
        escaped = np.abs(Z) > 2
        counts[escaped & active] = i
        active &= ~escaped
    area = active.mean() * 2.6 * 2.4
    return counts, area
