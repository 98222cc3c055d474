"""The lengths of Collatz sequences, dropping each number once it reaches 1."""

from typing import Any

import numpy as np


def run() -> tuple[Any, ...]:
    n = 100_000
    values = np.arange(2, n + 2)
    where = np.arange(n)
    steps = np.zeros(n, dtype=np.int64)
    while len(values) > 0:
        odd = values % 2 == 1
        values[odd] = 3 * values[odd] + 1
        values[~odd] //= 2
        steps[where] += 1
        alive = values != 1
        values, where = values[alive], where[alive]
    return (steps,)
