"""For each op, a function from a `Draw` to a node's inputs and attributes, or to None for no case.

What is given by name goes to the attribute or the input of that name, if the opset has either.
"""

from . import elementwise, images, layers, sequences, shapes
from .common import CASES

__all__ = ["CASES", "elementwise", "images", "layers", "sequences", "shapes"]
