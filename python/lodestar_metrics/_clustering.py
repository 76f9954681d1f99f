"""Scores of a clustering from its centroids."""

from ._core import davies_bouldin, score
from ._types import Data


def calinski_harabasz_score(X: Data, labels: Data) -> float:
    """The scatter between clusters over that within them, each per degree of freedom.

    At least 0, and higher is better; exactly 1 when no cluster has any spread.
    There must be 2 to n - 1 distinct labels.
    """
    return score("calinski_harabasz_score", (), X, labels, None)


def davies_bouldin_score(X: Data, labels: Data) -> float:
    """The mean over clusters of the worst ratio of two clusters' spreads to their separation.

    At least 0, and lower is better. Pairs with the same centroid are skipped, with a warning.
    There must be 2 to n - 1 distinct labels.
    """
    return davies_bouldin(X, labels)
