"""All that the plug-in uses of TensorFlow's private interfaces."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import NameAttrList
from tensorflow.core.framework.tensor_shape_pb2 import TensorShapeProto
from tensorflow.python.eager import context, record
from tensorflow.python.eager.execute import quick_execute
from tensorflow.python.eager.forwardprop_util import pack_tangents
from tensorflow.python.eager.polymorphic_function.function_type_utils import bind_function_inputs
from tensorflow.python.framework.func_graph import FuncGraph, func_graph_from_py_func
from tensorflow.python.framework.kernels import get_registered_kernels_for_op
from tensorflow.python.ops.control_flow_util_v2 import get_func_graph
from tensorflow.python.ops.gradients_util import _GradientsHelper
from tensorflow.python.ops.handle_data_util import get_resource_handle_data
from tensorflow.python.ops.resource_variable_ops import variable_accessed

off_tape = record.stop_recording
put_on_tape: Callable[[str, Sequence[tf.Tensor], Sequence[tf.Tensor], Any], None]
put_on_tape = record.record_operation


def trace(traced: Any, args: Any, kwargs: Any) -> tuple[Any, list[tf.Tensor]]:
    """The concrete function for those arguments, and its graph's inputs."""
    concrete = traced._get_concrete_function_garbage_collected(*args, **kwargs)
    given = bind_function_inputs(args, kwargs, traced._function_type, traced._default_values)
    bound = concrete.function_type.bind(*given.args, **given.kwargs)
    return concrete, concrete.function_type.unpack_inputs(bound) + concrete.captured_inputs


def pack_results(concrete: Any, results: Sequence[tf.Tensor]) -> Any:
    return concrete.function_type.pack_output(results)


def watched_positions(concrete: Any, inputs: Sequence[tf.Tensor]) -> tuple[int, ...]:
    """Tapes first get to watch the variables that the function uses."""
    if not record.could_possibly_record():
        return ()
    for variable in concrete.variables:
        variable_accessed(variable)
    return tuple(i for i, x in enumerate(inputs) if record.should_record_backprop([x]))


def have_tangents(inputs: Sequence[tf.Tensor]) -> bool:
    return bool(record.could_possibly_record() and pack_tangents(inputs).tangents)


def gradient_graph(graph: FuncGraph, outputs: Sequence[int], inputs: Sequence[int]) -> FuncGraph:
    """A graph from the cotangents of some outputs to some inputs' dense gradients, or None."""
    ys, xs = [graph.outputs[i] for i in outputs], [graph.inputs[i] for i in inputs]

    def backward(*cotangents: tf.Tensor) -> list[tf.Tensor | None]:
        found = _GradientsHelper(ys, xs, grad_ys=cotangents, src_graph=graph)
        return [x if x is None else tf.convert_to_tensor(x) for x in found]

    signature = [tf.TensorSpec(y.shape, y.dtype) for y in ys]
    with graph.as_default():
        derived = FuncGraph(f"{graph.name}_gradient")
        return func_graph_from_py_func(derived.name, backward, [], {}, signature, derived)


def eager_captures(graph: FuncGraph) -> list[tf.Tensor]:
    """What a custom gradient uses from outside the function, such as a variable."""
    return [x for x in graph.external_captures if not tf.is_symbolic_tensor(x)]


def called_graph(call: tf.Operation, shapes: Sequence[tf.TensorShape]) -> FuncGraph:
    return get_func_graph(call, shapes, call.get_attr("f").name)


def loop_graphs(loop: tf.Operation) -> list[FuncGraph]:
    """The condition and the body, as first traced, since only those know the shapes in lists.

    A gradient of another copy of the loop may have appended to their inputs and outputs.
    """
    names, shapes = (
        [loop.get_attr(x).name for x in ("cond", "body")],
        [x.shape for x in loop.outputs],
    )
    # The functions of TensorFlow's older loops, as in ctc_loss, keep no graph.
    return [
        getattr(_function(loop.graph, name), "graph", None) or get_func_graph(loop, shapes, name)
        for name in names
    ]


def _function(graph: FuncGraph, name: str) -> Any:
    return graph._get_function(name) or _function(graph.outer_graph, name)


def variable_spec(handle: tf.Tensor) -> tf.TensorSpec | None:
    """What a variable holds, if the graph that has its handle knows."""
    known = get_resource_handle_data(handle).shape_and_type
    return tf.TensorSpec(known[0].shape, known[0].dtype) if known else None


def variable_with(value: tf.Tensor) -> tf.Tensor:
    """The handle of a new variable, which shares the value's memory and dies with the handle."""
    options = {"dtype": value.dtype, "shape": value.shape, "shared_name": context.anonymous_name()}
    (handle,) = execute("VarHandleOp", options, [], 1)
    execute("AssignVariableOp", {"dtype": value.dtype}, [handle, value], 0)
    return handle


def attributes(op: tf.Operation) -> dict[str, Any]:
    """An op's attributes, in the form that ``execute`` takes."""

    def plain(value: Any) -> Any:
        if isinstance(value, TensorShapeProto):
            return None if value.unknown_rank else tf.TensorShape(value).as_list()
        if isinstance(value, list):
            return [plain(item) for item in value]
        return value.name if isinstance(value, NameAttrList) else value

    return {declared.name: plain(op.get_attr(declared.name)) for declared in op.op_def.attr}


def execute(
    op: str, attributes: Mapping[str, Any], operands: Sequence[tf.Tensor], count: int
) -> Sequence[tf.Tensor]:
    """Run one op eagerly, unseen by any tape."""
    flat = tuple(x for pair in attributes.items() for x in pair)
    return quick_execute(op.encode(), count, list(operands), flat, context.context()) or ()


def has_cpu_kernel(op: str, attributes: Mapping[str, Any]) -> bool:
    """Whether TensorFlow can run the op with the dtypes among those attributes."""
    return any(
        all(attributes[name] in dtypes for name, dtypes in kernel.items())
        for kernel in _cpu_kernels(op)
    )


@functools.cache
def _cpu_kernels(op: str) -> list[dict[str, set[tf.DType]]]:
    """For each of the op's CPU kernels, the dtypes that it takes, by attribute."""
    return [
        {
            x.name: set(map(tf.as_dtype, x.allowed_values.list.type))
            for x in kernel.constraint
            if x.allowed_values.list.type
        }
        for kernel in get_registered_kernels_for_op(op).kernel
        if kernel.device_type == "CPU" and not kernel.label
    ]


def alias(x: tf.Tensor) -> tf.Tensor:
    """A tensor that shares the same memory, and is on no tape."""
    return x._copy_to_device(x.device)


def place_of(x: tf.Tensor) -> tuple[Any, ...]:
    """The tensor's address and shape."""
    view = x._numpy()
    return view.__array_interface__["data"][0], view.shape
