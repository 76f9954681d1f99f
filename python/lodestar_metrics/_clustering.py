"""Scores of a clustering from its centroids."""

from . import _core
from ._metric import score
from ._types import Data, Score


def calinski_harabasz_score(X: Data, labels: Data) -> Score:
    """The scatter between clusters over that within them, each per degree of freedom.

    At least 0, and higher is better; exactly 1 when no cluster has any spread.
    There must be 2 to n - 1 distinct labels.
    """
    return score("calinski_harabasz_score", X, labels)


def davies_bouldin_score(X: Data, labels: Data) -> Score:
    """The mean over clusters of the worst ratio of two clusters' spreads to their separation.

    At least 0, and lower is better. Pairs with the same centroid are skipped, with a warning.
    There must be 2 to n - 1 distinct labels.
    """
    if _core.is_lazy(X) or _core.is_lazy(labels):
        from ._dask.metrics import davies_bouldin

        return davies_bouldin(X, labels)
    return _core.davies_bouldin(X, labels)
