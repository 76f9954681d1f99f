"""The silhouette: exact, reported by cluster, or estimated."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._distances import check_square, indexable, warn_of_conversion
from ._errors import invalid_parameter
from ._report import SilhouetteReport
from ._request import Request, request, watched
from ._sampling import checked_size, checked_tolerance, generator, seed
from ._types import Array, Data, Floats, Label, Metric, RandomState


def _measure[T](conclude: Callable[[Request], T], asked: Request, progress: bool) -> T:
    if _core.is_lazy(asked.x) or _core.is_lazy(asked.labels):
        from ._dask.silhouette import silhouette

        return silhouette(conclude, asked)
    warn_of_conversion(asked.native, asked.x)
    return watched(conclude, asked, progress)


def _with_local_labels(asked: Request) -> Request:
    if not _core.is_lazy(asked.labels):
        return asked
    from ._dask.silhouette import cluster_codes

    return asked._replace(labels=cluster_codes(asked), noise_label=-1)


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
    progress, asked = kwds.pop("progress", False), request(X, labels, metric, kwds, noise_label)
    if sample_size is None:
        return _measure(_core.silhouette_score, asked, progress)

    def draw(count: int) -> Array:
        drawn: Array = generator(random_state).permutation(count)[: checked_size(sample_size)]
        return drawn

    if _core.is_lazy(X):
        from ._dask.silhouette import sampled_score

        return sampled_score(asked, X.shape, draw)
    asked = _with_local_labels(asked)
    codes = _core.cluster_codes(X, asked.labels, asked.noise_label)
    if square := metric == "precomputed":
        check_square(np.shape(X), len(codes))
    members = np.flatnonzero(codes >= 0)
    rows = members[draw(len(members))]
    X = indexable(X)[np.ix_(rows, rows) if square else rows]
    return _measure(_core.silhouette_score, request(X, codes[rows], metric, kwds, None), progress)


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
    return _measure(_core.silhouette_samples, request(X, labels, metric, kwds, noise_label), progress)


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
    asked = request(X, labels, metric, kwds, noise_label)
    return SilhouetteReport(**_measure(_core.silhouette_report, asked, progress))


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
    drawing, asked = (sampling, seed(random_state)), request(X, labels, metric, kwds, noise_label)
    if _core.is_lazy(X):
        from ._dask.estimate import estimate

        return SilhouetteEstimate(*estimate(asked, *drawing))
    asked = _with_local_labels(asked)
    found = watched(lambda asked: _core.silhouette_estimate(asked, *drawing), asked, progress)
    return SilhouetteEstimate(*found)
