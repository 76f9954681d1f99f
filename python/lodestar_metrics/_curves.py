"""Curves over all thresholds of a score, and the areas under them."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from . import _core
from ._core import score
from ._errors import invalid_parameter, warn
from ._input import numbers
from ._types import Array, Data, Floats, Label, Score

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _options_by_position(function: _Function) -> _Function:
    """scikit-learn still takes these two by position, with a warning."""

    @wraps(function)
    def lenient(*arguments: Any, **options: Any) -> Any:
        if late := dict(zip(("pos_label", "sample_weight"), arguments[2:], strict=False)):
            warn(f"scikit-learn will soon need {' and '.join(late)} by name", category=FutureWarning)
        return function(*arguments[:2], *arguments[4:], **late, **options)

    return cast(_Function, lenient)


def roc_auc_score(
    y_true: Data,
    y_score: Data,
    *,
    average: str | None = "macro",
    sample_weight: Data = None,
    max_fpr: float | None = None,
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
    return score("roc_auc_score", (average, max_fpr, multi_class, labels), y_true, y_score, sample_weight)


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
    return score("average_precision_score", (average, pos_label), y_true, y_score, sample_weight)


def roc_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label = None,
    sample_weight: Data = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Floats]:
    """False positive rates, true positive rates, and falling thresholds that start at infinity.

    `pos_label` is needed unless the labels are among {0, 1} or {-1, 1}. `drop_intermediate` leaves
    out points that do not change the plotted curve.
    """
    return score("roc_curve", (pos_label, drop_intermediate), y_true, y_score, sample_weight)


def precision_recall_curve(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Label = None,
    sample_weight: Data = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Floats]:
    """Precisions, recalls and rising thresholds. The last point, (1, 0), has no threshold.

    `pos_label` is needed unless the labels are among {0, 1} or {-1, 1}. `drop_intermediate` leaves
    out points that do not change the plotted curve.
    """
    return score("precision_recall_curve", (pos_label, drop_intermediate), y_true, y_score, sample_weight)


def det_curve(
    y_true: Data,
    y_score: Data,
    pos_label: Label = None,
    sample_weight: Data = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Floats]:
    """False positive rates, false negative rates and rising thresholds, for two classes.

    `pos_label` is needed unless the labels are among {0, 1} or {-1, 1}. `drop_intermediate` leaves
    out points that do not change the plotted curve.
    """
    return score("det_curve", (pos_label, drop_intermediate), y_true, y_score, sample_weight)


@_options_by_position
def confusion_matrix_at_thresholds(
    y_true: Data, y_score: Data, *, pos_label: Label = None, sample_weight: Data = None
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """(tn, fp, fn, tp, thresholds), with an entry for each distinct score from the top.

    `pos_label` is needed unless the labels are among {0, 1} or {-1, 1}.
    """
    return score("confusion_matrix_at_thresholds", (pos_label,), y_true, y_score, sample_weight)


def calibration_curve(
    y_true: Data, y_prob: Data, *, pos_label: Label = None, n_bins: int = 5, strategy: str = "uniform"
) -> tuple[Floats, Floats]:
    """The share of positives and the mean probability in each bin that has samples.

    `pos_label` is needed unless the labels are among {0, 1} or {-1, 1}. The bins are equally wide
    ("uniform") or equally full ("quantile").
    """
    return score("calibration_curve", (pos_label, n_bins, strategy), y_true, y_prob, None)


def auc(x: Data, y: Data) -> float:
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
    """
    if not callable(metric_func) or not isinstance(metric_params, dict | None):
        raise invalid_parameter("metric_func must be a function, and metric_params a dict or None")
    options = dict(metric_params or {})
    kept: Any = slice(None)
    if sample_weight is not None:
        weights = numbers(sample_weight, "sample_weight")[0].astype(np.float64).ravel()
        kept = weights != 0
        options["sample_weight"] = weights[kept]
    truth = np.ravel(y_true)
    values, thresholds = _core.metric_at_thresholds(
        y_true, y_score, sample_weight, lambda predicted: metric_func(truth[kept], predicted[kept], **options)
    )
    return np.asarray(values), thresholds
