"""Implicit steps of the heat equation, each solved by the Thomas algorithm."""

from typing import Any

import numpy as np


def thomas(lower: Any, diagonal: Any, upper: Any, right: Any) -> Any:
    n = len(right)
    b, d = diagonal.copy(), right.copy()
    for i in range(1, n):
        w = lower[i - 1] / b[i - 1]
        b[i] -= w * upper[i - 1]
        d[i] -= w * d[i - 1]
    x = np.empty(n)
    x[-1] = d[-1] / b[-1]
    for i in range(n - 2, -1, -1):
        x[i] = (d[i] - upper[i] * x[i + 1]) / b[i]
    return x


def run() -> tuple[Any, ...]:
    n, r = 2000, 5.0
    u = np.exp(-200 * (np.linspace(0, 1, n) - 0.4) ** 2)
    off = np.full(n - 1, -r)
    diagonal = np.full(n, 1 + 2 * r)
    for _ in range(50):
        u = thomas(off, diagonal, off, u)
    return (u,)
