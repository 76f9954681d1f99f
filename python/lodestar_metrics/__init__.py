"""Fast, numerically careful evaluation metrics with the signatures of `sklearn.metrics`."""

import typing as _typing

from . import _core, _forwarding
from . import _threads as _threads
from . import cluster as cluster
from . import pairwise as pairwise
from . import single_cell as single_cell
from ._accumulator import Accumulator as Accumulator
from ._agreement import adjusted_mutual_info_score as adjusted_mutual_info_score
from ._agreement import adjusted_rand_score as adjusted_rand_score
from ._agreement import completeness_score as completeness_score
from ._agreement import consensus_score as consensus_score
from ._agreement import contingency_matrix as contingency_matrix
from ._agreement import fowlkes_mallows_score as fowlkes_mallows_score
from ._agreement import homogeneity_completeness_v_measure as homogeneity_completeness_v_measure
from ._agreement import homogeneity_score as homogeneity_score
from ._agreement import mutual_info_score as mutual_info_score
from ._agreement import normalized_mutual_info_score as normalized_mutual_info_score
from ._agreement import pair_confusion_matrix as pair_confusion_matrix
from ._agreement import rand_score as rand_score
from ._agreement import v_measure_score as v_measure_score
from ._classification import accuracy_score as accuracy_score
from ._classification import balanced_accuracy_score as balanced_accuracy_score
from ._classification import class_likelihood_ratios as class_likelihood_ratios
from ._classification import classification_report as classification_report
from ._classification import cohen_kappa_score as cohen_kappa_score
from ._classification import confusion_matrix as confusion_matrix
from ._classification import hamming_loss as hamming_loss
from ._classification import matthews_corrcoef as matthews_corrcoef
from ._classification import multilabel_confusion_matrix as multilabel_confusion_matrix
from ._classification import zero_one_loss as zero_one_loss
from ._clustering import calinski_harabasz_score as calinski_harabasz_score
from ._clustering import davies_bouldin_score as davies_bouldin_score
from ._clusterings import ClusteringEvaluation as ClusteringEvaluation
from ._clusterings import evaluate_clusterings as evaluate_clusterings
from ._core import get_num_threads as get_num_threads
from ._core import set_num_threads as set_num_threads
from ._curves import auc as auc
from ._curves import average_precision_score as average_precision_score
from ._curves import calibration_curve as calibration_curve
from ._curves import confusion_matrix_at_thresholds as confusion_matrix_at_thresholds
from ._curves import det_curve as det_curve
from ._curves import expected_calibration_error as expected_calibration_error
from ._curves import metric_at_thresholds as metric_at_thresholds
from ._curves import precision_recall_curve as precision_recall_curve
from ._curves import roc_auc_score as roc_auc_score
from ._curves import roc_curve as roc_curve
from ._distances import pairwise_distances as pairwise_distances
from ._errors import InvalidParameterError as InvalidParameterError
from ._errors import UndefinedMetricWarning as UndefinedMetricWarning
from ._errors import ZeroWeightError as ZeroWeightError
from ._evaluate import evaluate as evaluate
from ._evaluation import Evaluation as Evaluation
from ._lodestar import R2 as R2
from ._lodestar import CalinskiHarabasz as CalinskiHarabasz
from ._lodestar import DaviesBouldin as DaviesBouldin
from ._lodestar import ExplainedVariance as ExplainedVariance
from ._lodestar import Silhouette as Silhouette
from ._precision import f1_score as f1_score
from ._precision import fbeta_score as fbeta_score
from ._precision import jaccard_score as jaccard_score
from ._precision import precision_recall_fscore_support as precision_recall_fscore_support
from ._precision import precision_score as precision_score
from ._precision import recall_score as recall_score
from ._precision import specificity_score as specificity_score
from ._probabilities import brier_score_loss as brier_score_loss
from ._probabilities import d2_brier_score as d2_brier_score
from ._probabilities import d2_log_loss_score as d2_log_loss_score
from ._probabilities import hinge_loss as hinge_loss
from ._probabilities import log_loss as log_loss
from ._probabilities import top_k_accuracy_score as top_k_accuracy_score
from ._ranking import coverage_error as coverage_error
from ._ranking import dcg_score as dcg_score
from ._ranking import label_ranking_average_precision_score as label_ranking_average_precision_score
from ._ranking import label_ranking_loss as label_ranking_loss
from ._ranking import mean_reciprocal_rank as mean_reciprocal_rank
from ._ranking import ndcg_score as ndcg_score
from ._regression import d2_absolute_error_score as d2_absolute_error_score
from ._regression import d2_pinball_score as d2_pinball_score
from ._regression import d2_tweedie_score as d2_tweedie_score
from ._regression import explained_variance_score as explained_variance_score
from ._regression import max_error as max_error
from ._regression import mean_absolute_error as mean_absolute_error
from ._regression import mean_absolute_percentage_error as mean_absolute_percentage_error
from ._regression import mean_gamma_deviance as mean_gamma_deviance
from ._regression import mean_pinball_loss as mean_pinball_loss
from ._regression import mean_poisson_deviance as mean_poisson_deviance
from ._regression import mean_squared_error as mean_squared_error
from ._regression import mean_squared_log_error as mean_squared_log_error
from ._regression import mean_tweedie_deviance as mean_tweedie_deviance
from ._regression import median_absolute_error as median_absolute_error
from ._regression import r2_score as r2_score
from ._regression import root_mean_squared_error as root_mean_squared_error
from ._regression import root_mean_squared_log_error as root_mean_squared_log_error
from ._report import SilhouetteReport as SilhouetteReport
from ._scorers import get_scorer as get_scorer
from ._scorers import get_scorer_names as get_scorer_names
from ._silhouette import SilhouetteEstimate as SilhouetteEstimate
from ._silhouette import silhouette_estimate as silhouette_estimate
from ._silhouette import silhouette_report as silhouette_report
from ._silhouette import silhouette_samples as silhouette_samples
from ._silhouette import silhouette_score as silhouette_score

__version__: str = _core.VERSION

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
    # A star import leaves out the forwarded names, and the two modules that stand in for scikit-learn's.
    __all__ = sorted({name for name in globals() if name[0] != "_"} - {"cluster", "pairwise"})
    __all__.append("__version__")
