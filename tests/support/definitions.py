"""Scores straight from their definitions, slow and accurate, and awkward clusterings to try them on."""

from fractions import Fraction

import mpmath
import numpy as np
from scipy.spatial.distance import cdist

#: The promised error of one silhouette value.
TOLERANCE = {"f8": 1e-10, "f4": 1e-5}
KINDS = ["blobs", "heavy tails", "outliers", "duplicates", "singletons", "nested", "tied", "islands"]


def clustering(kind, rows, dims, clusters, dtype="f8"):
    random = np.random.default_rng([rows, dims, clusters])
    labels = np.arange(rows) % clusters
    if kind == "singletons":
        labels[clusters:] %= 2
    centres, noise = 3 * random.normal(size=(clusters, dims)), random.normal(size=(rows, dims))
    X = centres[labels] + noise
    if kind == "heavy tails":
        X += 0.1 * random.standard_cauchy(X.shape)
    elif kind == "outliers":
        X[::97] *= 1e5
    elif kind == "duplicates":
        X = X[np.arange(rows) % (2 * clusters + 1)]
    elif kind == "nested":
        X = 5 * centres[labels // 3] + noise * (1 + labels[:, None] % 3)
    elif kind == "tied":
        X = centres[labels // 2] + noise[np.arange(rows) // clusters]
    elif kind == "islands":
        X += (labels[:, None] % 2 - 0.5) * (1e9 if dtype == "f8" else 1e4)
    order = random.permutation(rows)
    return X[order].astype(dtype), labels[order]


def _directions(X, centred):
    X = np.asarray(X, np.longdouble)
    if centred:
        X = X - X[:, :1]
        X -= X.mean(axis=1, keepdims=True)
    lengths = np.sqrt((X * X).sum(axis=1, keepdims=True))
    return (X / np.where(lengths == 0, 1, lengths)).astype(float), lengths[:, 0] == 0


def distances(X, Y=None, metric="euclidean", **options):
    """From differences, so that nothing cancels."""
    other = X if Y is None else Y
    if metric in ("cosine", "correlation"):
        (xs, x_blank), (ys, y_blank) = (_directions(rows, metric == "correlation") for rows in (X, other))
        matrix = np.where(x_blank[:, None] | y_blank, 1, cdist(xs, ys, "sqeuclidean") / 2)
    else:
        name = "cityblock" if metric == "manhattan" else metric
        matrix = cdist(np.asarray(X, float), np.asarray(other, float), name, **options)
    if Y is None:
        np.fill_diagonal(matrix, 0)
    return matrix


def silhouette(matrix, labels):
    """Each row's value, and the label of its nearest other cluster."""
    names, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    own = codes[:, None] == np.arange(len(names))
    sums = matrix @ own
    a, to_others = sums[own] / np.maximum(sizes[codes] - 1, 1), np.where(own, np.inf, sums / sizes)
    b = to_others.min(axis=1)
    values = np.divide(b - a, np.maximum(a, b), out=np.zeros(len(a)), where=(sizes[codes] > 1) & (a != b))
    return values, names[to_others.argmin(axis=1)]


def _exact(values):
    return np.frompyfunc(Fraction, 1, 1)(np.asarray(values, float).astype(object))


def variance_scores(y_true, y_pred, weights):
    """R2, explained variance and the truth's variance for each column, as fractions."""
    truth, weights = _exact(y_true), _exact(weights)[:, None]
    errors = truth - _exact(y_pred)

    def mean(values):
        return (weights * values).sum(axis=0) / weights.sum()

    variance = mean((truth - mean(truth)) ** 2)
    return 1 - mean(errors**2) / variance, 1 - mean((errors - mean(errors)) ** 2) / variance, variance


def centroid_scores(X, labels):
    """Calinski-Harabasz and Davies-Bouldin, exact but for 50-digit square roots."""
    X = _exact(X)
    groups = [X[labels == label] for label in np.unique(labels)]
    centroids = [group.sum(axis=0) / len(group) for group in groups]
    squares = [
        ((group - centroid) ** 2).sum(axis=1) for group, centroid in zip(groups, centroids, strict=True)
    ]
    within, k = sum(map(sum, squares)), len(groups)
    between = ((X - X.sum(axis=0) / len(X)) ** 2).sum() - within

    def root(square):
        return mpmath.sqrt(mpmath.mpf(square.numerator) / square.denominator)

    def overlap(i, j):
        separation = root(((centroids[i] - centroids[j]) ** 2).sum())
        return (spreads[i] + spreads[j]) / separation if separation else 0

    with mpmath.workdps(50):
        spreads = [sum(map(root, group)) / len(group) for group in squares]
        davies_bouldin = sum(max(overlap(i, j) for j in range(k)) for i in range(k)) / k
    return float(between / within * (len(X) - k) / (k - 1)), float(davies_bouldin)
