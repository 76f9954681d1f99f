"""Metric names: which run natively, and how the others stream from scikit-learn."""

import sys
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numpy as np

from . import _core
from ._errors import invalid_parameter
from ._input import is_sparse, numbers
from ._types import Array, Data, Metric

_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
_NATIVE = {"euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski", "cosine", "correlation"}
#: Options that tell scikit-learn how to run, and change no value.
_EXECUTION = {"n_jobs", "working_memory"}
_BLOCK_MEBIBYTES = 32

Blocks = Callable[[Array, Array], Iterator[Array]]


def native(metric: Metric, options: dict[str, Any]) -> str | float | None:
    """The core's name for the metric (for Minkowski's, its power), or None if it has none."""
    if not isinstance(metric, str):
        if not callable(metric):
            raise invalid_parameter(f"metric must be a name or a callable, not {metric!r}")
        return None
    name = _ALIASES.get(metric, metric)
    rest = options.keys() - _EXECUTION
    if name == "precomputed" or (name in _NATIVE - {"minkowski"} and not rest):
        return name
    if name == "minkowski" and rest <= {"p"}:
        power = options.get("p", 2.0)
        if not isinstance(power, Real):
            raise invalid_parameter(f"p must be a number, not {power!r}")
        return float(power)
    return None


def indexable(X: Data) -> Any:
    return X.tocsr() if is_sparse(X) else numbers(X, "X")[0]


def streamed(X: Data, metric: Metric, options: dict[str, Any]) -> Blocks:
    """A source of distances from chosen rows to all rows, a block at a time."""

    def blocks(rows: Array, members: Array) -> Iterator[Array]:
        try:
            from sklearn.metrics import pairwise_distances_chunked
        except ImportError as error:
            raise invalid_parameter(
                f"metric {metric!r} with these options needs scikit-learn; only {sorted(_NATIVE)} do not"
            ) from error

        points = indexable(X)
        settings = {"working_memory": _BLOCK_MEBIBYTES} | options
        # These two take their scale from all the data, which a block cannot know.
        if metric in ("seuclidean", "mahalanobis") and is_sparse(points):
            raise invalid_parameter(f"metric {metric!r} needs dense data, but X is a sparse matrix")
        if metric == "seuclidean" and "V" not in settings:
            settings["V"] = np.var(points[members], axis=0, ddof=1, dtype=np.float64)
        if metric == "mahalanobis" and "VI" not in settings:
            settings["VI"] = np.linalg.inv(np.atleast_2d(np.cov(points[members].T))).T
        try:
            # The call only checks its options; iterating computes.
            chunks: Iterator[Array] = pairwise_distances_chunked(
                points[rows], points, metric=metric, **settings
            )
        except ValueError as error:
            raise invalid_parameter(str(error)) from None
        return chunks

    return blocks


def pairwise_distances(X: Data, Y: Data = None, metric: str = "euclidean", **kwds: Any) -> Array:
    """The distance from each row of X to each row of Y, or of X if Y is None.

    `metric` is "euclidean" ("l2"), "sqeuclidean", "manhattan" ("l1", "cityblock"), "chebyshev",
    "minkowski" (with `p`), "cosine" or "correlation". Sparse input takes the first three and cosine.
    The result is float32 if the input is dense float32, else float64.
    """
    name = native(metric, kwds)
    if name is None:
        raise invalid_parameter(
            f"metric must be one of {sorted(_NATIVE)}, without options but p; got {metric!r}"
        )
    if Y is not None and is_sparse(X) != is_sparse(Y):
        as_rows = sys.modules["scipy.sparse"].csr_array
        X, Y = as_rows(indexable(X)), as_rows(indexable(Y))
    return _core.pairwise_distances(X, None if Y is X else Y, name)
