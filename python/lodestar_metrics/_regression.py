"""Scores and losses of real-valued predictions.

`y_true` and `y_pred` have one row a sample and, with several outputs, one column an output.
"""

from ._metric import score
from ._types import Data, Flag, Real, Score


def r2_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data = None,
    multioutput: Data = "uniform_average",
    force_finite: Flag = True,
) -> Score:
    """The coefficient of determination, 1 - sum (y - p)^2 / sum (y - mean y)^2. At most 1.

    `multioutput` is "uniform_average", "variance_weighted", "raw_values" or a weight for each
    output. A constant target scores 1 if predicted exactly and 0 otherwise; without
    `force_finite`, NaN and -inf. A single sample gives NaN and a warning.
    """
    options = {"multioutput": multioutput, "force_finite": force_finite}
    return score("r2_score", y_true, y_pred, sample_weight, options)


def explained_variance_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data = None,
    multioutput: Data = "uniform_average",
    force_finite: Flag = True,
) -> Score:
    """1 - Var(y - p) / Var(y): R2 that forgives a constant bias. At most 1.

    `multioutput` is "uniform_average", "variance_weighted", "raw_values" or a weight for each
    output. A constant target scores 1 if the error is constant too and 0 otherwise; without
    `force_finite`, NaN and -inf.
    """
    options = {"multioutput": multioutput, "force_finite": force_finite}
    return score("explained_variance_score", y_true, y_pred, sample_weight, options)


def mean_squared_error(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Data = "uniform_average"
) -> Score:
    """The mean of (y - p)^2. Lower is better.

    `multioutput` is "uniform_average", "raw_values" or a weight for each output.
    """
    return score("mean_squared_error", y_true, y_pred, sample_weight, {"multioutput": multioutput})


def root_mean_squared_error(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Data = "uniform_average"
) -> Score:
    """The root of each output's mean of (y - p)^2. Lower is better.

    `multioutput` is "uniform_average", "raw_values" or a weight for each output.
    """
    return score("root_mean_squared_error", y_true, y_pred, sample_weight, {"multioutput": multioutput})


def mean_absolute_error(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Data = "uniform_average"
) -> Score:
    """The mean of |y - p|. Lower is better.

    `multioutput` is "uniform_average", "raw_values" or a weight for each output.
    """
    return score("mean_absolute_error", y_true, y_pred, sample_weight, {"multioutput": multioutput})


def median_absolute_error(
    y_true: Data, y_pred: Data, *, multioutput: Data = "uniform_average", sample_weight: Data = None
) -> Score:
    """The median of |y - p|, which ignores outliers. Lower is better.

    `multioutput` is "uniform_average", "raw_values" or a weight for each output. Where the weight
    splits exactly between two errors, the median is their midpoint.
    """
    return score("median_absolute_error", y_true, y_pred, sample_weight, {"multioutput": multioutput})


def mean_absolute_percentage_error(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Data = "uniform_average"
) -> Score:
    """The mean of |y - p| / |y|, as a fraction. Lower is better.

    `multioutput` is "uniform_average", "raw_values" or a weight for each output. |y| counts as at
    least float64's epsilon.
    """
    options = {"multioutput": multioutput}
    return score("mean_absolute_percentage_error", y_true, y_pred, sample_weight, options)


def mean_squared_log_error(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Data = "uniform_average"
) -> Score:
    """The mean of (ln(1 + y) - ln(1 + p))^2, for values above -1. Lower is better.

    `multioutput` is "uniform_average", "raw_values" or a weight for each output.
    """
    return score("mean_squared_log_error", y_true, y_pred, sample_weight, {"multioutput": multioutput})


def root_mean_squared_log_error(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Data = "uniform_average"
) -> Score:
    """The root of each output's `mean_squared_log_error`. Lower is better.

    `multioutput` is "uniform_average", "raw_values" or a weight for each output.
    """
    return score("root_mean_squared_log_error", y_true, y_pred, sample_weight, {"multioutput": multioutput})


def max_error(y_true: Data, y_pred: Data) -> Score:
    """The largest |y - p| of a single output. Lower is better."""
    return score("max_error", y_true, y_pred)


def mean_pinball_loss(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data = None,
    alpha: Real = 0.5,
    multioutput: Data = "uniform_average",
) -> Score:
    """The loss of a predicted `alpha`-quantile. Lower is better.

    A unit too low costs `alpha`, and a unit too high 1 - `alpha`. `multioutput` is
    "uniform_average", "raw_values" or a weight for each output.
    """
    options = {"alpha": alpha, "multioutput": multioutput}
    return score("mean_pinball_loss", y_true, y_pred, sample_weight, options)


def mean_tweedie_deviance(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, power: Real = 0
) -> Score:
    """The mean Tweedie deviance of a single output. Lower is better.

    `power` is at most 0 or at least 1: 0 is squared error, 1 Poisson and 2 gamma. Unless it is 0,
    predictions must be positive. The truth must be non-negative from 1, and positive from 2.
    """
    return score("mean_tweedie_deviance", y_true, y_pred, sample_weight, {"power": power})


def mean_poisson_deviance(y_true: Data, y_pred: Data, *, sample_weight: Data = None) -> Score:
    """The mean of 2 (y ln(y / p) - y + p), for y >= 0 and p > 0. Lower is better."""
    return score("mean_poisson_deviance", y_true, y_pred, sample_weight)


def mean_gamma_deviance(y_true: Data, y_pred: Data, *, sample_weight: Data = None) -> Score:
    """The mean of 2 (ln(p / y) + y / p - 1), for y > 0 and p > 0. Lower is better."""
    return score("mean_gamma_deviance", y_true, y_pred, sample_weight)


def d2_tweedie_score(y_true: Data, y_pred: Data, *, sample_weight: Data = None, power: Real = 0) -> Score:
    """The share of `mean_tweedie_deviance` explained, against predicting the mean. At most 1.

    A constant target scores 1 if predicted exactly and 0 otherwise. A single sample gives NaN and a
    warning.
    """
    return score("d2_tweedie_score", y_true, y_pred, sample_weight, {"power": power})


def d2_pinball_score(
    y_true: Data,
    y_pred: Data,
    *,
    sample_weight: Data = None,
    alpha: Real = 0.5,
    multioutput: Data = "uniform_average",
) -> Score:
    """The share of `mean_pinball_loss` explained, against predicting the quantile. At most 1.

    `multioutput` is "uniform_average", "raw_values" or a weight for each output. A constant target
    scores 1 for no loss and 0 otherwise. A single sample gives NaN and a warning.
    """
    options = {"alpha": alpha, "multioutput": multioutput}
    return score("d2_pinball_score", y_true, y_pred, sample_weight, options)


def d2_absolute_error_score(
    y_true: Data, y_pred: Data, *, sample_weight: Data = None, multioutput: Data = "uniform_average"
) -> Score:
    """The share of absolute error explained: `d2_pinball_score` at the median. At most 1."""
    return score("d2_absolute_error_score", y_true, y_pred, sample_weight, {"multioutput": multioutput})
