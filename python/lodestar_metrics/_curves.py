"""Curves over all thresholds of a score, and the areas under them."""

from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any, cast

import numpy as np

from . import _core
from ._errors import invalid_parameter, warn
from ._input import numbers
from ._metric import named, score
from ._types import Array, Data, Flag, Floats, Integer, Label, Real, Score


def _options_by_position[F: Callable[..., Any]](function: F) -> F:
    """scikit-learn still takes these two by position, with a warning."""

    @wraps(function)
    def lenient(*arguments: Any, **options: Any) -> Any:
        if late := dict(zip(("pos_label", "sample_weight"), arguments[2:], strict=False)):
            warn(f"scikit-learn will soon need {' and '.join(late)} by name", category=FutureWarning)
        return function(*arguments[:2], *arguments[4:], **late, **options)

    return cast(F, lenient)


def roc_auc_score(
    y_true: Data,
    y_score: Data,
    *,
    average: str | None = "macro",
    sample_weight: Data = None,
    max_fpr: Real | None = None,
    multi_class: str = "raise",
    labels: Data = None,
) -> Score:
    """The chance that a positive outscores a negative, ties counting half. From 0 to 1.

    Of two classes the greater is positive; with one, the result is NaN and a warning. `max_fpr`
    gives the standardised area up to that false positive rate.

    More classes need a column of probabilities each, and `multi_class` of "ovr" (each against the
    rest) or "ovo" (each pair). `labels` lists them all if `y_true` lacks some. `average` combines
    classes or multilabel columns: "macro", "weighted", "micro", "samples" or None.
    """
    options = {"average": average, "max_fpr": max_fpr, "multi_class": multi_class, "labels": labels}
    return score("roc_auc_score", y_true, y_score, sample_weight, options)


def average_precision_score(
    y_true: Data,
    y_score: Data,
    *,
    average: str | None = "macro",
    pos_label: Label = 1,
    sample_weight: Data = None,
) -> Score:
    """The sum over thresholds of the precision times the gain in recall. From 0 to 1.

    Multiclass and multilabel data have a column of scores for each class, and `average` combines
    them: "macro", "weighted", "micro", "samples" or None.
    """
    options = {"average": average, "pos_label": pos_label}
    return score("average_precision_score", y_true, y_score, sample_weight, options)


def roc_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label = None,
    sample_weight: Data = None,
    drop_intermediate: Flag = True,
) -> tuple[Floats, Floats, Floats]:
    """False positive rates, true positive rates, and falling thresholds that start at infinity.

    `pos_label` is needed unless the labels are among {0, 1} or {-1, 1}. `drop_intermediate` leaves
    out points that do not change the plotted curve.
    """
    options = {"pos_label": pos_label, "drop_intermediate": drop_intermediate}
    return score("roc_curve", y_true, y_score, sample_weight, options)


def precision_recall_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label = None,
    sample_weight: Data = None,
    drop_intermediate: Flag = False,
) -> tuple[Floats, Floats, Floats]:
    """Precisions, recalls and rising thresholds. The last point, (1, 0), has no threshold.

    `pos_label` is needed unless the labels are among {0, 1} or {-1, 1}. `drop_intermediate` leaves
    out points that do not change the plotted curve.
    """
    options = {"pos_label": pos_label, "drop_intermediate": drop_intermediate}
    return score("precision_recall_curve", y_true, y_score, sample_weight, options)


def det_curve(
    y_true: Data,
    y_score: Data,
    pos_label: Label = None,
    sample_weight: Data = None,
    drop_intermediate: Flag = False,
) -> tuple[Floats, Floats, Floats]:
    """False positive rates, false negative rates and rising thresholds, for two classes.

    `pos_label` is needed unless the labels are among {0, 1} or {-1, 1}. `drop_intermediate` leaves
    out points that do not change the plotted curve.
    """
    options = {"pos_label": pos_label, "drop_intermediate": drop_intermediate}
    return score("det_curve", y_true, y_score, sample_weight, options)


@_options_by_position
def confusion_matrix_at_thresholds(
    y_true: Data, y_score: Data, *, pos_label: Label = None, sample_weight: Data = None
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """(tn, fp, fn, tp, thresholds), with an entry for each distinct score from the top.

    `pos_label` is needed unless the labels are among {0, 1} or {-1, 1}.
    """
    return score("confusion_matrix_at_thresholds", y_true, y_score, sample_weight, {"pos_label": pos_label})


def calibration_curve(
    y_true: Data, y_prob: Data, *, pos_label: Label = None, n_bins: Integer = 5, strategy: str = "uniform"
) -> tuple[Floats, Floats]:
    """The share of positives and the mean probability in each bin that has samples.

    `pos_label` is needed unless the labels are among {0, 1} or {-1, 1}. The bins are equally wide
    ("uniform") or equally full ("quantile").
    """
    options = {"pos_label": pos_label, "n_bins": n_bins, "strategy": strategy}
    return score("calibration_curve", y_true, y_prob, None, options)


def expected_calibration_error(
    y_true: Data,
    y_prob: Data,
    *,
    n_bins: Integer = 10,
    strategy: str = "uniform",
    sample_weight: Data = None,
    pos_label: Label = None,
    labels: Data = None,
) -> Score:
    """The mean over bins, by their weight, of the gap between confidence and frequency. Lower is better.

    Of two classes it bins the probability of `pos_label`, or the second of two columns, as
    `calibration_curve` does. More classes have a column each in sorted order, and it bins each row's
    greatest probability. `labels` lists all classes if `y_true` lacks some.
    """
    options = {"n_bins": n_bins, "strategy": strategy, "pos_label": pos_label, "labels": labels}
    return score("expected_calibration_error", y_true, y_prob, sample_weight, options)


def auc(x: Data, y: Data) -> Score:
    """The area under the straight lines between points, whose `x` never falls or never rises."""
    return _core.auc(x, y)


def metric_at_thresholds(
    y_true: Data,
    y_score: Data,
    metric_func: Callable[..., Any],
    *,
    sample_weight: Data = None,
    metric_params: dict[str, Any] | None = None,
) -> tuple[Array, Floats]:
    """`metric_func(y_true, y_score >= threshold)` for each distinct score from the top, and those.

    It also gets `metric_params`, and `sample_weight` if given. Samples of weight zero are left out.
    Our metrics of predicted labels take one sweep if `y_true` is of 0 and 1; others a call a threshold.
    """
    if not callable(metric_func) or not isinstance(metric_params, dict | None):
        raise invalid_parameter("metric_func must be a function, and metric_params a dict or None")
    options = metric_params or {}

    @cache
    def weighted_rows() -> tuple[Any, Array, dict[str, Array]]:
        truth = np.ravel(y_true if hasattr(y_true, "__array__") else _core.to_array(y_true, "y_true", True))
        if sample_weight is None:
            return slice(None), truth, {}
        weights = numbers(sample_weight, "sample_weight").astype(np.float64).ravel()
        return (kept := weights != 0), truth[kept], {"sample_weight": weights[kept]}

    def call(predicted: Array) -> Any:
        kept, truth, weights = weighted_rows()
        return metric_func(truth, predicted[kept], **options, **weights)

    ours = named(partial(metric_func, **options))
    values, thresholds, first = _core.metric_at_thresholds((y_true, y_score, sample_weight), call, ours)
    if first is None:
        return np.asarray(values), thresholds
    if (like := np.asarray(first)).dtype != object:
        return values.reshape(-1, *like.shape).astype(like.dtype, copy=False), thresholds
    # Averaged precision, recall and F-score come with a support of None.
    return np.c_[values.reshape(-1, 3).astype(object), np.full(len(thresholds), None)], thresholds
