"""Metric names: which run natively, and how the others come from scikit-learn."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from . import _core
from ._errors import invalid_parameter, warn
from ._input import is_sparse, numbers
from ._types import Array, Data, Metric

_BOOLEAN = {"jaccard", "dice", "rogerstanimoto", "sokalsneath", "yule"}
_NATIVE = {"euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski", "cosine", "correlation"}
_NATIVE |= {"canberra", "braycurtis", "haversine", "hamming", "matching", "l1", "l2", "cityblock", *_BOOLEAN}
#: Options that tell scikit-learn how to run, and change no value.
_EXECUTION = {"n_jobs", "working_memory"}
_BLOCK_MEBIBYTES = 32
#: scikit-learn measures each pair once while the matrix takes up to 1 GiB. We keep a quarter of that.
_HALVED_ROWS = 11_585


def native(metric: Metric, options: dict[str, Any]) -> str | float | None:
    """The core's name for the metric (for Minkowski's, its power), or None if it has none."""
    if not isinstance(metric, str):
        if not callable(metric):
            raise invalid_parameter(f"metric must be a name or a callable, not {metric!r}")
        return None
    # The core refuses NaN, without which the two are the same.
    name = "euclidean" if metric == "nan_euclidean" else metric
    rest = options.keys() - _EXECUTION if options else set()
    if name == "precomputed" or (name in _NATIVE and name != "minkowski" and not rest):
        return name
    if name == "minkowski" and rest <= {"p"}:
        power = options.get("p", 2.0)
        if not isinstance(power, Real):
            raise invalid_parameter(f"p must be a number, not {power!r}")
        return float(power)
    return None


def check_square(shape: tuple[int, ...], rows: int) -> None:
    if shape[1:] != (rows,):
        raise ValueError(f"X must be a square matrix of distances, not of shape {shape}")


def indexable(X: Data) -> Any:
    return X.tocsr() if is_sparse(X) else numbers(X, "X")


def warn_of_conversion(name: object, *matrices: Data) -> None:
    """Warn, as scikit-learn does, that a boolean metric reads numbers as flags."""
    if name in _BOOLEAN and any(indexable(rows).dtype != bool for rows in matrices):
        category = getattr(sys.modules.get("sklearn.exceptions"), "DataConversionWarning", UserWarning)
        warn(f"Data was converted to boolean for metric {name}", category=category)


def _by_sklearn(X: Data, Y: Data = None, *, metric: Metric, **options: Any) -> Array:
    try:
        from sklearn.metrics import pairwise_distances
        from sklearn.utils._param_validation import InvalidParameterError
    except ImportError as error:
        raise invalid_parameter(
            f"metric {metric!r} with these options needs scikit-learn; only {sorted(_NATIVE)} do not"
        ) from error
    try:
        distances: Array = pairwise_distances(X, Y, metric, **options)
    except InvalidParameterError as error:
        raise invalid_parameter(str(error)) from None
    return distances


def _whitened(points: Array, metric: Metric, options: dict[str, Any]) -> Array | None:
    """Rows whose Euclidean distances are the standardised or Mahalanobis ones, if the options allow."""
    key, axes = ("V", 1) if metric == "seuclidean" else ("VI", 2)
    scale = np.asarray(options[key], np.float64)
    if options.keys() - _EXECUTION == {key} and scale.shape == points.shape[1:] * axes:
        with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):
            centred = points - points.mean(axis=0, dtype=np.float64)
            rows = (
                centred / np.sqrt(scale) if axes == 1 else centred @ np.linalg.cholesky((scale + scale.T) / 2)
            )
            return rows if np.isfinite(rows).all() else None
    return None


def _each_pair_once(points: Any, step: int, measure: Callable[..., Array]) -> Iterator[Array]:
    """Blocks of rows of the symmetric matrix. What lies right of the diagonal is kept until its turn."""
    parts = [points[start : start + step] for start in range(0, points.shape[0], step)]
    kept: list[list[Array]] = [[] for _ in parts]
    for index, part in enumerate(parts):
        left, right = kept.pop(0), [measure(part, other) for other in parts[index + 1 :]]
        for later, block in zip(kept, right, strict=True):
            later.append(block.T)
        yield measure(part) if len(parts) == 1 else np.hstack([*left, measure(part), *right])


def streamed(
    X: Data, metric: Metric, options: dict[str, Any], rows: Array, members: Array
) -> Iterator[Array]:
    """The distances from `rows` to all rows, a block at a time. `members` are the rows that are not noise."""
    points, settings, whitened = indexable(X), dict(options), None
    memory = settings.pop("working_memory", None)
    if memory is not None and not (isinstance(memory, Real) and 0 <= float(memory) < np.inf):
        raise invalid_parameter(f"working_memory must be a number of MiB, not {memory!r}")
    count = points.shape[0]
    step = max(int((_BLOCK_MEBIBYTES if memory is None else memory) * 2**17 / count), 1)
    # These two take their scale from all the data, which a block cannot know.
    if metric in ("seuclidean", "mahalanobis"):
        if is_sparse(points):
            raise invalid_parameter(f"metric {metric!r} needs dense data, but X is a sparse matrix")
        if metric == "seuclidean" and "V" not in settings:
            settings["V"] = np.var(points[members], axis=0, ddof=1, dtype=np.float64)
        if metric == "mahalanobis" and "VI" not in settings:
            settings["VI"] = np.linalg.inv(np.atleast_2d(np.cov(points[members].T))).T
        whitened = _whitened(points, metric, settings)
    measure: Callable[..., Array] = partial(_by_sklearn, metric=metric, **settings)
    if whitened is not None:
        points, measure = whitened, pairwise_distances
    elif memory is None and count <= _HALVED_ROWS and np.array_equal(rows, np.arange(count)):
        return _each_pair_once(points, step, measure)
    return (measure(points[rows[start : start + step]], points) for start in range(0, len(rows), step))


def _by_core(X: Data, Y: Data, name: str | float) -> Array:
    if name == "haversine":
        X, Y = (rows.toarray() if is_sparse(rows) and rows.shape[1:] == (2,) else rows for rows in (X, Y))
    if Y is not None and is_sparse(X) != is_sparse(Y):
        as_rows = sys.modules["scipy.sparse"].csr_array
        X, Y = as_rows(indexable(X)), as_rows(indexable(Y))
    distances = _core.pairwise_distances(X, Y, name)
    warn_of_conversion(name, *([X] if Y is None else [X, Y]))
    return distances


def pairwise_distances(
    X: Data,
    Y: Data = None,
    metric: Metric = "euclidean",
    *,
    n_jobs: int | None = None,
    ensure_all_finite: bool | Literal["allow-nan"] = True,
    **kwds: Any,
) -> Array:
    """The distance from each row of X to each row of Y, or of X if Y is None.

    `metric` is any that scikit-learn takes, and `kwds` are its options. These run natively:
    "euclidean" ("l2"), "sqeuclidean", "manhattan" ("l1", "cityblock") and "cosine", dense or sparse;
    "chebyshev", "minkowski" (with `p`), "correlation", "canberra", "braycurtis", "haversine",
    "hamming" ("matching"), "jaccard", "dice", "rogerstanimoto", "sokalsneath" and "yule".
    scikit-learn computes the rest, with `n_jobs`, and whatever NaN or infinity `ensure_all_finite`
    lets through.

    Without Y, a named metric gives an exactly symmetric matrix with zeros on its diagonal.
    The first seven metrics keep dense float32.
    """
    if not (n_jobs is None or isinstance(n_jobs, Integral)):
        raise invalid_parameter(f"n_jobs must be an integer or None, not {n_jobs!r}")
    if not isinstance(ensure_all_finite, bool | np.bool_) and ensure_all_finite != "allow-nan":
        raise invalid_parameter(f"ensure_all_finite must be a bool or 'allow-nan', not {ensure_all_finite!r}")
    name, Y = native(metric, kwds), None if Y is X else Y
    if name is not None and name != "precomputed":
        try:
            return _by_core(X, Y, name)
        except ValueError as error:
            # Only scikit-learn has values for what is not finite. The TypeErrors are about options.
            if isinstance(error, TypeError) or (ensure_all_finite is True and metric != "nan_euclidean"):
                raise
    distances = _by_sklearn(X, Y, metric=metric, n_jobs=n_jobs, ensure_all_finite=ensure_all_finite, **kwds)
    if Y is None and isinstance(metric, str) and metric != "precomputed":
        # scipy's loops are symmetric as they are, and matrix products are not.
        if metric in ("euclidean", "l2", "nan_euclidean"):
            distances = np.minimum(distances, distances.T)
        np.fill_diagonal(distances, 0)
    return distances
