"""ONNX models, as programs that run at any size. Loading one does not need the onnx package."""

import importlib
from typing import TYPE_CHECKING

from .._base.publishing import publish
from ._loading import load

# backend needs the onnx package, so it is imported on first use.
if TYPE_CHECKING:
    from . import backend as backend
else:

    def __getattr__(name):
        if name == "backend":
            return importlib.import_module(f"{__name__}.backend")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = ["load"]


publish(globals())
