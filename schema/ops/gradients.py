"""Gradients."""

from typing import Annotated, NamedTuple

from ..kinds import BitFlags, Real, Tensor, Tensors
from ..model import Family, OnePer

family = Family(__name__, header="nn.h")


class Gradients(NamedTuple):
    gradients: Annotated[Tensors, OnePer("item", "parameters")]


class Clipped(NamedTuple):
    """Scaled gradients, and the joint norm that they had before."""

    clipped: Annotated[Tensors, OnePer("item", "gradients")]
    norm: Tensor


@family.op(by_hand="definition shim", python_name="asarray")
def require_grad(x: Tensor) -> Tensor:
    """The same value, as a fresh leaf of the gradient tape. Nothing is copied."""


@family.op(python_name="Array.detach")
def detach(x: Tensor) -> Tensor:
    """The same value, off the gradient tape. Nothing is copied."""


@family.op(by_hand="definition shim python hosts")
def grad(loss: Tensor, parameters: Tensors, flags: BitFlags = 0) -> Gradients:
    """The gradient of a loss with one element, for each parameter.

    A parameter that the loss does not depend on gets zeros. The tape is freed, unless `flags`
    has an `SJ_GRAD_` constant that keeps it.
    """


@family.op(by_hand="hosts", python_name="optim.clip_grad_norm")
def clip_grad_norm(gradients: Tensors, max_norm: Real) -> Clipped:
    """Scales the gradients so that their joint 2-norm is at most `max_norm`.

    `norm` is the norm that they had before.
    """


@family.op()
def unless_failed(value: Tensor, fallback: Tensor) -> Tensor:
    """Starts computing `value`, and gives it off the tape, or gives `fallback` if it fails.

    The result has the dtype and shape of `fallback`. Assign it to a running statistic that a bad
    batch must not spoil.
    """
