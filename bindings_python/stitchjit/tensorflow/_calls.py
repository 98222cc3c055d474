"""Calls a concrete function, and tells the gradient tapes."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from typing import Any, NoReturn

import tensorflow as tf

from . import _private
from ._graph import Edge, Importer, Phase
from ._loops import prepare_loops
from ._patterns import recognize_attention
from ._planning import plan
from ._running import Held, run
from ._variables import as_values

_OP = "StitchjitCall"

fallbacks: dict[str, str] = {}

# By concrete function, and then by the watched positions and whether a variable is repeated.
_variants: weakref.WeakKeyDictionary[Any, dict[tuple[Any, ...], _Variant]]
_variants = weakref.WeakKeyDictionary()


def are_on_cpu(inputs: Sequence[tf.Tensor]) -> bool:
    if all(x.device.rpartition("/")[2].startswith("device:CPU") for x in inputs):
        return True
    fallbacks["PartitionedCall"] = "it takes a tensor that is not on the CPU"
    return False


def call(concrete: Any, inputs: list[tf.Tensor]) -> list[tf.Tensor]:
    handles = [id(x) for x in inputs if x.dtype is tf.resource]
    key = _private.watched_positions(concrete, inputs), len(set(handles)) < len(handles)
    known = _variants.setdefault(concrete, {})
    if key not in known:
        known[key] = _Variant(concrete.graph, *key)
    return known[key].call(concrete, inputs)


class _Variant:
    """The plan of a concrete function, for one set of watched inputs.

    If there are any, its second phase is the gradient that TensorFlow derives.
    """

    def __init__(self, graph: tf.Graph, watched: Sequence[int], repeats_a_variable: bool) -> None:
        self._watched = watched
        self._taped = [i for i, y in enumerate(graph.outputs) if watched and _is_smooth(y.dtype)]
        # This comes first, since it adds results to the graph's loops and branches.
        self._derived: Any = self._taped and _private.gradient_graph(graph, self._taped, watched)
        importer = Importer()
        self._phases: list[Phase] = [importer.phase(graph)]
        if self._derived:
            self._phases.append(importer.phase(self._derived))
        self._phases = [prepare_loops(phase) for phase in self._phases]
        if not repeats_a_variable:
            self._phases = [as_values(phase) for phase in self._phases]
        recognize_attention(self._phases)
        self._steps = plan(self._phases, fallbacks)

    def call(self, concrete: Any, inputs: list[tf.Tensor]) -> list[tf.Tensor]:
        saved: dict[Edge, Held] = {}
        results = self._run(0, inputs, saved)
        if not self._derived:
            return results
        # A tape tells tensors apart by identity, and a result may be an input or another result.
        for position in self._taped:
            results[position] = _private.alias(results[position])
        watched = [inputs[position] for position in self._watched]

        def backward(*cotangents: Any, _owner_of_graph: Any = concrete) -> list[Any]:
            if not tf.executing_eagerly():
                _refuse_derivative()
            dense = [tf.convert_to_tensor(x) for x in cotangents]
            given = [*dense, *_private.eager_captures(self._derived)]
            found = [_private.alias(x) for x in self._run(1, given, dict(saved))]
            _private.put_on_tape(_OP, found, [*watched, *dense], _refuse_derivative)
            gradients = iter(found)
            return [x if x is None else next(gradients) for x in self._derived.structured_outputs]

        _private.put_on_tape(
            _OP, [results[position] for position in self._taped], watched, backward
        )
        return results

    def _run(
        self, number: int, inputs: Sequence[tf.Tensor], values: dict[Edge, Held]
    ) -> list[tf.Tensor]:
        phase = self._phases[number]
        values.update(zip(phase.inputs, inputs, strict=True))
        return run(self._steps[number], values, phase.outputs)


def _is_smooth(dtype: tf.DType) -> bool:
    return bool(dtype.is_floating or dtype.is_complex)


def _refuse_derivative(*_: Any) -> NoReturn:
    raise NotImplementedError(
        "stitchjit.tensorflow.function gives first derivatives, in eager code. For others, put the "
        "tapes inside the function."
    )
