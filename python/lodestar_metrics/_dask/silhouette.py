"""The silhouette, with a shard of the distances for each worker."""

from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from operator import getitem
from typing import Any

import numpy as np
from dask.delayed import Delayed
from dask.system import CPU_COUNT

from .. import _core
from .._distances import check_square, native
from .._request import Request, request
from .._types import Array, Data, Label, Metric
from .members import Members
from .rows import aligned, by_row, held, length, lengths, subset, whole
from .tasks import result, task, tree


def _merge_shards(*shards: bytes) -> bytes:
    return _core.merge_shards(*shards)


def _thread_count() -> int:
    with suppress(ImportError, ValueError):
        from distributed import get_client

        return max(sum(get_client().nthreads().values()), 1)
    return int(CPU_COUNT)


def _check_rows(rows: int, labels: Data) -> None:
    if rows != length(labels):
        raise ValueError(f"labels has {length(labels)} rows, but X has {rows}")


def cluster_codes(X: Data, labels: Data, noise_label: Label) -> Array:
    """As the core's function, in the order of X's rows."""

    def number(labels: Data) -> Array:
        return _core.cluster_codes(None, labels, noise_label)

    rows, labels = aligned([X, labels], ["X", "labels"])
    codes: Array = result(task(number, whole(labels)))
    _check_rows(sum(lengths(rows)), codes)
    if not _core.is_lazy(X):
        _core.cluster_codes(X, codes, None)
    return codes


def silhouette(
    conclude: Callable[[Request], Any],
    X: Data,
    labels: Data,
    metric: Metric,
    options: dict[str, Any],
    **choices: Any,
) -> Any:
    """`conclude` runs on a worker, once the shards are merged. `choices` are fields of the request."""
    if not isinstance(X, Delayed):
        X, labels = aligned([X, labels], ["X", "labels"])
    name, shared = native(metric, options), (whole(labels), held(choices))

    def shard(X: Data, labels: Data, choices: dict[str, Any], part: dict[str, Any]) -> bytes:
        return _core.silhouette_shard(request(X, labels, metric, options, **choices, **part))

    def of_rows(rows: Data, labels: Data, choices: dict[str, Any], first: int, total: int) -> bytes:
        _check_rows(total, labels)
        return shard(rows, labels, choices, {"first_row": first})

    def finish(X: Data, labels: Data, choices: dict[str, Any], merged: bytes) -> Any:
        if X is None:
            X, choices = np.empty((0, length(labels))), {**choices, "first_row": 0}
        return conclude(request(X, labels, metric, options, merged=merged, **choices))

    if name == "precomputed" and _core.is_lazy(X) and not isinstance(X, Delayed):
        points, (*starts, total) = None, [0, *accumulate(filter(None, lengths(X)))]
        shards = [
            task(of_rows, *batch.pieces, *shared, first, total, place=batch.place)
            for batch, first in zip(by_row([X], ["X"]), starts or [0], strict=True)
        ]
    else:
        points, count = whole(X), 1 if name == "precomputed" else _thread_count()
        shards = [task(shard, points, *shared, held({"shard": (at, count)})) for at in range(count)]
    return result(task(finish, points, *shared, tree(_merge_shards, shards)))


def sampled_score(
    X: Data,
    labels: Data,
    metric: Metric,
    options: dict[str, Any],
    noise_label: Label,
    draw: Callable[[int], Array],
) -> Any:
    """The score of some rows among themselves. `draw` chooses them, given how many are not noise."""
    if metric == "precomputed":
        shape, (X, labels) = X.shape, aligned([X, labels], ["X", "labels"])
        codes = cluster_codes(X, labels, noise_label)
        check_square(shape, len(codes))
        kept = np.flatnonzero(codes >= 0)
        rows = kept[np.sort(draw(len(kept)))]
        return silhouette(_core.silhouette_score, subset(X, rows, square=True), codes[rows], metric, options)
    members = Members(X, labels, noise_label)
    if not members.sizes:
        return silhouette(_core.silhouette_score, X, labels, metric, options, noise_label=noise_label)
    sample = members.sample(np.sort(draw(members.starts[-1])))
    points, clusters = (task(getitem, sample, at) for at in (0, 1))
    return silhouette(_core.silhouette_score, points, clusters, metric, options)


def on_one_worker(compute: Callable[..., Any], data: list[Data], names: list[str]) -> Any:
    """`compute` of the whole of each argument."""

    def score(*data: Data) -> Any:
        return compute(*data)

    return result(task(score, *map(whole, aligned(data, names))))
