"""The silhouette: exact, reported by cluster, or estimated."""

from collections.abc import Callable
from importlib import import_module
from numbers import Integral
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from . import _core
from ._distances import indexable, native, warn_of_conversion
from ._errors import invalid_parameter
from ._report import SilhouetteReport
from ._request import Request, request, watched
from ._types import Array, Data, Floats, Label, Metric, RandomState

T = TypeVar("T")


def _scheduler(X: Data, labels: Data) -> Any:
    """The module that spreads a call over Dask's workers, if the data calls for it."""
    return (
        import_module("._dask.silhouette", __package__) if _core.is_lazy(X) or _core.is_lazy(labels) else None
    )


def _check_square(shape: tuple[int, ...], rows: int, metric: Metric) -> bool:
    if metric == "precomputed" and shape[1:] != (rows,):
        raise ValueError(f"X must be a square matrix of distances, not of shape {shape}")
    return metric == "precomputed"


def _measure(
    conclude: Callable[[Request], T],
    X: Data,
    labels: Data,
    metric: Metric,
    options: dict[str, Any],
    progress: bool,
    **choices: Any,
) -> T:
    if dask := _scheduler(X, labels):
        return cast(T, dask.silhouette(conclude, X, labels, metric, options, **choices))
    warn_of_conversion(native(metric, options), X)
    return watched(conclude, request(X, labels, metric, options, **choices), progress)


def _draw(rows: int, sample_size: int, random_state: RandomState) -> Array:
    """The rows that scikit-learn draws."""
    if not isinstance(sample_size, Integral) or sample_size < 1:
        raise invalid_parameter(f"sample_size must be an integer of at least 1, not {sample_size!r}")
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        random_state = np.random.RandomState(int(random_state))
    elif random_state is None:
        random_state = np.random
    elif not hasattr(random_state, "permutation"):
        raise invalid_parameter(
            f"random_state must be None, a 32-bit seed or a generator, not {random_state!r}"
        )
    drawn: Array = random_state.permutation(rows)[:sample_size]
    return drawn


def silhouette_score(
    X: Data,
    labels: Data,
    *,
    metric: Metric = "euclidean",
    sample_size: int | None = None,
    random_state: RandomState = None,
    noise_label: Label = None,
    **kwds: Any,
) -> float:
    """The mean of `silhouette_samples`, from -1 to 1. Higher is better.

    With `sample_size`, only that many rows take part, drawn under `random_state` as scikit-learn
    draws them. That can lose rare clusters; `silhouette_estimate` does not. Other arguments are
    those of `silhouette_samples`.
    """
    progress = kwds.pop("progress", False)
    if sample_size is None:
        return _measure(_core.silhouette_score, X, labels, metric, kwds, progress, noise_label=noise_label)
    dask = _scheduler(X, labels)
    shape = getattr(X, "shape", None) or np.shape(X) if metric == "precomputed" else ()
    X, labels = dask.aligned([X, labels], ["X", "labels"]) if dask else (X, labels)
    codes = (dask or _core).cluster_codes(X, labels, noise_label)
    members, square = np.flatnonzero(codes >= 0), _check_square(shape, len(codes), metric)
    rows = members[_draw(len(members), sample_size, random_state)]
    if _core.is_lazy(X):
        rows.sort()
        drawn = dask.subset(X, rows, square=square)
        return cast(float, dask.silhouette(_core.silhouette_score, drawn, codes[rows], metric, kwds))
    X = indexable(X)[np.ix_(rows, rows) if square else rows]
    return _measure(_core.silhouette_score, X, codes[rows], metric, kwds, progress)


def silhouette_samples(
    X: Data, labels: Data, *, metric: Metric = "euclidean", noise_label: Label = None, **kwds: Any
) -> Floats:
    """Each row's silhouette, (b - a) / max(a, b), exactly and without a matrix of distances.

    `a` is the row's mean distance to the rest of its cluster, and `b` its least mean distance to
    another cluster. A cluster of one scores 0. There must be 2 to n - 1 distinct labels.

    X is dense or scipy sparse, one row a sample; with `metric="precomputed"` it is the square
    matrix of distances. The metrics of `pairwise_distances` run natively. Any other name that
    scikit-learn knows, or a callable on two rows, is computed by scikit-learn in blocks.
    Rows labelled `noise_label` (-1 for DBSCAN) are not measured against, and their value is NaN.

    `kwds` are the metric's own options, such as Minkowski's `p`, and `progress=True`, which shows
    a tqdm bar. `n_jobs` and `working_memory` affect only metrics that scikit-learn computes.
    """
    progress = kwds.pop("progress", False)
    return _measure(_core.silhouette_samples, X, labels, metric, kwds, progress, noise_label=noise_label)


def silhouette_report(
    X: Data,
    labels: Data,
    *,
    metric: Metric = "euclidean",
    noise_label: Label = None,
    progress: bool = False,
    **kwds: Any,
) -> SilhouetteReport:
    """Everything that one silhouette pass gives, as a `SilhouetteReport` to print or plot.

    The arguments are those of `silhouette_samples`.
    """
    return SilhouetteReport(
        **_measure(_core.silhouette_report, X, labels, metric, kwds, progress, noise_label=noise_label)
    )


class SilhouetteEstimate(NamedTuple):
    """An unbiased estimate of the silhouette score, and its standard error."""

    estimate: float
    standard_error: float


def silhouette_estimate(
    X: Data,
    labels: Data,
    *,
    sample_size: int,
    metric: Metric = "euclidean",
    random_state: RandomState = None,
    noise_label: Label = None,
    progress: bool = False,
    **kwds: Any,
) -> SilhouetteEstimate:
    """Estimate the score from `sample_size` random rows, each measured against all rows.

    The sampled values are exact, so the estimate is unbiased and every cluster counts as a
    neighbour. A sample of all rows gives the score, with a standard error of 0.
    Other arguments are those of `silhouette_samples`.
    """
    members = np.flatnonzero((_scheduler(X, labels) or _core).cluster_codes(X, labels, noise_label) >= 0)
    rows = members[_draw(len(members), sample_size, random_state)].tolist()
    return SilhouetteEstimate(
        *_measure(
            _core.silhouette_estimate, X, labels, metric, kwds, progress, noise_label=noise_label, rows=rows
        )
    )
