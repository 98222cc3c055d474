"""Each program takes NumPy or stitchjit and a size, and sums its results up in one number."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy

WIDTH = 256

Run = Callable[[ModuleType, int], float]


@dataclass(frozen=True)
class Program:
    run: Run
    sizes: tuple[int, int]  # The second has ten times the work of the first.
    max_bytes: int | None = None  # A bound on the peak, in place of the one relative to NumPy's.


PROGRAMS: dict[str, Program] = {}


def program(size: int, degree: int = 1, max_bytes: int | None = None) -> Callable[[Run], Run]:
    """Registers a program whose work grows as its size to the power ``degree``."""

    def register(run: Run) -> Run:
        smaller = round(size / 10 ** (1 / degree))
        PROGRAMS[run.__name__] = Program(run, (smaller, size), max_bytes)
        return run

    return register


def random(np: ModuleType, *shape: int) -> Any:
    return np.asarray(numpy.random.default_rng(shape).random(shape))


@program(14_000)
def sums_of_written_rows(np: ModuleType, n: int) -> float:
    x, sums = random(np, n, WIDTH), []
    for i in range(1, n):
        x[i] = x[i - 1] * 0.5 + 1
        sums.append(x[i].sum())
    return sum(map(float, sums))


@program(1000)
def previous_row(np: ModuleType, n: int) -> float:
    states, total = np.ones((n, 10_000)), 0.0
    for t in range(1, n):
        previous = states[t - 1]
        states[t] = previous * 0.99
        total += float(states[t, 0])
    return total


@program(10_000)
def copies_of_written_rows(np: ModuleType, n: int) -> float:
    x, copies, total = random(np, n, WIDTH), [], 0.0
    for i in range(n):
        x[i] = x[i] * 2
        copies.append(x[i].copy())
        total += float(x[i, 0])
    return total + float(copies[n // 2].sum())


@program(8000)
def gradient_of_rows(np: ModuleType, n: int) -> float:
    x = random(np, n, WIDTH)
    if np is numpy:
        gradient = np.zeros_like(x)
        for i in range(n):
            gradient[i] += 1
    else:
        x = np.asarray(x, requires_grad=True)
        (gradient,) = np.grad(sum(x[i].sum() for i in range(n)), x)
    return float(gradient.sum())


@program(8000)
def gradient_through_writes(np: ModuleType, n: int) -> float:
    w = random(np, WIDTH) if np is numpy else np.asarray(random(np, WIDTH), requires_grad=True)
    out = np.zeros((n, WIDTH))
    for i in range(n):
        out[i] = w * i
    if np is numpy:
        upstream = 2 * out
        return float(sum(upstream[i] * i for i in range(n)).sum())
    return float(np.grad((out * out).sum(), w)[0].sum())


@program(20_000)
def concatenation(np: ModuleType, n: int) -> float:
    joined = np.concatenate([np.asarray(numpy.arange(2.0 + i % 4)) for i in range(n)])
    return float((joined * np.arange(joined.size)).sum())


@program(10_000)
def rows_of_a_pending_array(np: ModuleType, n: int) -> float:
    a = random(np, n, WIDTH) + 1
    return sum(map(float, [(a[i] * 2).sum() for i in range(n)]))


def distances(np: ModuleType, n: int, coordinates: int) -> Any:
    p = random(np, n, coordinates)
    return np.sqrt(((p[:, None] - p[None]) ** 2).sum(-1))


def by_blocks(n: int, coordinates: int, reduce: Callable[[Any], Any]) -> float:
    """What a NumPy user writes once all pairs no longer fit: the same, a few rows at a time."""
    p = random(numpy, n, coordinates)
    blocks = (p[i : i + 16, None] - p[None] for i in range(0, n, 16))
    return float(sum(reduce(differences) for differences in blocks))


@program(20_000, degree=2)
def mean_distance(np: ModuleType, n: int) -> float:
    if np is numpy:
        return by_blocks(n, 3, lambda d: np.sqrt((d**2).sum(-1)).sum()) / n**2
    return float(distances(np, n, 3).mean())


@program(20_000, degree=2)
def farthest_points(np: ModuleType, n: int) -> float:
    if np is numpy:
        return by_blocks(n, 2, lambda d: np.sqrt((d**2).sum(-1)).argmax(1).sum())
    return float(distances(np, n, 2).argmax(1).sum())


@program(5000, degree=2)
def farthest_in_50_dimensions(np: ModuleType, n: int) -> float:
    if np is numpy:
        return by_blocks(n, 50, lambda d: np.sqrt((d**2).sum(-1)).max(1).sum())
    return float(distances(np, n, 50).max(1).sum())


@program(10_000, degree=2)
def n_body_forces(np: ModuleType, n: int) -> float:
    def total_force(d: Any) -> Any:
        r = np.sqrt((d**2).sum(-1) + 1e-4)
        return abs((d / r[..., None] ** 3).sum(1)).sum()

    def pairs(p: Any) -> Any:
        return total_force(p[:, None] - p[None])

    return by_blocks(n, 3, total_force) if np is numpy else float(pairs(random(np, n, 3)))


@program(2000, max_bytes=256 << 20)
def never_reading(np: ModuleType, n: int) -> float:
    """Takes in a new array of 2 MB at each turn."""
    total = np.zeros(1 << 18)
    for i in range(n):
        total = total + np.asarray(numpy.full(1 << 18, float(i)))
    return float(total.sum())
