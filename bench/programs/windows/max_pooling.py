"""Max pooling and its gradient."""

from typing import Any

import numpy as np
from numpy.random import default_rng

ACTIVATIONS = default_rng(5).standard_normal((8, 16, 96, 96), dtype="float32")


def forward(x: Any) -> Any:
    n, c, height, width = x.shape
    out = np.zeros((n, c, height // 2, width // 2), dtype=x.dtype)
    for i in range(height // 2):
        for j in range(width // 2):
            out[:, :, i, j] = np.max(x[:, :, 2 * i : 2 * i + 2, 2 * j : 2 * j + 2], axis=(2, 3))
    return out


def backward(x: Any, out: Any, grad: Any) -> Any:
    dx = np.zeros_like(x)
    for i in range(out.shape[2]):
        for j in range(out.shape[3]):
            window = x[:, :, 2 * i : 2 * i + 2, 2 * j : 2 * j + 2]
            winner = window == out[:, :, i, j, None, None]
            dx[:, :, 2 * i : 2 * i + 2, 2 * j : 2 * j + 2] += winner * grad[:, :, i, j, None, None]
    return dx


def run() -> tuple[Any, ...]:
    x = np.array(ACTIVATIONS)
    out = forward(x)
    return out, backward(x, out, 2 * out)
