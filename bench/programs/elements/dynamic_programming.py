"""Edit distance by elements, a knapsack by slices, and Floyd-Warshall by whole arrays."""

from typing import Any

import numpy as np


def edit_distance(a: Any, b: Any) -> Any:
    D = np.zeros((len(a) + 1, len(b) + 1), dtype=int)
    D[:, 0] = np.arange(len(a) + 1)
    D[0, :] = np.arange(len(b) + 1)
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            D[i, j] = min(
                D[i - 1, j] + 1, D[i, j - 1] + 1, D[i - 1, j - 1] + (a[i - 1] != b[j - 1])
            )
    return D


def knapsack(weights: Any, values: Any, capacity: Any) -> Any:
    best = np.zeros(capacity + 1)
    for w, v in zip(weights, values, strict=False):
        best[w:] = np.maximum(best[w:], best[:-w] + v)
    return best


def floyd_warshall(D: Any) -> Any:
    for k in range(len(D)):
        np.minimum(D, D[:, k, None] + D[k], out=D)
    return D


def run() -> tuple[Any, ...]:
    edits = edit_distance("GATTACAGGC" * 12, "GCATGCUAAT" * 12)
    i = np.arange(500)
    best = knapsack(1 + i * 37 % 211, 1.0 + i * 91 % 173, 20000)
    G = (1 + (i[:400, None] * 31 + i[:400] * 17) % 101).astype(float)
    np.fill_diagonal(G, 0)
    return edits, best, floyd_warshall(G)
