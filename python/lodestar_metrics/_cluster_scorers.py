"""Scorers that need no true labels: they judge an estimator's clusters in its own space and metric."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ._clustering import calinski_harabasz_score, davies_bouldin_score
from ._silhouette import silhouette_score
from ._types import Array, Data, Metric

#: The score of fewer than two clusters. Finite, because a search takes the mean and spread of its folds.
_WORST = {"silhouette": -1.0, "calinski_harabasz": 0.0, "neg_davies_bouldin": -1e30}
_ALIASES: dict[Any, str] = {"l2": "euclidean", "infinity": "chebyshev"}
#: The distance of which each affinity is a decreasing function.
_DISTANCE_OF_AFFINITY = {
    "euclidean": "euclidean",
    "rbf": "euclidean",
    "nearest_neighbors": "euclidean",
    "laplacian": "manhattan",
    "cosine": "cosine",
    "precomputed_nearest_neighbors": "precomputed",
}


def _steps(estimator: Any) -> Iterator[Any]:
    """The fitted steps that rows pass through, inside any pipelines, searches and frozen estimators."""
    from sklearn.pipeline import Pipeline

    if type(estimator).__name__ == "FrozenEstimator":
        yield from _steps(estimator.estimator)
    elif isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from _steps(step)
    elif hasattr(estimator, "best_estimator_"):
        yield from _steps(estimator.best_estimator_)
    elif hasattr(estimator, "cv_results_") and hasattr(estimator, "refit"):
        raise ValueError("a search with refit=False keeps no estimator whose clusters could be scored")
    # imbalanced-learn's samplers act only while fitting.
    elif estimator not in (None, "passthrough") and not hasattr(estimator, "fit_resample"):
        yield estimator


def _own_metric(estimator: Any) -> tuple[Metric, dict[str, Any]]:
    """The distance by which the estimator clusters, and its options."""
    if getattr(estimator, "kernel", None) == "precomputed":
        raise ValueError(f"{type(estimator).__name__} reads X as a precomputed kernel, which is no distance")
    metric, affinity = getattr(estimator, "metric", None), getattr(estimator, "affinity", None)
    if metric is None and affinity is not None:
        if affinity not in _DISTANCE_OF_AFFINITY:
            raise ValueError(
                f"{type(estimator).__name__} clusters by affinity={affinity!r}, a similarity that gives no "
                "distance to score by. Pass your own distances to silhouette_score(metric='precomputed')"
            )
        return _DISTANCE_OF_AFFINITY[affinity], {}
    options = dict(getattr(estimator, "metric_params", None) or {})
    if metric not in ("minkowski", "p"):
        return _ALIASES.get(metric, metric or "euclidean"), options
    options = {"p": getattr(estimator, "p", None) or 2} | {k: v for k, v in options.items() if v is not None}
    return ("euclidean", {}) if list(options) == ["p"] and options["p"] == 2 else ("minkowski", options)


def _labels(estimator: Any, X: Data) -> Array:
    from sklearn.base import clone

    if hasattr(estimator, "predict"):
        return np.asarray(estimator.predict(X))
    # DBSCAN and its kind cannot label new rows, and their fitted labels may be another X's.
    fresh = clone(estimator)
    if "copy" in fresh.get_params(deep=False):
        fresh.set_params(copy=True)  # HDBSCAN would overwrite precomputed distances.
    return np.asarray(fresh.fit_predict(X))


def _without_noise(X: Data, kept: Array, square: bool) -> Data:
    from sklearn.utils import _safe_indexing, indexable

    rows = _safe_indexing(indexable(X)[0], kept)
    if square and isinstance(rows, list):
        rows = np.asarray(rows)
    return _safe_indexing(rows, kept, axis=1) if square else rows


class ClusterScorer:
    """One of the three scores of the rows that are not noise, made worse by the share that is."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, estimator: Any, X: Data, y: Data = None) -> float:
        from sklearn.base import ClassifierMixin

        *transformers, clusterer = _steps(estimator)
        metric, options = _own_metric(clusterer)
        if self.name != "silhouette" and metric != "euclidean":
            raise ValueError(
                f"{self.name} is defined by Euclidean centroids, but {type(clusterer).__name__} clusters by "
                f"metric={metric!r}{f' with {options}' if options else ''}. Use the 'silhouette' scorer"
            )
        for transformer in transformers:
            X = transformer.transform(X)
        if metric == "precomputed" and np.shape(X)[1:] != np.shape(X)[:1]:
            raise ValueError(
                f"precomputed distances must be square to be scored, not of shape {np.shape(X)}. A held-out "
                "fold has only its distances to the training rows: search with cv=[(all_rows, all_rows)]"
            )
        labels = _labels(clusterer, X)
        total = len(labels)
        # HDBSCAN also has -2 and -3, for rows that are not finite. A classifier's -1 is a class.
        if labels.dtype.kind in "if" and not isinstance(clusterer, ClassifierMixin) and (labels < 0).any():
            kept = np.flatnonzero(labels >= 0)
            if not len(kept):
                return _WORST[self.name]
            X, labels = _without_noise(X, kept, metric == "precomputed"), labels[kept]
        if not 2 <= len(np.unique(labels)) < len(labels):
            return _WORST[self.name]
        return self._weighed(X, labels, metric, options, coverage=len(labels) / total)

    def _weighed(
        self, X: Data, labels: Array, metric: Metric, options: dict[str, Any], coverage: float
    ) -> float:
        if self.name == "silhouette":
            score = silhouette_score(X, labels, metric=metric, **options)
            return score * coverage if score >= 0 else max(score / coverage, -1.0)
        # A few close rows make either ratio as good as one likes, which no weight offsets. So a
        # clustering that is mostly noise counts as no better than 1, where spread equals separation.
        if self.name == "calinski_harabasz":
            score = calinski_harabasz_score(X, labels)
            return (score if coverage >= 0.5 else min(score, 1.0)) * coverage
        score = davies_bouldin_score(X, labels)
        return -(score if coverage >= 0.5 else max(score, 1.0)) / coverage

    def _accept_sample_weight(self) -> bool:
        """scikit-learn asks this of each scorer in a dict, and warns that the score is unweighted."""
        return False

    def __repr__(self) -> str:
        return f"get_scorer({self.name!r})"
