"""Layers and losses.

These are compositions of the other ops, and fuse as yours would. Half types are computed in
float32, and rounded once.
"""

from typing import Annotated, NamedTuple

from ..kinds import Axis, Flag, Generator, Real, Tensor, enumeration
from ..model import Family

family = Family(__name__, header="nn.h", python="nn")


@family.op()
def relu(x: Tensor) -> Tensor:
    """`max(x, 0)`."""


@family.op(python="x, slope as negative_slope")
def leaky_relu(x: Tensor, slope: Real = 0.01) -> Tensor:
    """`x` where it is positive, and `slope * x` elsewhere."""


@family.op()
def softplus(x: Tensor) -> Tensor:
    """`log(1 + exp(x))`."""


@family.op()
def sigmoid(x: Tensor) -> Tensor:
    """The logistic function, `1 / (1 + exp(-x))`."""


@family.op()
def silu(x: Tensor) -> Tensor:
    """`x * sigmoid(x)`."""


@family.op(by_hand="python")
def gelu(x: Tensor) -> Tensor:
    """The Gaussian error linear unit, in its exact form with erf."""


@family.op(python_name="nn.gelu")
def gelu_tanh(x: Tensor) -> Tensor:
    """The Gaussian error linear unit, approximated with tanh."""


@family.op()
def softmax(x: Tensor, axis: Axis = -1) -> Tensor:
    """`exp(x)`, scaled to sum to 1 along an axis."""


@family.op()
def log_softmax(x: Tensor, axis: Axis = -1) -> Tensor:
    """The logarithm of `softmax`, without its underflow."""


@family.op(python="x, weight, bias, epsilon as eps")
def layer_norm(
    x: Tensor, weight: Tensor | None = None, bias: Tensor | None = None, *, epsilon: Real = 1e-5
) -> Tensor:
    """Gives the last axis a mean of 0 and a variance of 1, and then scales and shifts it."""


@family.op(python="x, weight, epsilon as eps")
def rms_norm(x: Tensor, weight: Tensor | None = None, *, epsilon: Real = 1e-6) -> Tensor:
    """Gives the last axis a mean square of 1, and then scales it."""


@family.op()
def embedding(indices: Tensor, weight: Tensor) -> Tensor:
    """The rows of `weight` that the indices name. A negative index makes the result fail."""


@family.op(by_hand="python")
def dropout(x: Tensor, rate: Real, generator: Generator) -> Tensor:
    """Zeroes each element with probability `rate`, and scales the others to keep the mean."""


@family.op(static=True, python="query, key, value, mask, *, causal")
def attention(
    query: Tensor, key: Tensor, value: Tensor, *, mask: Tensor | None = None, causal: Flag = False
) -> Tensor:
    """Scaled dot-product attention on [..., position, depth].

    `mask` broadcasts to [..., query, key]: bools say which keys are seen, and floats are added to
    the scores. If `causal`, the queries are the last positions of the keys, and see none after
    their own. A query that sees no key gives zeros.
    """


Causality = Annotated[
    str,
    enumeration(
        "Causality",
        "alignment",
        "SJ_CAUSAL_",
        "Which of n keys each of m queries sees in attention.",
        none="All.",
        top_left="Query i sees keys 0 to i, as in PyTorch.",
        bottom_right="Query i sees keys 0 to i + n - m, as in `attention`.",
    ),
]


class AttentionResults(NamedTuple):
    """The output of attention, and the log-sum-exp of each query's scores."""

    output: Tensor
    log_sum_exp: Tensor


class AttentionGradients(NamedTuple):
    """The gradients of attention's operands."""

    query_gradient: Tensor
    key_gradient: Tensor
    value_gradient: Tensor


@family.op(static=True)
def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    mask: Tensor | None = None,
    mask_value: Tensor | None = None,
    causal: Causality = "none",
    grouped_heads: Flag = False,
    zero_empty_rows: Flag = False,
) -> AttentionResults:
    """The general form of `attention`, on [..., m, d], [..., n, d] and [..., n, e].

    The scores, [..., m, n], are multiplied by `scale`, or else by `1 / sqrt(d)`. Then `bias` is
    added, and where the bools of `mask` are false they become `mask_value`, or else -inf. Both
    broadcast to the scores, and `scale` and `mask_value` have no axes. With `grouped_heads`, axis
    -3 holds heads, and adjacent query heads share a head of keys and values. A query whose scores
    are all -inf gives NaN, or zeros if `zero_empty_rows`. The log-sum-exp has at least 32 bits.
    """


@family.op(static=True)
def scaled_dot_product_attention_backward(
    gradient: Tensor,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    output: Tensor,
    log_sum_exp: Tensor,
    *,
    scale: Tensor | None = None,
    bias: Tensor | None = None,
    causal: Causality = "none",
    grouped_heads: Flag = False,
) -> AttentionGradients:
    """The backward pass of `scaled_dot_product_attention`, from the gradient of its output.

    It computes the weights again from the forward pass's results, so no tape need keep them.
    If the forward pass had a `mask`, pass it as a `bias` of 0 and -inf.
    """


@family.op(by_hand="python")
def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """The loss of each integer label, in nats.

    The classes are the last axis of `logits`, and count from 0. Any other label makes the result
    fail when it is computed.
    """


@family.op(definition="BinaryCrossEntropy", by_hand="python")
def binary_cross_entropy_with_logits(logits: Tensor, targets: Tensor) -> Tensor:
    """The loss of each logit, in nats, for targets of the same shape between 0 and 1."""
