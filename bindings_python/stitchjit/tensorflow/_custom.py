"""Custom ops as TensorFlow functions."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from .. import _core
from .._plugins import borrowing, custom_ops
from .._plugins.custom_ops import Backward, positions
from ..custom import CustomOp


def custom_op(op: CustomOp, backward: Backward | None = None) -> Callable[..., Any]:
    """The op as a function that works under gradient tapes and ``tf.function``.

    It is as ``stitchjit.torch.custom_op``. A graph runs it through Python, so XLA cannot compile
    it and a SavedModel cannot hold it.
    """
    custom_ops.require_types(op)
    inputs, outputs = positions(op, "input"), positions(op, "output")
    names = [parameter.name for parameter in op.parameters]
    covered = {name for group in backward or {} for name in group}
    lacking = [i for i in inputs if names[i] not in covered and _dtype(op, i).is_floating]

    def call(*arguments: Any, device: Any = None) -> Any:
        op._check_count(arguments)
        values = list(arguments)
        for i in inputs:
            values[i] = tf.convert_to_tensor(values[i], dtype_hint=_dtype(op, i))
        for i in lacking:  # A gradient of None would count as zero beside any other path.
            message = f"{op.name} has no backward for {names[i]}"
            values[i] = tf.raw_ops.PreventGradient(input=values[i], message=message)

        def differentiate(*given: Any) -> list[Any]:
            known = dict(zip(names, values, strict=True))
            for i in inputs:
                rank = op.parameters[i].rank or 0
                known[f"shape({names[i]})"] = [size_of(values[i], axis) for axis in range(rank)]
            for i, y, g in zip(outputs, results, given, strict=True):
                known[names[i]] = y
                known[f"grad({names[i]})"] = tf.zeros_like(y) if g is None else g
            found = custom_ops.gradients(backward or {}, known, names)
            found |= {names[i]: tf.zeros_like(values[i]) for i in lacking}
            return [found.get(names[i]) for i in inputs]

        def forward(*tensors: Any) -> Any:
            replaced = dict(zip(inputs, tensors, strict=True))
            given = [replaced.get(i, x) for i, x in enumerate(values)]
            return _run(op, given, device), differentiate

        results = tf.custom_gradient(forward)(*(values[i] for i in inputs))
        return results[0] if len(results) == 1 else tuple(results)

    return call


def size_of(x: Any, axis: int) -> Any:
    """For a custom op's shapes: an integer if it is known, and otherwise a tensor."""
    x = tf.convert_to_tensor(x)
    if x.shape.rank is not None and axis >= x.shape.rank:
        raise ValueError(f"a shape rule needs axis {axis}, but got a tensor of rank {x.shape.rank}")
    size = None if x.shape.rank is None else x.shape[axis]
    return tf.shape(x, out_type=tf.int64)[axis] if size is None else size


def _dtype(op: CustomOp, position: int) -> Any:
    return tf.as_dtype(str(op.parameters[position].dtype))


def _run(op: CustomOp, values: list[Any], device: Any) -> list[Any]:
    if tf.executing_eagerly():
        return _run_eagerly(op, values, device)
    leaves = tf.nest.flatten(values)
    symbolic = [i for i, leaf in enumerate(leaves) if tf.is_tensor(leaf)]

    def later(*tensors: Any) -> list[Any]:
        filled = dict(zip(symbolic, tensors, strict=True))
        now = tf.nest.pack_sequence_as(values, [filled.get(i, x) for i, x in enumerate(leaves)])
        return _run_eagerly(op, now, device)

    outputs = positions(op, "output")
    results = tf.py_function(later, [leaves[i] for i in symbolic], [_dtype(op, i) for i in outputs])
    for i, result in zip(outputs, results, strict=True):
        result.set_shape([None if tf.is_tensor(size) else size for size in values[i]])
    return list(results)


def _run_eagerly(op: CustomOp, given: list[Any], device: Any) -> list[Any]:
    values, inputs = list(given), positions(op, "input")
    if device is None:
        device = values[inputs[0]].backing_device if inputs else "cpu"
    place = _our_name(str(device))
    for i in inputs:
        x = _core.from_capsule(
            tf.experimental.dlpack.to_dlpack(values[i]), None, _core.DLPACK_SHARE
        )
        values[i] = x if x.device == place else x.to_device(place)
    return [
        tf.experimental.dlpack.from_dlpack(borrowing.export_result(y))
        for y in custom_ops.run(op, values, place)
    ]


def _our_name(device: str) -> str:
    """From such as "/device:GPU:1", "/CPU:0" or "cuda"."""
    kind, _, number = device.lower().rpartition("/")[2].removeprefix("device:").partition(":")
    return f"cuda:{number or 0}" if kind in ("gpu", "cuda") else kind
