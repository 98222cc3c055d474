"""The table of lowerings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import torch

Lowering = TypeVar("Lowering", bound=Callable[..., Any])

LOWERINGS: dict[Any, Callable[..., Any]] = {}


def op_named(name: str) -> Any:
    """The op ``namespace::name.overload``. The defaults are ``aten`` and ``default``."""
    namespace, _, name = name.rpartition("::")
    op, _, overload = name.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace or "aten"), op), overload or "default")


def lowers(*names: str) -> Callable[[Lowering], Lowering]:
    def register(lowering: Lowering) -> Lowering:
        LOWERINGS.update(dict.fromkeys(map(op_named, names), lowering))
        return lowering

    return register
