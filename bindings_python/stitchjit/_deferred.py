"""Public names that few NumPy programs need, which are imported when the first of them is used."""

from ._base.limits import *
from ._base.publishing import publish as _publish
from ._dispatch.delegation import make_delegating as _make_delegating
from ._runtime.autodiff import *
from ._runtime.checkpoints import *
from ._runtime.diagnosis import *
from ._runtime.loops import *
from ._runtime.programs import *
from ._tracing import *

_make_delegating(globals())
_publish(globals(), __package__)
