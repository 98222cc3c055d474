"""What the cases share."""

import numpy as np

CASES = {}
LEAST, MOST = -(2**63), 2**63 - 1


def case(ops):
    def register(function):
        CASES.update(dict.fromkeys(ops.split(), function))
        return function

    return register


def node(*inputs, **named):
    return inputs, named


def resized(shape, axis, size):
    shape = list(shape)
    shape[axis] = size
    return shape


def where_ours_is_nan(got, want):
    return got != got


def where_ours_is_minus_infinity(got, want):
    return (got == -np.inf) & (want < -6e4)


def is_float(dtype):
    return dtype.kind not in "biu"
