"""The ops of stitchjit.fft that need no hand-written wrapper."""
# Generated from schema/. Do not edit.

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ... import _core
from ..._base.conversion import asarray
from ..._base.devices import DeviceLike, to_device
from ..._base.dtypes import DTypeLike, optional_code, to_dtype
from ..._dispatch.delegation import fast_path
from ..._typing import Array, ArrayLike, Casting, IndexMode, Integers, Order, Output
from .. import slow_paths
from ..arguments import *

__all__: list[str] = []
