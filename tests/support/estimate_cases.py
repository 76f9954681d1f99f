"""Data that is hard for the silhouette's estimate, and a check of its standard error."""

from typing import NamedTuple

import lodestar_metrics as lm
import numpy as np


def overlapping(rows, noise=np.random.Generator.standard_normal):
    random = np.random.default_rng(0)
    labels = random.integers(6, size=rows)
    return 1.5 * random.standard_normal((6, 8))[labels] + noise(random, (rows, 8)), labels


def heavy_tails(rows):
    return overlapping(rows, lambda random, shape: random.standard_t(1.5, shape))


def outliers(rows):
    X, labels = overlapping(rows)
    X[:3] *= [[1e2], [1e3], [1e4]]
    return X, labels


def rare_clusters(rows):
    """Three far from everything, and three scattered through the others."""
    X, labels = overlapping(rows)
    labels[:30] = 6 + np.arange(30) // 5
    X[:15] += 20 * labels[:15, None] - 100
    return X, labels


def singletons(rows):
    X, labels = overlapping(rows)
    labels[:20] = 6 + np.arange(20)
    return X, labels


def random_labels(rows):
    X, labels = overlapping(rows)
    return X, np.random.default_rng(1).permutation(labels)


CASES = {
    make.__name__: make
    for make in (overlapping, heavy_tails, outliers, rare_clusters, singletons, random_labels)
}


class Coverage(NamedTuple):
    #: The share of seeds for which two standard errors reach the exact score.
    covered: float
    #: The mean miss, over the root mean square of the standard errors.
    bias: float
    #: The standard deviation of the estimates, over the same.
    error_ratio: float
    standard_error: float


def coverage(X, labels, seeds, metric="euclidean", **options):
    runs = [
        lm.silhouette_estimate(X, labels, metric=metric, random_state=seed, **options)
        for seed in range(seeds)
    ]
    estimates, errors = np.transpose(runs)
    misses, typical = estimates - lm.silhouette_score(X, labels, metric=metric), np.sqrt(np.mean(errors**2))
    return Coverage(
        np.mean(abs(misses) <= 2 * errors), misses.mean() / typical, misses.std() / typical, typical
    )
