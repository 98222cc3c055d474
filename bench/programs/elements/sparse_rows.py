"""Power iteration on a matrix in compressed rows, multiplying one row at a time."""

from typing import Any

import numpy as np
from numpy.random import default_rng

rng = default_rng(16)
STARTS = rng.integers(1, 40, 8001).cumsum()
STARTS -= STARTS[0]
COLUMNS, VALUES = rng.integers(0, 8000, STARTS[-1]), rng.random(STARTS[-1])


def multiply(starts: Any, columns: Any, values: Any, x: Any) -> Any:
    y = np.empty(len(starts) - 1)
    for i in range(len(y)):
        begin, end = starts[i], starts[i + 1]
        y[i] = np.dot(values[begin:end], x[columns[begin:end]])
    return y


def run() -> tuple[Any, ...]:
    starts, columns, values = np.array(STARTS), np.array(COLUMNS), np.array(VALUES)
    x = np.ones(len(starts) - 1)
    for _ in range(10):
        x = multiply(starts, columns, values, x)
        x /= x.max()
    return (x,)
