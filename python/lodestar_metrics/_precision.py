"""Scores of each class against the rest, and their averages."""

from collections.abc import Collection
from typing import Any

from ._metric import score
from ._types import Data, Label, Real, Score


def precision_recall_fscore_support(
    y_true: Data,
    y_pred: Data,
    *,
    beta: Real = 1.0,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = None,
    warn_for: Collection[str] = ("precision", "recall", "f-score"),
    sample_weight: Data = None,
    zero_division: str | Real = "warn",
) -> tuple[Score, Score, Score, Any]:
    """Precision, recall, F-beta and, if nothing is averaged, the true samples of each class.

    `average` is None for a value for each class, "binary" for `pos_label` alone, "micro" to pool
    the classes, "macro" for their mean, "weighted" for their mean by support, or "samples" for the
    mean over multilabel samples. `labels` picks and orders the classes.

    0 / 0 gives `zero_division`: 0, 1, NaN (which averages leave out), or "warn", which is 0 and
    warns for the scores in `warn_for`.
    """
    options = {"labels": labels, "pos_label": pos_label, "average": average, "zero_division": zero_division}
    options |= {"beta": beta, "warn_for": warn_for}
    return score("precision_recall_fscore_support", y_true, y_pred, sample_weight, options)


def precision_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data = None,
    zero_division: str | Real = "warn",
) -> Score:
    """tp / (tp + fp): the share of predicted positives that are right. From 0 to 1.

    The options are those of `precision_recall_fscore_support`.
    """
    options = {"labels": labels, "pos_label": pos_label, "average": average, "zero_division": zero_division}
    return score("precision_score", y_true, y_pred, sample_weight, options)


def recall_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data = None,
    zero_division: str | Real = "warn",
) -> Score:
    """tp / (tp + fn): the share of true positives that are found. From 0 to 1.

    The options are those of `precision_recall_fscore_support`.
    """
    options = {"labels": labels, "pos_label": pos_label, "average": average, "zero_division": zero_division}
    return score("recall_score", y_true, y_pred, sample_weight, options)


def specificity_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data = None,
    zero_division: str | Real = "warn",
) -> Score:
    """tn / (tn + fp): the share of the negatives that are found. From 0 to 1.

    The options are those of `precision_recall_fscore_support`.
    """
    options = {"labels": labels, "pos_label": pos_label, "average": average, "zero_division": zero_division}
    return score("specificity_score", y_true, y_pred, sample_weight, options)


def f1_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data = None,
    zero_division: str | Real = "warn",
) -> Score:
    """2 tp / (2 tp + fp + fn): the harmonic mean of precision and recall. From 0 to 1.

    The options are those of `precision_recall_fscore_support`.
    """
    options = {"labels": labels, "pos_label": pos_label, "average": average, "zero_division": zero_division}
    return score("f1_score", y_true, y_pred, sample_weight, options)


def fbeta_score(
    y_true: Data,
    y_pred: Data,
    *,
    beta: Real,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data = None,
    zero_division: str | Real = "warn",
) -> Score:
    """The harmonic mean of precision and recall, the latter weighing `beta` squared. From 0 to 1.

    The options are those of `precision_recall_fscore_support`.
    """
    options = {"labels": labels, "pos_label": pos_label, "average": average, "zero_division": zero_division}
    return score("fbeta_score", y_true, y_pred, sample_weight, options | {"beta": beta})


def jaccard_score(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data = None,
    pos_label: Label = 1,
    average: str | None = "binary",
    sample_weight: Data = None,
    zero_division: str | Real = "warn",
) -> Score:
    """tp / (tp + fp + fn): the intersection over the union. From 0 to 1.

    The options are those of `precision_recall_fscore_support`.
    """
    options = {"labels": labels, "pos_label": pos_label, "average": average, "zero_division": zero_division}
    return score("jaccard_score", y_true, y_pred, sample_weight, options)
