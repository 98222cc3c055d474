"""The array functions and dtypes, under their public names.

A name in the ``__all__`` of a module below becomes ``stitchjit.name``. If NumPy has a function of
that name, NumPy's function calls ours when it is given our arrays, and ours calls NumPy's when it
is given another library's.
"""

import typing as _typing_module

from ._base.conversion import *
from ._base.dtypes import *
from ._dispatch.delegation import make_delegating as _make_delegating
from ._elementwise import *
from ._numpy.error_state import *
from ._numpy.functions import *
from ._numpy.views import *
from ._numpy.writing import *
from ._ops.creation import *
from ._ops.generated.top import *
from ._ops.manipulation import *
from ._ops.products import *
from ._ops.searching import *

if _typing_module.TYPE_CHECKING:  # The topics of _numpy, which are imported on first use.
    from ._numpy.statistics import *

_make_delegating(globals())
