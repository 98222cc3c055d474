"""Layers, activations and losses. They are plain compositions, and fuse as yours would."""

from .._base.publishing import publish as _publish
from .._ops.generated.nn import *
from ._convolution import *
from ._functions import *
from ._layers import *
from ._losses import *
from ._module import *

_publish(globals())
