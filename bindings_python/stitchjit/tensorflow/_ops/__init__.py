"""How each TensorFlow op is written with ours.

A lowering takes the writer, the op's operands, and by keyword the attributes that it names. What it
returns is cast to the dtype that TensorFlow gives.
"""

from . import (  # noqa: F401
    creation,
    indexing,
    lists,
    pointwise,
    reductions,
    subscripts,
    views,
    windows,
)
from .table import LOWERINGS as LOWERINGS
