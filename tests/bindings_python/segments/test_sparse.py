"""sj.sparse gives SciPy's results."""

import operator
import pickle

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from support import assert_same, counting

import stitchjit as sj

RNG = np.random.default_rng(0)
DENSE, OTHER = (RNG.integers(-4, 5, (6, 9)) * (RNG.random((6, 9)) < 0.4) * 1.0 for _ in range(2))
DENSE[2] = 0


def assert_same_matrix(found, expected):
    if not scipy.sparse.issparse(expected):
        if isinstance(expected, bool | int | list):
            return np.testing.assert_equal(np.asarray(found), expected)
        return assert_same(found, expected, 2)
    assert sj.sparse.issparse(found) and found.shape == expected.shape
    assert_same(found.toarray(), expected.toarray(), 2)


MAKERS = {
    "compressed, unsorted, repeated": lambda cls: cls(([1.0, 2, 3, 4], [2, 0, 2, 1], [0, 3, 3, 4])),
    "coordinates": lambda cls: cls(([1, 2, 3, 0], ([3, 0, 3, 1], [1, 2, 1, 1])), shape=(5, 3)),
    "no coordinates": lambda cls: cls(([], ([], [])), shape=(2, 3)),
    "converted, then added up": lambda cls: cls(([True, True], ([0, 0], [0, 0])), dtype=int),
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
    m.diags_array(DENSE[0], offsets=-2); m.diags_array([1, 2]); m.diags_array([1, 2], dtype=None)
    m.eye_array(3, format='csc').format == 'csc'; m.kron(a, b, format='csc').indptr.tolist()
    m.diags_array(DENSE[0], format='csc').format == 'csc'; m.coo_array(([1, 2], ([0, 0], [1, 1])))
    m.diags_array(OTHER[:, 0] + 9) @ a; a @ m.diags_array(OTHER[0] + 9)
    m.diags_array(OTHER[:, 0]) @ a; a == b.toarray(); b.toarray() > a; a == a.max(); a.max() > a
    a == b; a != b; a < b; a >= b; a == 0; a != 0; a > 0; a < 1; 1 < a; a == OTHER; OTHER > a
    (a != a.copy()).nnz; (a > 0) - (b > 0); a - abs(b).astype('uint8'); 0 - a; (a > 0)[0, 1]
    a * (b * np.inf); a[[0]] * OTHER; a[:, [1]] * OTHER[0]; a[[0]] * b; a * b[:, [1]]
    a.dot(2); a.power(2, dtype='float32'); bool(a[:1, :1]); [row.sum() for row in a]
    sum(a).toarray().ravel(); np.sum(a); np.mean(a, axis=0); np.transpose(a); np.max(a); a.min()
    (a > 0).max(); (a > 0).T @ (OTHER[:, 0] > 0); a.astype('int8').T @ np.arange(6, dtype='int8')
"""


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("form", ["csr_array", "csc_array"])
@pytest.mark.parametrize(
    "text", [x.strip() for x in EXPRESSIONS.strip().replace("\n", ";").split(";")]
)
def test_operations(text, form):
    def evaluate(m):
        a, b = getattr(m, form)(DENSE), m.csr_array(OTHER)
        return eval(text, {"m": m, "np": np, "a": a, "b": b, "DENSE": DENSE, "OTHER": OTHER})

    assert_same_matrix(evaluate(sj.sparse), evaluate(scipy.sparse))


@pytest.mark.parametrize("size", [1, 40, 3000])
def test_matrices_with_uneven_rows_and_repeated_entries(size):
    def random(power):
        indptr = np.append(0, np.cumsum((60 * RNG.random(size) ** power).astype(int)))
        data, indices = (RNG.integers(low, high, indptr[-1]) for low, high in [(-2, 3), (0, size)])
        return scipy.sparse.csr_array((data, indices, indptr), (size, size))

    theirs = random(1), random(8), scipy.sparse.csr_array((size, size), dtype=int)
    ours = [sj.sparse.csr_array(x) for x in theirs]
    for op in operator.add, operator.sub, operator.mul, operator.lt, operator.matmul:
        for i, j in (0, 1), (1, 0), (0, 2), (2, 1), (2, 2):
            found, expected = op(ours[i], ours[j].T), op(theirs[i], theirs[j].T)
            assert (found.to_scipy() != expected).nnz == 0 and found.nnz == expected.nnz


@pytest.mark.parametrize("name", ["max", "min"])
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_extremes_count_the_zeros(name, axis):
    for dense in DENSE, -abs(DENSE), abs(DENSE) + 1, np.where(DENSE > 2, np.nan, DENSE):
        assert_same(getattr(sj.sparse.csr_array(dense), name)(axis), getattr(dense, name)(axis))


@pytest.mark.parametrize("m", [sj.sparse, scipy.sparse])
def test_scaling_is_in_place(m):
    a = m.csr_array(DENSE)
    transposed = a.T
    a *= 4
    a /= 2
    a *= OTHER  # This makes a new matrix.
    np.testing.assert_array_equal(transposed.toarray(), 2 * DENSE.T)


def test_what_a_matrix_is_not():
    a = sj.sparse.csr_array(DENSE)
    with pytest.raises(ValueError, match="ambiguous"):
        bool(a)
    with pytest.raises(ValueError, match="to_scipy"):
        sj.sparse.eye_array(2, format="lil")
    with pytest.raises(TypeError, match=r"toarray.*to_scipy"):
        np.asarray(a)
    for key in (6, 0), (0, -10):
        with pytest.raises(IndexError):
            a[key]
    assert not sj.sparse.issparse(scipy.sparse.linalg.aslinearoperator(a))


def test_our_functions_call_the_methods_and_keep_gradients():
    a = sj.sparse.csr_array(sj.asarray(DENSE, requires_grad=True))
    for result in sj.sum(a), sj.mean(a, axis=0), sj.max(a), sj.transpose(a).data, a[0, 1]:
        assert result.requires_grad


def test_scipys_iterative_solvers_take_a_matrix():
    from scipy.sparse.linalg import cg, eigsh, lsqr

    dense, tall, b = DENSE @ DENSE.T + np.eye(6), (DENSE + 1j * OTHER).T, np.arange(9.0)
    a = sj.sparse.csr_array(dense)
    np.testing.assert_allclose(dense @ cg(a, b[:6], rtol=1e-12)[0], b[:6], atol=1e-9)
    np.testing.assert_allclose(eigsh(a, 2)[0], np.linalg.eigvalsh(dense)[-2:])
    found = lsqr(sj.sparse.csr_array(tall), b, atol=0, btol=0)[0]
    np.testing.assert_allclose(found, np.linalg.lstsq(tall, b)[0], atol=1e-6)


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
        square = a[:, :6]
        mixed = (square * square.T - square.T) @ square
        return (a.T @ sj.tanh(a @ x)).sum() + (a * a + a).sum(0)[1] + mixed.sum()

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
