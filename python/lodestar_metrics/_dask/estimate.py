"""The silhouette's estimate, for which a worker needs only its chunks of X and the sampled rows."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from .. import _core
from .._distances import native, pairwise_distances, streamed
from .._request import Request
from .._sources import length
from .._types import Array, Data, Metric
from .members import Chunk, Members
from .rows import held, joined, whole
from .silhouette import cluster_codes, silhouette, without_data
from .tasks import result, task, tree

#: Distances in a block, and sums from sampled rows to clusters in a task's result.
_BLOCK_VALUES = 1 << 21
#: The option by which each of these metrics need not take its scale from all the rows.
_SCALES = {"seuclidean": "V", "mahalanobis": "VI"}


def _merge_shapes(*parts: bytes | None) -> bytes | None:
    present = [part for part in parts if part is not None]
    return _core.merge_parts("shapes", *present) if len(present) == len(parts) else None


def _listed(*parts: Any) -> list[Any]:
    return list(parts)


def _distances(sample: Data, chunk: Data, metric: Metric, options: dict[str, Any]) -> Iterator[Array]:
    count = length(sample)
    if isinstance(metric, str) and native(metric, options) is not None:
        for start in range(0, count, step := max(_BLOCK_VALUES // length(chunk), 48)):
            yield pairwise_distances(sample[start : start + step], chunk, metric, **options)
        return
    for block in streamed(joined(sample, chunk), metric, options, np.arange(count), np.arange(0)):
        yield block[:, count:]


def _predictions(members: Members, name: str | float | None) -> list[bytes]:
    """One for each chunk, or none if the metric has no predictor."""
    count = len(members.sizes)
    if name in (None, "precomputed") or count < 2:
        return []

    def predict(step: str, chunk: Chunk, shapes: bytes | None) -> bytes | None:
        return None if shapes is None else _core.predictor_pass(step, *chunk, count, name, shapes)

    def each(step: str, shapes: Any) -> list[Any]:
        return [task(predict, step, chunk, shapes) for chunk in members.chunks]

    # Each pass is a graph of its own, so that no chunk waits in memory for the next.
    if (centroids := result(tree(_merge_shapes, each("centroids", b"")))) is None:
        return []
    shapes = result(tree(_merge_shapes, [held(centroids), *each("spreads", held(centroids))]))
    return list(result(task(_listed, *each("predict", held(shapes)))))


def _values(members: Members, rows: Array, metric: Metric, options: dict[str, Any]) -> list[float]:
    """The exact silhouette of some increasing members."""
    (points, codes), count = result(members.sample(rows)), len(members.sizes)

    def sums(sample: Data, chunk: Chunk, places: Array) -> bytes:
        # A row's distance to itself does not count. After a shuffle, another row may be in its place.
        here = np.flatnonzero((places >= 0) & (places < len(chunk[1])))
        same = here[np.ravel((sample[here] != chunk[0][places[here]]).sum(axis=1)) == 0]
        own = dict(zip(same.tolist(), places[same].tolist(), strict=True))
        blocks = _distances(sample, chunk[0], metric, options)
        return _core.cluster_sums(blocks, chunk[1], count, list(map(own.get, range(len(places)))))

    sample = held(points)
    parts = [
        task(sums, sample, chunk, held(rows - start))
        for chunk, start in zip(members.chunks, members.starts, strict=False)
    ]
    return _core.values_of_sums(result(tree(_core.merge_parts, parts, "sums")), codes, members.sizes)


def estimate(asked: Request, sampling: float, seed: int) -> tuple[float, float]:
    """`sampling` is a tolerance, or a sample's size if it is an integer."""

    def locally(asked: Request, X: Data, labels: Data) -> tuple[float, float]:
        return _core.silhouette_estimate(asked._replace(x=X, labels=labels), sampling, seed)

    if any(asked.metric == name and scale not in asked.options for name, scale in _SCALES.items()):
        data = whole(asked.x), whole(asked.labels)
        return cast(tuple[float, float], result(task(locally, without_data(asked), *data)))
    members, codes = Members(asked), cluster_codes(asked)
    kept, predictions = np.flatnonzero(codes >= 0), _predictions(members, asked.native)
    sampler = _core.SilhouetteSampler(predictions, codes[kept], members.sizes, sampling, seed)
    while isinstance(rows := sampler.step(), np.ndarray):
        if asked.native == "precomputed":
            values = silhouette(_core.silhouette_samples, asked._replace(rows=kept[rows].tolist()))
            sampler.record(values[kept[rows]].tolist())
        else:
            groups = np.array_split(rows.astype(int), -(-len(rows) * len(members.sizes) // _BLOCK_VALUES))
            found = (_values(members, group, asked.metric, asked.options) for group in groups if len(group))
            sampler.record([value for values in found for value in values])
    return rows or (silhouette(_core.silhouette_score, asked), 0.0)
