"""Turns ``tf.while_loop`` into a loop of a program.

TensorFlow's gradient of a loop is a second loop. The first pushes values on tensor lists, and the
second pops them. Both are translated as they stand, so custom and higher gradients need nothing
more.
"""

from . import writing  # noqa: F401
from .nodes import prepare_loops as prepare_loops
