"""One record for each scoring function: the kinds of data that it takes, with options to try on each.

The invariance tests, the accumulator tests and the benchmark matrix are all driven by it.
"""

from dataclasses import dataclass
from functools import partial
from inspect import signature

import lodestar_metrics
import numpy as np


def _labels(random, rows, classes):
    """Every class occurs, if there are enough rows."""
    return random.permutation(np.arange(rows) % classes)


def targets(random, rows, outputs=None):
    """Positive, so that they are in the domain of every loss."""
    shape = (rows, outputs) if outputs else rows
    truth = random.gamma(2.0, size=shape) + 0.1
    return truth, truth * random.lognormal(0, 0.3, shape)


def outputs(random, rows, width=3):
    return targets(random, rows, width)


def classes(random, rows, width=4):
    truth = _labels(random, rows, width)
    return truth, np.where(random.random(rows) < 0.7, truth, random.integers(width, size=rows))


def two_classes(random, rows):
    return classes(random, rows, 2)


def multilabel(random, rows, width=5):
    return tuple(labels.reshape(rows, width) for labels in two_classes(random, rows * width))


def scores(random, rows):
    truth = _labels(random, rows, 2)
    return truth, 1 / (1 + np.exp(0.5 - truth - random.standard_normal(rows)))


def probabilities(random, rows, width=4):
    truth, odds = _labels(random, rows, width), random.exponential(size=(rows, width))
    odds[np.arange(rows), truth] += 1
    return truth, odds / odds.sum(axis=1, keepdims=True)


def multilabel_scores(random, rows, width=5):
    """Each row has a true and a false label."""
    truth = random.integers(2, size=(rows, width))
    truth[:, :2] = np.eye(2, dtype=int)[_labels(random, rows, 2)]
    return truth, truth / 3 + random.random((rows, width)) / 2


def graded(random, rows, width=6):
    relevance = random.integers(4, size=(rows, width))
    return relevance, relevance + 2 * random.standard_normal((rows, width))


def points(random, rows, width=3):
    labels = _labels(random, rows, 4)
    return random.standard_normal((rows, width)) + random.standard_normal((4, width))[labels], labels


#: The defaults of scikit-learn 1.9, which we keep and later versions warn of changing.
PEER_DEFAULTS = {
    "calibration_curve": {"n_bins": 5, "strategy": "uniform"},
    "precision_recall_fscore_support": {"average": None},
}
#: For each kind of data, which of its two arguments hold one label a sample.
LABEL_ARGUMENTS = {classes: (0, 1), two_classes: (0, 1), scores: (0,), probabilities: (0,), points: (1,)}


@dataclass
class Record:
    name: str
    #: (kind of data, options). The first case of each kind has only the options that it needs.
    cases: list
    accumulable: bool = True

    @property
    def function(self):
        return getattr(lodestar_metrics, self.name)

    @property
    def takes_weights(self):
        return "sample_weight" in signature(self.function).parameters

    @property
    def peer(self):
        """scikit-learn's function of this name, if it has one."""
        from sklearn import calibration, metrics

        homes = (metrics, metrics.cluster, calibration)
        peer = next((getattr(home, self.name) for home in homes if hasattr(home, self.name)), None)
        return partial(peer, **PEER_DEFAULTS[self.name]) if self.name in PEER_DEFAULTS else peer


def on(data, *options):
    return [(data, each) for each in options or [{}]]


def each(option, *values, **fixed):
    return [{option: value, **fixed} for value in values]


_OUTPUTS = on(targets) + on(outputs, {}, *each("multioutput", "raw_values", [0.2, 0.5, 2.0]))
_VARIANCE = _OUTPUTS + on(outputs, {"multioutput": "variance_weighted"}, {"force_finite": False})
_PINBALL = _OUTPUTS + on(targets, *each("alpha", 0.0, 0.1, 0.9))
_TWEEDIE = on(targets, {}, *each("power", -1.0, 1, 1.5, 2, 3))
_MEANS = on(classes, {}, *each("average_method", "min", "geometric", "max"))
_ANY_LABELS = on(two_classes) + on(classes) + on(multilabel)
_CURVE = on(scores, {}, *each("drop_intermediate", True, False))
_PROBABILITIES = on(scores) + on(probabilities)
_AVERAGES = ("macro", "micro", "weighted", None)


def _averaged(**fixed):
    return (
        on(two_classes, {"average": "binary", **fixed}, {"average": "binary", "pos_label": 0, **fixed})
        + on(
            classes, *each("average", *_AVERAGES, **fixed), {"average": "macro", "labels": [3, 0, 7], **fixed}
        )
        + on(multilabel, *each("average", *_AVERAGES, "samples", **fixed))
        + on(multilabel, {"average": "samples", "labels": [4, 1], "zero_division": 1, **fixed})
    )


CATALOGUE = [
    Record("silhouette_score", on(points, {}, *each("metric", "cosine", "manhattan")), accumulable=False),
    Record("silhouette_samples", on(points), accumulable=False),
    Record("calinski_harabasz_score", on(points)),
    Record("davies_bouldin_score", on(points), accumulable=False),
    Record("r2_score", _VARIANCE),
    Record("explained_variance_score", _VARIANCE),
    Record("mean_squared_error", _OUTPUTS),
    Record("root_mean_squared_error", _OUTPUTS),
    Record("mean_absolute_error", _OUTPUTS),
    Record("median_absolute_error", _OUTPUTS),
    Record("mean_absolute_percentage_error", _OUTPUTS),
    Record("mean_squared_log_error", _OUTPUTS),
    Record("root_mean_squared_log_error", _OUTPUTS),
    Record("max_error", on(targets)),
    Record("mean_pinball_loss", _PINBALL),
    Record("mean_tweedie_deviance", _TWEEDIE),
    Record("mean_poisson_deviance", on(targets)),
    Record("mean_gamma_deviance", on(targets)),
    Record("d2_tweedie_score", _TWEEDIE),
    Record("d2_pinball_score", _PINBALL),
    Record("d2_absolute_error_score", _OUTPUTS),
    Record("rand_score", on(classes)),
    Record("adjusted_rand_score", on(classes)),
    Record("pair_confusion_matrix", on(classes)),
    Record("contingency_matrix", on(classes, {}, {"eps": 0.5}, {"dtype": np.float32})),
    Record("fowlkes_mallows_score", on(classes)),
    Record("mutual_info_score", on(classes)),
    Record("normalized_mutual_info_score", _MEANS),
    Record("adjusted_mutual_info_score", _MEANS),
    Record("homogeneity_score", on(classes)),
    Record("completeness_score", on(classes)),
    Record("v_measure_score", on(classes, {}, {"beta": 0.3})),
    Record("homogeneity_completeness_v_measure", on(classes, {}, {"beta": 3})),
    Record("accuracy_score", _ANY_LABELS + on(classes, {"normalize": False})),
    Record("zero_one_loss", _ANY_LABELS + on(classes, {"normalize": False})),
    Record("hamming_loss", _ANY_LABELS),
    Record("balanced_accuracy_score", on(classes, {}, {"adjusted": True})),
    Record("matthews_corrcoef", on(two_classes) + on(classes)),
    Record(
        "cohen_kappa_score", on(classes, {}, *each("weights", "linear", "quadratic"), {"labels": [2, 0, 1]})
    ),
    Record("class_likelihood_ratios", on(two_classes, {}, {"labels": [1, 0]})),
    Record(
        "confusion_matrix", on(classes, {}, *each("normalize", "true", "pred", "all"), {"labels": [3, 0, 7]})
    ),
    Record(
        "multilabel_confusion_matrix", _ANY_LABELS + on(multilabel, {"samplewise": True}, {"labels": [4, 1]})
    ),
    Record(
        "classification_report", on(classes, {"output_dict": True}) + on(multilabel, {"output_dict": True})
    ),
    Record("precision_score", _averaged()),
    Record("recall_score", _averaged()),
    Record("specificity_score", _averaged()),
    Record("f1_score", _averaged()),
    Record("fbeta_score", _averaged(beta=0.5)),
    Record("jaccard_score", _averaged()),
    Record("precision_recall_fscore_support", _averaged()),
    Record("log_loss", _PROBABILITIES + on(probabilities, {"normalize": False}, {"labels": [0, 1, 2, 3]})),
    Record("d2_log_loss_score", _PROBABILITIES),
    Record("brier_score_loss", _PROBABILITIES + on(scores, {"pos_label": 0}, {"scale_by_half": False})),
    Record("d2_brier_score", _PROBABILITIES),
    Record("hinge_loss", _PROBABILITIES),
    Record(
        "top_k_accuracy_score", on(probabilities, {}, {"k": 3, "normalize": False}) + on(scores, {"k": 1})
    ),
    Record("calibration_curve", on(scores, {}, {"n_bins": 7, "strategy": "quantile"})),
    Record("expected_calibration_error", _PROBABILITIES + on(scores, {"n_bins": 7, "strategy": "quantile"})),
    Record(
        "roc_auc_score",
        on(scores, {}, {"max_fpr": 0.3})
        + on(probabilities, *each("average", *_AVERAGES, multi_class="ovr"))
        + on(probabilities, *each("average", "macro", "weighted", multi_class="ovo"))
        + on(multilabel_scores, *each("average", *_AVERAGES, "samples")),
    ),
    Record(
        "average_precision_score",
        on(scores, {}, {"pos_label": 0})
        + on(probabilities, *each("average", *_AVERAGES))
        + on(multilabel_scores, *each("average", *_AVERAGES, "samples")),
    ),
    Record("roc_curve", _CURVE),
    Record("precision_recall_curve", _CURVE),
    Record("det_curve", _CURVE),
    Record("confusion_matrix_at_thresholds", on(scores, {}, {"pos_label": 0})),
    Record("dcg_score", on(graded, {}, {"k": 3, "log_base": 10}, {"ignore_ties": True})),
    Record("ndcg_score", on(graded, {}, {"k": 3}, {"ignore_ties": True})),
    Record("mean_reciprocal_rank", on(multilabel_scores) + on(graded)),
    Record("coverage_error", on(multilabel_scores)),
    Record("label_ranking_average_precision_score", on(multilabel_scores)),
    Record("label_ranking_loss", on(multilabel_scores)),
]

#: Public functions whose arguments are not two sets of rows. They have tests and benchmarks of their own.
UNCATALOGUED = {
    "auc",
    "consensus_score",
    "evaluate",
    "evaluate_clusterings",
    "get_num_threads",
    "get_scorer",
    "get_scorer_names",
    "metric_at_thresholds",
    "pairwise_distances",
    "set_num_threads",
    "silhouette_estimate",
    "silhouette_report",
}
