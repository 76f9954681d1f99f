"""The estimate and its standard error."""

import definitions
import lodestar_metrics as lm
import numpy as np
import pytest
from definitions import clustering
from scipy import sparse


@pytest.mark.parametrize(
    "metric", ["euclidean", "manhattan", "chebyshev", "cosine", "canberra", "precomputed"]
)
def test_it_is_the_mean_of_exact_values(metric):
    X, labels = clustering("singletons", 900, 3, 6)
    X = definitions.distances(X) if metric == "precomputed" else X
    sample = lm.silhouette_samples(X, labels, metric=metric)[np.random.RandomState(3).permutation(900)[:300]]
    expected = sample.mean(), sample.std(ddof=1) * np.sqrt(1 / 300 - 1 / 900)
    for form in [np.asarray] if metric in ("chebyshev", "canberra") else [np.asarray, sparse.csr_array]:
        found = lm.silhouette_estimate(form(X), labels, sample_size=300, metric=metric, random_state=3)
        assert (found.estimate, found.standard_error) == pytest.approx(expected, abs=1e-11)


@pytest.mark.parametrize("size", [60, 500])
def test_it_is_unbiased_and_its_interval_covers_the_score(size):
    X, labels = clustering("blobs", 1000, 2, 5)
    # A rare cluster inside a large one changes many values, and a plain subsample would often miss it.
    labels[np.flatnonzero(labels == 0)[:3]] = 5
    runs = [lm.silhouette_estimate(X, labels, sample_size=size, random_state=seed) for seed in range(500)]
    estimates, errors = np.transpose(runs)
    misses = estimates - lm.silhouette_score(X, labels)
    assert abs(misses.mean()) < 3 * errors.mean() / np.sqrt(len(runs))
    assert 0.92 < np.mean(abs(misses) < 1.96 * errors) < 0.98


def test_a_sample_of_all_rows_is_the_score():
    X, labels = clustering("blobs", 100, 2, 3)
    found = lm.silhouette_estimate(X, labels, sample_size=1000, random_state=np.random.default_rng(0))
    assert found == (pytest.approx(lm.silhouette_score(X, labels), abs=1e-14), 0)


@pytest.mark.parametrize(("labels", "size", "cause"), [([0, 0, 1], 1, "sample_size"), (None, 2, "labels")])
def test_refusals(labels, size, cause):
    with pytest.raises(lm.InvalidParameterError, match=cause):
        lm.silhouette_estimate([[0], [1], [2]], labels, sample_size=size)
