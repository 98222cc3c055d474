"""NumPy's functions beyond the standard: their values, errors, gradients, views and signatures."""

import ast
import importlib
import inspect
import warnings

import expressions
import numpy as np
import pytest
from expressions import METHODS, OPERANDS
from support import counting, run_python

import stitchjit as sj
from stitchjit._numpy import TOPIC_OF, TOPICS


def calls(*tables):
    """Each of the expressions that commas separate."""
    lines = [ast.parse(f"({line},)") for table in tables for line in table.strip().splitlines()]
    return [ast.unparse(call) for line in lines for call in line.body[0].value.elts]


def evaluate(library, call, operands=None):
    operands = operands or {name: library.array(x) for name, x in OPERANDS.items()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return eval(call, {"np": library, "METHODS": METHODS, **operands})


def leaves(result):
    is_nested = isinstance(result, list | tuple)
    return [x for item in result for x in leaves(item)] if is_nested else [result]


def assert_agree(found, expected):
    assert isinstance(found, list | tuple) == isinstance(expected, list | tuple)
    for ours, theirs in zip(leaves(found), leaves(expected), strict=True):
        assert isinstance(ours, sj.Array) or type(ours) is type(theirs) in (bool, int, float)
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        tolerance = 2000 * np.finfo(theirs.dtype).eps if theirs.dtype.kind in "fc" else 0
        smallest = tolerance * (theirs.size > 1000)  # Long sums cancel.
        np.testing.assert_allclose(ours, theirs, tolerance, smallest or tolerance * 1e-3)


@pytest.mark.parametrize(
    "call", calls(expressions.SMOOTH, expressions.SIZED_BY_DATA, expressions.OTHER)
)
def test_values(call):
    assert_agree(evaluate(sj, call), evaluate(np, call))


@pytest.mark.parametrize("call", calls(expressions.FAULTY))
def test_errors(call):
    with pytest.raises(Exception) as expected:
        evaluate(np, call)
    with pytest.raises(expected.type):
        sj.sync(*leaves(evaluate(sj, call)))


def floats_in(call):
    named = {node.id for node in ast.walk(ast.parse(call)) if isinstance(node, ast.Name)}
    return [name for name, x in OPERANDS.items() if name in named and x.dtype == float]


@pytest.mark.parametrize("call", calls(expressions.SMOOTH, expressions.SIZED_BY_DATA))
def test_gradients_match_numpys_differences(call):
    def loss(library, operands):
        results = leaves(evaluate(library, call, operands))
        return sum((x.ravel() * np.cos(np.arange(x.size))).sum() for x in results)

    rng = np.random.default_rng(1)
    steps = {name: 1e-6 * rng.normal(size=OPERANDS[name].shape) for name in floats_in(call)}
    ours = {name: sj.array(x, requires_grad=name in steps) for name, x in OPERANDS.items()}
    gradients = sj.grad(loss(sj, ours), [ours[name] for name in steps])
    found = sum(float((g * step).sum()) for g, step in zip(gradients, steps.values(), strict=True))
    ahead, behind = (
        loss(np, {name: x + side * steps.get(name, 0) for name, x in OPERANDS.items()})
        for side in (1, -1)
    )
    assert found == pytest.approx((ahead - behind) / 2, rel=1e-5, abs=1e-12)


@pytest.mark.parametrize("call", calls(expressions.SMOOTH))
def test_traced_programs_take_new_values(call):
    constants = {name: sj.array(x) for name, x in OPERANDS.items()}
    program = sj.trace_program(
        lambda **inputs: leaves(evaluate(sj, call, constants | inputs)),
        {name: constants[name] for name in floats_in(call)},
    )
    changed = {name: OPERANDS[name] * 1.25 for name in floats_in(call)}
    expected = leaves(evaluate(np, call, OPERANDS | changed))
    assert_agree(list(program.run(changed)), expected)


@pytest.mark.parametrize(
    "call",
    calls("""
np.convolve(v, u, "same"), np.interp(v, np.sort(v), v), np.gradient(v), np.trapezoid(v), np.diag(v)
np.r_[0, v], np.c_[v, v], np.insert(v, 1, 0), np.pad(v, (1, 2), "mean"), np.cov(v, v * v), np.kron(v, u)
np.lib.stride_tricks.sliding_window_view(v, 3).sum(-1), np.average(v, weights=v * v), np.nanmedian(v)
np.vander(v, 3), np.unwrap(v), np.meshgrid(v, v)[1], np.dstack([v, v]), np.tri(v.size), np.polyval(u, v)
"""),  # noqa: E501
)
def test_traced_programs_take_new_sizes(call):
    u = OPERANDS["u"]
    program = sj.trace_program(
        lambda v: evaluate(sj, call, {"v": v, "u": u}), {"v": sj.ones(9)}, dynamic={"v": {0: "n"}}
    )
    v = OPERANDS["long"][:14]
    assert_agree(*program.run({"v": v}), evaluate(np, call, {"v": v, "u": u}))


@pytest.mark.parametrize(
    "call",
    calls("""
np.zeros((2, 3), order="F"), np.full((2, 3), 1, order="F"), np.eye(2, 3, order="F"), np.pad(m.T, 1)
np.ones_like(m.T), np.ones_like(m, order="F"), np.ones_like(m.T, order="A"), np.ones_like(m.T, order="C")
np.array(m, order="F"), np.array(m.T, order="C"), np.asarray(m.T, order="F"), np.asarray(m, order="F")
np.asfortranarray(m), np.asfortranarray(m.T), np.copy(m.T), m.T.copy(), m.copy("F"), m.T.copy("A")
m.astype(int, "F"), m.T.astype(int, "C"), m.T.ravel("F"), m.ravel("F"), m.T.ravel("K"), m.T.flatten("A")
cube.swapaxes(0, 1).ravel("K"), m.T.reshape(2, 6, order="F"), m.reshape(2, 6, order="F"), np.diag(m)
np.rollaxis(m, 1), np.atleast_3d(m), np.array(m, ndmin=3, copy=None), np.asanyarray(m), np.diag(u)
np.lib.stride_tricks.sliding_window_view(m, 2, 0), np.trim_zeros(m), np.block(m), np.resize(m, 12)
np.delete(m, slice(0), 0), np.r_[m], np.pad(m, 0, "mean"), np.append(u, []), np.meshgrid(u)[0]
np.add(m, 1, order="F"), np.negative(m.T, order="C"), np.add(m.T, 1, order="A"), np.abs(m.T, order="K")
"""),  # noqa: E501
)
def test_layouts_and_views(call):
    results = []
    for library in (sj, np):
        operands = {name: library.array(x) for name, x in OPERANDS.items()}
        result = evaluate(library, call, operands)
        for name in floats_in(call):
            operands[name] += 1  # A view follows.
        flags = result.flags
        results.append((flags.c_contiguous, flags.f_contiguous, flags.writeable, result.tolist()))
    assert results[0] == results[1]


def test_flat_sees_writes_as_it_goes_and_assigns_with_a_gradient():
    x = sj.arange(4.0).reshape(2, 2)
    flat = x.T.flat
    next(flat)
    x += 10
    assert (flat.index, [a.item() for a in flat], flat.index) == (1, [12, 11, 13], 4)
    x.flat = (w := sj.asarray([1.0, 2], requires_grad=True)).flat
    assert sj.grad(x.sum(), [w])[0].tolist() == [2, 2]


def test_overlapping_windows_keep_their_gradient_through_many_views_and_a_write():
    x = sj.asarray(np.ones(6), requires_grad=True)
    base = x * 1
    windows = sj.sliding_window_view(base, 3)
    for _ in range(12):
        windows = windows.T
    base *= 2
    assert sj.grad(windows.sum(), [x])[0].tolist() == [2, 4, 6, 6, 4, 2]


def test_interpolation_has_the_same_bits_for_few_points_as_for_many():
    points = np.r_[OPERANDS["odd"], OPERANDS["t"], OPERANDS["long"]]
    knots = np.sort(np.r_[OPERANDS["t"], 1, 1, np.inf])
    values = np.r_[OPERANDS["v"][:7], np.inf, np.inf, 2, 3, np.nan]
    many, few = sj.interp(points, knots, values), sj.interp(points[:999], knots, values)
    np.testing.assert_array_equal(many[:999], few)


@pytest.mark.parametrize("call", calls("a + b, a - b, a * b, a / b, a == b, a != b, np.exp(a)"))
def test_complex_scalars_have_the_bits_of_arrays(call):
    parts = [0, -0.0, 1.7, -3e-200, 600, np.inf, np.nan]
    z = sj.array([complex(x, y) for x in parts for y in parts])
    for others in (z, z.real, z.astype("complex64")):
        whole = evaluate(sj, call, {"a": z[:, None], "b": others})
        code = compile(call, "<call>", "eval")
        each = [[eval(code, {"np": sj, "a": a, "b": b}).item() for b in others] for a in z]
        assert str(each) == str(sj.broadcast_to(whole, (z.size, z.size)).tolist())


@pytest.mark.parametrize("shape", [(1,), (7, 65), (300, 3), (9, 1000), (70_001,), (2, 40_000)])
@pytest.mark.parametrize("dtype", ["bool", "int16", "uint64", "float32", "float64"])
def test_partitions_are_stable(shape, dtype):
    rng = np.random.default_rng(2)
    for x in (rng.normal(size=shape) * 999, rng.choice(OPERANDS["odd"], shape)):
        with np.errstate(all="ignore"):
            x = x.astype(dtype)
        for kth in (0, shape[-1] // 3, -1):
            pivot = np.sort(x)[..., [kth]]
            greater = [(a > b) | (np.isnan(a) > np.isnan(b)) for a, b in ((x, pivot), (pivot, x))]
            order = np.argsort(np.subtract(*greater, dtype=int), kind="stable")
            np.testing.assert_array_equal(sj.argpartition(x.T, kth, 0), order.T)
            ours = sj.array(x, requires_grad=kth == 0 and x.dtype.kind == "f")  # Composed.
            expected = np.take_along_axis(x, order, -1)
            assert sj.partition(ours, kth).numpy().tobytes() == expected.tobytes()


def test_the_roots_of_perfect_cubes_and_the_powers_of_two_are_exact():
    whole = np.arange(-4000.0, 4000)
    assert sj.array_equal(sj.cbrt(whole**3), whole)
    assert sj.array_equal(sj.exp2(whole), np.ldexp(1.0, whole.astype(int)))


@pytest.mark.fused
@pytest.mark.parametrize(
    "call",
    ["np.fmax(np.sinc(x), np.cbrt(x))", "np.polyval(u, x)", "np.select([x > 1], [x], np.exp2(x))"],
)
def test_fusion(call):
    x, u = sj.array(np.ones(100_000)), sj.array(OPERANDS["u"])
    with counting() as rise:
        sj.sync(evaluate(sj, call, {"x": x, "u": u}))
    assert rise["kernels_launched"] == 1


@pytest.mark.parametrize("topic", TOPICS)
def test_the_table_of_topics_is_complete(topic):
    assert TOPICS[topic].split() == importlib.import_module(f"stitchjit._numpy.{topic}").__all__


def test_a_name_loads_only_its_topic():
    loaded = run_python("""
        import sys, stitchjit as sj
        before = set(sys.modules)
        sj.convolve([1, 2], [3])
        print(*set(sys.modules) - before)
    """)
    assert loaded == "stitchjit._numpy.signals"


@pytest.mark.parametrize("name", [name for name in TOPIC_OF if name in vars(np)])
def test_signatures_are_numpys(name):
    def described(function):
        return [(p.name, p.kind) for p in inspect.signature(function).parameters.values()]

    ours, theirs = getattr(sj, name), getattr(np, name)
    if callable(theirs) and not isinstance(theirs, np.ufunc):
        assert [p for p, _ in described(ours)] == [p for p, _ in described(theirs)]
    else:
        assert callable(ours) == callable(theirs)
