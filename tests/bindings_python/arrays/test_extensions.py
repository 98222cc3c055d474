"""``linalg`` and ``fft`` give the shapes and dtypes of the array API's reference."""

import itertools

import numpy as np
import pytest
from support import strict

import stitchjit as sj

FLOATS = ["float32", "float64", "complex64", "complex128"]
BATCHES = [(), (0,), (1,), (2, 1)]
ORDS = [1, 2, np.inf, -1, -2, -np.inf]
SQUARE = "cholesky det eig eigh eigvals eigvalsh inv matrix_power slogdet solve".split()
# Each function's options, other than its arrays.
LINALG = {
    "cholesky": {"upper": [False, True]},
    "diagonal": {"offset": [0, 1, -5]},
    "matrix_norm": {"ord": [*ORDS, "fro", "nuc"], "keepdims": [False, True]},
    "matrix_rank": {"rtol": [None, 0.1]},
    "pinv": {"rtol": [None, 0.1]},
    "qr": {"mode": ["reduced", "complete"]},
    "svd": {"full_matrices": [False, True]},
    "trace": {"offset": [0, 1, -5]},
    "vector_norm": {"ord": [*ORDS, 0, 2.5], "axis": [None, 0, (-1, 0)], "keepdims": [False, True]},
}
NORMS = {"norm": ["backward", "ortho", "forward"]}


def described(result):
    if isinstance(result, tuple):
        return [(name, described(getattr(result, name))) for name in result._fields]
    return result.shape, np.from_dlpack(result).dtype


def check(module, name, arrays, options, *others):
    def call(xp):
        return getattr(getattr(xp, module), name)(*map(xp.asarray, arrays), *others, **options)

    try:
        want = described(call(strict))
    except (IndexError, TypeError, ValueError):
        return 0
    assert described(call(sj)) == want, (options, [(x.shape, x.dtype) for x in arrays])
    return 1


def cases(options, *choices):
    for case in itertools.product(*choices, *options.values()):
        yield *case[: len(choices)], dict(zip(options, case[len(choices) :], strict=True))


@pytest.mark.parametrize("name", sorted({*LINALG, *SQUARE, "matrix_transpose", "svdvals"}))
def test_matrix_functions(name):
    sizes = [(n, n) for n in (0, 1, 3)] + (
        [] if name in SQUARE else [(0, 2), (2, 0), (2, 3), (3, 1)]
    )
    # The eigenvalues of a real matrix are real if they can be, as in NumPy.
    dtypes, checked = FLOATS[2:] if name in ("eig", "eigvals") else FLOATS, 0
    for dtype, batch, size, options in cases(LINALG.get(name, {}), dtypes, BATCHES, sizes):
        x = (np.ones(batch + size) + np.eye(*size)).astype(dtype)
        for power in ((-2,), (0,), (3,)) if name == "matrix_power" else [()]:
            checked += check("linalg", name, [x], options, *power) if name != "solve" else 0
        for shape in [size[:1], (size[0], 0), (2, size[0], 2)] if name == "solve" else ():
            checked += check("linalg", name, [x, np.ones(shape, "float32")], options)
    assert checked


@pytest.mark.parametrize("name", ["cross", "matmul", "outer", "tensordot", "vecdot"])
def test_products(name):
    dtypes, shapes = ["int8", "uint16", "float32", "complex128"], [(3,), (0,), (0, 3), (3, 3)]
    assert sum(
        check("linalg", name, [np.ones(s, a), np.ones(t, b)], {})
        for a, b, s, t, _ in cases({}, dtypes, dtypes, shapes, shapes)
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", [x for x in strict.fft.__all__ if "freq" not in x])
def test_transforms(name):
    if "shift" in name:
        options = {"axes": [None, (0,), (-1, 0)]}
    elif name.endswith("n"):
        options = {"s": [None, (1,), (5, -1)], "axes": [None, (0,), (-1, 0)], **NORMS}
    else:
        options = {"n": [None, 1, 2, 7], "axis": [-1, 0], **NORMS}
    shapes = [(1,), (2,), (3, 4), (0, 3), (2, 1, 5)]
    assert sum(
        check("fft", name, [np.ones(shape, dtype)], chosen)
        for dtype, shape, chosen in cases(options, FLOATS, shapes)
    )


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies(name):
    x = getattr(sj.fft, name)(1, d=0.5, dtype=sj.float32, device=sj.ones(1).device)
    assert (x.tolist(), x.dtype) == ([0], sj.float32)
