"""The table of lowerings."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import torch

Lowering = TypeVar("Lowering", bound=Callable[..., Any])

LOWERINGS: dict[Any, Callable[..., Any]] = {}
COMPLEX_LOWERINGS: dict[Any, Callable[..., Any]] = {}  # For calls with any complex number.


def op_named(name: str) -> Any:
    """The op ``namespace::name.overload``. The defaults are ``aten`` and ``default``."""
    namespace, _, name = name.rpartition("::")
    op, _, overload = name.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace or "aten"), op), overload or "default")


def lowers(*names: str, table: dict[Any, Any] = LOWERINGS) -> Callable[[Lowering], Lowering]:
    def register(lowering: Lowering) -> Lowering:
        table.update(dict.fromkeys(map(op_named, names), lowering))
        return lowering

    return register


def lowers_complex(*names: str) -> Callable[[Lowering], Lowering]:
    return lowers(*names, table=COMPLEX_LOWERINGS)
