"""The back end of ``torch.compile(model, backend="stitchjit")``, which needs no import."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from .._base.publishing import publish
from . import _decompositions, _graph, _private
from ._custom import custom_op, size_of

__all__ = ["backend", "custom_op", "fallbacks", "size_of"]

_fallbacks: dict[str, str] = {}


def backend(
    module: torch.fx.GraphModule,
    example_inputs: Sequence[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,
    name: str | None = None,  # torch.compile passes on the name that it is given.
) -> Callable[..., Any]:
    """Compile one of Dynamo's graphs. Inductor's modes are accepted, and change nothing.

    The one option is ``freeze``. It promises that parameters and buffers change only in ways that
    PyTorch counts, so that inference can keep them packed.
    """
    if unknown := sorted(set(options or ()) - {"freeze"}):
        raise ValueError(f"the stitchjit back end has only the option 'freeze', but got {unknown}")
    freezes = bool(options and options.get("freeze"))
    compiler = functools.partial(_graph.rewrite, fallbacks=_fallbacks)
    with _decompositions.in_force() as table:
        return _private.through_autograd(module, example_inputs, compiler, freezes, table)


def fallbacks(*, clear: bool = False) -> dict[str, str]:
    """The ops that the graphs compiled so far leave to PyTorch, each with the reason."""
    found = dict(_fallbacks)
    if clear:
        _fallbacks.clear()
    return found


publish(globals())
