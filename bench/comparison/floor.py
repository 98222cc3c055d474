"""The least time that this machine could take: its copy rate and its matmul rate."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from .peers import THREADS


def _best_seconds(work: Callable[[], object]) -> float:
    best = float("inf")
    for _ in range(12):
        start = time.perf_counter()
        work()
        best = min(best, time.perf_counter() - start)
    return best


@dataclass
class Floor:
    bytes_per_second: float  # Read and written.
    flops_per_second: float

    @staticmethod
    def measure() -> "Floor":
        source, target = np.ones((2, THREADS, (128 << 20) // THREADS), np.uint8)
        with ThreadPoolExecutor(THREADS) as pool:
            copy = _best_seconds(lambda: list(pool.map(np.copyto, target, source)))
        square = np.ones((2048, 2048), np.float32)
        product = _best_seconds(lambda: square @ square)
        return Floor(2 * source.nbytes / copy, 2 * len(square) ** 3 / product)

    def seconds(self, moved_bytes: int, flops: float) -> float:
        return max(moved_bytes / self.bytes_per_second, flops / self.flops_per_second)
