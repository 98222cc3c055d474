"""The type ``Array``, for the modules that its methods call.

The type is native, so it exists before any of them. ``_array`` adds the methods later, and the stub
beside this file shows those methods to type checkers.
"""

from . import _core

Array = _core.ArrayBase
