"""Statistics for each of 5,000 keys, and histograms, of a million values."""

from typing import Any

import numpy as np
from numpy.random import default_rng

rng = default_rng(9)
KEYS, VALUES = rng.integers(0, 5000, 1_000_000) * 7, rng.lognormal(size=1_000_000)


def run() -> tuple[Any, ...]:
    keys, values = np.array(KEYS), np.array(VALUES)
    uniq, inv, counts = np.unique(keys, return_inverse=True, return_counts=True)
    means = np.bincount(inv, weights=values) / counts
    sq = np.zeros(len(uniq))
    np.add.at(sq, inv, (values - means[inv]) ** 2)
    biggest = np.full(len(uniq), -np.inf)
    np.maximum.at(biggest, inv, values)
    hist, edges = np.histogram(np.log(values), bins=50)
    bins = np.digitize(values, np.logspace(-2, 2, 20))
    h2, _, _ = np.histogram2d(keys, values, bins=(20, 20))
    order = np.argsort(inv, kind="stable")
    starts = np.r_[0, np.cumsum(counts)[:-1]]
    sums = np.add.reduceat(values[order], starts)
    return uniq, means, np.sqrt(sq / counts), biggest, hist, edges, np.bincount(bins), h2, sums
