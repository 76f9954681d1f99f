"""Silhouette scores of single-cell data integration, with the signatures and values of scib-metrics.

X is an embedding, one row a cell; `labels` are the cell types and `batch` the batches.
`chunk_size` changes nothing, since no block of distances is ever stored. Dask input is joined on one worker.
"""

from collections.abc import Callable
from numbers import Real
from typing import Any, Literal

from . import _core
from ._distances import native
from ._errors import invalid_parameter
from ._types import Data

__all__ = ["bras", "isolated_labels", "silhouette_batch", "silhouette_label"]


def _distance(metric: str) -> str | float:
    if (name := native(metric, {})) is None:
        raise invalid_parameter(
            f"metric must be a native one, such as 'euclidean' or 'cosine', not {metric!r}"
        )
    return name


def _score(function: Callable[..., float], data: list[Data], *options: Any) -> float:
    if not any(map(_core.is_lazy, data)):
        return function(data, *options)
    from ._dask.silhouette import on_one_worker

    return on_one_worker(function, data, ["X", "labels", "batch"], *options)


def silhouette_label(
    X: Data, labels: Data, rescale: bool = True, chunk_size: int = 256, metric: str = "euclidean"
) -> float:
    """The mean silhouette s by cell type, or (s + 1) / 2 if `rescale`. Higher is better."""
    return _score(_core.silhouette_label, [X, labels], bool(rescale), _distance(metric))


def silhouette_batch(
    X: Data,
    labels: Data,
    batch: Data,
    rescale: bool = True,
    chunk_size: int = 256,
    metric: str = "euclidean",
    between_cluster_distances: Literal["nearest", "mean_other", "furthest"] = "nearest",
) -> float:
    """How well batches mix: the mean over cell types of their mean 1 - |s|. Higher is better.

    s is the silhouette by batch within the type. Without `rescale` the score is that of |s|, and lower
    is better. Types with one batch, or with a batch for every cell, are left out.

    `between_cluster_distances` chooses the silhouette's b: the least mean distance to another batch,
    the mean over all cells of other batches, or the greatest mean distance.
    """
    options = bool(rescale), _distance(metric), between_cluster_distances
    return _score(_core.silhouette_batch, [X, labels, batch], *options)


def bras(
    X: Data,
    labels: Data,
    batch: Data,
    chunk_size: int = 256,
    metric: str = "cosine",
    between_cluster_distances: Literal["mean_other", "furthest"] = "mean_other",
) -> float:
    """The batch-removal-adapted silhouette: `silhouette_batch`, rescaled, with these defaults."""
    return silhouette_batch(X, labels, batch, True, chunk_size, metric, between_cluster_distances)


def isolated_labels(
    X: Data, labels: Data, batch: Data, rescale: bool = True, iso_threshold: int | None = None
) -> float:
    """The mean, over cell types that few batches have, of their mean Euclidean silhouette.

    A type counts if it occurs in at most `iso_threshold` batches; by default, in the fewest. Only its
    cells are scored. `rescale` is as in `silhouette_label`. If no type counts, this warns and gives NaN.
    """
    if iso_threshold is not None and not (isinstance(iso_threshold, Real) and iso_threshold >= 0):
        raise invalid_parameter(f"iso_threshold must be a number of batches or None, not {iso_threshold!r}")
    threshold = None if iso_threshold is None else int(min(iso_threshold, 2**32))
    return _score(_core.isolated_labels, [X, labels, batch], bool(rescale), threshold)
