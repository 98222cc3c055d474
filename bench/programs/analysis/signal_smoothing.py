"""Fills the gaps in a long signal, removes its trend, smooths it and differentiates it."""

from typing import Any

import numpy as np
from numpy.random import default_rng


def run() -> tuple[Any, ...]:
    n = 1_000_000
    t = np.arange(n) / 1000
    x = np.sin(2 * np.pi * 0.5 * t) + 0.01 * t + np.array(default_rng(10).normal(0, 0.3, n))
    x[::997] = np.nan
    bad = np.isnan(x)
    x[bad] = np.interp(t[bad], t[~bad], x[~bad])
    x -= np.polyval(np.polyfit(t, x, 1), t)
    c = np.cumsum(np.insert(x, 0, 0))
    sma = (c[50:] - c[:-50]) / 50
    w = np.hanning(101)
    smooth = np.convolve(x, w / w.sum(), mode="same")
    rolling_std = np.lib.stride_tricks.sliding_window_view(x, 20).std(axis=-1)
    slope = np.gradient(smooth, t)
    crossings = np.where(np.diff(np.sign(smooth)) != 0)[0]
    energy = np.trapezoid(smooth**2, t)
    return sma, smooth, rolling_std, slope, crossings, energy
