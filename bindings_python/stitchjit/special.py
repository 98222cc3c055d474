"""Our special functions, with the names and dtypes of ``scipy.special``.

SciPy's functions call these when they are given our arrays, and so fuse and carry gradients.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from . import _elementwise
from ._base import dtypes
from ._base.conversion import as_uncommitted
from ._dispatch.fallback import forward
from ._typing import ArrayLike, Output

__all__ = ["digamma", "erf", "erfc", "erfinv", "gammaln", "psi"]


def _as_scipys(name: str, ours: Callable[..., Any]) -> Callable[..., Any]:
    def function(x: ArrayLike, /, out: Output = None, **options: Any) -> Any:
        x = as_uncommitted(x)
        if x.dtype.kind == "c":
            theirs = getattr(importlib.import_module("scipy.special"), name)
            return forward(name, theirs, (x,), {"out": out, **options})
        return ours(as_uncommitted(x, dtypes.result_type(x, dtypes.float32)), out=out, **options)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"{ours.__doc__}\n\nSciPy computes it for complex numbers."
    return function


erf = _as_scipys("erf", _elementwise.erf)
erfc = _as_scipys("erfc", _elementwise.erfc)
erfinv = _as_scipys("erfinv", _elementwise.erfinv)
gammaln = _as_scipys("gammaln", _elementwise.lgamma)
digamma = psi = _as_scipys("psi", _elementwise.digamma)
