"""The Lorenz system by Runge-Kutta, on a vector of three elements."""

from typing import Any

import numpy as np


def lorenz(t: Any, state: Any, sigma: float = 10.0, rho: float = 28.0, beta: float = 8 / 3) -> Any:
    x, y, z = state
    return np.array([sigma * (y - x), x * (rho - z) - y, x * y - beta * z])


def rk4(f: Any, y0: Any, t: Any) -> Any:
    y = np.zeros((len(t), len(y0)))
    y[0] = y0
    for i in range(len(t) - 1):
        h = t[i + 1] - t[i]
        k1 = f(t[i], y[i])
        k2 = f(t[i] + h / 2, y[i] + h / 2 * k1)
        k3 = f(t[i] + h / 2, y[i] + h / 2 * k2)
        k4 = f(t[i] + h, y[i] + h * k3)
        y[i + 1] = y[i] + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return y


def run() -> tuple[Any, ...]:
    t = np.linspace(0, 10, 4001)
    return (rk4(lorenz, [1.0, 1.0, 1.0], t),)
