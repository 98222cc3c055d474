"""The public ops, with a module for each family.

A signature is the op's in Python, Java, Node and C++. Parameters after * are options in Node. A
docstring documents the op in every language, so it says "without `x`" and never "None" or "null".
"""

from ..model import Schema
from . import (
    arranging,
    contractions,
    convolution,
    copies,
    creation,
    elementwise,
    gradients,
    image,
    indexing,
    nn,
    random,
    reductions,
    sorting,
    ufuncs,
    views,
)

# In the order of the headers and of the reference page.
_MODULES = [
    creation, copies, ufuncs, elementwise, views, arranging, indexing, sorting, reductions,
    contractions, image, convolution, random, nn, gradients,
]  # fmt: skip

SCHEMA = Schema([module.family for module in _MODULES])
