"""Images, as ``[height, width]`` or ``[..., height, width, channel]``."""

from __future__ import annotations

from typing import Literal

from . import _core
from ._base.publishing import publish
from ._ops.generated import image as _generated
from ._ops.generated.image import *
from ._typing import Array, ArrayLike

__all__ = ["resize"]
__all__ += _generated.__all__

# In the order of the C interface's constants.
_METHODS = ("bilinear", "area")


def resize(
    img: ArrayLike, size: tuple[int, int], method: Literal["bilinear", "area"] = "bilinear"
) -> Array:
    """The image at a size of ``(height, width)``, in its own dtype.

    Pixels are weighted as by OpenCV's ``INTER_LINEAR`` and ``INTER_AREA``. What is done to the
    result next, such as normalising it or reordering its axes, fuses with it: there are at
    most two kernels, unless millions of pixels shrink to a few rows or columns. Integers are
    weighted as floats, so those beyond 2**53 lose digits.
    """
    if method not in _METHODS:
        raise ValueError(f"resize: method is {method!r}, but must be 'bilinear' or 'area'")
    if len(size) != 2:
        raise ValueError(f"resize: size is {size}, but must be (height, width)")
    return _core.resize(img, *size, _METHODS.index(method))


publish(globals())
