"""Every metric and option that scikit-learn takes, natively or through it."""

import inspect
import sys
import warnings

import definitions
import lodestar_metrics as lm
import mpmath
import numpy as np
import pytest
from lodestar_metrics import _core
from lodestar_metrics._sampling import seed
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import metrics

BOOLEAN = ["jaccard", "dice", "rogerstanimoto", "sokalsneath", "yule", "russellrao"]
NAMES = sorted(set(metrics.pairwise._VALID_METRICS) - {"wminkowski"})
#: These keep dense float32, where scikit-learn widens it.
KEEP_FLOAT32 = {"l1", "manhattan", "cityblock", "chebyshev", "minkowski", "sqeuclidean", "correlation"}


def test_matching_is_another_name_for_hamming(random):
    X = random.integers(3, size=(9, 7))
    assert_allclose(lm.pairwise_distances(X, metric="matching"), cdist(X, X, "hamming"), rtol=1e-14)


def outcome(function, *arguments, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return function(*arguments, **options), {each.category for each in caught}
        except (ValueError, TypeError) as error:
            return error, set()


def assert_like_sklearn(*arguments, dtype=None, **options):
    (found, ours), (expected, theirs) = (
        outcome(library.pairwise_distances, *arguments, **options) for library in (lm, metrics)
    )
    if isinstance(expected, Exception):
        assert isinstance(found, type(expected))
        return
    assert (type(found), found.shape, found.dtype, ours) == (
        type(expected),
        expected.shape,
        dtype or expected.dtype,
        theirs,
    )
    assert_allclose(found, expected, rtol=1e-5 if arguments[0].dtype == "f4" else 1e-9, atol=1e-6)


def test_the_signature():
    ours, theirs = (
        inspect.signature(library.pairwise_distances).parameters.values() for library in (lm, metrics)
    )
    assert [(p.name, p.kind, p.default) for p in ours] == [(p.name, p.kind, p.default) for p in theirs]


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8"])
@pytest.mark.parametrize("metric", NAMES)
def test_values_dtypes_and_warnings(metric, dtype, random):
    X = random.integers(-1, 3, size=(60, 2 if metric == "haversine" else 14)).astype(dtype)
    if metric != "correlation":
        X[:2] = 0
    kept = np.dtype("f4") if dtype == "f4" and metric in KEEP_FLOAT32 else None
    for arguments in ((X,), (X, X[:20].copy()), (X, X[:, :1]), (X[0],), (X[:0],)):
        assert_like_sklearn(*arguments, metric=metric, dtype=kept)
    # We take more sparse input, and scikit-learn's haversine misreads some sparse rows.
    if metric not in ("sqeuclidean", "nan_euclidean", "minkowski", "haversine"):
        assert_like_sklearn(sparse.csr_array(X), X[:20], metric=metric)
    for jobs in (None, 2):
        found = outcome(lm.pairwise_distances, X, metric=metric, n_jobs=jobs)[0]
        assert_array_equal(found, found.T)
        assert not found.diagonal().any()


def test_callables_options_and_precomputed(random):
    X = random.random((9, 4))
    assert_like_sklearn(X, metric=lambda a, b, axis: a[axis] + b[axis], axis=1)
    assert_like_sklearn(np.array(["a", "bcd"]), metric=lambda a, b: abs(len(a) - len(b)))
    assert_like_sklearn(X, metric="minkowski", p=3, w=[1, 2, 3, 4])
    assert_like_sklearn(X, X[:3], metric="seuclidean", V=[1, 2, 3, 4])
    assert_like_sklearn(X, squared=True)
    assert_like_sklearn(X, p=3)
    for arguments in ((X @ X.T,), (X,), (-X @ X.T,), (X, X[:4])):
        assert_like_sklearn(*arguments, metric="precomputed")


@pytest.mark.parametrize("finite", [True, False, "allow-nan"])
@pytest.mark.parametrize("metric", ["euclidean", "nan_euclidean", "canberra", "hamming", "sqeuclidean"])
def test_values_that_are_not_finite(metric, finite, random):
    X = random.random((40, 5))
    for value in (np.nan, np.inf):
        X[::3, 2] = X[::4, 0] = value
        assert_like_sklearn(X, X[:7], metric=metric, ensure_all_finite=finite)


def test_missing_values_leave_the_matrix_symmetric(random):
    X = np.where(random.random((90, 30)) < 0.1, np.nan, random.normal(size=(90, 30)))
    found = lm.pairwise_distances(X, metric="nan_euclidean")
    assert_array_equal(found, found.T)


def sampled_rows(labels):
    """The 20 rows that an estimate without a predictor draws under the seed 0."""
    return _core.SilhouetteSampler(
        [], labels.astype(np.int64), np.bincount(labels).tolist(), 20, seed(0)
    ).step()


def assert_silhouette(X, labels, metric, matrix):
    np.fill_diagonal(matrix, 0)
    expected = definitions.silhouette(matrix, labels)[0]
    assert_allclose(lm.silhouette_samples(X, labels, metric=metric), expected, atol=1e-10)
    rows = sampled_rows(labels)
    estimate = lm.silhouette_estimate(X, labels, metric=metric, sample_size=20, random_state=0).estimate
    assert estimate == pytest.approx(expected[rows].mean(), abs=1e-10)


@pytest.mark.parametrize("bits", [1, 2, 3, 64, 65, 1100])
@pytest.mark.parametrize("metric", [*BOOLEAN, "hamming"])
def test_fingerprints(metric, bits, random):
    X, labels = random.random((210, bits)) < random.random((210, 1)), np.arange(210) % 4
    X[:2], X[2] = False, True
    expected = cdist(X, X, metric)
    assert_allclose(lm.pairwise_distances(X, np.asfortranarray(X[::-1]), metric), expected[:, ::-1], 1e-15)
    assert_silhouette(X, labels, metric, np.nan_to_num(expected))


@pytest.mark.parametrize("dims", [1, 20])
@pytest.mark.parametrize("metric", ["hamming", "canberra", "braycurtis", "seuclidean", "mahalanobis"])
def test_silhouettes_of_codes(metric, dims, random):
    X, labels = random.integers(5, size=(130, dims)), np.arange(130) % 3
    # A sample of these rows alone would pass for bits.
    X[sampled_rows(labels)] %= 2
    assert_silhouette(X, labels, metric, np.nan_to_num(squareform(pdist(X, metric))))


@pytest.mark.parametrize("metric", ["canberra", "braycurtis"])
def test_ratios_do_not_depend_on_the_scale(metric, random):
    X = random.random((30, 30))
    for scale in (2.0**-1000, 2.0**1023):
        for rows in (3, 30):
            assert_allclose(
                lm.pairwise_distances(X[:rows] * scale, X * scale, metric), cdist(X[:rows], X, metric), 1e-13
            )


def test_opposite_rows_have_no_bray_curtis_silhouette():
    with pytest.raises(ValueError, match="opposite rows"):
        lm.silhouette_score([[1, 2], [-1, -2], [3, 3]], [0, 0, 1], metric="braycurtis")


def exact_angle(first, second):
    (a, b), (c, d) = (map(mpmath.mpf, place) for place in (first, second))
    haversine = mpmath.sin((a - c) / 2) ** 2 + mpmath.cos(a) * mpmath.cos(c) * mpmath.sin((b - d) / 2) ** 2
    return float(2 * mpmath.asin(mpmath.sqrt(haversine)))


def test_haversine_against_exact_arithmetic(random):
    places = random.uniform(-1, 1, (8, 2)) * [np.pi / 2, np.pi]
    antipodes = places * [-1, 1] + [0, np.pi]
    near = 1e-9 * random.normal(size=(8, 2))
    X = np.r_[places, places + near, antipodes, antipodes + near, np.degrees(places), 1e9 * places[:2]]
    with mpmath.workdps(60):
        expected = np.array([[exact_angle(first, second) for second in X] for first in X])
    for form in (np.asarray, sparse.csr_array):
        assert_allclose(lm.pairwise_distances(form(X), metric="haversine"), expected, 1e-10)
        assert_silhouette(form(X), np.arange(len(X)) % 3, "haversine", expected)


def test_the_fallback_measures_each_pair_once(monkeypatch, random):
    monkeypatch.setattr("lodestar_metrics._distances._BLOCK_MEBIBYTES", 17 * 60 * 8 / 2**20)
    X, labels, pairs = random.normal(size=(60, 1)), np.arange(60) % 3, []

    def metric(a, b):
        pairs.append((a[0], b[0]))
        return abs(a[0] - b[0])

    assert_allclose(
        lm.silhouette_samples(X, labels, metric=metric), lm.silhouette_samples(X, labels), atol=1e-12
    )
    assert len(pairs) == 60 * 61 / 2


def test_only_other_metrics_need_scikit_learn(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.metrics", None)
    X = np.array([[True, True, False], [True, False, False]])
    assert lm.pairwise_distances(X, metric="jaccard", n_jobs=2, ensure_all_finite=False)[0, 1] == 0.5
    with pytest.raises(lm.InvalidParameterError, match="needs scikit-learn"):
        lm.pairwise_distances(X, metric="russellrao")
