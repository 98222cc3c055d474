"""The likelihood of a sequence under a hidden Markov model, and its likeliest states."""

from typing import Any

import numpy as np
from numpy.random import default_rng

rng = default_rng(14)
TRANSITIONS, EMISSIONS = rng.dirichlet([1] * 8, 8), rng.dirichlet([1] * 20, 8)
SYMBOLS = rng.integers(0, 20, 10_000)


def log_likelihood(A: Any, B: Any, observed: Any) -> Any:
    alpha = np.full(len(A), 1 / len(A))
    total = 0.0
    for symbol in observed:
        alpha = (alpha @ A) * B[:, symbol]
        scale = alpha.sum()
        alpha /= scale
        total += np.log(scale)
    return total


def viterbi(A: Any, B: Any, observed: Any) -> Any:
    log_a, log_b = np.log(A), np.log(B)
    back = np.zeros((len(observed), len(A)), dtype=int)
    best = log_b[:, observed[0]]
    for t in range(1, len(observed)):
        scores = best[:, None] + log_a
        back[t] = scores.argmax(axis=0)
        best = scores.max(axis=0) + log_b[:, observed[t]]
    states = np.zeros(len(observed), dtype=int)
    states[-1] = best.argmax()
    for t in range(len(observed) - 1, 0, -1):
        states[t - 1] = back[t, states[t]]
    return states


def run() -> tuple[Any, ...]:
    A, B, observed = np.array(TRANSITIONS), np.array(EMISSIONS), np.array(SYMBOLS)
    return log_likelihood(A, B, observed), viterbi(A, B, observed)
