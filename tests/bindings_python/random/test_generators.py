"""Seeds, states, arguments and results, beside NumPy's."""

import copy
import inspect
import itertools
import os
import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import scipy.stats
from support import assert_same, counting

import stitchjit as sj
from stitchjit import nn

# Valid parameters of each distribution.
PARAMETERS = {
    **dict.fromkeys("random standard_normal standard_exponential standard_cauchy".split(), ()),
    **dict.fromkeys(
        "exponential rayleigh weibull pareto power standard_gamma chisquare standard_t poisson "
        "zipf".split(), (2.5,),
    ),
    **dict.fromkeys(
        "uniform normal lognormal laplace logistic gumbel wald gamma beta f noncentral_chisquare "
        "vonmises".split(), (0.05, 3),
    ),
    **dict.fromkeys(["binomial", "negative_binomial"], (40, 0.4)),
    **dict.fromkeys(["geometric", "logseries"], (0.3,)),
    **dict.fromkeys(["triangular", "noncentral_f"], (1, 2, 4)),
    "hypergeometric": (5, 6, 4),
}  # fmt: skip


def kind_of(x):
    is_array = isinstance(x, sj.Array | np.ndarray | np.generic)
    return (x.shape, x.dtype.name) if is_array else type(x)


def outcome(call, rng):
    try:
        return kind_of(call(rng))
    except (ValueError, TypeError, OverflowError) as error:
        return next(x for x in (ValueError, TypeError, OverflowError) if isinstance(error, x))


def test_every_name_and_argument_of_numpys_is_there():
    assert set(np.random.__all__) <= set(sj.random.__all__) <= set(dir(sj.random))
    for name in "Generator", "RandomState":
        for member in dir(theirs := getattr(np.random, name)):
            if member[0] == "_" or not callable(ours := getattr(getattr(sj.random, name), member)):
                continue
            try:
                wanted = list(inspect.signature(getattr(theirs, member)).parameters)
            except ValueError:  # Older versions of NumPy have no signatures.
                continue
            found = list(inspect.signature(ours).parameters)
            assert found[: len(wanted)] == wanted or "args" in wanted, member


@pytest.mark.parametrize("name", PARAMETERS)
def test_results_and_errors_are_numpys(name):
    given = PARAMETERS[name]
    calls = [(given, size) for size in (None, 3, (2, 0), [1, 2], np.int64(2), -1)]
    for i, x in enumerate(given):
        wrong = [-1, 0, [x, -1]] if name != "uniform" else []
        for other in np.float32(x) if type(x) is float else np.int8(x), np.array(x), [[x]], *wrong:
            calls.append(((*given[:i], other, *given[i + 1 :]), None))
        calls += [((*given[:i], [x, x], *given[i + 1 :]), size) for size in ((3, 2), 3)]
    for arguments, size in calls:
        theirs, ours = (
            outcome(lambda rng: getattr(rng, name)(*arguments, size), library.default_rng(0))  # noqa: B023
            for library in (np.random, sj.random)
        )
        assert ours == theirs, (arguments, size)


@pytest.mark.parametrize(
    "statement",
    """integers(5); integers(2, 5, dtype='uint8'); integers(2, size=3, dtype=bool); integers(0)
    integers([1, 2], [[5], [6]]); integers([1, 5], 5); integers([0, 2**62], 2**63 - 1, (2, 2))
    integers(3, 3, 0); integers(0, [9, 300], dtype='uint8'); integers(1e3); bytes(5); choice(5)
    integers([1, 5], 5, endpoint=True); integers(3, dtype=float); choice([1.5, 2]); choice(0)
    choice(['a', 'bc'], 3); choice([{}, None], 1); choice(0, 0); choice([], (0, 2))
    choice(np.eye(2, 3), (4, 5), axis=1); choice(np.eye(2, 3)); choice(4, p=[0.25] * 4)
    choice(range(4), (2, 2), False); choice(3, 4, False); choice(10**15, 3, False)
    choice(3, replace=False); choice(3, 2, False, [1, 0, 0]); choice(2, p=[1.0]); choice(1.5)
    permutation(0); permutation(['a', 'b']); permutation(np.eye(2, 3), 1); permutation((1, 2))
    permuted(np.eye(2, 3), axis=0); permuted([['a', 'b']], axis=1); permuted([['a', 'b']])
    random(dtype='float32'); standard_exponential(2, 'float32', 'inv'); random(2, int)
    standard_gamma([1, 2], dtype='float32'); standard_gamma(2, out=np.zeros(3)); poisson(1e19)
    standard_gamma(2, dtype='float32'); standard_exponential(out=np.zeros((1, 2))); normal(1j)
    uniform(0, np.inf); poisson(np.nan); binomial(3, np.nan); binomial(10.0, 0.5); gamma(np.nan)
    geometric(np.nan); geometric(1e-320); geometric(1); dirichlet([1, 2], (3, 4))
    dirichlet([1, -1]); dirichlet([[1, 2]]); multinomial(3, [0.5, 0.5]); multinomial(3, [])
    multinomial([[1], [2]], np.eye(3)); multinomial(3, [0.7, 0.7, 0]); multinomial(-1, [1])
    multinomial(3, [0.5, 0.7], (2, 1)); multinomial(3, [np.nan, 1]); multinomial([1, 2], [1], 3)
    multivariate_normal([0, 1], np.eye(2), 3); multivariate_normal([0, 1], np.ones((2, 2)))
    multivariate_normal([0], np.eye(2)); multivariate_normal([0], [[-1]], check_valid='raise')
    multivariate_normal([0, 0], [[1, 1], [0, 1]], check_valid='raise')
    multivariate_normal([0], [[0]], method='cholesky'); multivariate_normal([0], [[1]], method='')
    multivariate_hypergeometric([3, 4], 2, 5)""".replace("\n    ", "; ").split("; "),
)
def test_other_calls_give_what_numpys_do(statement):
    theirs, ours = (
        outcome(lambda rng: eval(f"rng.{statement}"), library.default_rng(0))
        for library in (np.random, sj.random)
    )
    assert ours == theirs


@pytest.mark.parametrize(
    "statement",
    """rand(); rand(2, 3); randn(); randn(0); randint(5); randint(2, 5, 3); random_sample(); ranf(2)
    randint(5, dtype=int); randint(2**62); randint(5, dtype='int8'); sample((2,)); choice(5)
    RandomState(1).tomaxint(); RandomState([1, 2]).randint([3, 4]); seed(-1); seed(1.5)
    uniform(2, 1)""".replace("\n    ", "; ").split("; "),
)
def test_the_older_interface_gives_what_numpys_does(statement):
    theirs, ours = (outcome(lambda x: eval(f"x.{statement}"), x) for x in (np.random, sj.random))
    assert ours == theirs


@pytest.mark.parametrize(
    "name", sorted(PARAMETERS.keys() - {"zipf", "vonmises", "logseries", "hypergeometric"})
)
def test_a_single_draw_has_the_bits_of_an_array(name):
    single, listed = sj.random.default_rng(8), sj.random.default_rng(8)
    for _ in range(5):
        x = getattr(single, name)(*PARAMETERS[name])
        assert [x] == getattr(listed, name)(*PARAMETERS[name], 1).tolist()


def test_draws_do_not_depend_on_threads_or_tiers():
    script = """if True:
        import hashlib, sys, stitchjit as sj
        rng, digest = sj.random.default_rng(1), hashlib.sha256()
        for n in None, 70, 30_001:
            for x in (rng.gamma(0.4, 1, n), rng.poisson(33, n), rng.binomial(9, 0.3, n),
                      rng.multinomial(5, [0.2, 0.8], n), rng.normal(size=n), rng.integers(0, 9, n),
                      rng.exponential(size=n), rng.choice(40_000, n, False)):
                digest.update(sj.asarray(x).numpy().tobytes())
        print(digest.hexdigest(), "numpy.random" in sys.modules)"""
    settings = {"STITCHJIT_THREADS": "1"}, {"STITCHJIT_THREADS": "3", "STITCHJIT_TIERS": "fused"}
    one, many = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | x, text=True)
        for x in settings
    )
    assert one == many and one.endswith("False\n")


@pytest.mark.fused
def test_a_draw_fuses_with_its_consumer_at_any_size():
    rng = sj.random.default_rng(0)
    float(rng.gumbel(1, 2, 5000).max())
    with counting() as rise:
        float(rng.gumbel(3, 4, 6000).max())
    assert (rise["kernels_launched"], rise["kernels_compiled"]) == (1, 0)


def test_a_traced_function_draws_anew_in_each_run():
    def function(x):
        rng = sj.random
        singles = rng.rand() + rng.randint(9) + rng.gumbel() + rng.geometric(0.5) + rng.beta(2, 3)
        return {"singles": x + singles, "counts": rng.poisson(x), "order": rng.permutation(x)}

    program = sj.trace_program(function, {"x": np.ones(3)}, dynamic={"x": {0: "n"}})
    x = sj.arange(1.0, 50)
    first, second = (program.run({"x": x}) for _ in range(2))
    assert not any(map(sj.array_equal, first, second))
    assert sj.array_equal(sj.sort(first[2]), x)
    with pytest.raises(ValueError, match="the rate is -"):
        program.run({"x": -x})[1].tolist()
    with pytest.raises(TypeError, match="random.zipf"):
        sj.trace_program(lambda x: {"y": x + sj.random.zipf(2)}, {"x": np.ones(3)})


def test_each_turn_of_a_scan_has_its_own_single_draw():
    rng, again = sj.random.default_rng(2), sj.random.default_rng(2)
    _, drawn = sj.scan(lambda carry, x: (carry, x + rng.random()), None, sj.zeros(9))
    assert drawn.tolist() == again.random(9).tolist()


@pytest.mark.parametrize(
    "seed",
    [
        lambda n: n, np.uint8, sj.asarray, lambda n: 2**70 + n, lambda n: [n, 1],
        lambda n: sj.asarray([n, 1]), np.random.default_rng, sj.random.Generator,
        lambda n: sj.random.SeedSequence(n), lambda n: sj.random.MT19937(n),
    ],
)  # fmt: skip
def test_any_of_numpys_seeds_repeats_a_stream(seed):
    first, again, other = (sj.random.default_rng(seed(n)).random(3).tolist() for n in (1, 1, 2))
    assert first == again != other


def test_children_have_streams_of_their_own():
    rng = sj.random.default_rng(4)
    family = [rng, *rng.spawn(2)]
    twin = copy.deepcopy(rng)
    family += [*rng.spawn(1), *family[1].spawn(2)]
    assert twin.spawn(1)[0].state == family[3].state
    assert len({x.random() for x in family}) == 6


def test_the_older_interface_restores_a_state():
    for legacy in True, False:
        state = sj.random.get_state(legacy)
        drawn = sj.random.randn(), sj.random.zipf(1.1, 9).tolist()
        sj.random.set_state(state)
        assert drawn == (sj.random.randn(), sj.random.zipf(1.1, 9).tolist())
    with pytest.raises(ValueError, match="MT19937"):
        sj.random.set_state(np.random.get_state())
    assert set(sj.random.random_integers(3, size=99).tolist()) == {1, 2, 3}


@pytest.mark.parametrize(
    ("draw", "outcomes"),
    [
        (lambda rng: rng.permutation(4), 24),
        (lambda rng: rng.choice(4, 2, False), 12),
        (lambda rng: rng.choice(100, 2, False) // 25, 16),
        (lambda rng: rng.integers([0, -2], [3, 2]), 12),
    ],
)
def test_all_outcomes_are_equally_likely(draw, outcomes):
    rng = sj.random.default_rng(6)
    counts = Counter(tuple(draw(rng).tolist()) for _ in range(1000))
    assert len(counts) == outcomes and scipy.stats.chisquare(list(counts.values())).pvalue > 1e-3


def test_a_series_is_shuffled_under_its_labels():
    series = pytest.importorskip("pandas").Series(range(50), range(100, 150))
    sj.random.default_rng(0).shuffle(series)
    assert list(series) != sorted(series) == list(range(50)) and series.index[0] == 100


def test_a_share_with_no_weight_is_zero():
    rng = sj.random.default_rng(0)
    assert (rng.dirichlet([0, 0]).tolist(), rng.dirichlet([0, 2]).tolist()) == ([0, 0], [0, 1])


def test_a_choice_without_replacement_repeats_nothing():
    rng = sj.random.default_rng(6)
    for count, kept in itertools.product([9000, 400_000], [1, 250, 9000]):
        chosen = set(rng.choice(count, kept, False).tolist())
        assert len(chosen) == kept and 0 <= min(chosen) <= max(chosen) < count


def test_selections_have_their_probabilities():
    rng = sj.random.default_rng(3)
    p = np.array([0.5, 0, 0.125, 0.375])
    for draws, expected in (
        (rng.choice(4, 20000, p=p), p),
        (rng.categorical(sj.broadcast_to(np.log(p), (20000, 4))), p),
        (rng.integers(1, 3, 20000, endpoint=True), [0, 1 / 3, 1 / 3, 1 / 3]),
        (rng.bernoulli(0.2, 20000).astype(int), [0.8, 0.2]),
        (nn.dropout(sj.ones(20000), 0.5, generator=rng).astype(int), [0.5, 0, 0.5]),
    ):
        np.testing.assert_allclose(np.bincount(draws.numpy()) / 20000, expected, atol=0.015)
    assert sorted(rng.choice(4, 3, replace=False, p=p).tolist()) == [0, 2, 3]
    shuffled = sj.arange(100)
    rng.shuffle(shuffled)
    assert shuffled.tolist() != sorted(shuffled.tolist()) == list(range(100))


@pytest.mark.parametrize(
    ("low", "last", "dtype"),
    [
        (2**63 - 3, 2**63 - 1, "int64"),
        (-(2**62), 2**63 - 1, "int64"),
        (-(2**63), 2**63 - 1, "int64"),
        (2**63 - 1, 2**63 + 1, "uint64"),
        (2**64 - 3, 2**64 - 1, "uint64"),
        (2**62, 2**64 - 1, "uint64"),
        (0, 2**64 - 1, "uint64"),
    ],
)
def test_integers_reach_the_top_of_64_bits(low, last, dtype):
    draws = sj.random.default_rng(1).integers(low, last, 6000, dtype, endpoint=True)
    assert_same(sj.random.default_rng(1).integers(low, last + 1, 6000, dtype), draws.numpy())
    assert draws.dtype == dtype
    offsets, count = [x - low for x in draws.tolist()], last + 1 - low
    for parts in ([3 * x // count for x in offsets], [x % 3 for x in offsets]):
        np.testing.assert_allclose(np.bincount(parts) / 6000, [1 / 3] * 3, atol=0.03)


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [(0, 2**63 + 1, int), (-(2**63) - 1, 0, int), (0, 2**64 + 1, "uint64"), (-1, 2, "uint8")],
)
def test_integers_refuse_bounds_beyond_the_dtype(low, high, dtype):
    with pytest.raises(ValueError, match="do not all fit"):
        sj.random.integers(low, high, dtype=dtype)


@pytest.mark.parametrize("name", ["choice", "permutation"])
def test_an_integer_with_no_axes_is_a_count_to_draw_from(name):
    def draw(x):
        return np.array(getattr(sj.random.default_rng(1), name)(x)).tolist()

    assert draw(sj.asarray(50)) == draw(np.array(50)) == draw(50)
    with pytest.raises(ValueError, match="needs an integer or an array with axes"):
        draw(sj.asarray(2.5))


def test_a_generators_state_repeats_its_draws():
    sj.random.seed(5)
    first = sj.random.randn(2, 3)
    saved = pickle.loads(pickle.dumps(sj.random.default_generator))
    assert sj.array_equal(saved.random(4), sj.random.rand(4))
    assert sj.array_equal(sj.random.default_rng(5).standard_normal((2, 3)), first)
