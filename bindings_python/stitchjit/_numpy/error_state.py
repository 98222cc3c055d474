"""NumPy's settings for floating-point errors.

Our kernels do not detect these errors, so modes that depend on detection, such as "raise", are
refused. The other modes are passed on to NumPy, and apply to its arrays.
"""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

__all__ = ["errstate", "geterr", "seterr"]

_Mode = Literal["ignore", "warn"] | None


def _checked(name: str, **modes: _Mode) -> dict[str, Any]:
    for kind, mode in modes.items():
        if mode not in (None, "ignore", "warn"):
            raise ValueError(
                f"{name}: {kind}={mode!r} is not supported, because stitchjit does not detect "
                "floating-point errors; use 'ignore' or 'warn', and test results with isfinite"
            )
    return modes


def errstate(
    *,
    call: Any = None,
    all: _Mode = None,
    divide: _Mode = None,
    over: _Mode = None,
    under: _Mode = None,
    invalid: _Mode = None,
) -> np.errstate:
    """``numpy.errstate``, for the modes "ignore" and "warn". Our own ops never warn."""
    modes = _checked("errstate", all=all, divide=divide, over=over, under=under, invalid=invalid)
    return np.errstate(**modes) if call is None else np.errstate(call=call, **modes)


def seterr(
    all: _Mode = None,
    divide: _Mode = None,
    over: _Mode = None,
    under: _Mode = None,
    invalid: _Mode = None,
) -> dict[str, Any]:
    """``numpy.seterr``, for the modes "ignore" and "warn". It returns the previous settings."""
    modes = _checked("seterr", all=all, divide=divide, over=over, under=under, invalid=invalid)
    return dict(np.seterr(**modes))


def geterr() -> dict[str, Any]:
    """NumPy's settings, which :func:`seterr` changes."""
    return dict(np.geterr())
