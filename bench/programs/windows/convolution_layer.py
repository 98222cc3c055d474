"""A convolution layer on a batch of images, with bias and ReLU."""

from typing import Any

import numpy as np
from numpy.random import default_rng

rng = default_rng(4)
IMAGES = rng.random((16, 40, 40, 6), dtype="float32")
WEIGHTS = rng.standard_normal((5, 5, 6, 16), dtype="float32")


def convolve(x: Any, w: Any) -> Any:
    n, height, width, _ = x.shape
    k = w.shape[0]
    x = np.pad(x, ((0, 0), (k // 2, k // 2), (k // 2, k // 2), (0, 0)))
    out = np.empty((n, height, width, w.shape[3]), dtype=np.float32)
    for i in range(height):
        for j in range(width):
            patch = x[:, i : i + k, j : j + k, :, None]
            out[:, i, j, :] = np.sum(patch * w, axis=(1, 2, 3))
    return out


def run() -> tuple[Any, ...]:
    bias = np.linspace(-1, 1, 16, dtype=np.float32)
    return (np.maximum(convolve(np.array(IMAGES), np.array(WEIGHTS)) + bias, 0),)
