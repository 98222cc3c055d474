"""What the benchmarks beside NumPy share. A ratio is the peer's time over ours."""

import statistics
from collections.abc import Mapping
from typing import Any

import numpy as np

TOLERANCES = {2: 2e-3, 4: 1e-5, 8: 1e-12}  # By the bytes of a float.
SUMMARY_HEADING = f"{'':32}{'geometric mean':>16}{'worst':>8}"


def summary(title: str, ratios: Mapping[str, float]) -> str:
    """One line: the geometric mean of the ratios, and the worst with its name."""
    worst = min(ratios, key=ratios.__getitem__)
    return (
        f"{title:32}{statistics.geometric_mean(ratios.values()):16.2f}{ratios[worst]:8.3f} {worst}"
    )


def difference(found: Any, expected: Any, tolerance: float | None = None) -> str | None:
    """How a result differs from NumPy's, if it does.

    The tolerance is a share of the largest finite magnitude. Integers and bools must be equal.
    """
    found, expected = np.asarray(found), np.asarray(expected)
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        return f"is {found.dtype}{list(found.shape)}, not {expected.dtype}{list(expected.shape)}"
    if expected.dtype.kind in "fc":
        bound = (tolerance or TOLERANCES[expected.real.itemsize]) * np.abs(
            expected[np.isfinite(expected)]
        ).max(initial=0)
        agrees = np.isclose(found, expected, rtol=0, atol=bound, equal_nan=True)
    else:
        agrees = found == expected
    wrong = np.count_nonzero(~agrees)
    return f"differs in {wrong} of {expected.size} elements" if wrong else None
