"""Scores standardised within each of 800 groups, with each group's median."""

from typing import Any

import numpy as np
from numpy.random import default_rng

rng = default_rng(8)
GROUPS, SCORES = rng.integers(0, 800, 100_000), rng.gamma(2.0, size=100_000)


def run() -> tuple[Any, ...]:
    groups, scores = np.array(GROUPS), np.array(SCORES)
    standardised = np.empty_like(scores)
    medians = []
    for g in np.unique(groups):
        members = groups == g
        values = scores[members]
        standardised[members] = (values - values.mean()) / values.std()
        medians.append(np.median(values))
    return standardised, np.array(medians)
