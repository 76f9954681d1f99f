"""How well each row's scores order its items.

`y_true` and `y_score` have one row a query or sample, and one column an item or label.
"""

from ._metric import score
from ._types import Data, Flag, Integer, Real, Score


def dcg_score(
    y_true: Data,
    y_score: Data,
    *,
    k: Integer | None = None,
    log_base: Real = 2,
    sample_weight: Data = None,
    ignore_ties: Flag = False,
) -> Score:
    """The mean over rows of the sum of relevance / log(place + 1). Higher is better.

    `k` counts only that many places. Tied items share their places; with `ignore_ties` the later
    comes first.
    """
    options = {"k": k, "log_base": log_base, "ignore_ties": ignore_ties}
    return score("dcg_score", y_true, y_score, sample_weight, options)


def ndcg_score(
    y_true: Data,
    y_score: Data,
    *,
    k: Integer | None = None,
    sample_weight: Data = None,
    ignore_ties: Flag = False,
) -> Score:
    """The mean of each row's DCG over that of its best order. From 0 to 1.

    Relevance must not be negative, and a row with none scores 0. `k` counts only that many places.
    Tied items share their places; with `ignore_ties` the later comes first.
    """
    return score("ndcg_score", y_true, y_score, sample_weight, {"k": k, "ignore_ties": ignore_ties})


def mean_reciprocal_rank(y_true: Data, y_score: Data, *, sample_weight: Data = None) -> Score:
    """The mean over rows of 1 / place of the first item whose relevance is not zero. From 0 to 1.

    A row with none scores 0. Ties give the mean over all their orders, as in `ndcg_score`.
    """
    return score("mean_reciprocal_rank", y_true, y_score, sample_weight)


def coverage_error(y_true: Data, y_score: Data, *, sample_weight: Data = None) -> Score:
    """The mean number of top-scored labels needed to cover all true ones. Lower is better."""
    return score("coverage_error", y_true, y_score, sample_weight)


def label_ranking_average_precision_score(
    y_true: Data, y_score: Data, *, sample_weight: Data = None
) -> Score:
    """The mean share of true labels among those scored at least as high as a true one. At most 1."""
    return score("label_ranking_average_precision_score", y_true, y_score, sample_weight)


def label_ranking_loss(y_true: Data, y_score: Data, *, sample_weight: Data = None) -> Score:
    """The share of (true, false) pairs of labels in which the true one fails to score higher."""
    return score("label_ranking_loss", y_true, y_score, sample_weight)
