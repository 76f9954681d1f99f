"""The functions that the catalogue cannot compare with scikit-learn."""

from itertools import permutations

import lodestar_metrics as lm
import numpy as np
import pandas as pd
import pytest
from catalogue import classes, scores
from outcomes import assert_like_peer
from scipy import sparse
from sklearn import metrics


@pytest.mark.parametrize("points", [2, 9, 2049, 150_000])
def test_auc(points, random):
    x, y = np.sort(random.normal(size=points).round(3)), random.normal(size=points)
    for pair in [(x, y), (x[::-1], y), (x.tolist(), y[:, None]), (0 * x, y)]:
        assert_like_peer(lm.auc, metrics.auc, *pair)


def test_auc_of_unsigned_points_that_fall():
    assert lm.auc(np.array([200, 100, 0], "u1"), np.array([200, 200, 200], "u1")) == 40_000


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        ([0, 2, 1], [1, 1, 1], "rises and falls"),
        ([0], [1], "at least 2"),
        ([0, 1], [1, np.nan], "y contains NaN.* position 1"),
        ([0, 1], [1, 2, 3], "y has 3 rows"),
    ],
)
def test_auc_refusals(x, y, cause):
    with pytest.raises(ValueError, match=cause):
        lm.auc(x, y)


def biclusters(random, count):
    return tuple((random.random((count, size)) < 0.4) | (np.arange(size) == 0) for size in (12, 7))


@pytest.mark.parametrize("counts", [(1, 1), (3, 8), (8, 3), (25, 25)])
@pytest.mark.parametrize("similarity", ["jaccard", lambda a, b, c, d: (a & c).sum() - (b ^ d).mean()])
def test_consensus_score(counts, similarity, random):
    sets = [biclusters(random, count) for count in counts]
    assert_like_peer(lm.consensus_score, metrics.consensus_score, *sets, similarity=similarity)


def test_consensus_refusals(random):
    rows, columns = biclusters(random, 3)
    for other in [
        (rows[:2], columns),
        (rows[:, :5], columns),
        (rows * np.nan, columns),
        (rows[:0], columns[:0]),
    ]:
        with pytest.raises(ValueError, match=r"^b "):
            lm.consensus_score((rows, columns), other)


@pytest.mark.parametrize(
    ("metric", "parameters"),
    [
        (lm.accuracy_score, None),
        (lm.fbeta_score, {"beta": 2}),
        (lm.confusion_matrix, {}),
        (lm.precision_recall_fscore_support, {"average": "binary"}),
    ],
)
def test_metric_at_thresholds(metric, parameters, random):
    truth, chances = scores(random, 40)
    for weights in (None, random.integers(3, size=40)):
        for pair in [(truth, chances.round(1) - 0.5), (pd.Series(truth == 1, np.arange(40)[::-1]), chances)]:
            options = {"sample_weight": weights, "metric_params": parameters}
            found = lm.metric_at_thresholds(*pair, metric, **options)
            expected = metrics.metric_at_thresholds(*pair, metric, **options)
            for ours, theirs in zip(found, expected, strict=True):
                np.testing.assert_allclose(ours.astype(float), theirs.astype(float), rtol=1e-12)
                assert ours.dtype == theirs.dtype


def test_metric_at_thresholds_of_a_continuous_truth():
    gains, thresholds = lm.metric_at_thresholds([0.5, -1.25, 2.0], [3, 1, 2], np.dot)
    assert (gains.tolist(), thresholds.tolist()) == ([0.5, 2.5, 1.25], [3, 2, 1])


def test_metric_at_thresholds_passes_on_an_error_of_the_metric():
    with pytest.raises(ZeroDivisionError):
        lm.metric_at_thresholds([0, 1], [0.2, 0.7], lambda truth, predicted: 1 / 0)


def test_mean_reciprocal_rank_is_the_mean_over_all_orders_of_ties(random):
    def brute_force(relevance, scores):
        orders = np.array(list(permutations(range(len(scores)))))
        found = relevance[orders[(np.diff(scores[orders]) <= 0).all(axis=1)]] != 0
        return np.mean(found.any(axis=1) / (found.argmax(axis=1) + 1))

    for width in (1, 2, 6):
        relevance = random.choice([0, 0, 0, 0, 2, -1], (60, width))
        ranks, weights = random.integers(-1, 2, (60, width)), random.random(60)
        expected = np.average(list(map(brute_force, relevance, ranks, strict=True)), weights=weights)
        assert lm.mean_reciprocal_rank(relevance, ranks, sample_weight=weights) == pytest.approx(
            expected, 1e-13
        )


def test_mean_reciprocal_rank_of_a_wide_tie():
    expected = np.mean(1 / np.arange(1, 5001))
    assert lm.mean_reciprocal_rank(np.eye(2, 5000), np.zeros((2, 5000))) == pytest.approx(expected, 1e-12)


def test_contingency_tables_as_results_and_as_input(random):
    pair = classes(random, 300, 40)
    ours, theirs = (home.contingency_matrix(*pair, sparse=True) for home in (lm, metrics.cluster))
    assert (type(ours), ours.dtype, (ours != theirs).nnz) == (type(theirs), theirs.dtype, 0)
    for table in (ours, ours.toarray(), sparse.coo_array(ours)):
        assert_like_peer(lm.mutual_info_score, metrics.mutual_info_score, None, None, contingency=table)


@pytest.mark.parametrize("scale", [1e-300, 1e160, 3e307])
def test_the_scale_of_a_contingency_table(scale):
    table = np.array([[5.0, 1, 0], [2, 4, 0]])
    expected = lm.mutual_info_score(None, None, contingency=table)
    table *= scale
    table[0, 2] = 5e-324
    assert lm.mutual_info_score(None, None, contingency=table) == pytest.approx(expected, 1e-13)
