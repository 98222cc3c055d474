"""A traced function gives, at any size, the bits of the function itself."""

import numpy as np
import pytest
from support import counting

import stitchjit as sj

DYNAMIC = {"x": {0: "rows", 1: "columns"}}


def example(rows=4, columns=6):
    return np.random.default_rng(rows).standard_normal((rows, columns)).astype(np.float32)


def traced(function):
    return sj.trace_program(function, {"x": example()}, dynamic=DYNAMIC)


def updated(x):
    y = x * 1
    y[1:, ::2] = 0
    y += x[-1]
    return y


def slope(x):
    leaf = sj.asarray(x, requires_grad=True)
    with sj.no_grad():
        scale = leaf * 2
    return sj.grad(sj.sum(sj.tanh(leaf) * scale), [leaf])[0]


FUNCTIONS = {
    "arithmetic": lambda x: sj.exp(-x) * 2 + x**2 - np.float32(1) / (abs(x) + 1),
    "mean by size": lambda x: sj.sum(x, axis=0) / x.shape[0] + x.size,
    "reshape": lambda x: x.reshape(x.shape[0] * 2, x.shape[1] // 2).T.reshape(-1),
    "slices": lambda x: x[1:, None, x.shape[1] // 2 :][..., ::-1] + x[x.shape[0] - 1, 0],
    "gather": lambda x: x[sj.argsort(x[:, 0]), :][:, [1, 0]],
    "mask": lambda x: sj.ones(x[x > 0].shape) * x[x > 0],
    "creation": lambda x: sj.tril(sj.ones((x.shape[0], x.shape[0]), dtype=x.dtype)) @ x
    + sj.arange(x.shape[1], dtype=x.dtype)
    + sj.eye(*x.shape, dtype=x.dtype)
    + sj.full_like(x, 3)
    + sj.zeros_like(x),
    "joins": lambda x: sj.stack([sj.concat([x, x], axis=1), sj.tile(x, (1, 2))]),
    "statistics": lambda x: (sj.var(x, axis=1), x.max(), sj.cumulative_sum(x, axis=0), x.mean(0)),
    "layers": lambda x: sj.nn.softmax(sj.nn.gelu(x) @ x.T) @ sj.nn.layer_norm(x),
    "windows": lambda x: sj.nn.max_pool(sj.nn.conv(x[None, None], example(2, 2)[None, None]), 1),
    "broadcast": lambda x: sj.broadcast_to(x[0], (3, *x.shape)).astype(sj.int32),
    "axes": lambda x: sj.roll(sj.flip(sj.moveaxis(sj.expand_dims(x, axis=0), 0, 2)), 1, axis=0),
    "einsum": lambda x: sj.einsum("ij,kj->ik", x, sj.where(x > 0, x, 0.5)),
    "pad and clip": lambda x: sj.clip(sj.pad(x, 1), -1, 1),
    "iterators": lambda x: (
        sj.append(x, x),
        sj.vstack([x[0], x[1]]),
        sj.stack(x * k for k in (1, 2)),
    ),
    "sizes as numbers": lambda x: (
        sj.linspace(0, x.shape[0], round(x.shape[1])),
        sj.sort(sj.random.permutation(x.shape[0])),
    ),
    "update": updated,
    "gradient": slope,
    "identity": lambda x: x,
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_program_does_what_its_function_does(name):
    function = FUNCTIONS[name]
    program = traced(function)
    for shape in [(4, 6), (7, 10), (2, 2)]:
        x = sj.asarray(example(*shape))
        expected = function(x)
        expected = expected if isinstance(expected, tuple) else [expected]
        for got, want in zip(program.run({"x": x}), expected, strict=True):
            np.testing.assert_array_equal(np.asarray(got), np.asarray(want), strict=True)


@pytest.mark.fused
def test_tracing_computes_nothing_and_a_new_size_compiles_nothing():
    model = sj.nn.Linear(6, 20)
    sj.sync(*model.parameters())
    with counting() as rise:
        program = sj.trace_program(
            lambda x: {"y": model(x)}, {"x": example()}, dynamic={"x": {0: "n"}}
        )
    assert rise["kernels_launched"] == 0
    assert program.inputs == (sj.ProgramInput(name="x", dtype=sj.float32, shape=("n", 6)),)
    assert program.output_names == ("y",)
    sj.sync(*program.run({"x": example(5)}))
    with counting() as rise:
        (y,) = program.run({"x": example(7)})
    assert rise["kernels_compiled"] == 0 and y.shape == (7, 20)


def test_constants_keep_the_values_that_they_had():
    offset = sj.asarray([1.0] * 6, dtype=sj.float32)
    program = traced(lambda x: x * 0 + offset)
    offset += 1
    assert program.run({"x": [[5] * 6]})[0].tolist() == [[1.0] * 6]


def test_random_numbers_differ_from_run_to_run():
    program = traced(lambda x: sj.nn.dropout(x, 0.5))
    first, second = (program.run({"x": example(9, 9)})[0] for _ in range(2))
    assert not np.array_equal(first, second)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: [x[i] for i in range(x.shape[0])],
        lambda x: x * len(x),
        lambda x: x * float(x.shape[1]),
        lambda x: x * x.shape[1] ** -0.5,
        lambda x: list(x),
    ],
)
def test_a_named_size_is_never_a_plain_number(function):
    with pytest.raises(TypeError, match="'(rows|columns)' is dynamic"):
        traced(function)


def test_other_uses_of_sizes_are_guarded():
    program = traced(lambda x: x + 1 if x.shape[0] > 2 else x)
    assert program.run({"x": np.zeros((9, 1), np.float32)})[0][0, 0] == 1
    with pytest.raises(ValueError, match=r"test_tracing.py:\d+.*comparison of sizes"):
        program.run({"x": example(2)})

    program = traced(lambda x: x * int(x.shape[1] % 2 + 2))
    assert program.run({"x": np.ones((1, 8), np.float32)})[0][0, 0] == 2
    with pytest.raises(ValueError, match="used as a plain number"):
        program.run({"x": example(2, 7)})


def test_what_a_program_cannot_hold_is_refused():
    outside = sj.zeros(2)

    def changes_outside(x):
        outside[0] = x[0, 0]
        return x

    for function, words in [
        (lambda x: x if x.sum() > 0 else -x, "cannot be read"),
        (lambda x: np.asarray(x), "cannot be read"),
        (lambda x: x.tolist(), "cannot be read"),
        (changes_outside, "from outside the function"),
        (lambda x: None, "returned None"),
        (lambda x: traced(abs), "already tracing"),
    ]:
        with pytest.raises(TypeError, match=words):
            traced(function)
    assert sj.zeros((2, 3)).shape == (2, 3) and outside.tolist() == [0, 0]


def test_wrong_inputs_are_named():
    program = sj.trace_program(lambda x, y: x + y, {"x": example(), "y": example()})
    for inputs, error, words in [
        ({"x": example()}, ValueError, '"y".* is missing'),
        ({"x": example(), "z": example()}, ValueError, 'no input "z"'),
        ({"x": example(), "y": np.zeros((4, 6))}, TypeError, '"y" has the wrong dtype'),
        ({"x": example(), "y": example()[0]}, ValueError, '"y" has the wrong rank'),
        ({"x": example(5), "y": example()}, ValueError, '"x" has the wrong shape'),
        ([example()], TypeError, "needs a dict"),
    ]:
        with pytest.raises(error, match=words):
            program.run(inputs)
    with pytest.raises(ValueError, match="dynamic names"):
        sj.trace_program(lambda x: x, {"x": example()}, dynamic={"y": {0: "n"}})
