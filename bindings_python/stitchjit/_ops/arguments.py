"""Conversions from the arguments of public functions to those of native ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from .. import _core


class Generator(Protocol):
    """What an op needs of ``random.Generator``, which is in a higher layer."""

    @property
    def _native(self) -> _core.Generator: ...


def position_in(choices: Sequence[str], given: str, what: str) -> int:
    """The C constant for a value of an enumeration. ``what`` names the argument in the error."""
    if given not in choices:
        *others, last = map(repr, choices)
        raise ValueError(f"{what} is {given!r}, but must be {', '.join(others)} or {last}")
    return choices.index(given)
