"""A NumPy-style array library that fuses and compiles by itself.

Calls are recorded. When a value is needed, they are fused into a few kernels, compiled for any
shape, and run on all cores. This module is an array API standard namespace; where the standard is
silent, it follows NumPy.
"""

import importlib as _importlib
import typing as _typing_module

from numpy import __all__ as _numpy_names
from numpy.exceptions import AxisError as _AxisError

from . import _core  # isort: skip  First, because it creates the module _elementwise.

from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from . import _array, _import_hook, _numpy, _numpy_protocols, _ufuncs  # noqa: F401
from ._array import *
from ._base import conversion as _conversion
from ._base import sharing as _sharing
from ._base.devices import *
from ._base.dtypes import DType as _DType
from ._base.publishing import publish as _publish
from ._base.sizes import *
from ._namespace import *
from ._ops.inspection import __array_namespace_info__ as __array_namespace_info__
from ._runtime import evaluation as _evaluation
from ._runtime.evaluation import *

newaxis = None

__array_api_version__ = _array.API_VERSIONS[-1]
__version__ = ".".join(str(_core.version() // scale % 1000) for scale in (1_000_000, 1000, 1))

# The Python functions that native code calls.
_core.install(
    _conversion.as_uncommitted,
    _conversion.as_operand,
    _conversion.as_assigned,
    _conversion.as_index,
    _evaluation.caller,
    _AxisError,
    _DType,
    _sharing.save_buffer_error,
)

_publish(globals())

if _typing_module.TYPE_CHECKING:
    from . import custom as custom
    from . import distributed as distributed
    from . import image as image
    from . import linalg as linalg
    from . import nn as nn
    from . import onnx as onnx
    from . import optim as optim
    from . import random as random
    from . import sparse as sparse
    from . import special as special
    from ._deferred import *

    ndarray = _array.Array

    def __getattr__(name: str) -> _typing_module.Any: ...

else:
    # These and the names of _deferred are imported on first use, so that short programs start fast.
    _SUBMODULES = (
        "custom",
        "distributed",
        "fft",
        "image",
        "linalg",
        "nn",
        "onnx",
        "optim",
        "random",
        "sparse",
        "special",
    )

    def _import_deferred():
        deferred = vars(_importlib.import_module("._deferred", __name__))
        globals().update({name: value for name, value in deferred.items() if name[0] != "_"})

    def _import_forwarding():
        return _importlib.import_module("._forwarding", __name__)

    def __dir__():
        _import_deferred()
        return {*globals(), *_SUBMODULES, *_numpy.TOPIC_OF, *_import_forwarding().names(__name__)}

    def __getattr__(name):
        if name in _SUBMODULES:
            return _importlib.import_module(f".{name}", __name__)
        if name in _numpy.TOPIC_OF:
            return globals().setdefault(name, _numpy.find(name))
        if name == "__all__":
            return [name for name in sorted(__dir__()) if name[0] != "_"]
        if name.startswith("_"):
            raise AttributeError(f"module 'stitchjit' has no attribute {name!r}")
        if name in ("finfo", "iinfo") or name not in _numpy_names:
            _import_deferred()
        return globals()[name] if name in globals() else _import_forwarding().find(__name__, name)
