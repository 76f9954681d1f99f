"""The silhouette's estimate, for which a worker needs only its chunks of X and the sampled rows."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np

from .. import _core
from .._distances import indexable, native, pairwise_distances, streamed
from .._input import is_sparse
from .._types import Array, Data, Label, Metric
from .rows import by_row, held, length, lengths, subset
from .silhouette import cluster_codes, silhouette
from .tasks import result, task, tree

#: Distances in a block, and sums from sampled rows to clusters in a task's result.
_BLOCK_VALUES = 1 << 21
#: The option by which each of these metrics need not take its scale from all the rows.
_SCALES = {"seuclidean": "V", "mahalanobis": "VI"}


def _merge_shapes(*parts: bytes | None) -> bytes | None:
    present = [part for part in parts if part is not None]
    return _core.merge_shapes(*present) if len(present) == len(parts) else None


def _merge_sums(*parts: bytes) -> bytes:
    return _core.merge_sums(*parts)


def _listed(*parts: Any) -> list[Any]:
    return list(parts)


def _distances(sample: Data, chunk: Data, metric: Metric, options: dict[str, Any]) -> Iterator[Array]:
    sample, chunk, count = indexable(sample), indexable(chunk), length(sample)
    if isinstance(metric, str) and native(metric, options) is not None:
        for start in range(0, count, step := max(_BLOCK_VALUES // length(chunk), 48)):
            yield pairwise_distances(sample[start : start + step], chunk, metric, **options)
        return
    if is_sparse(chunk):
        from scipy.sparse import vstack
    else:
        vstack = np.vstack
    for block in streamed(vstack([sample, chunk]), metric, options)(np.arange(count), np.arange(0)):
        yield block[:, count:]


class _Chunks:
    """The chunks of X, each with the clusters of its rows."""

    def __init__(
        self, X: Data, codes: Array, sizes: list[int], metric: Metric, options: dict[str, Any]
    ) -> None:
        self.X, self.codes, self.metric, self.options = X, codes, metric, options
        self.sizes = sizes
        self.batches = by_row([X, codes], ["X", "labels"])
        self.starts = [0, *accumulate(filter(None, lengths(X)))][:-1]

    def predictions(self) -> list[bytes]:
        """One for each chunk, or none if the metric has no predictor."""
        name, count = native(self.metric, self.options), len(self.sizes)
        if name in (None, "precomputed"):
            return []

        def predict(step: str, chunk: Data, codes: Array, shapes: bytes | None) -> bytes | None:
            return None if shapes is None else _core.predictor_pass(step, chunk, codes, count, name, shapes)

        def each(step: str, shapes: Any) -> list[Any]:
            return [task(predict, step, *batch.pieces, shapes, place=batch.place) for batch in self.batches]

        # Each pass is a graph of its own, so that no chunk waits in memory for the next.
        centroids = held(result(tree(_merge_shapes, each("centroids", b""))))
        shapes = held(result(tree(_merge_shapes, [centroids, *each("spreads", centroids)])))
        return list(filter(None, result(task(_listed, *each("predict", shapes)))))

    def values(self, rows: Array) -> list[float]:
        """The exact silhouette of some increasing rows."""
        metric, options, count = self.metric, self.options, len(self.sizes)
        sample = held(subset(self.X, rows).compute(optimize_graph=False))

        def sums(sample: Data, chunk: Data, codes: Array, start: int) -> bytes:
            _core.cluster_codes(chunk, codes, None)
            own = [row if 0 <= row < len(codes) else None for row in (rows.astype(int) - start).tolist()]
            return _core.cluster_sums(_distances(sample, chunk, metric, options), codes, count, own)

        parts = [
            task(sums, sample, *batch.pieces, start, place=batch.place)
            for batch, start in zip(self.batches, self.starts, strict=True)
        ]
        return _core.values_of_sums(result(tree(_merge_sums, parts)), self.codes[rows], self.sizes)


def estimate(
    X: Data,
    labels: Data,
    metric: Metric,
    options: dict[str, Any],
    noise_label: Label,
    sampling: float,
    seed: int,
) -> tuple[float, float]:
    """`sampling` is a tolerance, or a sample's size if it is an integer."""
    codes = cluster_codes(X, labels, noise_label)
    sizes = np.bincount(codes[codes >= 0]).tolist()
    numbered = np.where(codes < 0, len(sizes), codes).astype(np.uint32)
    chunks = _Chunks(X, numbered, sizes, metric, options)
    sampler = _core.SilhouetteSampler(
        chunks.predictions() if len(sizes) > 1 else [], numbered, sizes, sampling, seed
    )
    # Rows of a precomputed matrix are measured where they are, and a metric with a scale needs all rows.
    by_chunk = metric != "precomputed" and not any(
        metric == name and scale not in options for name, scale in _SCALES.items()
    )
    while isinstance(rows := sampler.step(), np.ndarray):
        if by_chunk:
            groups = np.array_split(rows, -(-len(rows) * len(sizes) // _BLOCK_VALUES))
            sampler.record([value for group in groups if len(group) for value in chunks.values(group)])
        else:
            values = silhouette(
                _core.silhouette_samples, X, codes, metric, options, noise_label=-1, rows=rows.tolist()
            )
            sampler.record(values[rows].tolist())
    return rows or (silhouette(_core.silhouette_score, X, codes, metric, options, noise_label=-1), 0.0)
