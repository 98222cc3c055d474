"""Distributions of vectors, which lie along the last axis of a result."""

from __future__ import annotations

import warnings

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import as_uncommitted, is_array
from .._elementwise import log, sqrt
from .._ops.arguments import position_in
from .._typing import Array, ArrayLike
from ._continuous import TINY_ALPHA, Continuous
from ._discrete import as_counts
from ._primitives import (
    Shape,
    as_parameter,
    checked,
    draw_arguments,
    draw_gamma,
    draw_normal,
    fitted,
    refuse,
    sizes_of,
)


def _root_of(cov: Array, check_valid: str, tol: float, must_be_definite: bool) -> Array:
    """A matrix whose product with its own transpose is ``cov``.

    Cholesky's is the quickest, and has a gradient even where eigenvalues are equal.
    """
    if _core.tracer():
        return _core.cholesky(cov, False)
    try:
        root = _core.settled(_core.cholesky(cov, False))
    except np.linalg.LinAlgError:
        if must_be_definite:
            raise
        values, vectors = _core.eigh(cov, False)
        root = vectors * sqrt(abs(values))
    if check_valid != "ignore" and not (abs(root @ root.T - cov) <= tol * (1 + abs(cov))).all():
        message = "multivariate_normal: the covariance is not symmetric positive-semidefinite"
        if check_valid == "raise":
            raise ValueError(message)
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    return root


class Multivariate(Continuous):
    def dirichlet(self, alpha: ArrayLike, size: Shape = None) -> Array:
        """Shares that add up to 1, with means in proportion to ``alpha``."""
        weights = as_parameter(alpha)
        if weights.ndim != 1:
            raise ValueError(f"dirichlet: alpha needs one axis, but has shape {weights.shape}")
        shape = (*sizes_of(size), *weights.shape)
        if _core.tracer() is None and not (weights < TINY_ALPHA).any():
            x: Array = draw_gamma(self._native, shape, weights)
            return x / x.sum(-1, keepdims=True)
        refuse(weights < 0, "dirichlet: alpha < 0")
        x = draw_gamma(self._native, shape, weights + (weights < TINY_ALPHA))
        shares = _core.softmax(log(x) + self._log_shrinkage(shape, weights), -1)
        return _core.where(weights.any(), shares, 0)

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: Shape = None) -> Array:
        """How often each outcome occurs in ``n`` trials. The last takes what the others leave."""
        trials, p = as_counts(draw_arguments(None, n)[1]), as_uncommitted(pvals)
        shape = fitted(size, p.shape[:-1], *([trials.shape] if is_array(trials) else []))
        return checked(_core.random_multinomial(self._native, trials, p, shape))

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Shape = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> Array:
        """Normal vectors with a covariance matrix.

        Each ``method`` gives the same numbers, but ``"cholesky"`` refuses a singular matrix.
        """
        name = "multivariate_normal"
        position_in(["svd", "eigh", "cholesky"], method, f"{name}: method")
        position_in(["warn", "raise", "ignore"], check_valid, f"{name}: check_valid")
        center, matrix = as_parameter(mean), as_uncommitted(as_parameter(cov), dtypes.float64)
        if center.ndim != 1 or matrix.shape != center.shape * 2:
            raise ValueError(
                f"{name}: needs a vector and a square matrix of its size, "
                f"but got shapes {center.shape} and {matrix.shape}"
            )
        root = _root_of(matrix, check_valid, tol, method == "cholesky")
        x: Array = draw_normal(self._native, (*sizes_of(size), *center.shape))
        return x @ root.T + center
