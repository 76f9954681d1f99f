"""Losses of predicted probabilities and margins."""

from ._errors import warn
from ._metric import score
from ._types import Data, Flag, Integer, Label, Score

_UNSET = "deprecated"


def _renamed(y_proba: Data, y_pred: Data) -> Data:
    if isinstance(y_pred, str) and y_pred == _UNSET:
        return y_proba
    if y_proba is not None:
        raise ValueError("y_pred is another name for y_proba; pass only y_proba")
    warn("scikit-learn is dropping the name y_pred; pass y_proba", category=FutureWarning)
    return y_pred


def log_loss(
    y_true: Data,
    y_proba: Data = None,
    *,
    normalize: Flag = True,
    sample_weight: Data = None,
    labels: Data = None,
    y_pred: Data = _UNSET,
) -> Score:
    """The mean of -ln p, where p is the probability of the true class. Lower is better.

    There is a column for each class in sorted order, or one for the greater of two. `labels` lists
    all classes if `y_true` lacks some. `y_true` may also be one-hot rows. Probabilities are clipped
    at their dtype's epsilon. Without `normalize` the result is the sum. `y_pred` is scikit-learn's
    deprecated name for `y_proba`.
    """
    if y_pred is not _UNSET:
        y_proba = _renamed(y_proba, y_pred)
    return score("log_loss", y_true, y_proba, sample_weight, {"normalize": normalize, "labels": labels})


def d2_log_loss_score(
    y_true: Data,
    y_proba: Data = None,
    *,
    sample_weight: Data = None,
    labels: Data = None,
    y_pred: Data = _UNSET,
) -> Score:
    """The share of `log_loss` explained, against predicting the class frequencies. At most 1.

    A constant target scores 1 if predicted with certainty and 0 otherwise. A single sample gives
    NaN and a warning.
    """
    if y_pred is not _UNSET:
        y_proba = _renamed(y_proba, y_pred)
    return score("d2_log_loss_score", y_true, y_proba, sample_weight, {"labels": labels})


def brier_score_loss(
    y_true: Data,
    y_proba: Data,
    *,
    sample_weight: Data = None,
    pos_label: Label = None,
    labels: Data = None,
    scale_by_half: Flag | str = "auto",
) -> Score:
    """The mean squared distance from the probabilities to the one-hot truth. Lower is better.

    There is a column for each class in sorted order, or one for `pos_label`. `labels` lists all
    classes if `y_true` lacks some. The loss runs from 0 to 2, and `scale_by_half` halves it: by
    default, for two classes.
    """
    options = {"pos_label": pos_label, "labels": labels, "scale_by_half": scale_by_half}
    return score("brier_score_loss", y_true, y_proba, sample_weight, options)


def d2_brier_score(
    y_true: Data, y_proba: Data, *, sample_weight: Data = None, pos_label: Label = None, labels: Data = None
) -> Score:
    """The share of `brier_score_loss` explained, against the class frequencies. At most 1.

    A constant target scores 1 if predicted with certainty and 0 otherwise. A single sample gives
    NaN and a warning.
    """
    return score("d2_brier_score", y_true, y_proba, sample_weight, {"pos_label": pos_label, "labels": labels})


def hinge_loss(
    y_true: Data, pred_decision: Data, *, labels: Data = None, sample_weight: Data = None
) -> Score:
    """The mean of max(1 - margin, 0). Lower is better.

    There is a column for each class in sorted order, or one for the greater of two. `labels` lists
    all classes if `y_true` lacks some. With several columns, the margin is the true class's lead
    over the best other.
    """
    return score("hinge_loss", y_true, pred_decision, sample_weight, {"labels": labels})


def top_k_accuracy_score(
    y_true: Data,
    y_score: Data,
    *,
    k: Integer = 2,
    normalize: Flag = True,
    sample_weight: Data = None,
    labels: Data = None,
) -> Score:
    """The share of samples whose class is among the `k` of highest score. From 0 to 1.

    There is a column for each class in sorted order, or one for the greater of two. `labels` lists
    all classes if `y_true` lacks some. Of tied classes the later comes first. Without `normalize`
    the result is the number or weight of hits.
    """
    options = {"k": k, "normalize": normalize, "labels": labels}
    return score("top_k_accuracy_score", y_true, y_score, sample_weight, options)
