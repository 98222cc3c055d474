"""Gradients. A backward pass is more recorded ops, so it fuses like any others."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from . import _core
from ._conversion import is_array

if TYPE_CHECKING:
    from ._array import Array

__all__ = ["grad", "is_grad_enabled", "no_grad"]


def grad(
    loss: Array,
    params: Array | Iterable[Array],
    *,
    create_graph: bool = False,
    retain_graph: bool = False,
) -> list[Array]:
    """The gradient of a one-element ``loss`` for each parameter, as a list.

    Make parameters with ``asarray(x, requires_grad=True)``. One that the loss does not depend on
    gets zeros. The tape that is walked is freed, unless ``retain_graph``. With ``create_graph`` the
    gradients are on the tape too, and can be differentiated again.
    """
    if isinstance(params, dict):
        raise TypeError("grad: needs a list of parameters; pass the dict's values")
    return _core.grad(loss, [params] if is_array(params) else params, retain_graph, create_graph)


def is_grad_enabled() -> bool:
    """Whether this thread's ops go on the gradient tape."""
    return _core.grad_enabled()


@contextlib.contextmanager
def no_grad() -> Iterator[None]:
    """Keep this thread's ops off the gradient tape, in a ``with`` block or a decorated function."""
    before = _core.grad_enabled()
    _core.set_grad_enabled(False)
    try:
        yield
    finally:
        _core.set_grad_enabled(before)
