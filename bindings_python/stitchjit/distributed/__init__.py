"""Data-parallel training, over the processes of ``mpirun`` or the devices of one process.

Every rank runs the same program, and calls the same functions of this module in the same order.
Without ``mpirun`` or :func:`run` there is one rank, and MPI is not loaded.
"""

from .._base.publishing import publish as _publish
from ._collectives import *
from ._ranks import *
from ._state import *

_publish(globals())
