"""The estimate and its standard error."""

import definitions
import lodestar_metrics as lm
import numpy as np
import pytest
from definitions import clustering
from estimate_cases import CASES, coverage
from scipy import sparse


@pytest.mark.parametrize("name", CASES)
def test_it_is_unbiased_and_two_errors_cover_the_score(name):
    # 100 seeds tell a share of 95% to within 7 points; benchmarks/clusterings.py has the long form.
    found = coverage(*CASES[name](4000), seeds=100, sample_size=500)
    assert abs(found.bias) < 0.35
    assert found.covered >= 0.88
    assert 0.75 < found.error_ratio < 1.3


@pytest.mark.parametrize("size", [60, 500])
def test_a_rare_cluster_inside_a_large_one(size):
    X, labels = clustering("blobs", 1000, 2, 5)
    labels[np.flatnonzero(labels == 0)[:3]] = 5
    found = coverage(X, labels, seeds=500, sample_size=size)
    assert abs(found.bias) < 3 / np.sqrt(500)
    assert 0.92 < found.covered < 0.98


@pytest.mark.parametrize(
    ("metric", "form"),
    [
        ("euclidean", sparse.csr_array),
        ("chebyshev", np.asarray),
        ("precomputed", definitions.distances),
        ("seuclidean", np.asarray),
    ],
)
def test_without_a_predictor_it_is_unbiased_too(metric, form):
    X, labels = clustering("singletons", 400, 3, 6)
    found = coverage(form(X), labels, seeds=100, sample_size=160, metric=metric)
    assert abs(found.bias) < 0.35
    assert found.covered >= 0.88


def test_the_predictor_makes_the_error_far_smaller_than_that_of_a_plain_sample():
    X, labels = clustering("blobs", 5000, 30, 5)
    plain = lm.silhouette_samples(X, labels).std() / np.sqrt(300)
    assert 0 < lm.silhouette_estimate(X, labels, sample_size=300, random_state=0).standard_error < plain / 10


@pytest.mark.parametrize(
    ("metric", "tolerance"), [("euclidean", 2e-4), ("euclidean", None), ("chebyshev", 3e-3)]
)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_it_samples_until_the_tolerance(metric, tolerance, dtype):
    X, labels = CASES["overlapping"](20_000)
    X = X.astype(dtype)
    estimate, error = lm.silhouette_estimate(X, labels, tolerance=tolerance, metric=metric, random_state=0)
    assert 0 < error <= (tolerance or 1e-3)
    assert abs(estimate - lm.silhouette_score(X, labels, metric=metric)) < 4 * error


@pytest.mark.parametrize(("scale", "offset"), [(1e200, 0), (1e-200, 0), (1, 1e9)])
def test_the_predictor_holds_at_any_scale(scale, offset):
    X, labels = CASES["overlapping"](2000)
    options = {"sample_size": 200, "random_state": 0}
    expected = lm.silhouette_estimate(X, labels, **options)
    found = lm.silhouette_estimate(X * scale + offset, labels, **options)
    assert abs(found.estimate - expected.estimate) < 5 * expected.standard_error
    assert found.standard_error < 2 * expected.standard_error


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (100, {"sample_size": 1000}),
        (900, {}),
        (6000, {"tolerance": 1e-9}),
        (6000, {"metric": "cosine"}),
        (6000, {"metric": "sqeuclidean", "sample_size": 10}),
        (6000, {"metric": "manhattan"}),
    ],
)
def test_it_is_exact_where_that_costs_less(rows, options):
    X, labels = CASES["overlapping"](rows)
    found = lm.silhouette_estimate(X, labels, random_state=np.random.default_rng(0), **options)
    assert found == (lm.silhouette_score(X, labels, metric=options.get("metric", "euclidean")), 0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sample_size": 1}, "sample_size"),
        ({"sample_size": 2.0}, "sample_size"),
        ({"sample_size": 2, "tolerance": 0.1}, "not both"),
        *(({"tolerance": tolerance}, "tolerance") for tolerance in (0, -1, np.nan, "0.1")),
        ({"random_state": -1}, "random_state"),
        ({"labels": None}, "labels"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(lm.InvalidParameterError, match=cause):
        lm.silhouette_estimate([[0], [1], [2]], **{"labels": [0, 0, 1], **options})


@pytest.mark.parametrize("name", ["heavy_tails", "outliers"])
def test_outliers_do_not_spoil_the_predictor(name):
    X, labels = CASES[name](5000)
    plain = lm.silhouette_samples(X, labels).std() / np.sqrt(300)
    assert lm.silhouette_estimate(X, labels, sample_size=300, random_state=0).standard_error < plain / 5


@pytest.mark.parametrize("dims", [2, 60])
def test_clusters_without_spread(dims):
    labels = np.arange(3000) % 3
    for X, score in [(np.ones((3000, dims)), 0), (np.eye(3, dims)[labels], 1)]:
        assert lm.silhouette_estimate(X, labels, sample_size=50) == pytest.approx((score, 0), abs=1e-12)


def test_without_a_seed_it_draws_from_numpys_global_generator(random):
    points, labels = random.normal(size=(5_000, 20)), random.integers(3, size=5_000)
    np.random.seed(7)
    found = lm.silhouette_estimate(points, labels, sample_size=100)
    assert found == lm.silhouette_estimate(points, labels, sample_size=100, random_state=7)
    assert found.standard_error > 0
