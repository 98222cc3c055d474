"""The ops of stitchjit.image that need no hand-written wrapper."""
# Generated from schema/. Do not edit.

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ... import _core
from ..._base.devices import DeviceLike, to_device
from ..._base.dtypes import DTypeLike, optional_code, to_dtype
from ..._typing import Array, ArrayLike, Integers
from ..arguments import Generator, position_in

__all__: list[str] = []
