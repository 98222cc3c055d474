"""Images."""

from typing import Annotated

from ..kinds import Integer, Tensor, enumeration
from ..model import Family

family = Family(__name__, python="image")


Interpolation = Annotated[
    str,
    enumeration(
        "Interpolation",
        "method",
        "SJ_RESIZE_",
        "How `resize` weights pixels. Each is within one level of OpenCV's on an 8-bit image.",
        bilinear="As OpenCV's `INTER_LINEAR`.",
        area="As OpenCV's `INTER_AREA`.",
    ),
]


@family.op(by_hand="python")
def resize(
    image: Tensor, height: Integer, width: Integer, method: Interpolation = "bilinear"
) -> Tensor:
    """Resizes [height, width] or [..., height, width, channel]. The result has the same dtype."""
