"""The mean brightness of an image in each of 1,000 rings."""

from typing import Any

import numpy as np
from numpy.random import default_rng

IMAGE = default_rng(7).random((600, 600))


def run() -> tuple[Any, ...]:
    image = np.array(IMAGE)
    y, x = np.meshgrid(np.arange(600), np.arange(600), indexing="ij")
    r = np.sqrt((x - 300.3) ** 2 + (y - 299.1) ** 2)
    edges = np.linspace(20, 295, 1001)
    profile = np.zeros(1000)
    for i in range(1000):
        ring = (r >= edges[i]) & (r < edges[i + 1])
        profile[i] = image[ring].mean()
    return (profile,)
