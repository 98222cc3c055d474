"""Black-Scholes prices of a million options, with a polynomial for the normal distribution."""

from typing import Any

import numpy as np
from numpy.random import default_rng

rng = default_rng(0)
SPOT, STRIKE = rng.uniform(10, 50, (2, 1_000_000))
YEARS = rng.uniform(0.25, 2, 1_000_000)


def normal_cdf(d: Any) -> Any:
    k = 1 / (1 + 0.2316419 * np.abs(d))
    poly = k * (
        0.31938153 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
    )
    tail = np.exp(-0.5 * d**2) / np.sqrt(2 * np.pi) * poly
    return np.where(d > 0, 1 - tail, tail)


def price(S: Any, K: Any, T: Any, r: float, sigma: float) -> Any:
    d1 = (np.log(S / K) + (r + 0.5 * sigma**2) * T) / (sigma * np.sqrt(T))
    d2 = d1 - sigma * np.sqrt(T)
    call = S * normal_cdf(d1) - K * np.exp(-r * T) * normal_cdf(d2)
    put = call - S + K * np.exp(-r * T)
    return call, put


def run() -> tuple[Any, ...]:
    S, K, T = np.array(SPOT), np.array(STRIKE), np.array(YEARS)
    call, put = price(S, K, T, 0.02, 0.3)
    bumped, _ = price(S, K, T, 0.02, 0.4)
    return call, put, bumped - call
