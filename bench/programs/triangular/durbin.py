"""The coefficients of an autoregression, by the Levinson-Durbin recursion."""

from typing import Any

import numpy as np


def durbin(r: Any) -> Any:
    order = len(r) - 1
    a = np.zeros(order)
    error = r[0]
    for k in range(order):
        reflection = (r[k + 1] - np.dot(a[:k], r[k:0:-1])) / error
        a[:k] -= reflection * a[:k][::-1]
        a[k] = reflection
        error *= 1 - reflection**2
    return a, error


def run() -> tuple[Any, ...]:
    lags = np.arange(10_001)
    coefficients, error = durbin(1 / (1 + lags) ** 0.8)
    return coefficients, error
