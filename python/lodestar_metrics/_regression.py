"""Scores and losses of real-valued predictions.

`y_true` and `y_pred` have one row a sample and, with several outputs, one column an output.
"""

from ._core import score
from ._types import Data, Score


def r2_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data = None,
    multioutput: Data = "uniform_average",
    force_finite: bool = True,
) -> Score:
    """The coefficient of determination, 1 - sum (y - p)^2 / sum (y - mean y)^2. At most 1.

    `multioutput` is "uniform_average", "variance_weighted", "raw_values" or a weight for each
    output. A constant target scores 1 if predicted exactly and 0 otherwise; without
    `force_finite`, NaN and -inf. A single sample gives NaN and a warning.
    """
    return score("r2_score", (multioutput, force_finite), y_true, y_pred, sample_weight)


def explained_variance_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data = None,
    multioutput: Data = "uniform_average",
    force_finite: bool = True,
) -> Score:
    """1 - Var(y - p) / Var(y): R2 that forgives a constant bias. At most 1.

    `multioutput` is "uniform_average", "variance_weighted", "raw_values" or a weight for each
    output. A constant target scores 1 if the error is constant too and 0 otherwise; without
    `force_finite`, NaN and -inf.
    """
    return score("explained_variance_score", (multioutput, force_finite), y_true, y_pred, sample_weight)
