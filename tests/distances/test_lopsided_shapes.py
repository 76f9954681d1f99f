"""A few rows, which are very long or meet very many."""

import lodestar_metrics as lm
import numpy as np
import pytest
import sklearn.metrics
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

DEEP = [
    "euclidean",
    "sqeuclidean",
    "cityblock",
    "chebyshev",
    "cosine",
    "correlation",
    "canberra",
    "braycurtis",
]


@pytest.mark.parametrize("metric", [*DEEP, "hamming"])
@pytest.mark.parametrize("layout", [np.ascontiguousarray, np.asfortranarray])
@pytest.mark.parametrize("rows", [2, 7, 70])
def test_deep_rows(metric, layout, rows, random):
    X = layout(random.integers(-2, 9, size=(rows + 3, 4_999)) + (metric != "hamming") * random.random(4_999))
    X[1] = X[0]
    expected, labels = cdist(X, X, metric), np.arange(len(X)) % 2
    np.fill_diagonal(expected, 0)
    found = lm.pairwise_distances(X, metric=metric)
    assert_allclose(found, expected, rtol=1e-11, atol=1e-14)
    assert_array_equal(found, found.T)
    assert found[0, 1] == 0
    assert_allclose(lm.pairwise_distances(X[3:], X, metric), expected[3:], rtol=1e-11, atol=1e-14)
    theirs = sklearn.metrics.silhouette_samples(expected, labels, metric="precomputed")
    assert_allclose(lm.silhouette_samples(X, labels, metric=metric), theirs, atol=1e-10)


@pytest.mark.parametrize("scale", [0, 1e-200, 1e200])
def test_a_deep_row_at_any_scale(scale, random):
    X, labels = random.normal(size=(6, 3_000)), [0, 0, 0, 1, 1, 1]
    scaled = X * np.c_[[1, scale, 1, 1, 1, 1]]
    X[1] *= bool(scale)
    for name, more in ("pairwise_distances", []), ("silhouette_samples", [labels]):
        expected = getattr(sklearn.metrics, name)(X, *more, metric="cosine")
        assert_allclose(getattr(lm, name)(scaled, *more, metric="cosine"), expected, atol=1e-12)


@pytest.mark.parametrize("levels", [2, 3, 7, 32, 33, 1000, 2**21, 2**31 - 2, 2**33])
def test_categories_as_bits(levels, random):
    X, labels = random.integers(-5, levels - 5, size=(90, 61)), np.arange(90) % 4
    X[::3, ::2] = X[0, ::2]
    assert_array_equal(lm.pairwise_distances(X, X[:40] + 1, "hamming"), cdist(X, X[:40] + 1, "hamming"))
    expected = sklearn.metrics.silhouette_samples(X, labels, metric="hamming")
    assert_allclose(lm.silhouette_samples(X, labels, metric="hamming"), expected, atol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock"])
@pytest.mark.parametrize("few", [1, 9, 32])
@pytest.mark.parametrize("large", [0, 2_000, 1e7, 1e12])
def test_a_few_sparse_rows_beside_a_large_column(metric, few, large, random):
    X = random.random((200, 40)) * (random.random((200, 40)) < 0.2)
    X[:, 5], X[3] = large, 0
    X[50:60] = X[:10]
    X[55:60, 7] += 1e-9
    expected, rows = cdist(X[:few], X, metric), sparse.csr_array(X)
    assert_allclose(lm.pairwise_distances(rows[:few], rows, metric), expected, rtol=1e-11)
    assert_allclose(lm.pairwise_distances(rows, rows[:few], metric), expected.T, rtol=1e-11)


def test_a_few_sparse_rows_by_their_angles(random):
    X = random.random((200, 40)) * (random.random((200, 40)) < 0.3)
    X[3] = 0
    rows = sparse.csr_array(X * 10.0 ** random.integers(-200, 200, size=(200, 1)))
    found = lm.pairwise_distances(rows[:5], rows, "cosine")
    assert_allclose(found, sklearn.metrics.pairwise_distances(X[:5], X, "cosine"), atol=1e-14)
    assert found[0, 0] == 0
