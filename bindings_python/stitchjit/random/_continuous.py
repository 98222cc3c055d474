"""Distributions of real numbers.

Each is a formula on draws that do not depend on its parameters, or on gamma variates. So it has a
gradient by its parameters.
"""

from __future__ import annotations

import math

from .. import _core
from .._base.conversion import as_uncommitted, is_array
from .._base.dtypes import DTypeLike, to_dtype
from .._dispatch.outputs import store, target_of
from .._elementwise import divide, exp, expm1, log, sqrt, tan
from .._typing import ArrayLike, Output
from ._primitives import (
    Shape,
    Values,
    draw_arguments,
    draw_exponential,
    draw_gamma,
    draw_normal,
    draw_poisson,
    draw_uniform,
    finished,
    refuse,
    refuse_gradient,
)
from ._stream import Stream

# Below this alpha, a gamma variate may underflow.
TINY_ALPHA = 0.1


def _shape_for(name: str, size: Shape, out: Output) -> Shape:
    target = target_of(name, out)
    return size if target is None or size is not None else target.shape


def _in_dtype(x: Values, dtype: DTypeLike | None) -> Values:
    return as_uncommitted(x, to_dtype(dtype)) if is_array(x) else x


class Continuous(Stream):
    def _log_shrinkage(self, shape: Shape, alpha: Values) -> Values:
        """For a tiny alpha, the logarithm of what turns gamma(alpha + 1) into gamma(alpha)."""
        return draw_exponential(self._native, shape) * divide(alpha < TINY_ALPHA, -1.0 * alpha)

    def _chisquare(self, shape: Shape, df: Values, nonc: Values = None) -> Values:
        extra = 0 if nonc is None else draw_poisson(self._native, shape, nonc / 2)
        return 2 * draw_gamma(self._native, shape, df / 2 + extra)

    def _f(self, shape: Shape, dfnum: Values, dfden: Values, nonc: Values = None) -> Values:
        numerator = self._chisquare(shape, dfnum, nonc) * (dfden / dfnum)
        return finished(divide(numerator, self._chisquare(shape, dfden)), shape)

    def random(
        self, size: Shape = None, dtype: DTypeLike | None = None, out: Output = None
    ) -> Values:
        """Uniform in [0, 1)."""
        if dtype is None and out is None:
            return draw_uniform(self._native, size)
        x = draw_uniform(self._native, _shape_for("random", size, out), dtype)
        return store("random", x, out, "no")

    def standard_normal(
        self, size: Shape = None, dtype: DTypeLike | None = None, out: Output = None
    ) -> Values:
        """Normal, with mean 0 and variance 1."""
        if dtype is None and out is None:
            return draw_normal(self._native, size)
        x = draw_normal(self._native, _shape_for("standard_normal", size, out), dtype)
        return store("standard_normal", x, out, "no")

    def standard_exponential(
        self,
        size: Shape = None,
        dtype: DTypeLike | None = None,
        method: str = "zig",
        out: Output = None,
    ) -> Values:
        """Exponential, with mean 1. Each ``method`` gives the same numbers."""
        if dtype is None and out is None:
            return draw_exponential(self._native, size)
        x = draw_exponential(self._native, _shape_for("standard_exponential", size, out), dtype)
        return store("standard_exponential", x, out, "no")

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Shape = None,
        dtype: DTypeLike | None = None,
        out: Output = None,
    ) -> Values:
        """Gamma, with scale 1."""
        if dtype is None and out is None:
            return self.gamma(shape, 1.0, size)
        if (kind := to_dtype(dtype)).kind != "f":
            raise TypeError(f"standard_gamma: needs a float dtype, but got {kind}")
        x = self.gamma(shape, 1.0, _shape_for("standard_gamma", size, out))
        rounded = store("standard_gamma", as_uncommitted(x, kind), out, "no")
        return rounded if is_array(x) else float(rounded)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Shape = None,
        dtype: DTypeLike | None = None,
    ) -> Values:
        """Uniform from ``low`` to ``high``."""
        shape, start, end = draw_arguments(size, low, high)
        if dtype is not None:
            start, end = _in_dtype(start, dtype), _in_dtype(end, dtype)
            return draw_uniform(self._native, shape, dtype) * (end - start) + start
        width = end * 1.0 - start
        if type(width) is float and not math.isfinite(width):
            raise OverflowError(f"uniform: the range from {start} to {end} is not finite")
        return draw_uniform(self._native, shape) * width + start

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Shape = None,
        dtype: DTypeLike | None = None,
    ) -> Values:
        """Normal, with mean ``loc`` and standard deviation ``scale``."""
        shape, mean, deviation = draw_arguments(size, loc, scale)
        refuse(deviation < 0, "normal: scale < 0")
        if dtype is None:
            return draw_normal(self._native, shape) * deviation + mean
        unit = draw_normal(self._native, shape, dtype)
        return unit * _in_dtype(deviation, dtype) + _in_dtype(mean, dtype)

    def lognormal(
        self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Shape = None
    ) -> Values:
        """The exponential of a normal variate."""
        shape, center, deviation = draw_arguments(size, mean, sigma)
        refuse(deviation < 0, "lognormal: sigma < 0")
        return finished(exp(draw_normal(self._native, shape) * deviation + center), shape)

    def exponential(self, scale: ArrayLike = 1.0, size: Shape = None) -> Values:
        """Exponential, with mean ``scale``."""
        shape, mean = draw_arguments(size, scale)
        refuse(mean < 0, "exponential: scale < 0")
        return draw_exponential(self._native, shape) * mean

    def laplace(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape = None) -> Values:
        """Exponential on both sides of ``loc``."""
        shape, center, width = draw_arguments(size, loc, scale)
        refuse(width < 0, "laplace: scale < 0")
        unit = draw_exponential(self._native, shape) - draw_exponential(self._native, shape)
        return unit * width + center

    def logistic(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape = None) -> Values:
        """The logit of a uniform variate, scaled and shifted."""
        shape, center, width = draw_arguments(size, loc, scale)
        refuse(width < 0, "logistic: scale < 0")
        return finished(log(expm1(draw_exponential(self._native, shape))) * width + center, shape)

    def gumbel(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Shape = None) -> Values:
        """The distribution of maxima, with mode ``loc``."""
        shape, mode, width = draw_arguments(size, loc, scale)
        refuse(width < 0, "gumbel: scale < 0")
        return finished(mode - log(draw_exponential(self._native, shape)) * width, shape)

    def standard_cauchy(self, size: Shape = None) -> Values:
        """Cauchy, with mode 0 and scale 1."""
        return finished(tan(draw_uniform(self._native, size) * math.pi), size)

    def rayleigh(self, scale: ArrayLike = 1.0, size: Shape = None) -> Values:
        """The length of a pair of normal variates with standard deviation ``scale``."""
        shape, mode = draw_arguments(size, scale)
        refuse(mode < 0, "rayleigh: scale < 0")
        return finished(sqrt(draw_exponential(self._native, shape) * 2.0) * mode, shape)

    def weibull(self, a: ArrayLike, size: Shape = None) -> Values:
        """An exponential variate to the power ``1 / a``."""
        shape, k = draw_arguments(size, a)
        refuse(k < 0, "weibull: a < 0")
        x = exp(log(draw_exponential(self._native, shape)) / k)
        return finished(x if (k == 0) is False else _core.where(k == 0, 0.0, x), shape)

    def pareto(self, a: ArrayLike, size: Shape = None) -> Values:
        """Pareto's second kind, or Lomax's distribution, which starts at 0."""
        shape, index = draw_arguments(size, a)
        refuse(index <= 0, "pareto: a <= 0")
        return finished(expm1(draw_exponential(self._native, shape) / index), shape)

    def power(self, a: ArrayLike, size: Shape = None) -> Values:
        """From 0 to 1, with a density in proportion to ``x ** (a - 1)``."""
        shape, k = draw_arguments(size, a)
        refuse(k <= 0, "power: a <= 0")
        return finished(exp(draw_exponential(self._native, shape) / -k), shape)

    def triangular(
        self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: Shape = None
    ) -> Values:
        """A density that rises in a line from ``left`` to ``mode``, and falls to ``right``."""
        shape, start, peak, end = draw_arguments(size, left, mode, right)
        refuse(
            (start > peak) | (peak > end) | (start == end),
            "triangular: needs left <= mode <= right, and left < right",
        )
        # The lesser and the greater of two uniform variates, mixed (Stein and Keblis, 2009).
        u, v = draw_uniform(self._native, shape), draw_uniform(self._native, shape)
        gap = abs(u - v)
        return start + (u + v - gap) * (0.5 * end - 0.5 * start) + gap * (peak * 1.0 - start)

    def wald(self, mean: ArrayLike, scale: ArrayLike, size: Shape = None) -> Values:
        """The inverse Gaussian distribution. It has no gradient."""
        shape, mu, lam = draw_arguments(size, mean, scale)
        refuse((mu <= 0) | (lam <= 0), "wald: mean <= 0 or scale <= 0")
        refuse_gradient("wald", mu, lam)
        # One of the roots mu / r and mu * r of a quadratic (Michael, Schucany and Haas, 1976).
        z = draw_normal(self._native, shape)
        w = z * z * (mu / lam / 2)
        r = sqrt(w * (w + 2)) + (w + 1)
        is_greater = (r + 1) * draw_uniform(self._native, shape) < 1
        return finished((r * is_greater + ~is_greater / r) * mu, shape)

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Shape = None) -> Values:
        """Gamma, with mean ``shape * scale``."""
        sizes, alpha, theta = draw_arguments(size, shape, scale)
        refuse((alpha < 0) | (theta < 0), "gamma: shape < 0 or scale < 0")
        return draw_gamma(self._native, sizes, alpha) * theta

    def beta(self, a: ArrayLike, b: ArrayLike, size: Shape = None) -> Values:
        """From 0 to 1, with mean ``a / (a + b)``."""
        shape, alpha, beta = draw_arguments(size, a, b)
        refuse((alpha <= 0) | (beta <= 0), "beta: a <= 0 or b <= 0")
        x = draw_gamma(self._native, shape, alpha + (alpha < TINY_ALPHA))
        y = draw_gamma(self._native, shape, beta + (beta < TINY_ALPHA))
        if (alpha < TINY_ALPHA) is False and (beta < TINY_ALPHA) is False:
            return x / (x + y)
        shrinkage = self._log_shrinkage(shape, alpha) - self._log_shrinkage(shape, beta)
        return finished(_core.sigmoid(log(x / y) + shrinkage), shape)

    def chisquare(self, df: ArrayLike, size: Shape = None) -> Values:
        """The sum of the squares of ``df`` standard normal variates."""
        shape, k = draw_arguments(size, df)
        refuse(k <= 0, "chisquare: df <= 0")
        return self._chisquare(shape, k)

    def noncentral_chisquare(self, df: ArrayLike, nonc: ArrayLike, size: Shape = None) -> Values:
        """As ``chisquare``, where the squares of the means add up to ``nonc``."""
        shape, k, shift = draw_arguments(size, df, nonc)
        refuse((k <= 0) | (shift < 0), "noncentral_chisquare: df <= 0 or nonc < 0")
        refuse_gradient("noncentral_chisquare", shift)
        return self._chisquare(shape, k, shift)

    def f(self, dfnum: ArrayLike, dfden: ArrayLike, size: Shape = None) -> Values:
        """Fisher's ratio of two variances."""
        shape, m, n = draw_arguments(size, dfnum, dfden)
        refuse((m <= 0) | (n <= 0), "f: dfnum <= 0 or dfden <= 0")
        return self._f(shape, m, n)

    def noncentral_f(
        self, dfnum: ArrayLike, dfden: ArrayLike, nonc: ArrayLike, size: Shape = None
    ) -> Values:
        """As ``f``, with a noncentral numerator."""
        shape, m, n, shift = draw_arguments(size, dfnum, dfden, nonc)
        refuse(
            (m <= 0) | (n <= 0) | (shift < 0), "noncentral_f: dfnum <= 0, dfden <= 0 or nonc < 0"
        )
        refuse_gradient("noncentral_f", shift)
        return self._f(shape, m, n, shift)

    def standard_t(self, df: ArrayLike, size: Shape = None) -> Values:
        """Student's t, with ``df`` degrees of freedom."""
        shape, k = draw_arguments(size, df)
        refuse(k <= 0, "standard_t: df <= 0")
        variance = draw_gamma(self._native, shape, k / 2) * (2 / k)
        return finished(draw_normal(self._native, shape) / sqrt(variance), shape)
