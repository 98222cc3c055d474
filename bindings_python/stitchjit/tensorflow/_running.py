"""Runs steps. A program reads TensorFlow's tensors in place, and hands over its results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import tensorflow as tf

from .. import _core
from .._plugins import loans
from . import _private
from ._graph import Edge

if TYPE_CHECKING:
    from .._array import Array

_to_dlpack, _from_dlpack = tf.experimental.dlpack.to_dlpack, tf.experimental.dlpack.from_dlpack


@dataclass
class Step:
    run: Callable[[list[tf.Tensor]], Sequence[tf.Tensor]]
    operands: Sequence[Edge]
    results: Sequence[Edge]
    spent: Sequence[Edge] = field(default_factory=list)  # No later step needs these.


def run(
    steps: Sequence[Step], values: dict[Edge, tf.Tensor], outputs: Sequence[Edge]
) -> list[tf.Tensor]:
    """``values`` has the inputs, and is left with what later phases need."""
    for step in steps:
        results = step.run([values.get(x, x.constant) for x in step.operands])
        values.update(zip(step.results, results, strict=True))
        for edge in step.spent:
            del values[edge]
    return [values.get(x, x.constant) for x in outputs]


class Runner:
    """Takes the program's inputs, and then the handle of the variable at each of ``weights``.

    Where ``shapes`` has a dtype, what is wanted of a result is its shape.
    """

    def __init__(
        self, program: _core.Program, weights: Sequence[int], shapes: Sequence[tf.DType | None]
    ) -> None:
        self._program, self._weights, self._shapes = program, weights, shapes

    def __call__(self, operands: list[tf.Tensor]) -> list[tf.Tensor]:
        count = len(operands) - len(self._weights)
        handles = dict(zip(self._weights, operands[count:], strict=True))
        capsules, arrays = [], []
        for position, x in enumerate(operands[:count]):
            if position in handles:
                arrays.append(_weight(handles[position], x))
            else:
                capsules.append(_to_dlpack(x))
                arrays.append(_core.from_capsule(capsules[-1], "cpu", loans.FOR_THIS_CALL))
        try:
            pairs = list(zip(self._program.run(None, arrays), self._shapes, strict=True))
            loans.start([x for x, dtype in pairs if dtype is None])
            return [
                _from_dlpack(loans.hand_over(x)) if dtype is None else tf.constant(x.shape, dtype)
                for x, dtype in pairs
            ]
        except BaseException as error:
            loans.wait_for_reads()
            if isinstance(error, ValueError | IndexError):
                raise tf.errors.InvalidArgumentError(None, None, str(error)) from None
            raise


def _weight(handle: tf.Tensor, value: tf.Tensor) -> Array:
    """TensorFlow writes no memory that is shared, so an address stands for a value."""
    return loans.weight(handle, _private.place_of(value), lambda: _to_dlpack(value))
