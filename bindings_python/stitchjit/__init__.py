"""A NumPy-style array library that fuses and compiles by itself.

Calls are recorded. When a value is needed, they are fused into a few kernels, compiled for any
shape, and run on all cores. This module is an array API standard namespace; where the standard is
silent, it follows NumPy.
"""

import typing as _typing_module

import numpy as _numpy

from . import _core  # isort: skip  First, as it creates the module _elementwise.

from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from . import (  # noqa: F401
    _array,
    _conversion,
    _delegation,
    _numpy_protocols,
    _runtime,
    _sharing,
    _state,
    _ufuncs,
)
from . import custom as custom
from . import distributed as distributed
from . import image as image
from . import nn as nn
from . import onnx as onnx
from . import optim as optim
from . import random as random
from ._array import *
from ._autodiff import *
from ._checkpoints import *
from ._conversion import *
from ._creation import *
from ._devices import *
from ._diagnosis import *
from ._dtypes import *
from ._elementwise import *
from ._error_state import *
from ._inspection import __array_namespace_info__ as __array_namespace_info__
from ._manipulation import *
from ._numpy_names import *
from ._numpy_statistics import *
from ._products import *
from ._programs import *
from ._runtime import *
from ._searching import *
from ._sizes import *
from ._statistics import *
from ._tracing import *
from ._views import *
from ._writing import *

newaxis = None

__array_api_version__ = _array.API_VERSIONS[-1]
__version__ = ".".join(str(_core.version() // scale % 1000) for scale in (1_000_000, 1000, 1))

_core.install(
    _conversion.as_following,
    _conversion.as_operand,
    _conversion.as_index,
    _runtime.caller,
    _numpy.exceptions.AxisError,
    _sharing.note_refusal,
)

_delegation.make_delegating(globals())
_state.publish(globals())

if not _typing_module.TYPE_CHECKING:

    def __getattr__(name):
        hint = _numpy_protocols.missing_name_hint(name)
        raise AttributeError(f"module 'stitchjit' has no attribute {name!r}{hint}")
