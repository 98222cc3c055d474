"""Sparse products, embedding bags, segments and histograms, beside SciPy, PyTorch and NumPy."""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse

import stitchjit as sj

from .contests import Calls, Case, main


def with_lengths(rng: np.random.Generator, lengths: Any) -> Any:
    """A square matrix whose rows have these many entries, in random columns."""
    size, indptr = len(lengths), np.append(0, np.cumsum(lengths)).astype(np.int32)
    indices = rng.integers(0, size, indptr[-1], np.int32)
    matrix = scipy.sparse.csr_array((rng.normal(size=len(indices)), indices, indptr), (size, size))
    matrix.sum_duplicates()
    return matrix


def laplacian(side: int) -> Any:
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return scipy.sparse.csr_array(scipy.sparse.kronsum(line, line))


def power_law(rng: np.random.Generator, size: int) -> Any:
    return np.minimum(3 * (1 + rng.pareto(1.3, size)), size).astype(int)


MATRICES: dict[str, Callable[[np.random.Generator], Any]] = {
    "grid of 500 by 500": lambda rng: laplacian(500),
    "200,000 rows of about 5": lambda rng: with_lengths(rng, rng.poisson(5, 200_000)),
    "50,000 rows of about 30": lambda rng: with_lengths(rng, rng.poisson(30, 50_000)),
    "4,000 rows of about 400": lambda rng: with_lengths(rng, rng.poisson(400, 4000)),
    "100,000 skewed rows": lambda rng: with_lengths(rng, power_law(rng, 100_000)),
    "5,000 rows of about 10": lambda rng: with_lengths(rng, rng.poisson(10, 5000)),
}
SMALL_MATRICES = {
    "grid of 10 by 10": lambda rng: laplacian(10),
    "grid of 50 by 50": lambda rng: laplacian(50),
}


def product(make: Any, columns: tuple[int, ...], dtype: str, rng: np.random.Generator) -> Calls:
    theirs = make(rng).astype(dtype)
    x = rng.normal(size=(theirs.shape[1], *columns)).astype(dtype)
    ours, y = sj.sparse.csr_array(theirs), sj.asarray(x)
    return lambda: ours @ y, lambda: theirs @ x


def diffusion(make: Any, rng: np.random.Generator) -> Calls:
    def steps(matrix: Any, x: Any) -> Any:
        for _ in range(100):
            x = x - 0.1 * (matrix @ x)
        return x

    theirs = make(rng)
    start = rng.normal(size=theirs.shape[1])
    ours, y = sj.sparse.csr_array(theirs), sj.asarray(start)
    return lambda: steps(ours, y), lambda: steps(theirs, start)


# Of a sparse module, a square matrix and a vector. A sparse result is timed up to its data.
OPERATIONS: dict[str, Callable[..., Any]] = {
    "a.T @ x": lambda m, a, x: a.T @ x,
    "diags_array(x) @ a @ x": lambda m, a, x: m.diags_array(x) @ a @ x,
    "a + a.T": lambda m, a, x: (a + a.T).data,
    "a[i, j]": lambda m, a, x: a[5, 7],
}


def operation(formula: Callable[..., Any], rng: np.random.Generator) -> Calls:
    theirs, x = with_lengths(rng, rng.poisson(10, 100_000)), rng.normal(size=100_000)
    ours, y = sj.sparse.csr_array(theirs), sj.asarray(x)
    return lambda: formula(sj.sparse, ours, y), lambda: formula(scipy.sparse, theirs, x)


def bags(rows: int, width: int, length: int, mode: Any, rng: np.random.Generator) -> Calls:
    import torch

    offsets = np.append(0, np.cumsum(rng.poisson(length, 4096)))
    given = (
        rng.integers(0, rows, offsets[-1]),
        rng.normal(size=(rows, width)).astype("f4"),
        offsets[:-1],
    )
    ours, theirs = [sj.asarray(x) for x in given], [torch.from_numpy(x) for x in given]
    return (
        lambda: sj.nn.embedding_bag(*ours, mode=mode),
        lambda: torch.nn.functional.embedding_bag(*theirs, mode=mode),
    )


# Of a namespace, numbers, integers below 1,000, and the starts of short and of long slices.
FORMULAS: dict[str, Callable[..., Any]] = {
    "add.reduceat, short": lambda xp, x, keys, short, long: xp.add.reduceat(x, short),
    "add.reduceat, long": lambda xp, x, keys, short, long: xp.add.reduceat(x, long),
    "maximum.reduceat, short": lambda xp, x, keys, short, long: xp.maximum.reduceat(x, short),
    "maximum.reduceat, long": lambda xp, x, keys, short, long: xp.maximum.reduceat(x, long),
    "bincount": lambda xp, x, keys, *_: xp.bincount(keys),
    "bincount with weights": lambda xp, x, keys, *_: xp.bincount(keys, x),
    "histogram": lambda xp, x, *_: xp.histogram(x, 50)[0],
    "histogram, uneven edges": lambda xp, x, *_: xp.histogram(x, np.linspace(-2, 2, 30) ** 3)[0],
    "histogram with weights": lambda xp, x, keys, *_: xp.histogram(keys, 64, weights=x)[0],
    "histogram2d": lambda xp, x, keys, *_: xp.histogram2d(x, keys, 40)[0],
    "digitize": lambda xp, x, *_: xp.digitize(x, np.logspace(-2, 1, 20)),
}


def beside_numpy(formula: Callable[..., Any], size: int, rng: np.random.Generator) -> Calls:
    starts = [np.sort(rng.choice(size, size // n + 2, replace=False)) for n in (10, 1000)]
    theirs = [rng.normal(size=size), rng.integers(0, 1000, size), *starts]
    ours = [sj.asarray(x) for x in theirs]
    return lambda: formula(sj, *ours), lambda: formula(np, *theirs)


def cases() -> Iterator[Case]:
    bound = functools.partial
    for group, columns in ("CSR by a vector", ()), ("CSR by 64 columns", (64,)):
        for name, make in MATRICES.items():
            for dtype in "float64", "float32":
                yield Case(group, f"{name}, {dtype}", bound(product, make, columns, dtype))
    for name, make in SMALL_MATRICES.items():
        yield Case("Small CSR", f"{name}, one product", bound(product, make, (), "float64"))
        yield Case("Small CSR", f"{name}, 100 steps", bound(diffusion, make))
    for name, formula in OPERATIONS.items():
        yield Case("CSR of 1,000,000 entries", name, bound(operation, formula))
    for rows, width, length in (10_000, 64, 20), (500_000, 64, 20), (100_000, 128, 100):
        for mode in "sum", "mean", "max":
            name = f"{mode} of {length} from {rows:,} by {width}"
            yield Case("Embedding bags", name, bound(bags, rows, width, length, mode))
    for size in 1_000_000, 100:
        for name, formula in FORMULAS.items():
            yield Case(f"NumPy, {size:,} elements", name, bound(beside_numpy, formula, size))


if __name__ == "__main__":
    sys.exit(main("sparse", cases()))
