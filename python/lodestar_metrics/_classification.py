"""Scores of predicted labels, over all classes at once.

Labels are numbers, strings or categoricals, one a sample. Multilabel data is a dense or sparse
matrix of zeros and ones, with one column a label.
"""

from math import nan
from typing import Any

from ._metric import report_presenter, score
from ._types import Array, Data, Flag, Integer, Real, Score


def accuracy_score(
    y_true: Data, y_pred: Data, *, normalize: Flag = True, sample_weight: Data = None
) -> Score:
    """The share of samples whose label, or whole set of labels, is right. From 0 to 1.

    Without `normalize`, their number or total weight.
    """
    return score("accuracy_score", y_true, y_pred, sample_weight, {"normalize": normalize})


def balanced_accuracy_score(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, adjusted: Flag = False
) -> Score:
    """The mean recall of the classes in `y_true`. From 0 to 1; if `adjusted`, chance scores 0."""
    return score("balanced_accuracy_score", y_true, y_pred, sample_weight, {"adjusted": adjusted})


def zero_one_loss(y_true: Data, y_pred: Data, *, normalize: Flag = True, sample_weight: Data = None) -> Score:
    """The share of samples with any wrong label. Without `normalize`, their number or weight."""
    return score("zero_one_loss", y_true, y_pred, sample_weight, {"normalize": normalize})


def hamming_loss(y_true: Data, y_pred: Data, *, sample_weight: Data = None) -> Score:
    """The share of single labels that are wrong. From 0 to 1, and lower is better."""
    return score("hamming_loss", y_true, y_pred, sample_weight)


def matthews_corrcoef(y_true: Data, y_pred: Data, *, sample_weight: Data = None) -> Score:
    """The correlation of true and predicted classes. From -1 to 1, and 0 if either is constant."""
    return score("matthews_corrcoef", y_true, y_pred, sample_weight)


def cohen_kappa_score(
    y1: Data,
    y2: Data,
    *,
    labels: Data = None,
    weights: str | None = None,
    sample_weight: Data = None,
    replace_undefined_by: Real = nan,
) -> Score:
    """The agreement of two raters beyond chance. From -1 to 1.

    `labels` picks and orders the classes. With `weights` of "linear" or "quadratic", a disagreement
    costs by how far apart its classes stand: in `labels`, else among the categories of an ordered
    categorical or a polars Enum, else in sorted order. If chance gives no disagreement, the result is
    `replace_undefined_by`, with a warning.
    """
    options = {"labels": labels, "weights": weights, "replace_undefined_by": replace_undefined_by}
    return score("cohen_kappa_score", y1, y2, sample_weight, options)


def class_likelihood_ratios(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    sample_weight: Data = None,
    replace_undefined_by: Real | dict[str, float] = nan,
) -> tuple[Score, Score]:
    """(LR+, LR-): the factors by which a positive and a negative prediction change the odds.

    `labels` is [negative, positive]; by default the greater label is positive. An undefined ratio
    warns and becomes `replace_undefined_by`: NaN, 1.0, or {"LR+": ..., "LR-": ...}.
    """
    options = {"labels": labels, "replace_undefined_by": replace_undefined_by}
    return score("class_likelihood_ratios", y_true, y_pred, sample_weight, options)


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
    options = {"labels": labels, "normalize": normalize}
    return score("confusion_matrix", y_true, y_pred, sample_weight, options)


def multilabel_confusion_matrix(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, labels: Data = None, samplewise: Flag = False
) -> Array:
    """[[tn, fp], [fn, tp]] for each class against the rest.

    `labels` picks and orders the classes. `samplewise` gives a matrix for each multilabel sample
    instead.
    """
    options = {"labels": labels, "samplewise": samplewise}
    return score("multilabel_confusion_matrix", y_true, y_pred, sample_weight, options)


def classification_report(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    target_names: Data = None,
    sample_weight: Data = None,
    digits: Integer = 2,
    output_dict: Flag = False,
    zero_division: str | Real = "warn",
) -> Any:
    """A table of each class's precision, recall, F1 and support, and of their averages.

    It is text with `digits` decimals, or with `output_dict` a dict of rows. `labels` picks and
    orders the classes, and `target_names` names them. `zero_division` is as for
    `precision_recall_fscore_support`.
    """
    options = {
        "labels": labels,
        "target_names": target_names,
        "digits": digits,
        "zero_division": zero_division,
    }
    present = report_presenter(output_dict, target_names)
    return present(score("classification_report", y_true, y_pred, sample_weight, options))
