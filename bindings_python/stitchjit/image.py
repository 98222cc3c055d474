"""Images, as ``[height, width]`` or ``[..., height, width, channel]``."""

from __future__ import annotations

from typing import Literal

from . import _core
from ._base.publishing import publish
from ._ops.arguments import position_in
from ._ops.generated import image as _generated
from ._ops.generated.image import *
from ._typing import Array, ArrayLike

__all__ = ["resize"]
__all__ += _generated.__all__


def resize(
    img: ArrayLike, size: tuple[int, int], method: Literal["bilinear", "area"] = "bilinear"
) -> Array:
    """The image at a size of ``(height, width)``, in its own dtype.

    Pixels are weighted as by OpenCV's ``INTER_LINEAR`` and ``INTER_AREA``. What is done to the
    result next, such as normalising it or reordering its axes, fuses with it: there are at
    most two kernels, unless millions of pixels shrink to a few rows or columns. Integers are
    weighted as floats, so those beyond 2**53 lose digits.
    """
    code = position_in(("bilinear", "area"), method, "resize: method")  # As in the C interface.
    if len(size) != 2:
        raise ValueError(f"resize: size is {size}, but must be (height, width)")
    return _core.resize(img, *size, code)


publish(globals())
