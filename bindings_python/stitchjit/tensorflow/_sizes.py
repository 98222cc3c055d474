"""Small tensors of integers, such as shapes, which a run works out on the host."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt

from .._base.dtypes import DType
from .._plugins.writer import Count, Integer, Operand, Term, Unsupported, Writer, greatest, least
from ._checks import require_range, require_rank

MAX_ELEMENTS = 256
MAY_OVERFLOW = {"AddV2", "Cast", "Mul", "Prod", "Sub", "Sum"}

Items = npt.NDArray[np.object_]  # Each is an int or a Count.


class Sizes(Operand):
    """Integers on the host. They become a tensor of the program only if an op needs one."""

    def __init__(self, writer: Writer, items: Any, dtype: DType) -> None:
        self.writer, self.dtype = writer, dtype
        self.items: Items = np.array(items, object)
        self.dims, self.ndim = self.items.shape, self.items.ndim
        self._numbers: dict[object, int] = {}  # By block, since a body's values stay inside it.

    @property
    def number(self) -> int:  # type: ignore[override]
        block = self.writer.block
        if block not in self._numbers:
            self._numbers[block] = self._write()
        return self._numbers[block]

    def _write(self) -> int:
        g = self.writer
        if self.ndim == 0:
            return g.cast(self.items.item(), self.dtype).number
        if not any(isinstance(n, Count) for n in self.items.flat):
            return g.constant(self.items.astype(self.dtype.name)).number
        elements = [g.cast(n, self.dtype) for n in self.items.flat]
        return g.reshape(g.stack(elements, 0), self.dims).number

    def require_fit(self) -> None:
        """TensorFlow's integers wrap around, and sizes do not. A run checks 64 bits by itself."""
        half = 2 ** (self.dtype.itemsize * 8 - 1)
        for n in self.items.ravel().tolist():
            if self.dtype.itemsize < 8 or not isinstance(n, Count):
                require_range(self.writer, n, -half, half - 1)


class Moving(Operand):
    """In a loop's body, integers that start as ``first``. Each turn adds ``step`` to them."""

    def __init__(self, term: Term, first: Operand, step: Any) -> None:
        super().__init__(term, first.dtype, first.dims)
        self.first, self.step = first, step


def integers(x: Operand) -> Any:
    """The elements, as a number or nested lists. Unless they are Sizes, a run waits for them."""
    if isinstance(x, Sizes):
        return x.items.tolist()
    if not all(isinstance(n, int) for n in x.dims):
        raise Unsupported("it takes a list whose length varies")

    def read(y: Term, counts: Sequence[Any]) -> Any:
        if not counts:
            return x.writer.count("item", y)
        return [read(y[i], counts[1:]) for i in range(counts[0])]

    return read(x, x.dims)


def fixed(x: Operand) -> Any:
    """As :func:`integers`, for integers that must be known before any run."""
    if not isinstance(x, Sizes) or any(isinstance(n, Count) for n in x.items.flat):
        raise Unsupported("an argument that must be fixed is not")
    return x.items.tolist()


def vector(x: Operand) -> list[Integer]:
    """As :func:`integers`, for a list of sizes or positions."""
    require_rank(x.writer, 1, x)
    return listed(integers(x))


def scalar(x: Operand) -> Integer:
    """As :func:`integers`, for one number."""
    require_rank(x.writer, 0, x)
    number: Integer = integers(x)
    return number


def listed(x: Any) -> list[Any]:
    return x if isinstance(x, list) else [x]


def strided_key(
    begin: Sequence[Any], end: Sequence[Any], steps: Sequence[int], masks: Mapping[str, Any]
) -> tuple[Any, ...]:
    """The subscripts that StridedSlice means."""
    if not len(begin) == len(end) == len(steps) or 0 in steps:
        raise Unsupported("its bounds and steps are not valid")

    def subscript(i: int) -> Any:
        def has(mask: str) -> bool:
            return bool(masks[f"{mask}_mask"] >> i & 1)

        if has("ellipsis") or has("new_axis"):
            return ... if has("ellipsis") else None
        if has("shrink_axis"):
            if steps[i] < 0:
                raise Unsupported("it steps backwards over one element")
            return begin[i]
        return slice(None if has("begin") else begin[i], None if has("end") else end[i], steps[i])

    return tuple(map(subscript, range(len(steps))))


def _stitch(attributes: Mapping[str, Any], *operands: Sizes) -> Items:
    places, values = operands[: attributes["N"]], operands[attributes["N"] :]
    if any(a.dims != b.dims for a, b in zip(places, values, strict=True)):
        raise Unsupported("it stitches rows")
    found = {
        place: value
        for a, b in zip(places, values, strict=True)
        for place, value in zip(np.ravel(fixed(a)), b.items.flat, strict=True)
    }
    return np.array([found.get(i, 0) for i in range(max(found, default=-1) + 1)], object)


def _offsets(_: Any, axis: Sizes, *shapes: Sizes) -> tuple[Items, ...]:
    along = np.zeros_like(shapes[0].items)
    along[fixed(axis)] = 1
    starts = np.cumsum([along * 0, *(along * x.items for x in shapes[:-1])], 0)
    return tuple(starts)


def _gather(attributes: Mapping[str, Any], x: Sizes, indices: Sizes, axis: Sizes) -> Any:
    if attributes["batch_dims"]:
        raise Unsupported("it has batch axes")
    places = np.array(fixed(indices), int)
    if (places < 0).any():
        raise Unsupported("an index is negative")
    return x.items.take(places, fixed(axis))


def _range(_: Any, *bounds: Sizes) -> list[int]:
    start, stop, step = map(fixed, bounds)
    numbers = range(start, stop, step)
    if len(numbers) > MAX_ELEMENTS or (stop - start) * step < 0:
        raise Unsupported("it is long, or steps away from its end")
    return list(numbers)


def _elementwise(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda _, a, b: np.frompyfunc(function, 2, 1)(a.items, b.items)


def _reduction(function: np.ufunc) -> Callable[..., Any]:
    return lambda attributes, x, axes: function.reduce(
        x.items, tuple(np.ravel(fixed(axes))), keepdims=attributes["keep_dims"]
    )


# Each takes the op's attributes and operands. Several results are a tuple.
SIZE_OPS: dict[str, Callable[..., Any]] = {
    "AddV2": _elementwise(operator.add),
    "Cast": lambda _, x: x.items,
    "ConcatOffset": _offsets,
    "ConcatV2": lambda _, *xs: np.concatenate([x.items for x in xs[:-1]], fixed(xs[-1])),
    "DynamicStitch": _stitch,
    "ExpandDims": lambda _, x, axis: np.expand_dims(x.items, fixed(axis)),
    "FloorDiv": _elementwise(operator.floordiv),
    "FloorMod": _elementwise(operator.mod),
    "GatherV2": _gather,
    "Identity": lambda _, x: x.items,
    "Maximum": _elementwise(greatest),
    "Minimum": _elementwise(least),
    "Mul": _elementwise(operator.mul),
    "Pack": lambda attributes, *xs: np.stack([x.items for x in xs], attributes["axis"]),
    "Prod": _reduction(np.multiply),
    "Range": _range,
    "Reshape": lambda _, x, shape: x.items.reshape(fixed(shape)),
    "StridedSlice": lambda masks, x, *bounds: x.items[strided_key(*map(fixed, bounds), masks)],  # type: ignore[call-arg]
    "Sub": _elementwise(operator.sub),
    "Sum": _reduction(np.add),
    "Transpose": lambda _, x, axes: x.items.transpose(fixed(axes)),
    "Unpack": lambda attributes, x: tuple(np.moveaxis(x.items, attributes["axis"], 0)),
}
