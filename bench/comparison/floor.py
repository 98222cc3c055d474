"""The least time that this machine should need, by NumPy's rates of copying and multiplying."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from .measure import sample
from .peers import THREADS


def copy_rate(moved_bytes: int) -> float:
    """Bytes read and written in a second. The size matters, since caches hold some of it."""
    source, target = np.ones((2, THREADS, moved_bytes // (2 * THREADS) + 1), np.uint8)
    repeats = min(1 + (64 << 20) // source.nbytes, 1000)

    def copy(part: int) -> None:
        for _ in range(repeats):
            np.copyto(target[part], source[part])

    with ThreadPoolExecutor(THREADS) as pool:
        seconds = min(sample(lambda: list(pool.map(copy, range(THREADS))), 0.5))
    return 2 * source.nbytes * repeats / seconds


@cache
def matmul_rate() -> float:
    square = np.ones((1536, 1536), np.float32)
    return float(2 * len(square) ** 3 / min(sample(lambda: square @ square, 1.5)))


def seconds(moved_bytes: int, flops: float) -> float:
    return max(moved_bytes / copy_rate(moved_bytes), flops / matmul_rate())
