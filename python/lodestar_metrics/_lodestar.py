"""The five types of the .NET library Lodestar.Metrics, with its argument order and defaults."""

from typing import ClassVar

from ._core import lodestar_cluster_score, lodestar_variance_score
from ._types import Data, Floats


class CalinskiHarabasz:
    """The variance ratio of a clustering, as `calinski_harabasz_score`."""

    @staticmethod
    def score(labels: Data, features: Data, feature_count: int) -> float:
        """At least 0; exactly 1 when no cluster has any spread. `features` is flat and row-major, or 2-D."""
        return lodestar_cluster_score("CalinskiHarabasz.score", labels, features, feature_count)


class DaviesBouldin:
    """The overlap of each cluster with its worst neighbour, as `davies_bouldin_score`."""

    @staticmethod
    def score(labels: Data, features: Data, feature_count: int) -> float:
        """At least 0, and lower is better. `features` is flat and row-major, or 2-D."""
        return lodestar_cluster_score("DaviesBouldin.score", labels, features, feature_count)


class Silhouette:
    """The exact Euclidean silhouette, as `silhouette_score` and `silhouette_samples`."""

    @staticmethod
    def score(labels: Data, features: Data, feature_count: int) -> float:
        """The mean value, from -1 to 1. `features` is flat and row-major, or 2-D."""
        return lodestar_cluster_score("Silhouette.score", labels, features, feature_count)

    @staticmethod
    def per_sample(labels: Data, features: Data, feature_count: int) -> Floats:
        """Each sample's value. A cluster of one scores 0."""
        return lodestar_cluster_score("Silhouette.per_sample", labels, features, feature_count)

    @staticmethod
    def score_from_distances(labels: Data, distances: Data) -> float:
        """The mean value, from n * n distances, flat or square."""
        return lodestar_cluster_score("Silhouette.score_from_distances", labels, distances, 1)

    @staticmethod
    def per_sample_from_distances(labels: Data, distances: Data) -> Floats:
        """Each sample's value, from n * n distances, flat or square."""
        return lodestar_cluster_score("Silhouette.per_sample_from_distances", labels, distances, 1)


class _VarianceScore:
    _kind: ClassVar[str]

    @classmethod
    def score(
        cls,
        y_true: Data,
        y_pred: Data,
        output_count: int = 1,
        sample_weight: Data = None,
        output_weights: Data = None,
        force_finite: bool = True,
    ) -> float:
        """The mean over outputs, under `output_weights` if given. Targets are flat and row-major, or 2-D.

        `force_finite` makes a constant truth score 1 or 0 instead of NaN or -inf.
        """
        targets = y_true, y_pred, sample_weight
        return lodestar_variance_score(cls._kind, None, targets, output_count, output_weights, force_finite)

    @classmethod
    def per_output(
        cls,
        y_true: Data,
        y_pred: Data,
        output_count: int = 1,
        sample_weight: Data = None,
        force_finite: bool = True,
    ) -> Floats:
        """The score of each output."""
        targets = y_true, y_pred, sample_weight
        return lodestar_variance_score(cls._kind, "raw_values", targets, output_count, None, force_finite)

    @classmethod
    def variance_weighted(
        cls,
        y_true: Data,
        y_pred: Data,
        output_count: int,
        sample_weight: Data = None,
        force_finite: bool = True,
    ) -> float:
        """The mean over outputs, each weighted by the variance of its own truth.

        It is at most 1, and is not comparable with the uniform average that `score` gives.
        """
        targets = y_true, y_pred, sample_weight
        return lodestar_variance_score(
            cls._kind, "variance_weighted", targets, output_count, None, force_finite
        )


class ExplainedVariance(_VarianceScore):
    """1 - Var(y - p) / Var(y), as `explained_variance_score`."""

    _kind = "ExplainedVariance"


class R2(_VarianceScore):
    """The coefficient of determination, as `r2_score`."""

    _kind = "R2"
