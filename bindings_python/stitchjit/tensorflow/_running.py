"""Runs steps. A program reads TensorFlow's tensors in place, and hands over its results."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import tensorflow as tf

from .. import _core
from .._plugins import borrowing
from .._typing import Array
from . import _private
from ._graph import Edge, Node, execute

_to_dlpack, _from_dlpack = tf.experimental.dlpack.to_dlpack, tf.experimental.dlpack.from_dlpack


@dataclass
class Step:
    run: Callable[[list[tf.Tensor]], Sequence[tf.Tensor]]
    operands: Sequence[Edge]
    results: Sequence[Edge]
    spent: Sequence[Edge] = field(default_factory=list)  # No later step needs these.


def eager_step(node: Node) -> Step:
    return Step(functools.partial(execute, node), node.operands, node.results)


def mark_last_uses(steps: Sequence[Step], outputs: Iterable[Edge]) -> None:
    later = set(outputs)
    for step in reversed(steps):
        step.spent = [x for x in {*step.operands, *step.results} - later if x.constant is None]
        later.update(step.operands)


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


@dataclass
class Runner:
    """Takes the program's inputs, and then the handle of the variable at each of ``weights``."""

    program: _core.Program
    weights: Sequence[int]
    reasons: Sequence[str]  # The program's first outputs are conditions. This is why each may fail.
    shapes: Sequence[tf.DType | None]  # For each other output: a dtype if only its shape is wanted.
    fallback: Fallback

    def __call__(self, operands: list[tf.Tensor]) -> list[tf.Tensor]:
        count = len(operands) - len(self.weights)
        handles = dict(zip(self.weights, operands[count:], strict=True))
        capsules, arrays = [], []
        for position, x in enumerate(operands[:count]):
            if position in handles:
                arrays.append(_weight(handles[position], x))
            else:
                capsules.append(_to_dlpack(x))
                arrays.append(_core.from_capsule(capsules[-1], "cpu", borrowing.FOR_THIS_CALL))
        try:
            return self._run(arrays)
        except BaseException as error:
            borrowing.wait_for_reads()
            if not isinstance(error, ValueError | IndexError | OverflowError):
                raise
            reason = str(error)
        return self.fallback(operands[:count], reason)

    def _run(self, arrays: list[Array]) -> list[tf.Tensor]:
        outputs, count = self.program.run(None, arrays), len(self.reasons)
        pairs = list(zip(outputs[count:], self.shapes, strict=True))
        borrowing.start([*outputs[:count], *(x for x, dtype in pairs if dtype is None)])
        for holds, reason in zip(outputs, self.reasons, strict=False):
            if not holds:
                raise ValueError(reason)
        return [
            _from_dlpack(borrowing.export_result(x))
            if dtype is None
            else tf.constant(x.shape, dtype)
            for x, dtype in pairs
        ]


@dataclass
class Fallback:
    """Has TensorFlow run the nodes of a program, so a call gets its results or its error.

    A program has no effects, so the run that failed has changed nothing.
    """

    inputs: Sequence[Edge]
    nodes: Sequence[Node]
    outputs: Sequence[Edge]
    reasons: dict[str, str]  # By op. A call adds its reason here if TensorFlow accepts it.

    def __call__(self, operands: list[tf.Tensor], reason: str) -> list[tf.Tensor]:
        steps = [eager_step(node) for node in self.nodes]
        mark_last_uses(steps, self.outputs)
        results = run(steps, dict(zip(self.inputs, operands, strict=True)), self.outputs)
        ops = [node.op for node in self.nodes]
        refused = next((op for op in ops if f"({op})" in reason), ops[0])
        self.reasons[refused] = f"in some calls, {reason.partition(f'({refused}): ')[2] or reason}"
        return results


def _weight(handle: tf.Tensor, value: tf.Tensor) -> Array:
    """TensorFlow writes no memory that is shared, so equal addresses mean equal values."""
    return borrowing.weight(handle, _private.place_of(value), lambda: _to_dlpack(value))
