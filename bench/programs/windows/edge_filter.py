"""Sobel's edge filter on a grey image, one pixel at a time."""

from typing import Any

import numpy as np
from numpy.random import default_rng

IMAGE = default_rng(6).random((130, 130))


def correlate(image: Any, kernel: Any) -> Any:
    kh, kw = kernel.shape
    out = np.zeros((image.shape[0] - kh + 1, image.shape[1] - kw + 1))
    for y in range(out.shape[0]):
        for x in range(out.shape[1]):
            out[y, x] = np.sum(image[y : y + kh, x : x + kw] * kernel)
    return out


def run() -> tuple[Any, ...]:
    image = np.array(IMAGE)
    sobel = np.array([[-1.0, 0.0, 1.0], [-2.0, 0.0, 2.0], [-1.0, 0.0, 1.0]])
    return (np.hypot(correlate(image, sobel), correlate(image, sobel.T)),)
