"""Solves and factorisations, beside NumPy and SciPy."""

import functools
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.linalg

import stitchjit as sj

from .contests import Calls, Case, main
from .ratios import difference

# SciPy's options for the same work, at its quickest. NumPy's are ours.
SCIPY_OPTIONS: dict[str, dict[str, Any]] = {
    "solve": {"assume_a": "gen"},
    "cholesky": {"lower": True},
    "qr": {"mode": "economic"},
    "eigh": {"driver": "evd"},
    "svd": {"full_matrices": False},
}


def build(name: str, shape: tuple[int, ...], dtype: str, rng: np.random.Generator) -> Calls:
    real, imag = rng.normal(size=(2, *shape))
    a = (real + 1j * imag if dtype == "complex128" else real).astype(dtype)
    if name in ("cholesky", "eigh", "eigvalsh"):
        a = a @ a.conj().mT + np.eye(shape[-1], dtype=dtype)
    operands = [a, a.sum(-1, keepdims=True)] if name in ("solve", "lstsq") else [a]
    options = {"full_matrices": False} if name == "svd" else {}
    scipy_options = SCIPY_OPTIONS.get(name, {}) | {"check_finite": False}
    return [
        functools.partial(getattr(sj.linalg, name), *map(sj.asarray, operands), **options),
        functools.partial(getattr(np.linalg, name), *operands, **options),
        functools.partial(getattr(scipy.linalg, name), *operands, **scipy_options),
    ]


def check(found: Any, expected: Any) -> str | None:
    """Vectors may differ in sign, and the eigenvalues of a general matrix in order."""

    def magnitudes(result: Any) -> Any:
        parts = result if isinstance(result, tuple) else [result]
        return np.concatenate([np.sort(np.abs(np.asarray(x)), None) for x in parts])

    return difference(magnitudes(found), magnitudes(expected), 1e-6)


def cases() -> Iterator[Case]:
    def rows(
        group: str, names: str, *shapes: tuple[int, ...], dtype: str = "float64"
    ) -> list[Case]:
        return [
            Case(
                group,
                f"{name} {'x'.join(map(str, shape))}",
                functools.partial(build, name, shape, dtype),
                check,
            )
            for shape in shapes
            for name in names.split()
        ]

    five = "solve cholesky qr eigh svd"
    yield from rows("1,000 square", five, (1000, 1000))
    yield from rows("100,000 small systems", "solve", *((100_000, n, n) for n in range(3, 9)))
    yield from rows("other stacks", "inv det cholesky", (100_000, 4, 4), (1000, 24, 24))
    yield from rows("other stacks", "qr eigh svd", (20_000, 3, 3))
    yield from rows("one small matrix", f"{five} inv det", (4, 4), (30, 30), (150, 150))
    yield from rows("other large", "inv eigvalsh svdvals", (800, 800))
    yield from rows("other large", "eig", (300, 300))
    yield from rows("other large", "lstsq qr svd pinv", (50_000, 20), (3000, 300))
    yield from rows("complex", five, (500, 500), dtype="complex128")


if __name__ == "__main__":
    sys.exit(main("linalg", cases()))
