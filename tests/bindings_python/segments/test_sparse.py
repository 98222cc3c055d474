"""sj.sparse gives SciPy's results."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from support import assert_same, counting

import stitchjit as sj

RNG = np.random.default_rng(0)
DENSE, OTHER = (RNG.integers(-4, 5, (6, 9)) * (RNG.random((6, 9)) < 0.4) * 1.0 for _ in range(2))
DENSE[2] = 0


def assert_same_matrix(found, expected):
    if not scipy.sparse.issparse(expected):
        return assert_same(found, expected, 2)
    assert sj.sparse.issparse(found) and found.shape == expected.shape
    assert_same(found.toarray(), expected.toarray(), 2)


MAKERS = {
    "compressed, unsorted, repeated": lambda cls: cls(([1.0, 2, 3, 4], [2, 0, 2, 1], [0, 3, 3, 4])),
    "coordinates": lambda cls: cls(([1, 2, 3, 0], ([3, 0, 3, 1], [1, 2, 1, 1])), shape=(5, 3)),
    "no coordinates": lambda cls: cls(([], ([], [])), shape=(2, 3)),
    "dense": lambda cls: cls(DENSE, dtype="float32"),
    "bools": lambda cls: cls(DENSE > 0),
    "complex": lambda cls: cls(DENSE + 1j * OTHER),
    "SciPy's": lambda cls: cls(scipy.sparse.coo_matrix(DENSE)),
    "shape": lambda cls: cls((3, 4), dtype="int8"),
}


@pytest.mark.parametrize("form", ["csr_array", "csc_array"])
@pytest.mark.parametrize("maker", MAKERS)
def test_construction_and_products(maker, form):
    ours, theirs = (MAKERS[maker](getattr(module, form)) for module in (sj.sparse, scipy.sparse))
    assert_same_matrix(ours, theirs)
    for part in "data", "indices", "indptr":
        assert getattr(ours, part).tolist() == getattr(theirs, part).tolist()
    assert (ours.to_scipy() != theirs).nnz == 0
    height, width = ours.shape
    for rest in (), (3,):
        x = RNG.integers(0, 3, (width, *rest)).astype(theirs.dtype)
        y = RNG.integers(0, 3, (*rest, height)).astype(np.float32)
        assert_same(ours @ x, theirs @ x)
        assert_same(y @ ours, y @ theirs)
        assert_same(sj.asarray(y) @ ours, y @ theirs)


EXPRESSIONS = """
    a.T; a.tocsc(); a.tocsr(); -a; abs(a); a**2; 2 * a; a / 4; a.astype('int8'); a.conj()
    a * DENSE[0]; DENSE[:, :1] * a; a * b; a * a; a + a; a + b; a - b.tocsc()
    a + DENSE; OTHER - a; sum([a, b])
    a @ b.T; a.T @ b; a.dot(DENSE.T); a.sum(); a.sum(0); a.sum(-1); a.mean(); a.mean(0)
    a.astype('int8').sum(0); a.diagonal(); a.diagonal(5); a.diagonal(-2); a.nonzero()
    a[1:4]; a[[5, 0, 0, -1]]; a[:, ::-2]; a[1:, [0, 8]]; a[DENSE[:, 0] > 0]; a[3:3]; a[0, -1]
    a[[0, 1, 5], [3, 2, 2]]; m.kron(a, b); m.eye_array(3, 5, k=1)
    m.diags_array([1.0, -2, 1], offsets=[-1, 0, 1], shape=(4, 4))
    m.diags_array(DENSE[0], offsets=-2)
"""


@pytest.mark.parametrize("form", ["csr_array", "csc_array"])
@pytest.mark.parametrize(
    "text", [x.strip() for x in EXPRESSIONS.strip().replace("\n", ";").split(";")]
)
def test_operations(text, form):
    def evaluate(m):
        a, b = getattr(m, form)(DENSE), m.csr_array(OTHER)
        return eval(text, {"m": m, "a": a, "b": b, "DENSE": DENSE, "OTHER": OTHER})

    assert_same_matrix(evaluate(sj.sparse), evaluate(scipy.sparse))


def test_tidying_in_place():
    a = sj.sparse.csr_array(([1, 2, -1, 4], [2, 0, 2, 1], [0, 3, 4]))
    assert abs(a).sum() == 6
    a.sum_duplicates()
    assert (a.data.tolist(), a.indices.tolist()) == ([2, 0, 4], [0, 2, 1])
    a.eliminate_zeros()
    assert (a.nnz, a.indptr.tolist(), (a - a).nnz) == (2, [0, 1, 2], 0)


def test_a_transpose_shares_its_data_and_the_pattern_is_read_only():
    a = sj.sparse.csr_array(DENSE)
    transposed, copy = a.T, pickle.loads(pickle.dumps(a))
    assert_same(transposed @ np.ones(6), DENSE.sum(0))
    a.data *= 2
    assert_same(transposed @ np.ones(6), 2 * DENSE.sum(0))
    assert_same(copy.toarray(), DENSE)
    with pytest.raises(ValueError, match="read-only"):
        a.indices[0] = 1


@pytest.mark.parametrize(
    "arguments, message",
    [
        ((([1.0], [0, 1], [0, 1]),), "equally long"),
        ((([1.0], [0.5], [0, 1]),), "vector of integers"),
        ((([1.0], [0], [0, 1]), (2, 2)), "indptr has 2 elements, but needs 3"),
        ((([1.0], ([2], [0])), (2, 2)), "exceeds"),
        ((([1.0], ([0], [-1])), (2, 2)), "negative"),
        ((np.ones(3),), "needs a matrix"),
        ((DENSE, (9, 6)), "shape is"),
        (((-1, 2),), "two sizes"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        sj.sparse.csr_array(*arguments)


@pytest.mark.parametrize(
    "indices, indptr", [([0, 2], [0, 1, 2]), ([0, -1], [0, 1, 2]), ([0, 1], [0, 3, 2])]
)
def test_a_bad_pattern_fails_whatever_reads_it(indices, indptr):
    a = sj.sparse.csr_array(([1.0, 2.0], indices, indptr), (2, 2))
    for use in lambda: a @ np.ones(2), lambda: np.ones(2) @ a, a.toarray, a.diagonal:
        with pytest.raises(IndexError):
            sj.sync(use())
    with pytest.raises(ValueError, match="dimension mismatch"):
        a @ np.ones(3)


@pytest.mark.parametrize("rest", [(), (4,)])
def test_gradients_for_the_data_and_the_dense_operand(rest):
    pattern = scipy.sparse.csr_array(DENSE)

    def loss(data, x, densely):
        a = sj.sparse.csr_array((data, pattern.indices, pattern.indptr), pattern.shape)
        a = a.toarray() if densely else a
        return (a.T @ sj.tanh(a @ x)).sum() + (a * a + a).sum(0)[1]

    given = [
        sj.asarray(x, requires_grad=True) for x in (pattern.data / 4, RNG.normal(size=(9, *rest)))
    ]
    found, expected = (sj.grad(loss(*given, densely), given) for densely in (False, True))
    for pair in zip(found, expected, strict=True):
        np.testing.assert_allclose(*map(np.asarray, pair), atol=1e-12)


@pytest.mark.fused
@pytest.mark.parametrize("rest", [(), (64,)])
def test_a_scaled_product_and_its_consumers_are_one_kernel_at_any_size(rest):
    for size in 300, 500:
        theirs = scipy.sparse.random_array((size, size), density=0.05, format="csr", rng=RNG)
        a, x = sj.sparse.csr_array(theirs), sj.asarray(RNG.normal(size=(size, *rest)))
        with counting() as rise:
            y = x - 0.5 * (a @ x)
            sj.sync(y)
        assert (rise["kernels_launched"], rise["bytes_written"]) == (1, y.nbytes)
        np.testing.assert_allclose(y, np.asarray(x) - 0.5 * (theirs @ np.asarray(x)), atol=1e-12)
    assert rise["kernels_compiled"] == 0


@pytest.mark.fused
def test_gradients_store_no_row_for_each_entry():
    theirs = scipy.sparse.random_array((200, 200), density=0.2, format="csr", rng=RNG)
    data, x = (sj.asarray(v, requires_grad=True) for v in (theirs.data, np.ones((200, 64))))
    a = sj.sparse.csr_array((data, theirs.indices, theirs.indptr), theirs.shape)
    with counting() as rise:
        sj.sync(sj.grad(sj.tanh(a @ x).sum(), [data, x]))
    assert rise["bytes_written"] < a.nnz * 64 * 8 * 1.25  # The scatter's additions are counted too.


def test_tracing_and_scanning():
    fixed = sj.sparse.csr_array(DENSE)

    def function(data, indices, indptr, x):
        return fixed.T @ (sj.sparse.csr_array((data, indices, indptr), (6, 9)) @ x)

    def inputs(dense):
        matrix = scipy.sparse.csr_array(dense)
        return {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "x": x}

    x, dynamic = np.arange(9.0), {"data": {0: "n"}, "indices": {0: "n"}}
    program = sj.trace_program(function, inputs(DENSE), dynamic=dynamic)
    assert_same(program.run(inputs(OTHER))[0], DENSE.T @ (OTHER @ x))
    last, _ = sj.scan(lambda v, _: (fixed.T @ (fixed @ v), None), sj.asarray(x), length=2)
    assert_same(last, DENSE.T @ DENSE @ DENSE.T @ DENSE @ x)
    assert_same(fixed.T @ x[:6], DENSE.T @ x[:6])
