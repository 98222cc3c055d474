"""Losses. Each gives the mean of its terms, or with ``reduction`` their sum or all of them."""

from __future__ import annotations

from typing import Literal, TypeAlias

from .. import _core
from .._base.conversion import as_uncommitted
from .._typing import Array, ArrayLike

__all__ = ["binary_cross_entropy_with_logits", "cross_entropy", "huber_loss", "l1_loss", "mse_loss"]

Reduction: TypeAlias = Literal["mean", "sum", "none"]


def _reduce(terms: Array, reduction: Reduction) -> Array:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction is {reduction!r}, but must be 'mean', 'sum' or 'none'")
    return terms if reduction == "none" else terms.sum() if reduction == "sum" else terms.mean()


def _errors(name: str, prediction: ArrayLike, targets: ArrayLike) -> Array:
    """Their difference. It refuses to broadcast, which would pair all of [n, 1] with all of [n]."""
    prediction, targets = as_uncommitted(prediction), as_uncommitted(targets)
    if targets.ndim and targets.shape != prediction.shape:
        raise ValueError(
            f"{name}: the targets have shape {targets.shape}, but need {prediction.shape}"
        )
    return prediction - targets


def cross_entropy(
    logits: ArrayLike,
    labels: ArrayLike,
    *,
    reduction: Reduction = "mean",
    label_smoothing: float = 0.0,
    ignore_index: int | None = None,
) -> Array:
    """The loss in nats, with the classes on the last axis of the logits.

    Labels are class numbers, or probabilities in the shape of the logits. Those equal to
    ``ignore_index`` add nothing, and do not count towards the mean.
    """
    if not 0 <= label_smoothing <= 1:
        raise ValueError(
            f"cross_entropy: label_smoothing is {label_smoothing}, but must be from 0 to 1"
        )
    logits, labels = as_uncommitted(logits), as_uncommitted(labels)
    counted = None if ignore_index is None else labels != ignore_index
    if labels.dtype.kind == "f" and labels.shape == logits.shape and counted is None:
        terms = -(labels * _core.where(labels == 0, 0, _core.log_softmax(logits, -1))).sum(-1)
    else:
        terms = _core.cross_entropy(logits, labels if counted is None else labels * counted)
    if label_smoothing:
        uniform = -_core.log_softmax(logits, -1).mean(-1)
        terms = (1 - label_smoothing) * terms + label_smoothing * uniform
    if counted is None:
        return _reduce(terms, reduction)
    terms = _core.where(counted, terms, 0)
    if reduction == "mean":
        return (terms.sum(dtype="float64") / counted.sum()).astype(terms.dtype)
    return _reduce(terms, reduction)


def binary_cross_entropy_with_logits(
    logits: ArrayLike, targets: ArrayLike, *, reduction: Reduction = "mean"
) -> Array:
    """The loss in nats of ``sigmoid(logits)``, for targets between 0 and 1."""
    return _reduce(_core.binary_cross_entropy_with_logits(logits, targets), reduction)


def mse_loss(prediction: ArrayLike, targets: ArrayLike, *, reduction: Reduction = "mean") -> Array:
    """The squared error."""
    return _reduce(_errors("mse_loss", prediction, targets) ** 2, reduction)


def l1_loss(prediction: ArrayLike, targets: ArrayLike, *, reduction: Reduction = "mean") -> Array:
    """The absolute error."""
    return _reduce(abs(_errors("l1_loss", prediction, targets)), reduction)


def huber_loss(
    prediction: ArrayLike, targets: ArrayLike, *, reduction: Reduction = "mean", delta: float = 1.0
) -> Array:
    """Half the squared error up to ``delta``, and linear beyond it."""
    size = abs(_errors("huber_loss", prediction, targets))
    return _reduce(
        _core.where(size < delta, 0.5 * size**2, delta * (size - 0.5 * delta)), reduction
    )
