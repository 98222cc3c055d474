"""Sparse matrices, as in ``scipy.sparse``. Their products fuse, and have gradients."""

from .._base.publishing import publish as _publish
from ._arrays import *
from ._construction import *

_publish(globals())
