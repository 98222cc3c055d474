"""Programs: recorded sequences of op calls, which run at any size."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .. import _core
from .._base import dtypes
from .._base.conversion import as_uncommitted
from .._base.devices import Device, DeviceLike, to_device
from .._base.dtypes import DType
from .._typing import Array, ArrayLike

__all__ = ["Program", "ProgramInput", "load_program"]

# Constants of the C interface's program builder: the value number of an omitted argument, the range
# of an integer literal, the kinds of subscript, and the length and flags of a loop.
ABSENT = 0
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1
INTEGER, SLICE, NEW_AXIS, ELLIPSIS, TENSOR = range(1, 6)
DYNAMIC = -1
LOOP_REVERSE, LOOP_WHILE = 1, 2


@dataclass(frozen=True, kw_only=True)
class ProgramInput:
    """An input of a program. None allows anything, and a string names a dynamic size."""

    name: str
    dtype: DType | None
    shape: tuple[int | str | None, ...] | None


class Program:
    """A traced function or a loaded model. It is immutable, and may run on several threads.

    Make one with :func:`trace_program`, :func:`load_program` or :func:`stitchjit.onnx.load`.
    """

    def __init__(self, native: _core.Program, /) -> None:
        self._native = native
        self._inputs = tuple(
            ProgramInput(
                name=name, dtype=None if code is None else dtypes.BY_CODE[code], shape=shape
            )
            for name, code, shape in native.inputs()
        )
        self._dtypes = {given.name: given.dtype for given in self._inputs}

    @property
    def inputs(self) -> tuple[ProgramInput, ...]:
        """The name, dtype and shape of each input."""
        return self._inputs

    @property
    def output_names(self) -> tuple[str, ...]:
        """The names of what :meth:`run` returns."""
        return tuple(self._native.outputs())

    @property
    def device(self) -> Device:
        """The device of the program's constants. Inputs must be on this device."""
        return Device(self._native.device())

    @property
    def target(self) -> str | None:
        """The target that the kernels in use were compiled for, if they came from an export."""
        return self._native.target()

    def describe(self) -> str:
        """Text that lists the inputs and outputs, and for an export the sizes and targets."""
        return self._native.describe()

    def export(
        self,
        path: str | os.PathLike[str],
        /,
        *,
        sizes: Mapping[str, range | int | str] | None = None,
        targets: str | Sequence[str] | None = None,
    ) -> None:
        """Write the program, its weights and its compiled kernels to one file, atomically.

        ``sizes`` has, for each dynamic size, the values that it may take, or a sum of other sizes:
        ``{"past": range(1024), "total": "past + 1"}``. A size without a name goes by its input and
        axis, as in ``"image:0"``. ``targets`` are those of the manual, such as ``"x86-64-v3"`` and
        ``"sm_80"``. With ``"none"`` the file has no kernels, and needs no sizes.
        """
        ranges = [(os.fsencode(name), *_bounds(name, n)) for name, n in (sizes or {}).items()]
        names = targets if targets is None or isinstance(targets, str) else ",".join(targets)
        self._native.export(os.fsencode(path), ranges, None if names is None else names.encode())

    def run(self, inputs: Mapping[str, ArrayLike], /) -> list[Array]:
        """The outputs for these inputs, which are computed when they are needed.

        An array must have its input's dtype. Python's numbers and lists are converted to it.
        An ONNX input that has an initializer is not among :attr:`inputs`, but takes an array too.
        """
        if not isinstance(inputs, Mapping):
            raise TypeError(
                f"run: needs a dict with the keys {list(self._dtypes)}, "
                f"but got a {type(inputs).__name__}"
            )
        arrays = [
            as_uncommitted(x, self._dtypes.get(name)) if isinstance(x, list | tuple | range) else x
            for name, x in inputs.items()
        ]
        return self._native.run(tuple(map(os.fsencode, inputs)), arrays)

    def __repr__(self) -> str:
        return f"<Program ({', '.join(self._dtypes)}) -> ({', '.join(self.output_names)})>"


def _bounds(name: str, values: range | int | str) -> tuple[int, int, int, bytes | None]:
    if isinstance(values, str):
        return 0, 0, 1, os.fsencode(values)
    if hasattr(values, "__index__"):
        values = range(operator.index(values), operator.index(values) + 1)
    if not isinstance(values, range):
        raise TypeError(
            f"export: the size {name!r} needs a range, an integer or a formula, but got {values!r}"
        )
    if not values or values.step < 0 or values[0] < 0 or values[-1] > 2**40:
        raise ValueError(
            f"export: the size {name!r} has {values}, which must rise, from 0 to 2**40"
        )
    return values[0], values[-1], min(values.step, 2**40), None


def load_program(
    path: str | os.PathLike[str], /, *, device: DeviceLike | None = None, target: str | None = None
) -> Program:
    """Open a file from :meth:`Program.export`. It holds machine code, so you must trust it.

    The program uses the kernels for ``target``, or else the best for the device, and compiles any
    that are missing. The weights stay in the file, which may be replaced but not written into.
    """
    name = None if target is None else target.encode()
    return Program(_core.load_program(os.fsencode(path), to_device(device), name))
