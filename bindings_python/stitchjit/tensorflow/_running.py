"""Runs steps. A program reads TensorFlow's tensors in place, and hands over its results."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeAlias

import tensorflow as tf

from .. import _core
from .._plugins import borrowing
from .._typing import Array
from . import _private
from ._graph import Edge, Node, execute
from ._lists import TensorList, as_variant

_to_dlpack, _from_dlpack = tf.experimental.dlpack.to_dlpack, tf.experimental.dlpack.from_dlpack

# What a step hands to later ones. A list that a program made stays ours until TensorFlow needs it.
Held: TypeAlias = tf.Tensor | TensorList
# What becomes of a program's outputs: a shape of that dtype, a list like that one, or a tensor.
Form: TypeAlias = tf.DType | TensorList | None


@dataclass
class Step:
    run: Callable[[list[Held]], Sequence[Held]]
    operands: Sequence[Edge]
    results: Sequence[Edge]
    spent: Sequence[Edge] = field(default_factory=list)  # No later step needs these.


def eager_step(node: Node) -> Step:
    return Step(lambda given: execute(node, [*map(_tensor_of, given)]), node.operands, node.results)


def _tensor_of(x: Held) -> tf.Tensor:
    if not isinstance(x, TensorList):
        return x
    leaves: list[Any] = x.leaves
    with _private.off_tape():
        return as_variant(x.with_leaves(_from_dlpack(borrowing.export_result(y)) for y in leaves))


def mark_last_uses(steps: Sequence[Step], outputs: Iterable[Edge]) -> None:
    later = set(outputs)
    for step in reversed(steps):
        step.spent = [x for x in {*step.operands, *step.results} - later if x.constant is None]
        later.update(step.operands)


def run(
    steps: Sequence[Step], values: dict[Edge, Held], outputs: Sequence[Edge]
) -> list[tf.Tensor]:
    """``values`` has the inputs, and is left with what later phases need."""
    for step in steps:
        results = step.run([values.get(x, x.constant) for x in step.operands])
        values.update(zip(step.results, results, strict=True))
        for edge in step.spent:
            del values[edge]
    return [_tensor_of(values.get(x, x.constant)) for x in outputs]


@dataclass
class Runner:
    """Takes the program's inputs, and then the handle of the variable at each of ``weights``."""

    program: _core.Program
    weights: Sequence[int]
    reasons: Sequence[str]  # The program's first outputs are conditions. This is why each may fail.
    forms: Sequence[Form]  # For each result, which the other outputs make up.
    fallback: Fallback

    def __call__(self, operands: list[Held]) -> Sequence[Held]:
        count = len(operands) - len(self.weights)
        handles = dict(zip(self.weights, operands[count:], strict=True))
        capsules = []
        arrays: list[Any] = []
        for position, x in enumerate(operands[:count]):
            if isinstance(x, TensorList):
                arrays += x.leaves
            elif x.dtype is tf.variant:  # The program that makes this list has fallen back.
                return self.fallback(operands[:count], None)
            elif position in handles:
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

    def _run(self, arrays: list[Array]) -> list[Held]:
        outputs = iter(self.program.run(None, arrays))
        conditions = [*islice(outputs, len(self.reasons))]
        groups = [
            (form, [*islice(outputs, len(form.leaves) if isinstance(form, TensorList) else 1)])
            for form in self.forms
        ]
        computed = [x for form, group in groups if not isinstance(form, tf.DType) for x in group]
        borrowing.start([*conditions, *computed])
        for holds, reason in zip(conditions, self.reasons, strict=True):
            if not holds:
                raise ValueError(reason)
        return [_result(form, group) for form, group in groups]


def _result(form: Form, outputs: list[Array]) -> Held:
    if form is None:
        return _from_dlpack(borrowing.export_result(outputs[0]))
    if not isinstance(form, TensorList):
        return tf.constant(outputs[0].shape, form)
    for x in outputs:
        _core.wait(x)
    return form.with_leaves(outputs)


@dataclass
class Fallback:
    """Has TensorFlow run the nodes of a program, so a call gets its results or its error.

    A program has no effects, so the run that failed has changed nothing.
    """

    inputs: Sequence[Edge]
    nodes: Sequence[Node]
    outputs: Sequence[Edge]
    reasons: dict[str, str]  # By op. A call adds its reason here if TensorFlow accepts it.

    def __call__(self, operands: list[Held], reason: str | None) -> list[tf.Tensor]:
        steps = [eager_step(node) for node in self.nodes]
        mark_last_uses(steps, self.outputs)
        results = run(steps, dict(zip(self.inputs, operands, strict=True)), self.outputs)
        if reason is None:
            return results
        ops = [node.op for node in self.nodes]
        refused = next((op for op in ops if f"({op})" in reason), ops[0])
        self.reasons[refused] = f"in some calls, {reason.partition(f'({refused}): ')[2] or reason}"
        return results


def _weight(handle: tf.Tensor, value: tf.Tensor) -> Array:
    """TensorFlow writes no memory that is shared, so equal addresses mean equal values."""
    return borrowing.weight(handle, _private.place_of(value), lambda: _to_dlpack(value))
