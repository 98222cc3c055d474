import inspect
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import BOOLS, arrays, assert_same, converted, counting, shapes

import stitchjit as sj


@st.composite
def keys(draw, shape):
    """Every kind of subscript, mixed. Some are invalid, as the arrays may not broadcast."""
    key, axis = [], 0
    while draw(st.integers(0, 5)):
        size = shape[axis] if axis < len(shape) else None
        choices = [st.none(), st.just(...), st.booleans()]
        if size is not None:
            choices += [
                st.slices(size),
                arrays(BOOLS, shape[axis : axis + draw(st.integers(1, 2))]),
            ]
        if size:
            positions = st.integers(-size, size - 1)
            choices += [
                positions,
                *[hnp.arrays(np.int16, shapes(0, 2, 1, 2), elements=positions)] * 2,
            ]
        item = draw(st.one_of(choices[::-1]))
        if item is ...:
            if any(other is ... for other in key):
                continue
            axis = draw(st.integers(axis, len(shape)))
        elif isinstance(item, np.ndarray) and item.dtype == bool:
            axis += item.ndim
        elif item is not None and not isinstance(item, bool):
            axis += 1
        key.append(item)
    return tuple(key)


@settings(max_examples=12 * settings.default.max_examples)
@given(shape=shapes(0, 4), dtype=st.sampled_from(["int32", "complex64"]), data=st.data())
def test_reading_and_assigning(shape, dtype, data):
    a = np.arange(np.prod(shape)).astype(dtype).reshape(shape)
    key = data.draw(keys(shape))
    ours = data.draw(st.sampled_from([key, converted(sj, key)]))
    x = sj.asarray(a)
    try:
        expected = a[key]
    except IndexError:
        return
    assert_same(x[ours], expected)

    values = data.draw(
        st.sampled_from([-1, np.asarray(-expected), np.full(expected.shape[-1:], 7.0)])
    )
    x[ours] = values
    a[key] = values
    assert_same(x, a)


def test_a_slice_is_a_view():
    x = sj.asarray([1, 2, 3, 4])
    part = x[1:]
    part[0] = 9
    x[1:] = x[:-1]
    x[[0, 0]] = [5, 6]
    x[-1] += 10
    assert (x.tolist(), part.tolist()) == ([6, 1, 9, 13], [1, 9, 13])


def test_assigning_a_row_works_in_place():
    cache = sj.asarray(np.zeros((64, 8)))
    with counting() as rise:
        for row in range(20):
            cache[row] = row
            sj.eval(cache)
    assert rise["buffers_allocated"] == 0 and rise["plans_built"] <= 1
    assert cache.sum() == 8 * 190


@pytest.mark.parametrize(
    ("key", "words"),
    [
        (2, "index 2 is out of range for axis 0"),
        (2**70, "out of range"),
        ((0, 0, 0), "too many indices"),
        ((..., ...), "only one ellipsis"),
        (1.0, "but is a float"),
        ("a", "but is a str"),
        (np.array([0.5]), "integers or bools"),
        (np.array([True, False, True]), "does not match axis 0"),
        (([0, 1], [0, 1, 2]), "do not fit together"),
        (([0], [3]), "index 3 is out of range"),
        ([-3], "index -3 is out of range"),
    ],
)
def test_a_bad_index_is_named_and_loses_nothing(key, words):
    x = sj.ones((2, 3))
    with pytest.raises(IndexError, match=words):
        x[key].tolist()
    with pytest.raises(IndexError, match=words):
        x[key] = 0
    assert x.sum() == 6


def test_a_late_error_can_name_its_line():
    sj.configure(error_lines=True)
    try:
        bad = sj.nn.embedding([5], sj.ones((2, 3))) + 1
        line = inspect.currentframe().f_lineno - 1
    finally:
        sj.configure(error_lines=False)
    with pytest.raises(IndexError, match=rf"embedding: index 5 .*test_indexing.py:{line}\)"):
        bad.sum().item()
    with pytest.raises(IndexError, match="size 2$"):
        sj.ones(2)[[5]].tolist()


def test_nan_is_not_assigned_to_integers():
    x = sj.zeros((2, 2), int)
    with pytest.raises(ValueError, match="cannot store NaN"):
        x[x == 0] = np.nan
    assert not x.any()


def test_threads_lose_no_assignment():
    y = sj.zeros((40, 100_000))

    def fill(row):
        y[row, sj.arange(100_000)] = row

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, range(40)))
    assert y[:, -1].tolist() == list(range(40))
