"""The right-hand side and the integrator are compiled, and still use small arrays."""

from typing import Any

import numba
import numpy as np


@numba.njit
def lorenz(state: Any) -> Any:
    x, y, z = state
    return np.array([10.0 * (y - x), x * (28.0 - z) - y, x * y - 8 / 3 * z])


@numba.njit
def rk4(t: Any) -> Any:
    y = np.ones((len(t), 3))
    for i in range(len(t) - 1):
        h = t[i + 1] - t[i]
        k1 = lorenz(y[i])
        k2 = lorenz(y[i] + h / 2 * k1)
        k3 = lorenz(y[i] + h / 2 * k2)
        k4 = lorenz(y[i] + h * k3)
        y[i + 1] = y[i] + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return y


def run() -> tuple[Any, ...]:
    return (rk4(np.linspace(0, 10, 4001)),)
