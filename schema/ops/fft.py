"""Fourier transforms.

Each transforms `axes`, which are distinct. By default they are all the axes, or the last ones if
there are fewer `lengths`. The signal is cropped, or padded with zeros, to a length on each. A
length of -1 leaves the axis as it is. Floats of up to 32 bits are transformed in float32, and
integers in float64.
"""

from typing import Annotated

from ..kinds import Integers, Tensor, enumeration
from ..model import Family

family = Family(__name__, python="fft")


FftNorm = Annotated[
    str,
    enumeration(
        "FftNorm",
        "norm",
        "SJ_FFT_NORM_",
        "How a Fourier transform of n points and its inverse are scaled.",
        backward="The inverse is divided by n.",
        ortho="Both are divided by the square root of n.",
        forward="The transform is divided by n.",
    ),
]


@family.op(by_hand="python")
def fftn(
    x: Tensor,
    *,
    lengths: Integers | None = None,
    axes: Integers | None = None,
    norm: FftNorm = "backward",
) -> Tensor:
    """The discrete Fourier transform of a real or complex signal."""


@family.op(by_hand="python")
def ifftn(
    x: Tensor,
    *,
    lengths: Integers | None = None,
    axes: Integers | None = None,
    norm: FftNorm = "backward",
) -> Tensor:
    """The inverse of `fftn`."""


@family.op(by_hand="python")
def rfftn(
    x: Tensor,
    *,
    lengths: Integers | None = None,
    axes: Integers | None = None,
    norm: FftNorm = "backward",
) -> Tensor:
    """As `fftn` of a real signal, with only the first n / 2 + 1 of n bins on the last of `axes`."""


@family.op(by_hand="python")
def irfftn(
    x: Tensor,
    *,
    lengths: Integers | None = None,
    axes: Integers | None = None,
    norm: FftNorm = "backward",
) -> Tensor:
    """The inverse of `rfftn`. The `lengths` are those of the real result.

    Without them, m bins on the last of `axes` give 2 * (m - 1) samples.
    """
