"""Every translated op against eager TensorFlow, at the edges: its values, and its errors.

Each op runs in float32, int32 and one more dtype. With STITCHJIT_TEST_EFFORT above 1, it runs in
every dtype, and is traced in every way.
"""

import functools
import inspect
import os
import random

import ml_dtypes
import numpy as np
import pytest
import tensorflow as tf
from edge_cases import BINARY, CASES, DTYPES, ELEMENTWISE, Data
from wrapped import wrapped

import stitchjit.tensorflow
from stitchjit.tensorflow._graph import OWN_OPS
from stitchjit.tensorflow._ops import LOWERINGS

IS_THOROUGH = int(os.environ.get("STITCHJIT_TEST_EFFORT", "1")) > 1
ALWAYS = tf.float32, tf.int32

# The ways to trace a call. In the last two, tracing cannot check the arguments.
FREE, FIXED, COMPUTED, FED = "free sizes", "fixed sizes", "computed arguments", "fed arguments"

# Which of 0 and -0 is greater depends, in TensorFlow, on the dtype and the element's position.
PICK_EITHER_ZERO = {"Max", "Maximum", "MaxPool", "MaxPool3D", "Min", "Minimum", "Relu", "Relu6"}
PICK_EITHER_ZERO.add("Erfinv")  # The sign of erfinv(-0) depends on the dtype too.
# Terms cancel near a zero of the function. TensorFlow computes exp(x) - 1, and erfinv from
# (x + 1) / 2. For lgamma of a negative number, see docs/numerics.md.
CANCEL = {"Elu", "Erfinv", "Lgamma", "Selu"}
# oneDNN treats their edges unlike TensorFlow's own kernels, which always serve float64.
VARY_WITH_ONEDNN = {"Einsum", "MaxPool", "Softmax"}
# By op, the dtypes in which an ordinary call is left to TensorFlow. The rest must run as programs.
LEFT = {
    "Bitcast": [x for x in DTYPES if not x.is_integer],
    "Tile": [tf.uint16],
    "Mean": [x for x in DTYPES if x.is_integer],
    "StatelessRandomUniformV2": [x for x in DTYPES if x is not tf.float32],
    **{
        op: [x for x in DTYPES if not x.is_floating]
        for op in ("Conv2DBackpropInput", "MaxPoolGrad", "MirrorPadGrad", "StridedSliceGrad")
    },
}


def raw(op, attributes, *operands):
    function = getattr(tf.raw_ops, op)
    names = inspect.signature(function).parameters
    return tf.nest.flatten(function(**dict(zip(names, operands, strict=False)), **attributes))


def tensors(operand):
    if isinstance(operand, tuple):
        return [tensors(x) for x in operand]
    return tf.constant(np.asarray(operand, None if is_data(operand) else np.int32))


def is_data(operand):
    return isinstance(operand, tuple | np.ndarray | np.generic)


def attempt(function, *arguments):
    try:
        return [np.asarray(x.numpy(), x.dtype.as_numpy_dtype) for x in function(*arguments)]
    except tf.errors.OpError as error:
        return type(error)


def agreement(op, actual, expected):
    """Which elements agree, but for rounding. TensorFlow also rounds subnormal results to 0."""
    if not tf.as_dtype(expected.dtype).is_floating:
        return actual == expected
    limits = ml_dtypes.finfo(expected.dtype)
    share = float(limits.eps) * (4 if expected.itemsize == 2 else 16)
    a, e = actual.astype(float), expected.astype(float)
    cancels = op not in ELEMENTWISE or op in CANCEL
    are_close = np.isclose(a, e, share, share if cancels else float(limits.tiny), True)
    signs_agree = (a != 0) | (e != 0) | (np.signbit(a) == np.signbit(e))
    return are_close & (signs_agree | (op in PICK_EITHER_ZERO))


def difference(op, eager, operands, actual, expected):
    """Text that describes it, or None."""
    if isinstance(actual, type) or isinstance(expected, type):
        names = [x.__name__ if isinstance(x, type) else "a result" for x in (actual, expected)]
        return None if actual is expected else " for ".join(names)
    for a, e in zip(actual, expected, strict=True):
        if (a.dtype, a.shape) != (e.dtype, e.shape):
            return f"{a.dtype}{a.shape} for {e.dtype}{e.shape}"
        wrong = []
        for place in map(tuple, np.argwhere(~agreement(op, a, e))):
            if op in ELEMENTWISE:
                # TensorFlow's vector code and its scalar code differ, and either is its answer.
                alone = [np.broadcast_to(x, e.shape)[place] for x in operands]
                if agreement(op, a[place], attempt(eager, *map(tensors, alone))[0]):
                    continue
            where = [float(x) for x in alone] if op in ELEMENTWISE else [*map(int, place)]
            wrong.append(f"{where}: {a[place]} for {e[place]}")
        if wrong:
            return f"{len(wrong)} elements, such as {'; '.join(wrong[:: len(wrong) // 5 + 1])}"
    return None


def run_wrapped(eager, operands, way):
    """Gives None if TensorFlow cannot trace the call."""
    inputs = {i: tensors(x) for i, x in enumerate(operands) if is_data(x) or way == FED}

    def argument(x):
        return tensors(x) * 1 if way == COMPUTED else tensors(x)

    def function(given):
        return eager(*(given[i] if i in given else argument(x) for i, x in enumerate(operands)))

    def spec(x):
        return tf.TensorSpec([None] * x.ndim if way == FREE else x.shape, x.dtype)

    fast = wrapped(function, input_signature=[tf.nest.map_structure(spec, inputs)], autograph=False)
    try:
        fast.get_concrete_function()
    except (TypeError, ValueError):
        return None
    return attempt(fast, inputs)


def describe(operand):
    if isinstance(operand, tuple):
        return [describe(x) for x in operand]
    return f"{operand.dtype}{list(operand.shape)}" if is_data(operand) else operand


def in_float64(eager, operands, like):
    wide = tf.nest.map_structure(lambda x: x.astype(np.float64), operands)
    return [eager(*map(tensors, wide))[0].numpy().astype(like[0].dtype)]


def faults_of_call(op, operands, attributes, is_ordinary):
    eager = functools.partial(raw, op, attributes)
    expected = attempt(eager, *map(tensors, operands))
    ways = [FREE, FIXED] if IS_THOROUGH or is_ordinary else [FREE]
    if IS_THOROUGH and not all(map(is_data, operands)):
        ways += [COMPUTED, FED]
    for way in ways:
        actual = run_wrapped(eager, operands, way)
        fault = actual and difference(op, eager, operands, actual, expected)
        if fault and op in VARY_WITH_ONEDNN and not isinstance(actual, type):
            fault = difference(op, eager, operands, actual, in_float64(eager, operands, actual))
        if is_ordinary and way == FIXED and not fault and not isinstance(expected, type):
            fault = stitchjit.tensorflow.fallbacks()
        if fault:
            yield f"{describe(operands)} {attributes}, with {way}: {fault}"
            return


def faults_of_scalars(op, data):
    """A scalar in the graph, on either side, is a number on the host and not a tensor."""
    eager = functools.partial(raw, op, {})
    x = data.edges[data.edges > 0] if data.dtype.is_integer else data.edges
    calls = [pair for n in data.edges for pair in ((data.edges, n), (n, x))]
    outcomes = [attempt(eager, *map(tensors, pair)) for pair in calls]
    valid = [i for i, outcome in enumerate(outcomes) if not isinstance(outcome, type)]
    for group in [valid, *([i] for i in range(len(calls)) if i not in valid)]:

        def function(first, second, group=group):
            pairs = (calls[i] for i in group)
            return [
                eager(first if a.ndim else tensors(a), second if b.ndim else tensors(b))[0]
                for a, b in pairs
            ]

        found = attempt(wrapped(function, autograph=False), tensors(data.edges), tensors(x))
        for position, i in enumerate(group):
            actual = found if isinstance(found, type) else [found[position]]
            if fault := difference(op, eager, calls[i], actual, outcomes[i]):
                yield f"with a {data.dtype.name} scalar: {fault}"


def test_each_translated_op_has_cases():
    # test_edges.py has our own ops, and the tests of loops have the ops on lists.
    assert set(CASES) == {op for op in LOWERINGS if op not in OWN_OPS and "TensorList" not in op}


@pytest.mark.parametrize("op", CASES)
def test_op(op):
    calls = {dtype: CASES[op](Data(dtype)) for dtype in DTYPES}
    accepted, faults = [], []
    for dtype, ((operands, attributes), *_) in calls.items():
        if not isinstance(attempt(raw, op, attributes, *map(tensors, operands)), type):
            accepted.append(dtype)
        else:
            faults += faults_of_call(op, operands, attributes, False)
    assert accepted
    if not IS_THOROUGH:
        extra = random.Random(op).choice([x for x in accepted if x not in ALWAYS] or accepted)
        accepted = [x for x in accepted if x in (*ALWAYS, extra)]
    for dtype in accepted:
        for number, (operands, attributes) in enumerate(calls[dtype]):
            faults += faults_of_call(
                op, operands, attributes, number == 0 and dtype not in LEFT.get(op, ())
            )
        if op in BINARY and not op.endswith("Grad"):
            faults += faults_of_scalars(op, Data(dtype))
    assert not faults, "\n".join(faults)
