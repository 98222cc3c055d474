"""How each TensorFlow op is written with ours.

A lowering takes the writer, the op's operands, and by keyword the attributes that it names. What it
returns is cast to the dtype that TensorFlow gives.
"""

from . import creation, indexing, lists, pointwise, reductions, views, windows  # noqa: F401
from .table import LOWERINGS as LOWERINGS
