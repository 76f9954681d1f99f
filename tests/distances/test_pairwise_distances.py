"""The matrix of distances."""

import definitions
import lodestar_metrics as lm
import numpy as np
import pytest
from definitions import KINDS, TOLERANCE, clustering
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", TOLERANCE)
def test_each_distance_is_accurate_and_duplicates_are_at_zero(kind, dtype):
    X = clustering(kind, 431, 21, 4, dtype)[0]
    for metric in ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "correlation"):
        floor = 1e-20 if metric in ("cosine", "correlation") else 0
        for pair in ((X,), (X[:77], X[50:])):
            found = lm.pairwise_distances(*pair, metric=metric)
            assert found.dtype == dtype
            assert_allclose(
                found, definitions.distances(*pair, metric=metric), rtol=TOLERANCE[dtype], atol=floor
            )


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
    assert_allclose(lm.pairwise_distances(X)[2], [5 * large, 5 * small, 0], rtol=TOLERANCE[dtype])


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
    [{"metric": "canberra"}, {"metric": "precomputed"}, {"p": 3}, {"metric": "minkowski", "p": 1e-4}],
)
def test_options_out_of_range(options):
    with pytest.raises(lm.InvalidParameterError):
        lm.pairwise_distances([[1, 2], [3, 4]], **options)


def test_a_result_too_large_to_allocate():
    with pytest.raises(MemoryError):
        lm.pairwise_distances(np.broadcast_to(1.0, (10**9, 1)))
