"""Convolution and pooling.

Tensors are [batch, channel, spatial...], with any number of spatial axes. Each list has an entry
for each spatial axis. By default, strides and dilations are 1, and there is no padding `before` or
`after`. All of these ops have gradients.
"""

from ..kinds import Flag, Integer, Integers, Sliding, Tensor
from ..model import Family

family = Family(__name__, header="convolution.h", python="nn")


@family.op(equal_lengths=True, definition="Convolve", by_hand="python")
def conv(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, *, sliding: Sliding, groups: Integer = 1
) -> Tensor:
    """Convolves with a weight of [output channel, input channel / groups, spatial...].

    The weight is not flipped. The bias is a vector, and the padding is zeros.
    """


@family.op(equal_lengths=True, definition="ConvolveTransposed", by_hand="python")
def conv_transpose(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, *, sliding: Sliding, groups: Integer = 1
) -> Tensor:
    """The adjoint of `conv`, with a weight of [input channel, output channel / groups, spatial...].

    The padding is cut off the result, and extends the result where it is negative.
    """


@family.op(equal_lengths=True, by_hand="python")
def max_pool(x: Tensor, sizes: Integers, *, sliding: Sliding, round_up: Flag = False) -> Tensor:
    """The maximum of each window of `sizes`, which are also the default strides.

    With `round_up`, a last window may reach past the padding, if it starts before the input ends.
    The padding never wins, and the gradient goes to the first of equal maxima.
    """


@family.op(equal_lengths=True, by_hand="python")
def average_pool(
    x: Tensor,
    sizes: Integers,
    *,
    sliding: Sliding,
    round_up: Flag = False,
    count_padding: Flag = True,
) -> Tensor:
    """The mean of each window, where the windows are those of `max_pool`.

    The padding counts, as zeros, only if `count_padding`. What `round_up` adds never counts.
    """
