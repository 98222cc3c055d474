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
    from ._numpy.creation import *
    from ._numpy.editing import *
    from ._numpy.grids import *
    from ._numpy.histograms import *
    from ._numpy.joining import *
    from ._numpy.logic import *
    from ._numpy.mathematics import *
    from ._numpy.nans import *
    from ._numpy.padding import *
    from ._numpy.pair_ufuncs import *
    from ._numpy.positions import *
    from ._numpy.products import *
    from ._numpy.quantiles import *
    from ._numpy.queries import *
    from ._numpy.rearranging import *
    from ._numpy.selection import *
    from ._numpy.sets import *
    from ._numpy.signals import *
    from ._numpy.sorting import *
    from ._numpy.statistics import *

_make_delegating(globals())
