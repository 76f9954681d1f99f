"""The silhouette: exact, reported by cluster, or estimated."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from . import _core
from ._distances import check_square, indexable, native, warn_of_conversion
from ._errors import invalid_parameter
from ._report import SilhouetteReport
from ._request import Request, request, watched
from ._sampling import checked_size, checked_tolerance, generator, seed
from ._types import Array, Data, Floats, Label, Metric, RandomState

T = TypeVar("T")


def _scheduler(X: Data, labels: Data) -> Any:
    """The module that spreads a call over Dask's workers, if the data calls for it."""
    return (
        import_module("._dask.silhouette", __package__) if _core.is_lazy(X) or _core.is_lazy(labels) else None
    )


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

    def draw(count: int) -> Array:
        drawn: Array = generator(random_state).permutation(count)[: checked_size(sample_size)]
        return drawn

    dask = _scheduler(X, labels)
    if _core.is_lazy(X):
        return cast(float, dask.sampled_score(X, labels, metric, kwds, noise_label, draw))
    codes = (dask or _core).cluster_codes(X, labels, noise_label)
    if square := metric == "precomputed":
        check_square(np.shape(X), len(codes))
    members = np.flatnonzero(codes >= 0)
    rows = members[draw(len(members))]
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
    tolerance: float | None = None,
    sample_size: int | None = None,
    metric: Metric = "euclidean",
    random_state: RandomState = None,
    noise_label: Label = None,
    progress: bool = False,
    **kwds: Any,
) -> SilhouetteEstimate:
    """Estimate the score without bias, to a standard error of `tolerance`, in time linear in the rows.

    The clusters' moments predict every row's value, and the exact values of a random sample correct
    the prediction. Without a predictor, which only the Euclidean distance on dense data has, the
    sample is larger. Where an exact method costs less, this is the score with a standard error of 0.

    Give `tolerance`, or `sample_size` for a fixed number of rows. With neither, the tolerance is 1e-3.
    Other arguments are those of `silhouette_samples`.
    """
    if sample_size is None:
        sampling = checked_tolerance(1e-3 if tolerance is None else tolerance)
    elif tolerance is None:
        sampling = checked_size(sample_size)
    else:
        raise invalid_parameter("give tolerance or sample_size, not both")
    drawing = (sampling, seed(random_state))
    if _core.is_lazy(X):
        dask = import_module("._dask.estimate", __package__)
        return SilhouetteEstimate(*dask.estimate(X, labels, metric, kwds, noise_label, *drawing))
    if dask := _scheduler(X, labels):
        labels, noise_label = dask.cluster_codes(X, labels, noise_label), -1
    asked = request(X, labels, metric, kwds, noise_label=noise_label)
    return SilhouetteEstimate(
        *watched(lambda asked: _core.silhouette_estimate(asked, *drawing), asked, progress)
    )
