"""Scores of predicted labels, over all classes at once.

Labels are numbers, strings or categoricals, one a sample. Multilabel data is a dense or sparse
matrix of zeros and ones, with one column a label.
"""

from math import nan
from typing import Any

from ._core import score
from ._types import Array, Data


def accuracy_score(
    y_true: Data, y_pred: Data, *, normalize: bool = True, sample_weight: Data = None
) -> float:
    """The share of samples whose label, or whole set of labels, is right. From 0 to 1.

    Without `normalize`, their number or total weight.
    """
    return score("accuracy_score", (normalize,), y_true, y_pred, sample_weight)


def balanced_accuracy_score(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, adjusted: bool = False
) -> float:
    """The mean recall of the classes in `y_true`. From 0 to 1; if `adjusted`, chance scores 0."""
    return score("balanced_accuracy_score", (adjusted,), y_true, y_pred, sample_weight)


def zero_one_loss(y_true: Data, y_pred: Data, *, normalize: bool = True, sample_weight: Data = None) -> float:
    """The share of samples with any wrong label. Without `normalize`, their number or weight."""
    return score("zero_one_loss", (normalize,), y_true, y_pred, sample_weight)


def hamming_loss(y_true: Data, y_pred: Data, *, sample_weight: Data = None) -> float:
    """The share of single labels that are wrong. From 0 to 1, and lower is better."""
    return score("hamming_loss", (), y_true, y_pred, sample_weight)


def matthews_corrcoef(y_true: Data, y_pred: Data, *, sample_weight: Data = None) -> float:
    """The correlation of true and predicted classes. From -1 to 1, and 0 if either is constant."""
    return score("matthews_corrcoef", (), y_true, y_pred, sample_weight)


def cohen_kappa_score(
    y1: Data,
    y2: Data,
    *,
    labels: Data = None,
    weights: str | None = None,
    sample_weight: Data = None,
    replace_undefined_by: float = nan,
) -> float:
    """The agreement of two raters beyond chance. From -1 to 1.

    `labels` picks and orders the classes. With `weights` of "linear" or "quadratic", a disagreement
    costs by how far apart its classes stand. If chance gives no disagreement, the result is
    `replace_undefined_by`, with a warning.
    """
    return score("cohen_kappa_score", (labels, weights, replace_undefined_by), y1, y2, sample_weight)


def class_likelihood_ratios(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    sample_weight: Data = None,
    replace_undefined_by: float | dict[str, float] = nan,
) -> tuple[float, float]:
    """(LR+, LR-): the factors by which a positive and a negative prediction change the odds.

    `labels` is [negative, positive]; by default the greater label is positive. An undefined ratio
    warns and becomes `replace_undefined_by`: NaN, 1.0, or {"LR+": ..., "LR-": ...}.
    """
    return score("class_likelihood_ratios", (labels, replace_undefined_by), y_true, y_pred, sample_weight)


def confusion_matrix(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    sample_weight: Data = None,
    normalize: str | None = None,
) -> Array:
    """The samples of each true class (rows) and predicted class (columns).

    `labels` picks and orders the classes; by default all, sorted. `normalize` makes each row
    ("true"), each column ("pred") or the whole ("all") sum to 1.
    """
    return score("confusion_matrix", (labels, normalize), y_true, y_pred, sample_weight)


def multilabel_confusion_matrix(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, labels: Data = None, samplewise: bool = False
) -> Array:
    """[[tn, fp], [fn, tp]] for each class against the rest.

    `labels` picks and orders the classes. `samplewise` gives a matrix for each multilabel sample
    instead.
    """
    return score("multilabel_confusion_matrix", (labels, samplewise), y_true, y_pred, sample_weight)


def classification_report(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    target_names: Data = None,
    sample_weight: Data = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: str | float = "warn",
) -> Any:
    """A table of each class's precision, recall, F1 and support, and of their averages.

    It is text with `digits` decimals, or with `output_dict` a dict of rows. `labels` picks and
    orders the classes, and `target_names` names them. `zero_division` is as for
    `precision_recall_fscore_support`.
    """
    options = (labels, target_names, digits, output_dict, zero_division)
    return score("classification_report", options, y_true, y_pred, sample_weight)
