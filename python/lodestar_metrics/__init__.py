"""Fast, numerically careful evaluation metrics with the signatures of `sklearn.metrics`."""

import typing as _typing

from . import _forwarding
from . import _threads as _threads
from . import cluster as cluster
from . import pairwise as pairwise
from ._accumulator import Accumulator
from ._agreement import (
    adjusted_mutual_info_score,
    adjusted_rand_score,
    completeness_score,
    consensus_score,
    contingency_matrix,
    fowlkes_mallows_score,
    homogeneity_completeness_v_measure,
    homogeneity_score,
    mutual_info_score,
    normalized_mutual_info_score,
    pair_confusion_matrix,
    rand_score,
    v_measure_score,
)
from ._classification import (
    accuracy_score,
    balanced_accuracy_score,
    class_likelihood_ratios,
    classification_report,
    cohen_kappa_score,
    confusion_matrix,
    hamming_loss,
    matthews_corrcoef,
    multilabel_confusion_matrix,
    zero_one_loss,
)
from ._clustering import calinski_harabasz_score, davies_bouldin_score
from ._core import VERSION as __version__
from ._core import get_num_threads, set_num_threads
from ._curves import (
    auc,
    average_precision_score,
    calibration_curve,
    confusion_matrix_at_thresholds,
    det_curve,
    expected_calibration_error,
    metric_at_thresholds,
    precision_recall_curve,
    roc_auc_score,
    roc_curve,
)
from ._distances import pairwise_distances
from ._errors import InvalidParameterError, UndefinedMetricWarning, ZeroWeightError
from ._evaluate import evaluate
from ._evaluation import Evaluation
from ._lodestar import R2, CalinskiHarabasz, DaviesBouldin, ExplainedVariance, Silhouette
from ._precision import (
    f1_score,
    fbeta_score,
    jaccard_score,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
    specificity_score,
)
from ._probabilities import (
    brier_score_loss,
    d2_brier_score,
    d2_log_loss_score,
    hinge_loss,
    log_loss,
    top_k_accuracy_score,
)
from ._ranking import (
    coverage_error,
    dcg_score,
    label_ranking_average_precision_score,
    label_ranking_loss,
    mean_reciprocal_rank,
    ndcg_score,
)
from ._regression import (
    d2_absolute_error_score,
    d2_pinball_score,
    d2_tweedie_score,
    explained_variance_score,
    max_error,
    mean_absolute_error,
    mean_absolute_percentage_error,
    mean_gamma_deviance,
    mean_pinball_loss,
    mean_poisson_deviance,
    mean_squared_error,
    mean_squared_log_error,
    mean_tweedie_deviance,
    median_absolute_error,
    r2_score,
    root_mean_squared_error,
    root_mean_squared_log_error,
)
from ._report import SilhouetteReport
from ._scorers import get_scorer, get_scorer_names
from ._silhouette import (
    SilhouetteEstimate,
    silhouette_estimate,
    silhouette_report,
    silhouette_samples,
    silhouette_score,
)

# Type checkers see the forwarded names and no `__getattr__`, so that they still catch a misspelt one.
if _typing.TYPE_CHECKING:
    from sklearn.metrics import ConfusionMatrixDisplay as ConfusionMatrixDisplay
    from sklearn.metrics import DetCurveDisplay as DetCurveDisplay
    from sklearn.metrics import DistanceMetric as DistanceMetric
    from sklearn.metrics import PrecisionRecallDisplay as PrecisionRecallDisplay
    from sklearn.metrics import PredictionErrorDisplay as PredictionErrorDisplay
    from sklearn.metrics import RocCurveDisplay as RocCurveDisplay
    from sklearn.metrics import check_scoring as check_scoring
    from sklearn.metrics import euclidean_distances as euclidean_distances
    from sklearn.metrics import make_scorer as make_scorer
    from sklearn.metrics import nan_euclidean_distances as nan_euclidean_distances
    from sklearn.metrics import pairwise_distances_argmin as pairwise_distances_argmin
    from sklearn.metrics import pairwise_distances_argmin_min as pairwise_distances_argmin_min
    from sklearn.metrics import pairwise_distances_chunked as pairwise_distances_chunked
    from sklearn.metrics import pairwise_kernels as pairwise_kernels
else:
    __getattr__, __dir__ = _forwarding.forward(globals(), "sklearn.metrics")

__all__ = [
    "R2",
    "Accumulator",
    "Evaluation",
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
    "accuracy_score",
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "calibration_curve",
    "calinski_harabasz_score",
    "class_likelihood_ratios",
    "classification_report",
    "cohen_kappa_score",
    "completeness_score",
    "confusion_matrix",
    "confusion_matrix_at_thresholds",
    "consensus_score",
    "contingency_matrix",
    "coverage_error",
    "d2_absolute_error_score",
    "d2_brier_score",
    "d2_log_loss_score",
    "d2_pinball_score",
    "d2_tweedie_score",
    "davies_bouldin_score",
    "dcg_score",
    "det_curve",
    "expected_calibration_error",
    "evaluate",
    "explained_variance_score",
    "f1_score",
    "fbeta_score",
    "fowlkes_mallows_score",
    "get_num_threads",
    "get_scorer",
    "get_scorer_names",
    "hamming_loss",
    "hinge_loss",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "jaccard_score",
    "label_ranking_average_precision_score",
    "label_ranking_loss",
    "log_loss",
    "matthews_corrcoef",
    "max_error",
    "mean_absolute_error",
    "mean_absolute_percentage_error",
    "mean_gamma_deviance",
    "mean_pinball_loss",
    "mean_poisson_deviance",
    "mean_reciprocal_rank",
    "mean_squared_error",
    "mean_squared_log_error",
    "mean_tweedie_deviance",
    "median_absolute_error",
    "metric_at_thresholds",
    "multilabel_confusion_matrix",
    "mutual_info_score",
    "ndcg_score",
    "normalized_mutual_info_score",
    "pair_confusion_matrix",
    "pairwise_distances",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "r2_score",
    "rand_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "root_mean_squared_error",
    "root_mean_squared_log_error",
    "set_num_threads",
    "silhouette_estimate",
    "silhouette_report",
    "silhouette_samples",
    "silhouette_score",
    "specificity_score",
    "top_k_accuracy_score",
    "v_measure_score",
    "zero_one_loss",
]
