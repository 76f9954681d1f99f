"""How well two clusterings agree, whatever their labels are called."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core
from ._errors import invalid_parameter
from ._input import numbers
from ._metric import score, table_presenter
from ._types import Data, Flag, Integers, Real, Score


def rand_score(labels_true: Data, labels_pred: Data) -> Score:
    """The share of pairs that both clusterings put together or both put apart. From 0 to 1."""
    return score("rand_score", labels_true, labels_pred)


def adjusted_rand_score(labels_true: Data, labels_pred: Data) -> Score:
    """The Rand index corrected for chance: about 0 for random labels, 1 at best, at least -0.5."""
    return score("adjusted_rand_score", labels_true, labels_pred)


def pair_confusion_matrix(labels_true: Data, labels_pred: Data) -> Integers:
    """A 2 x 2 count of ordered pairs of samples.

    Rows are the truth and columns the prediction; index 0 is apart and 1 is together.
    """
    return score("pair_confusion_matrix", labels_true, labels_pred)


def contingency_matrix(
    labels_true: Data,
    labels_pred: Data,
    *,
    eps: Real | None = None,
    sparse: Flag = False,
    dtype: Any = np.int64,
) -> Any:
    """The samples of each true label (rows) and predicted label (columns), both sorted.

    `sparse=True` gives scipy compressed rows. Otherwise `eps` is added to every cell.
    """
    return table_presenter(eps, sparse, dtype)(score("contingency_matrix", labels_true, labels_pred))


def fowlkes_mallows_score(labels_true: Data, labels_pred: Data) -> Score:
    """The geometric mean of precision and recall over pairs put together. From 0 to 1."""
    return score("fowlkes_mallows_score", labels_true, labels_pred)


def mutual_info_score(labels_true: Data, labels_pred: Data, *, contingency: Data = None) -> Score:
    """The mutual information of two labelings, in nats. At least 0.

    Given a dense or sparse `contingency` table, the labels are not read.
    """
    if contingency is not None:
        return _core.mutual_info_of_table(contingency)
    return score("mutual_info_score", labels_true, labels_pred)


def normalized_mutual_info_score(
    labels_true: Data, labels_pred: Data, *, average_method: str = "arithmetic"
) -> Score:
    """Mutual information over a mean of the two entropies. From 0 to 1.

    `average_method` picks the mean: "min", "geometric", "arithmetic" or "max".
    """
    options = {"average_method": average_method}
    return score("normalized_mutual_info_score", labels_true, labels_pred, None, options)


def adjusted_mutual_info_score(
    labels_true: Data, labels_pred: Data, *, average_method: str = "arithmetic"
) -> Score:
    """Normalised mutual information corrected for chance: about 0 for random labels, 1 at best.

    `average_method` picks the mean: "min", "geometric", "arithmetic" or "max". Where the formula is
    0 / 0, identical partitions score 1 and others 0.
    """
    options = {"average_method": average_method}
    return score("adjusted_mutual_info_score", labels_true, labels_pred, None, options)


def homogeneity_score(labels_true: Data, labels_pred: Data) -> Score:
    """1 - H(truth | prediction) / H(truth), which is 1 if no cluster mixes classes."""
    return score("homogeneity_score", labels_true, labels_pred)


def completeness_score(labels_true: Data, labels_pred: Data) -> Score:
    """1 - H(prediction | truth) / H(prediction), which is 1 if no class is split."""
    return score("completeness_score", labels_true, labels_pred)


def v_measure_score(labels_true: Data, labels_pred: Data, *, beta: Real = 1.0) -> Score:
    """The harmonic mean of homogeneity and completeness, the latter weighing `beta`. From 0 to 1."""
    return score("v_measure_score", labels_true, labels_pred, None, {"beta": beta})


def homogeneity_completeness_v_measure(
    labels_true: Data, labels_pred: Data, *, beta: Real = 1.0
) -> tuple[Score, Score, Score]:
    """`homogeneity_score`, `completeness_score` and `v_measure_score` from one pass."""
    return score("homogeneity_completeness_v_measure", labels_true, labels_pred, None, {"beta": beta})


def consensus_score(
    a: tuple[Data, Data], b: tuple[Data, Data], *, similarity: str | Callable[..., float] = "jaccard"
) -> Score:
    """The similarity of two sets of biclusters under their best matching. From 0 to 1.

    Each set is `(rows, columns)`: two indicator matrices with one row a bicluster. `similarity` is
    "jaccard", or a function of `(a_rows, a_columns, b_rows, b_columns)` for one bicluster of each.
    """
    if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in (a, b)):
        raise invalid_parameter("a and b must each be a tuple (rows, columns)")
    if similarity == "jaccard":
        return _core.consensus(a, b)
    if not callable(similarity):
        raise invalid_parameter(f"similarity must be 'jaccard' or a function, not {similarity!r}")
    first, second = (
        list(zip(*(numbers(part, name) for part in pair), strict=True)) for pair, name in ((a, "a"), (b, "b"))
    )
    return _core.consensus_of_similarities(
        [[similarity(*ours, *theirs) for theirs in second] for ours in first]
    )
