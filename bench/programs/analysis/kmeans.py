"""Lloyd's algorithm for k-means, with every distance computed at once."""

from typing import Any

import numpy as np
from numpy.random import default_rng


def run() -> tuple[Any, ...]:
    rng = default_rng(0)
    true = rng.normal(size=(10, 8)) * 4
    X = np.array(true[rng.integers(10, size=20000)] + rng.normal(size=(20000, 8)))
    k = 10
    centers = X[:k].copy()
    for _ in range(20):
        d = np.linalg.norm(X[:, None, :] - centers[None, :, :], axis=2)
        labels = d.argmin(axis=1)
        new = np.array([X[labels == j].mean(axis=0) for j in range(k)])
        if np.allclose(new, centers):
            break
        centers = new
    inertia = ((X - centers[labels]) ** 2).sum()
    return centers, labels, inertia
