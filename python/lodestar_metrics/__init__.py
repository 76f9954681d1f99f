"""Fast, numerically careful evaluation metrics with the signatures of `sklearn.metrics`."""

from . import _threads as _threads
from ._clustering import calinski_harabasz_score, davies_bouldin_score
from ._core import VERSION as __version__
from ._core import get_num_threads, set_num_threads
from ._distances import pairwise_distances
from ._documented import R2, CalinskiHarabasz, DaviesBouldin, ExplainedVariance, Silhouette
from ._errors import InvalidParameterError, UndefinedMetricWarning, ZeroWeightError
from ._regression import explained_variance_score, r2_score
from ._report import SilhouetteReport
from ._silhouette import (
    SilhouetteEstimate,
    silhouette_estimate,
    silhouette_report,
    silhouette_samples,
    silhouette_score,
)

__all__ = [
    "R2",
    "CalinskiHarabasz",
    "DaviesBouldin",
    "ExplainedVariance",
    "InvalidParameterError",
    "Silhouette",
    "SilhouetteEstimate",
    "SilhouetteReport",
    "UndefinedMetricWarning",
    "ZeroWeightError",
    "__version__",
    "calinski_harabasz_score",
    "davies_bouldin_score",
    "explained_variance_score",
    "get_num_threads",
    "pairwise_distances",
    "r2_score",
    "set_num_threads",
    "silhouette_estimate",
    "silhouette_report",
    "silhouette_samples",
    "silhouette_score",
]
