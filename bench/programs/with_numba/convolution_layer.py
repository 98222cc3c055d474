"""Seven nested loops, with the images shared among the cores."""

from typing import Any

import numba
import numpy as np

from bench.programs.windows.convolution_layer import IMAGES, WEIGHTS


@numba.njit(parallel=True, fastmath=True)
def convolve(x: Any, w: Any) -> Any:
    k, _, inputs, outputs = w.shape
    out = np.zeros((len(x), x.shape[1] - k + 1, x.shape[2] - k + 1, outputs), np.float32)
    for n in numba.prange(len(x)):
        for i, j in np.ndindex(out.shape[1], out.shape[2]):
            for di, dj, c in np.ndindex(k, k, inputs):
                value = x[n, i + di, j + dj, c]
                for o in range(outputs):
                    out[n, i, j, o] += value * w[di, dj, c, o]
    return out


def run() -> tuple[Any, ...]:
    padded = np.pad(IMAGES, ((0, 0), (2, 2), (2, 2), (0, 0)))
    return (np.maximum(convolve(padded, WEIGHTS) + np.linspace(-1, 1, 16, dtype=np.float32), 0),)
