"""A linear classifier, trained by gradient descent on the whole data set."""

from typing import Any

import numpy as np
from numpy.random import default_rng

rng = default_rng(3)
LABELS = rng.integers(0, 10, 10_000)
FEATURES = rng.normal(size=(10, 40))[LABELS] + 3 * rng.normal(size=(10_000, 40))


def run() -> tuple[Any, ...]:
    X, y = np.array(FEATURES), np.array(LABELS)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    n = len(X)
    W, b = np.zeros((40, 10)), np.zeros(10)
    losses = []
    for _ in range(60):
        scores = X @ W + b
        p = np.exp(scores - scores.max(axis=1, keepdims=True))
        p /= p.sum(axis=1, keepdims=True)
        losses.append(float(-np.log(p[np.arange(n), y]).mean()))
        p[np.arange(n), y] -= 1
        W -= 0.5 * (X.T @ p / n + 1e-3 * W)
        b -= 0.5 * p.mean(axis=0)
    return W, b, np.array(losses)
