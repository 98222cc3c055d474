"""How each ATen op is written with ours.

A lowering takes the writer and then the op's arguments, in order, but for those that say what
dtype, layout or device its result has. What it returns is cast to the dtype that PyTorch gives.
"""

from . import (  # noqa: F401
    bags,
    casts,
    complex,
    creation,
    indexing,
    layers,
    linalg,
    pointwise,
    reductions,
    views,
    windows,
)
from .table import COMPLEX_LOWERINGS as COMPLEX_LOWERINGS
from .table import LOWERINGS as LOWERINGS
