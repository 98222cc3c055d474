"""Prices of options from simulated paths, and percentiles of the drawdown."""

from typing import Any

import numpy as np
from numpy.random import default_rng

Z0 = default_rng(5).standard_normal((100, 40000))


def run() -> tuple[Any, ...]:
    S0, K, r, sigma, T = 100.0, 105.0, 0.05, 0.2, 1.0
    Z = np.asarray(Z0)
    Z = np.concatenate([Z, -Z], axis=1)
    steps, paths = Z.shape
    dt = T / steps
    S = np.zeros((steps + 1, paths))
    S[0] = S0
    for t in range(1, steps + 1):
        S[t] = S[t - 1] * np.exp((r - 0.5 * sigma**2) * dt + sigma * np.sqrt(dt) * Z[t - 1])
    disc = np.exp(-r * T)
    european = disc * np.maximum(S[-1] - K, 0)
    asian = disc * np.maximum(S[1:].mean(axis=0) - K, 0)
    barrier = european * (S.max(axis=0) < 140)
    drawdown = (1 - S / np.maximum.accumulate(S, axis=0)).max(axis=0)
    prices = np.array([european.mean(), asian.mean(), barrier.mean()])
    stderr = european.std(ddof=1) / np.sqrt(paths)
    return prices, stderr, np.percentile(drawdown, [50, 95, 99])
