"""Each number runs to its end, with no masks, on all cores."""

from typing import Any

import numba
import numpy as np


@numba.njit(parallel=True)
def lengths(n: int) -> Any:
    steps = np.zeros(n, dtype=np.int64)
    for i in numba.prange(n):
        value, count = np.int64(i + 2), 0
        while value != 1:
            value = 3 * value + 1 if value & 1 else value >> 1
            count += 1
        steps[i] = count
    return steps


def run() -> tuple[Any, ...]:
    return (lengths(100_000),)
