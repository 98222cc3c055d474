"""scan gives the values and gradients of a plain loop, from one plan for any length."""

import collections

import numpy as np
import pytest
from support import counting

import stitchjit as sj

DEVICES = [str(device) for device in sj.devices()]


def floats(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def plain(f, carry, xs, reverse=False):
    ys = []
    for t in reversed(range(len(xs))) if reverse else range(len(xs)):
        carry, y = f(carry, xs[t])
        ys.append(y)
    return carry, sj.stack(ys[::-1] if reverse else ys)


def cell(w):
    def step(h, x):
        h = sj.tanh(h @ w + x)
        return h, h * 2

    return step


def counted(f):
    def wrapper(*arguments):
        wrapper.calls += 1
        return f(*arguments)

    wrapper.calls = 0
    return wrapper


def assert_equal(got, wanted):
    for x, y in zip(got, wanted, strict=True):
        np.testing.assert_array_equal(np.asarray(x), np.asarray(y), strict=True)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("length", "reverse"), [(1, False), (4, True), (7, False)])
def test_the_bits_are_those_of_a_plain_loop(device, length, reverse):
    w, h, xs = (sj.asarray(floats(*s), device=device) for s in [(5, 5), (3, 5), (length, 3, 5)])
    step = counted(cell(w))
    assert_equal(sj.scan(step, h, xs, reverse=reverse), plain(cell(w), h, xs, reverse))
    assert step.calls == 1


def test_new_lengths_build_no_plan_and_record_as_many_ops():
    w, h = sj.asarray(floats(64, 64) / 8), sj.asarray(floats(4, 64))
    rises = []
    for length in (50, 51, 400):
        xs = sj.asarray(floats(length, 4, 64))
        with counting() as rise:
            last, _ = sj.scan(cell(w), h, xs)
        rises.append(rise)
    expected = np.asarray(h)
    for x in np.asarray(xs):
        expected = np.tanh(expected @ np.asarray(w) + x)
    np.testing.assert_allclose(last, expected, atol=1e-4)
    assert [rise["plans_built"] for rise in rises[1:]] == [0, 0]
    assert rises[1]["ops_recorded"] == rises[2]["ops_recorded"]


def test_trees():
    Pair = collections.namedtuple("Pair", "a b")

    def fibonacci(carry, x):
        a, b = carry["pair"]
        return {"none": None, "pair": Pair(b, a + b * x[0])}, [a, {"x": x[1]}, None]

    init = {"pair": Pair(np.int64(0), np.int64(1)), "none": None}
    carry, ys = sj.scan(fibonacci, init, (np.ones(6, np.int64), np.arange(6)))
    assert (int(carry["pair"].a), int(carry["pair"].b), carry["none"]) == (8, 13, None)
    assert_equal([ys[0], ys[1]["x"]], [[0, 1, 1, 2, 3, 5], np.arange(6)])
    assert isinstance(ys, list) and ys[2] is None


def test_many_outputs_and_a_length():
    last, ys = sj.scan(lambda c, _: (c + 1, [c * k for k in range(20)]), 0, length=3)
    assert int(last) == 3
    assert_equal(ys, [np.arange(3) * k for k in range(20)])


def test_a_python_number_takes_the_dtype_that_it_meets():
    xs = floats(9)
    step = counted(lambda c, x: (c + x, c))
    total, before = sj.scan(step, 0, xs)
    assert_equal([total, before[1:]], [np.cumsum(xs)[-1], np.cumsum(xs)[:-1]])
    assert step.calls == 3


def test_results_that_are_arguments_constants_or_each_other():
    a, b, outside = floats(16), floats(16) + 1, sj.asarray(floats(2, 3))

    def step(carry, x):
        a, b, kept, _ = carry
        return (b, a, kept, x), (a, a, x, outside.T, 1.5, kept[::-1], sj.zeros((0, 2)))

    xs = floats(3, 16)
    carry, ys = sj.scan(step, (a, b, a, b), xs)
    assert_equal(carry, [b, a, a, xs[-1]])
    repeated = [np.stack([y] * 3) for y in (floats(2, 3).T, 1.5, a[::-1], np.zeros((0, 2)))]
    assert_equal(ys[:3], [np.stack([a, b, a])] * 2 + [xs])
    for got, wanted in zip(ys[3:], repeated, strict=True):
        np.testing.assert_array_equal(got, wanted)


def test_no_turns():
    h, ys = sj.scan(cell(floats(5, 5)), floats(3, 5), floats(0, 3, 5))
    assert_equal([h, ys], [floats(3, 5), floats(0, 3, 5)])


def test_complex_numbers():
    zs = (floats(6, 2) + 1j).astype(np.complex64)
    last, all_ = sj.scan(lambda c, z: (c * z, c * z), np.ones(2, np.complex64), zs)
    np.testing.assert_allclose(all_, np.cumprod(zs, 0), rtol=1e-5)
    assert_equal([last], [all_[-1]])


def test_a_write_to_a_carry_goes_in_place():
    def step(table, i):
        table[i] = table[i - 1] + 1
        return table, None

    init = sj.asarray(np.zeros(100_000, np.float32))
    with counting() as rise:
        table, _ = sj.scan(step, init, np.arange(1, 201))
    assert_equal([table[:201], init[:201]], [np.arange(201, dtype="f"), np.zeros(201, "f")])
    assert rise["bytes_written"] < 5 * 400_000


@pytest.mark.parametrize("device", DEVICES)
def test_nested_loops(device):
    w = sj.asarray(floats(5, 5), device=device)
    h, xs = sj.asarray(floats(3, 5), device=device), sj.asarray(floats(4, 6, 3, 5), device=device)
    outer = counted(lambda h, rows: sj.scan(cell(w * h[0]), h, rows))
    assert_equal(sj.scan(outer, h, xs), plain(lambda h, x: plain(cell(w * h[0]), h, x), h, xs))
    assert outer.calls == 1


@pytest.mark.parametrize("device", DEVICES)
def test_a_bad_index_fails_the_results(device):
    table = sj.asarray(floats(5), device=device)
    indices = sj.asarray([1, 7, 2], device=device)
    total, _ = sj.scan(lambda c, i: (c + table[i], None), table[0], indices)
    with pytest.raises(IndexError, match="index 7 is out of range for an axis of size 5"):
        float(total)


@pytest.mark.parametrize(
    "step",
    [
        lambda c, x: (c + x if x.sum() > 0 else c - x, x),
        lambda c, x: (sj.concat([c, x]), c.sum()),
        lambda c, x: (c.astype(sj.float64) + x, x),
        lambda c, x: (c + x[x > 0].sum(), x),
    ],
    ids=["branch", "shape", "dtype", "mask"],
)
def test_a_body_that_cannot_be_recorded_once_runs_turn_by_turn(step):
    c, xs = sj.asarray(floats(3)), sj.asarray(floats(5, 3))
    assert_equal(sj.scan(step, c, xs, reverse=True), plain(step, c, xs, reverse=True))


def test_each_turn_draws_its_own_random_numbers():
    generator = sj.random.default_rng(0)
    _, ys = sj.scan(lambda c, _: (c, generator.random(3)), None, length=4)
    again = sj.random.default_rng(0)
    assert_equal(
        [ys, generator.random(2)], [sj.stack([again.random(3) for _ in ys]), again.random(2)]
    )


def test_a_body_may_read_a_value_from_outside():
    rate = sj.asarray(floats(100_000)).max()
    step = counted(lambda c, x: (c + x * float(rate), None))
    total, _ = sj.scan(step, np.float32(0), np.ones(4, np.float32))
    assert (float(total), step.calls) == (pytest.approx(4 * float(rate)), 1)


def test_a_value_that_leaves_the_body_fails_clearly():
    kept = []
    sj.scan(lambda c, x: (kept.append(c + x) or c, None), floats(3), floats(2, 3))
    with pytest.raises(ValueError, match="comes from a loop's body"):
        np.asarray(kept.pop())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: sj.scan(lambda c, x: (c, x), None), ValueError, "needs xs or a length"),
        (lambda: sj.scan(lambda c, x: (c, x), None, length=-1), ValueError, "-1 is negative"),
        (lambda: sj.scan(lambda c, x: (c, x), None, floats()), ValueError, "needs an axis"),
        (lambda: sj.scan(lambda c, x: (c, x), None, floats(3), 4), ValueError, "length is 4"),
        (lambda: sj.scan(lambda c, x: c, floats(3), floats(3)), TypeError, r"return \(carry, y\)"),
        (
            lambda: sj.scan(lambda c, x: ((c, c), x), floats(3), floats(3)),
            TypeError,
            "a carry like",
        ),
        (lambda: sj.scan(lambda c, x: {}["key"], None, floats(3)), KeyError, "key"),
        (lambda: sj.scan(lambda c, x: {}["key"], None, floats(0)), KeyError, "key"),
    ],
)
def test_errors(call, error, message):
    with pytest.raises(error, match=message):
        call()


def loss_of(loop, w, h, xs, reverse=False):
    last, ys = loop(cell(w.T * 0.5), h, xs, reverse=reverse)
    return (last**2).sum() + (ys * sj.sin(xs)).sum()


def leaves(*shapes, device="cpu", dtype=np.float64):
    return [sj.asarray(floats(*s, dtype=dtype), device=device, requires_grad=True) for s in shapes]


@pytest.mark.parametrize("reverse", [False, True])
def test_gradients_match_finite_differences(reverse):
    params = leaves((5, 5), (3, 5), (6, 3, 5))
    for i, gradient in enumerate(sj.grad(loss_of(sj.scan, *params, reverse), params)):
        step = 1e-6 * floats(*gradient.shape, 1, dtype=np.float64)[..., 0]
        moved = [[x + sign * step if x is params[i] else x for x in params] for sign in (1, -1)]
        above, below = (float(loss_of(sj.scan, *given, reverse)) for given in moved)
        assert float((gradient * step).sum()) == pytest.approx((above - below) / 2, rel=1e-6)


def assert_same_gradients(loss, params, tolerance=1e-10):
    got, wanted = (sj.grad(loss(loop), params) for loop in (sj.scan, plain))
    for x, y in zip(got, wanted, strict=True):
        np.testing.assert_allclose(np.asarray(x), np.asarray(y), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("device", DEVICES)
def test_gradients_on_each_device(device):
    params = leaves((5, 5), (3, 5), (4, 3, 5), device=device, dtype=np.float32)
    assert_same_gradients(lambda loop: loss_of(loop, *params), params, 1e-4)


def test_second_derivatives():
    params = leaves((5, 5), (3, 5), (3, 3, 5))

    def loss(loop):
        return sum((g**2).sum() for g in sj.grad(loss_of(loop, *params), params, create_graph=True))

    assert_same_gradients(loss, params)


def test_gradients_of_nested_loops():
    w, h, xs = params = leaves((5, 5), (3, 5), (2, 3, 3, 5))

    def loss(loop):
        return loop(lambda h, rows: loop(cell(w * h[0]), h, rows), h, xs)[1].sum()

    assert_same_gradients(loss, params)


def test_gradients_respect_detach_custom_rules_and_unchanged_carries():
    table, scale, h = params = leaves((7, 4), (4,), (4,))
    doubled = sj.custom_gradient(lambda g, y, x: 2 * g * x)(lambda x: x + 1)

    def step(carry, i):
        h, kept, count = carry
        h = sj.tanh(doubled(h) * kept + (table * 2)[i] * table[0]) + h.detach()
        return (h, kept, count + 1), h * count

    def loss(loop):
        (_, kept, _), ys = loop(step, (h, scale, sj.asarray(0)), sj.asarray([3, 0, 3, 6]))
        return ys.sum() + kept.sum()

    assert_same_gradients(loss, params)


def test_training_at_new_lengths_builds_no_plan():
    for length in (40, 41, 42, 90):
        params = leaves((64, 64), (32, 64), (length, 32, 64), dtype=np.float32)
        with counting() as rise:
            gradients = sj.grad(loss_of(sj.scan, *params), params)
    assert rise["plans_built"] == 0 and gradients[2].shape == (90, 32, 64)


def traced(function, length=4):
    return sj.trace_program(function, {"xs": floats(length, 3, 5)}, dynamic={"xs": {0: "n"}})


def test_a_traced_loop_runs_at_any_length():
    w = sj.asarray(floats(5, 5))

    def function(xs):
        last, ys = sj.scan(cell(w), sj.zeros((3, 5), dtype=sj.float32), xs, reverse=True)
        total, counts = sj.scan(lambda c, _: (c + last.sum(), c), 0.0, length=ys.shape[0] + 1)
        return last, ys.reshape(ys.shape[0], 15), total, counts

    program = traced(function)
    for length in (0, 1, 9):
        xs = sj.asarray(floats(length, 3, 5))
        assert_equal(program.run({"xs": xs}), function(xs))


def test_a_traced_loop_has_gradients_inside_and_outside():
    def function(xs):
        w, h = leaves((5, 5), (3, 5), dtype=np.float32)
        return sj.grad(loss_of(sj.scan, w, h, xs), [w, h])

    xs = sj.asarray(floats(7, 3, 5), requires_grad=True)
    assert_equal(traced(function).run({"xs": xs}), function(xs))
    w, h = sj.asarray(floats(5, 5)), sj.asarray(floats(3, 5))
    (loss,) = traced(lambda xs: loss_of(sj.scan, w, h, xs)).run({"xs": xs})
    assert_equal(sj.grad(loss, xs), sj.grad(loss_of(sj.scan, w, h, xs), xs))


def test_what_a_traced_loop_refuses():
    with pytest.raises(TypeError, match="a carry that changes from float32"):
        traced(lambda xs: sj.scan(lambda c, x: (sj.concat([c, x]), None), xs[0], xs)[0])

    def writing(xs):
        outside = xs[0] * 1
        return sj.scan(lambda c, x: (outside.__setitem__(0, x[0]), x), None, xs)[1]

    with pytest.raises(TypeError, match="changing an array from outside the body"):
        traced(writing)


def test_a_product_scaled_by_a_row():
    w, xs = sj.asarray(floats(64, 64) / 8), sj.asarray(floats(5))

    def step(h, x):
        return (h @ w) * x, h

    h = sj.asarray(floats(8, 64))
    assert_equal(sj.scan(step, h, xs), plain(step, h, xs))


def test_a_long_chain_of_loops_whose_outputs_are_dropped():
    def step(c, x):
        return sj.tanh(c + x), c

    xs, ends = sj.asarray(floats(3, 8)), []
    for loop in (sj.scan, plain):
        c = sj.zeros(8, dtype=sj.float32)
        for _ in range(400):
            c = loop(step, c, xs)[0]
        ends.append([c])
    assert_equal(*ends)


@pytest.mark.parametrize("view", ["w[1]", "w[:, 1]", "w.T[1][::-1]"])
def test_a_body_may_use_a_view_of_a_small_array(view):
    w, xs = sj.asarray(floats(3, 3)), sj.asarray(floats(4, 3))
    step = counted(lambda c, x: (c + x * eval(view, {"w": w}), c))
    got = sj.scan(step, xs[0], xs)
    assert step.calls == 1
    assert_equal(got, plain(step, xs[0], xs))


@pytest.mark.parametrize(
    "term", ["sj.take(w, x.argmax())", "w * (x > 0)", "sj.where(x > 0, w, 0)", "c.detach() * w"]
)
def test_gradients_that_vary_through_values_off_the_tape(term):
    (w,) = params = leaves((4,))
    xs = sj.asarray(floats(5, 4, dtype=np.float64))
    step = counted(lambda c, x: (c + eval(term, {"sj": sj, "w": w, "x": x, "c": c}), c))
    sj.scan(step, xs[0], xs)
    assert step.calls == 1
    assert_same_gradients(lambda loop: loop(step, xs[0], xs)[0].sum(), params)


def test_a_gradient_inside_the_body_reaches_earlier_turns():
    (w,) = params = leaves((2,))
    xs = sj.asarray(floats(3, 2, dtype=np.float64))

    def step(c, x):
        return c + 0.1 * sj.grad(((c * w - x) ** 2).sum(), [w], create_graph=True)[0], c

    assert_same_gradients(lambda loop: loop(step, xs[0], xs)[0].sum(), params)


def test_a_gradient_of_the_bodys_own_leaf_is_recorded_once():
    calls = []

    def step(c, x):
        calls.append(x)
        leaf = sj.asarray(c.detach(), requires_grad=True)
        return c - 0.25 * sj.grad(((leaf - x) ** 2).sum(), [leaf])[0], None

    last, _ = sj.scan(step, sj.zeros(1), sj.asarray([[4.0], [8.0], [1.0]]))
    assert last.tolist() == [3.0] and len(calls) == 1


def test_a_gradient_inside_an_inner_body_reaches_the_outer_carry():
    (w,) = params = leaves((2,))

    def total(loop):
        def outer(a, _):
            def inner(c, _):
                return c * a + sj.grad((c * a).sum(), [a], create_graph=True)[0], c

            return sj.tanh(loop(inner, a * 2, sj.zeros(3))[0]), a

        return loop(outer, w / 4, sj.zeros(2))[0].sum()

    assert_same_gradients(total, params)


@pytest.mark.parametrize("write", ["total[...] += 1", "total += 1", "total[0] = total[0] + 1"])
@pytest.mark.parametrize("init", [0.0, np.zeros(1)])
def test_a_write_to_an_outside_array_happens_in_each_turn(write, init):
    names = {"total": sj.zeros(1)}

    def step(c, _):
        exec(write, names)
        return c + names["total"], None

    assert sj.scan(step, init, length=3)[0].tolist() == [6]
    assert names["total"].tolist() == [3]


@pytest.mark.parametrize("reverse", [False, True])
def test_a_counter_does_not_promote(reverse):
    def step(count, x):
        return count + 1, x * count

    xs = sj.asarray(floats(4, 2))
    assert_equal(sj.scan(step, 0, xs, reverse=reverse), plain(step, 0, xs, reverse))


def test_finding_the_dtype_of_a_number_draws_nothing():
    def run(loop):
        rng = sj.random.default_rng(0)
        return loop(lambda c, x: (c + rng.random(2), x), 0.0, sj.zeros(3))

    assert_equal(run(sj.scan), run(plain))


def test_a_row_picks_a_row_of_an_outside_table():
    table, ids = sj.asarray(floats(5, 3)), sj.asarray([4, 0, -1, 2])
    step = counted(lambda c, i: (c * 2 + table[i] + table[i, 1:].sum(), c))
    got = sj.scan(step, table[0], ids)
    assert step.calls == 1
    assert_equal(got, plain(step, table[0], ids))


def test_a_write_to_such_a_row_reaches_the_table():
    table = sj.zeros((3, 2))

    def step(c, i):
        row = table[i]
        row += 1
        return c, None

    sj.scan(step, sj.zeros(1), sj.asarray([2, 0, 2]))
    assert table[:, 0].tolist() == [1, 0, 2]


@pytest.mark.fused
def test_packing_weights_reports_no_bad_index():
    """Packing runs the start of the product's kernel, before any turn has counted the elements."""
    w, table = sj.asarray(floats(8, 8)), sj.asarray(floats(5, 4, 8))

    def step(c, _):
        return sj.tanh(c @ w + table[(c > -9).sum() * 100 - 3200]), c

    last, expected = (loop(step, table[1], sj.zeros(40))[0] for loop in (sj.scan, plain))
    np.testing.assert_array_equal(last, expected)
