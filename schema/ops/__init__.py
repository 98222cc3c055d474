"""The public ops, with a module for each family.

A signature is the op's in Python, Java, Node and C++. Parameters after * are options in Node. A
docstring documents the op in every language, so it says "without `x`" and never "None" or "null".
"""

import importlib

from ..model import Schema

# In the order of the headers and of the reference page.
_MODULES = """
    creation copies ufuncs math elementwise views arranging indexing sorting reductions segments
    contractions linalg signals image convolution fft random nn gradients
"""

SCHEMA = Schema([importlib.import_module(f".{x}", __name__).family for x in _MODULES.split()])
