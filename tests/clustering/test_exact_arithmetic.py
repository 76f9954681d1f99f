"""The linear-time scores against rational arithmetic."""

import definitions
import lodestar_metrics as lm
import numpy as np
import pytest
from definitions import KINDS, clustering
from numpy.testing import assert_allclose
from sklearn.metrics import davies_bouldin_score

TROUBLES = {
    "none": lambda values: values,
    "offset": lambda values: values + np.array([1e9, -1e13, 0]),
    "scales": lambda values: values * [1e200, 1e-200, 1],
    "subnormal": lambda values: values * 1e-309,
    "near overflow": lambda values: values * 3e307,
    "first row outlier": lambda values: values + 1e9 * (np.arange(values.shape[-2]) == 0)[:, None],
    "step": lambda values: values + 1e12 * (np.arange(values.shape[-2]) > 100)[:, None],
    "float32 offset": lambda values: (values + 1e4).astype("f4"),
}
WEIGHTS = {
    "equal": np.ones_like,
    "some zero": lambda uniform: np.r_[0, uniform[1:].round(1)],
    "wide": lambda uniform: 10 ** (24 * uniform - 12),
    "light first row": lambda uniform: np.r_[1e-18, uniform[1:]],
    "some negative": lambda uniform: uniform - 0.1,
}


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("weighting", WEIGHTS)
def test_variance_scores(trouble, weighting, random):
    truth = random.normal(size=(203, 3))
    pair = TROUBLES[trouble](np.array([truth, truth + random.normal(0.2, 0.3, truth.shape)]))
    weights = WEIGHTS[weighting](random.random(len(truth)))
    *scores, variances = definitions.variance_scores(*pair, weights)
    for function, exact in zip([lm.r2_score, lm.explained_variance_score], scores, strict=True):
        for multioutput, expected in [
            ("raw_values", exact.astype(float)),
            ("uniform_average", float(exact.sum() / 3)),
            ("variance_weighted", float((exact * variances).sum() / variances.sum())),
            ([1, 0, 3], float((exact[0] + 3 * exact[2]) / 4)),
        ]:
            found = function(
                *pair, sample_weight=None if weighting == "equal" else weights, multioutput=multioutput
            )
            assert_allclose(found, expected, rtol=1e-10, atol=1e-10)


def assert_centroid_scores(X, labels, copies=1, widen=np.asarray):
    """Copies of the rows change only the degrees of freedom, and those of the columns nothing."""
    calinski_harabasz, davies_bouldin = definitions.centroid_scores(X, labels)
    rows, k = len(labels), len(set(labels))
    X, labels = widen(np.repeat(X, copies, axis=0)), np.repeat(labels, copies)
    expected = calinski_harabasz * (rows * copies - k) / (rows - k)
    assert_allclose(lm.calinski_harabasz_score(X, labels), expected, rtol=1e-10)
    assert_allclose(lm.davies_bouldin_score(X, labels), davies_bouldin, rtol=1e-10)


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("copies", [1, 500])
def test_centroid_scores_at_any_offset_and_scale(trouble, copies):
    X, labels = clustering("blobs", 203, 3, 4)
    assert_centroid_scores(TROUBLES[trouble](X / 4), labels, copies)


@pytest.mark.parametrize("trouble", TROUBLES)
@pytest.mark.parametrize("order", "CF")
def test_centroid_scores_of_rows_that_are_read_in_strips(trouble, order):
    X, labels = clustering("blobs", 203, 3, 4)
    assert_centroid_scores(
        TROUBLES[trouble](X / 4), labels, widen=lambda X: np.asarray(np.repeat(X, 2_803, axis=1), order=order)
    )


def test_a_bad_value_in_a_later_strip_is_placed_in_the_whole(random):
    X = random.normal(size=(20, 30_000))
    X[7, 23_456] = np.nan
    for function in (lm.calinski_harabasz_score, lm.davies_bouldin_score):
        with pytest.raises(ValueError, match=r"row 7, column 23,?456"):
            function(X, np.arange(20) % 3)


@pytest.mark.parametrize("trouble", TROUBLES)
def test_centroid_scores_of_clusters_whose_pairs_are_screened(trouble):
    X, _ = clustering("blobs", 203, 3, 4)
    assert_centroid_scores(TROUBLES[trouble](X / 4), np.arange(203) // 6)


def test_the_screen_allows_for_what_rounding_takes_from_a_centroid(random):
    """Rounded to float64, these centroids fall on a coarse grid, and their neighbours change."""
    assert_centroid_scores(2.0**52 + random.integers(12, size=(280, 2)), np.arange(280) % 40)


def test_davies_bouldin_of_more_clusters_than_are_screened_at_once(random):
    X, labels = random.normal(size=(4_500, 5)), np.arange(4_500) % 1_500
    assert_allclose(lm.davies_bouldin_score(X, labels), davies_bouldin_score(X, labels), rtol=1e-9)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "tied"])
@pytest.mark.parametrize("clusters", [2, 7, 40])
def test_centroid_scores_of_awkward_clusters(kind, clusters):
    assert_centroid_scores(*clustering(kind, 41, 3, clusters))


@pytest.mark.parametrize("others", [1, 35])
def test_coincident_centroids_are_skipped_with_a_warning(others, random):
    rows = random.normal(size=(50, 2))
    X, labels = np.r_[rows, rows[::-1], rows + 3], np.r_[[0] * 50, [1] * 50, 2 + np.arange(50) % others]
    with pytest.warns(lm.UndefinedMetricWarning, match="same centroid"):
        assert_centroid_scores(X, labels)
