"""The silhouette: exact, reported by cluster, or estimated."""

from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from . import _core
from ._distances import indexable, native, streamed
from ._errors import invalid_parameter
from ._input import Array
from ._report import SilhouetteReport
from ._types import Data, Floats, Metric, RandomState

T = TypeVar("T")

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"


def _is_lazy(X: Data, labels: Data) -> bool:
    return _core.is_lazy(X) or _core.is_lazy(labels)


def _indexable(X: Data, labels: Data) -> tuple[Any, Any]:
    """The two in forms whose rows can be picked. Local data is checked whole."""
    if not _is_lazy(X, labels):
        codes = _core.cluster_codes(X, labels)
        return indexable(X), codes
    from . import _dask_rows

    X, labels = _dask_rows.indexable(X), _dask_rows.indexable(labels)
    if X.shape[0] != len(labels):
        raise ValueError(f"labels has {len(labels)} rows, but X has {X.shape[0]}")
    return X, labels


def _measure(
    conclude: Callable[..., T],
    X: Data,
    labels: Data,
    metric: Metric,
    options: dict[str, Any],
    progress: bool,
    noise: Any = None,
    rows: list[int] | None = None,
) -> T:
    if _is_lazy(X, labels):
        from ._dask import silhouette

        return cast(T, silhouette(conclude, X, labels, metric, options, noise, rows))
    name = native(metric, options)
    source = streamed(X, metric, options) if name is None else name
    if not progress:
        return conclude((X, labels, source, None, noise, rows))
    from tqdm.auto import tqdm

    # The fraction counts distances, which all cost the same, so the mean rate is the best forecast.
    with tqdm(total=1.0, desc="silhouette", bar_format=_BAR, smoothing=0, miniters=0) as bar:

        def advance(fraction: float) -> None:
            bar.n = fraction
            bar.refresh()

        result = conclude((X, labels, source, advance, noise, rows))
        advance(1.0)
    return result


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
    **kwds: Any,
) -> float:
    """The mean of `silhouette_samples`, from -1 to 1. Higher is better.

    With `sample_size`, only that many rows take part, drawn under `random_state` as scikit-learn
    draws them. That can lose rare clusters; `silhouette_estimate` does not. Other arguments are
    those of `silhouette_samples`.
    """
    progress = kwds.pop("progress", False)
    if sample_size is not None:
        X, codes = _indexable(X, labels)
        rows = _draw(len(codes), sample_size, random_state)
        is_square = metric == "precomputed" and X.shape == (len(codes), len(codes))
        if metric == "precomputed" and not is_square:
            raise ValueError(f"X must be a square matrix of distances, not of shape {X.shape}")
        if is_square and _core.is_lazy(X):
            X = X[rows][:, rows]  # Dask indexes one axis at a time.
        else:
            X = X[np.ix_(rows, rows) if is_square else rows]
        labels = codes[rows]
    return _measure(_core.silhouette_score, X, labels, metric, kwds, progress)


def silhouette_samples(X: Data, labels: Data, *, metric: Metric = "euclidean", **kwds: Any) -> Floats:
    """Each row's silhouette, (b - a) / max(a, b), exactly and without a matrix of distances.

    `a` is the row's mean distance to the rest of its cluster, and `b` its least mean distance to
    another cluster. A cluster of one scores 0. There must be 2 to n - 1 distinct labels.

    X is dense or scipy sparse, one row a sample; with `metric="precomputed"` it is the square
    matrix of distances. The metrics of `pairwise_distances` run natively. Any other name that
    scikit-learn knows, or a callable on two rows, is computed by scikit-learn in blocks.

    `kwds` are the metric's own options, such as Minkowski's `p`, and `progress=True`, which shows
    a tqdm bar. `n_jobs` and `working_memory` affect only metrics that scikit-learn computes.
    """
    progress = kwds.pop("progress", False)
    return _measure(_core.silhouette_samples, X, labels, metric, kwds, progress)


def silhouette_report(
    X: Data,
    labels: Data,
    *,
    metric: Metric = "euclidean",
    noise_label: Any = None,
    progress: bool = False,
    **kwds: Any,
) -> SilhouetteReport:
    """Everything that one silhouette pass gives, as a `SilhouetteReport` to print or plot.

    Rows labelled `noise_label` (-1 for DBSCAN) are neither scored nor measured against.
    Other arguments are those of `silhouette_samples`.
    """
    return SilhouetteReport(
        **_measure(_core.silhouette_report, X, labels, metric, kwds, progress, noise_label)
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
    progress: bool = False,
    **kwds: Any,
) -> SilhouetteEstimate:
    """Estimate the score from `sample_size` random rows, each measured against all rows.

    The sampled values are exact, so the estimate is unbiased and every cluster counts as a
    neighbour. A sample of all rows gives the score, with a standard error of 0.
    Other arguments are those of `silhouette_samples`.
    """
    rows = _draw(len(_indexable(X, labels)[1]), sample_size, random_state).tolist()
    return SilhouetteEstimate(
        *_measure(_core.silhouette_estimate, X, labels, metric, kwds, progress, rows=rows)
    )
