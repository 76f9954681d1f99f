"""The matrix of distances."""

import definitions
import lodestar_metrics as lm
import numpy as np
import pytest
from definitions import KINDS, clustering
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

#: The promised relative error of a distance.
BOUND = {"f8": 1e-10, "f4": 1e-6}
NORMS = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "correlation"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", BOUND)
def test_each_distance_is_accurate_and_duplicates_are_at_zero(kind, dtype):
    X = clustering(kind, 431, 21, 4, dtype)[0]
    for metric in NORMS:
        floor = 1e-20 if metric in ("cosine", "correlation") else 0
        for pair in ((X,), (X[:77], X[50:])):
            found = lm.pairwise_distances(*pair, metric=metric)
            assert found.dtype == dtype
            assert_allclose(found, definitions.distances(*pair, metric=metric), rtol=BOUND[dtype], atol=floor)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "cosine"])
def test_sparse_dense_and_mixed_rows_with_blanks(metric, random):
    X = random.normal(size=(300, 9)) * (random.random((300, 9)) < 0.2)
    Y = X[::7]
    for first in (np.asarray, sparse.csr_array):
        assert_allclose(
            lm.pairwise_distances(first(X), metric=metric),
            definitions.distances(X, metric=metric),
            1e-10,
            1e-30,
        )
        for second in (np.asarray, sparse.csc_matrix):
            found = lm.pairwise_distances(first(X), second(Y), metric)
            assert_allclose(found, definitions.distances(X, Y, metric), 1e-10, 1e-30)


@pytest.mark.parametrize(("large", "small", "dtype"), [(1e200, 1e-200, "f8"), (1e30, 1e-30, "f4")])
def test_magnitudes_whose_squares_are_out_of_range(large, small, dtype):
    X = (np.array([[3, 4]]) * [[large], [small], [0]]).astype(dtype)
    assert_allclose(lm.pairwise_distances(X)[2], [5 * large, 5 * small, 0], rtol=BOUND[dtype])


def test_mixed_types_give_float64():
    found = lm.pairwise_distances(np.array([[0, 0]], "f4"), np.array([[3, 4]], "u1"))
    assert_array_equal(found, np.array([[5.0]]), strict=True)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (([[1, 2]], [[1, 2, 3]]), "Y has 3 columns, but X has 2"),
        (([[1, 2]], [[1, np.nan]]), "Y contains NaN"),
        (([1, 2],), "two axes"),
        ((np.empty((0, 2)),), "X is empty"),
        (([[1, 2]], [[3, 3]], "correlation"), "Y is constant in row 0"),
    ],
)
def test_bad_data(args, cause):
    with pytest.raises(ValueError, match=cause):
        lm.pairwise_distances(*args)


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "no such name"},
        {"metric": 3},
        {"metric": "minkowski", "p": 1e-4},
        {"n_jobs": 1.5},
        {"ensure_all_finite": "no"},
    ],
)
def test_options_out_of_range(options):
    with pytest.raises(lm.InvalidParameterError):
        lm.pairwise_distances([[1, 2], [3, 4]], **options)


def test_a_result_too_large_to_allocate():
    with pytest.raises(MemoryError):
        lm.pairwise_distances(np.broadcast_to(1.0, (10**9, 1)))


def assert_symmetric(matrix):
    assert_array_equal(matrix, matrix.T)
    assert not matrix.diagonal().any()


@pytest.mark.parametrize("dtype", BOUND)
@pytest.mark.parametrize("shape", [(5, 40), (290, 3), (290, 50), (37, 2300), (100, 1100)], ids=str)
def test_distances_within_one_matrix_are_symmetric(shape, dtype, random):
    X = random.normal(size=shape).astype(dtype)
    X[3] = 0
    for metric in NORMS:
        assert_symmetric(lm.pairwise_distances(X + (metric == "correlation") * X[0], metric=metric))
    rows = sparse.hstack([sparse.csr_array(X * (X > 1)), 2000 + X[:, :1]])
    for metric in ("euclidean", "sqeuclidean", "manhattan", "cosine"):
        assert_symmetric(lm.pairwise_distances(rows, metric=metric))


def structured(kind, rows, dims):
    """Float32 data whose terms are equal, so that their rounding errors add up."""
    random, group = np.random.default_rng(dims), np.arange(rows)[:, None]
    draws = random.random((rows, dims))
    if kind == "two densities":
        X = 0.1 * (draws < np.where(group % 2, 0.97, 0.03))
    elif kind == "flags":
        X = 0.1 * (draws < 0.3)
    elif kind == "levels":
        X = 0.1 * (group % 7) + 1e-4 * draws
    elif kind == "spike":
        X = np.where(draws < 0.5, 0.1, -0.1)
        X[:, 0] = 400 * (group[:, 0] % 2 - 0.5) * (group[:, 0] % 17 < 2)
    elif kind == "forty groups":
        X = np.where(random.random((40, dims)) < 0.5, 0.3, -0.3)[group[:, 0] % 40] * np.where(
            draws < 0.1, -1, 1
        )
        X[-1] = X[0] + 1e-6 * draws[0]
    X[:, 1] = 0.1
    return X.astype("f4")


@pytest.mark.parametrize("kind", ["two densities", "flags", "levels", "spike", "forty groups"])
@pytest.mark.parametrize("shape", [(270, 100), (270, 1100), (12, 150_000), (4, 150_000)], ids=str)
def test_float32_keeps_its_bound_on_structured_data(kind, shape):
    X = structured(kind, *shape)
    for metric in ("euclidean", "sqeuclidean", "manhattan", "cosine"):
        expected = definitions.distances(X, metric=metric)
        assert_allclose(lm.pairwise_distances(X, metric=metric), expected, rtol=1e-6)
        assert_allclose(lm.pairwise_distances(X[1:], X, metric), expected[1:], rtol=1e-6, atol=1e-25)


@pytest.mark.parametrize("kind", ["two densities", "flags", "levels"])
def test_wide_float32_silhouettes_keep_their_bounds(kind):
    X, labels = structured(kind, 50, 150_000), np.arange(50) // 17
    for metric in ("euclidean", "manhattan"):
        expected = definitions.silhouette(definitions.distances(X, metric=metric), labels)[0]
        found = lm.silhouette_samples(X, labels, metric=metric)
        assert_allclose(found, expected, rtol=0, atol=1e-5)
        assert found.mean() == pytest.approx(expected.mean(), abs=1e-6)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("few", "many", "dims"),
    [(1, 3000, 50), (8, 700, 33), (20, 5000, 3), (40, 900, 30), (3, 70, 2500), (10, 590, 2100)],
)
def test_a_few_rows_against_many(few, many, dims, order, random):
    X, Y = random.normal(size=(few, dims)), np.asarray(random.normal(size=(many, dims)), order=order)
    Y[-1] = X[0]
    for metric in NORMS:
        expected = definitions.distances(X, Y, metric)
        assert_allclose(lm.pairwise_distances(X, Y, metric), expected, 1e-10, 1e-25)
        assert_allclose(lm.pairwise_distances(Y, X, metric), expected.T, 1e-10, 1e-25)


@pytest.mark.parametrize("shape", [(2, 40), (2, 2100), (12, 2100)], ids=str)
def test_one_pass_notices_bad_values_and_extreme_scales(shape, random):
    X, Y = random.normal(size=shape), random.normal(size=(70, shape[1]))
    for scale in (1e-200, 1e200):
        assert_allclose(
            lm.pairwise_distances(X * scale, Y * scale), definitions.distances(X, Y) * scale, 1e-10
        )
    Y[69] = 3
    with pytest.raises(ValueError, match="Y is constant in row 69"):
        lm.pairwise_distances(X, Y, "correlation")
    for value in (np.nan, np.inf):
        Y[68, 30] = value
        for metric in (*NORMS, "canberra", "hamming", "jaccard"):
            with pytest.raises(ValueError, match=r"X contains .* at row 68, column 30"):
                lm.pairwise_distances(Y, X, metric)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan", "cosine"])
def test_sparse_rows_beside_a_column_of_years(metric, random):
    X = random.random((400, 60)) * (random.random((400, 60)) < 0.05)
    X[:, 31], X[::8, 40], labels = 2000 + random.integers(3, size=400), 1e5, np.arange(400) % 5
    expected, rows = definitions.distances(X, metric=metric), sparse.csr_array(X)
    assert_allclose(lm.pairwise_distances(rows, metric=metric), expected, 1e-10, 1e-20)
    assert_allclose(lm.pairwise_distances(rows[:2], rows, metric), expected[:2], 1e-10, 1e-20)
    values = definitions.silhouette(expected, labels)[0]
    assert_allclose(lm.silhouette_samples(rows, labels, metric=metric), values, atol=1e-10)


def test_threads_change_no_bit(random):
    X, threads = random.normal(size=(300, 2200)), lm.get_num_threads()
    pairs = [(X[:30],), (X[:2], X), (X[:, :40].astype("f4"),), (X[:, :40],)]
    found = [lm.pairwise_distances(*pair) for pair in pairs]
    lm.set_num_threads(1)
    try:
        for pair, expected in zip(pairs, found, strict=True):
            assert_array_equal(lm.pairwise_distances(*pair), expected)
    finally:
        lm.set_num_threads(threads)
