"""The single-cell scores against their definitions. The benchmarks compare them with scib-metrics."""

import lodestar_metrics as lm
import numpy as np
import pandas as pd
import pytest
from lodestar_metrics import single_cell
from sklearn.metrics import pairwise_distances, silhouette_samples

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.choice(6, 900, p=[0.5, 0.2, 0.1, 0.1, 0.05, 0.05])
BATCH = np.select([LABELS == 5, LABELS == 4], [0, RANDOM.integers(2, size=900)], RANDOM.integers(4, size=900))
# A type with a batch for every cell, and a batch with one cell.
LABELS[:3], BATCH[:4] = 6, [0, 1, 2, 9]
X = RANDOM.standard_normal((900, 14)) + RANDOM.standard_normal((7, 14))[LABELS] + 0.2 * BATCH[:, None]


def batch_values(points, batch, metric, others):
    for row, distances in enumerate(pairwise_distances(points, metric=metric)):
        own = batch == batch[row]
        means = [distances[batch == other].mean() for other in set(batch[~own])]
        b = {"nearest": min(means), "furthest": max(means), "mean_other": distances[~own].mean()}[others]
        a = distances[own].sum() / (own.sum() - 1) if own.sum() > 1 else b
        yield (b - a) / max(a, b)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("others", ["nearest", "furthest", "mean_other"])
@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-10), ("f4", 1e-6)])
def test_batch_scores(metric, others, dtype, tolerance):
    groups = [label == LABELS for label in range(5)]
    expected = np.mean(
        [np.abs(list(batch_values(X[rows], BATCH[rows], metric, others))).mean() for rows in groups]
    )
    data, options = (X.astype(dtype), LABELS, BATCH), {"metric": metric, "between_cluster_distances": others}
    assert single_cell.silhouette_batch(*data, False, **options) == pytest.approx(expected, abs=tolerance)
    assert single_cell.bras(*data, **options) == pytest.approx(1 - expected, abs=tolerance)


def test_defaults_and_categorical_columns():
    named = pd.Series(LABELS.astype(str), dtype="category"), [f"batch {each}" for each in BATCH]
    expected = single_cell.silhouette_batch(X, LABELS, BATCH, True, 256, "cosine", "mean_other")
    assert single_cell.bras(X, *named) == pytest.approx(expected, abs=1e-14)
    score = silhouette_samples(X, LABELS).mean()
    assert single_cell.silhouette_label(X, named[0]) == pytest.approx((score + 1) / 2, abs=1e-12)
    assert single_cell.silhouette_label(X, LABELS, False) == pytest.approx(score, abs=1e-12)


@pytest.mark.parametrize(("threshold", "isolated"), [(None, [5]), (2, [4, 5]), (3, [4, 5, 6]), (9, range(7))])
def test_isolated_labels(threshold, isolated):
    values = silhouette_samples(X, LABELS)
    expected = np.mean([values[label == LABELS].mean() for label in isolated])
    assert single_cell.isolated_labels(X, LABELS, BATCH, False, threshold) == pytest.approx(
        expected, abs=1e-12
    )
    found = single_cell.isolated_labels(X, LABELS, BATCH, iso_threshold=threshold)
    assert found == pytest.approx((expected + 1) / 2, abs=1e-12)


def test_nothing_to_score():
    with pytest.warns(lm.UndefinedMetricWarning, match="no label is isolated"):
        assert np.isnan(single_cell.isolated_labels(X, LABELS, BATCH, iso_threshold=0))
    with pytest.raises(ValueError, match="each label has one batch"):
        single_cell.silhouette_batch(X, LABELS, LABELS)


@pytest.mark.parametrize("function", [single_cell.silhouette_batch, single_cell.isolated_labels])
def test_refusals(function):
    with pytest.raises(ValueError, match="batch has 899 rows"):
        function(X, LABELS, BATCH[1:])
    with pytest.raises(ValueError, match="X contains infinity at row 700, column 0"):
        function(np.where(np.arange(900)[:, None] == 700, np.inf, X), LABELS, BATCH)
    with pytest.raises(ValueError, match="empty"):
        function(X[:0], LABELS[:0], BATCH[:0])
