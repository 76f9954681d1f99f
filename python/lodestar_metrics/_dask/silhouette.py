"""The silhouette, with a shard of the distances for each worker."""

from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from operator import getitem
from typing import Any, cast

import numpy as np
from dask.system import CPU_COUNT

from .. import _core
from .._distances import check_square
from .._request import Request
from .._sources import length
from .._types import Array, Data
from .members import Members
from .rows import aligned, by_row, held, lengths, subset, whole
from .tasks import result, task, tree


def _thread_count() -> int:
    with suppress(ImportError, ValueError):
        from distributed import get_client

        return max(sum(get_client().nthreads().values()), 1)
    return int(CPU_COUNT)


def _check_rows(rows: int, labels: Data) -> None:
    if rows != length(labels):
        raise ValueError(f"labels has {length(labels)} rows, but X has {rows}")


def cluster_codes(asked: Request) -> Array:
    """As the core's function, in the order of X's rows."""
    codes: Array = result(task(_core.cluster_codes, None, whole(asked.labels), held(asked.noise_label)))
    _check_rows(sum(lengths(asked.x)), codes)
    return codes


def without_data(asked: Request) -> Any:
    """The request as a task's argument, for the worker to put its rows in."""
    return held(asked._replace(x=None, labels=None))


def _shard(X: Data, asked: Request, labels: Data, index: int, count: int) -> bytes:
    return _core.silhouette_shard(asked._replace(x=X, labels=labels, shard=(index, count)))


def _shard_of_rows(rows: Data, asked: Request, labels: Data, first: int, total: int) -> bytes:
    _check_rows(total, labels)
    return _core.silhouette_shard(asked._replace(x=rows, labels=labels, first_row=first))


def silhouette[T](conclude: Callable[[Request], T], asked: Request) -> T:
    """`conclude` runs on a worker, once the shards are merged."""

    def finish(X: Data, asked: Request, labels: Data, merged: bytes) -> T:
        X, first_row = (np.empty((0, length(labels))), 0) if X is None else (X, None)
        return conclude(asked._replace(x=X, labels=labels, first_row=first_row, merged=merged))

    X, shared = asked.x, (without_data(asked), whole(asked.labels))
    if asked.native == "precomputed" and _core.is_lazy(X):
        points, (*starts, total) = None, [0, *accumulate(filter(None, lengths(X)))]
        shards = [
            task(_shard_of_rows, *batch.pieces, *shared, first, total, place=batch.place)
            for batch, first in zip(by_row([X], ["X"]), starts or [0], strict=True)
        ]
    else:
        points, count = whole(X), 1 if asked.native == "precomputed" else _thread_count()
        shards = [task(_shard, points, *shared, index, count) for index in range(count)]
    return cast(T, result(task(finish, points, *shared, tree(_core.merge_parts, shards, "shards"))))


def sampled_score(asked: Request, shape: tuple[int, ...], draw: Callable[[int], Array]) -> float:
    """The score of some rows among themselves. `draw` chooses them, given how many are not noise."""
    if asked.native == "precomputed":
        codes = cluster_codes(asked)
        check_square(shape, len(codes))
        kept = np.flatnonzero(codes >= 0)
        rows = kept[np.sort(draw(len(kept)))]
        asked = asked._replace(x=subset(asked.x, rows, square=True), labels=codes[rows], noise_label=None)
    elif (members := Members(asked)).sizes:
        sample = members.sample(np.sort(draw(members.starts[-1])))
        asked = asked._replace(x=task(getitem, sample, 0), labels=task(getitem, sample, 1), noise_label=None)
    return silhouette(_core.silhouette_score, asked)


def on_one_worker[T](compute: Callable[..., T], data: list[Data], names: list[str], *options: Any) -> T:
    """`compute` of a list with the whole of each argument, and of `options`."""

    def score(*data: Data) -> T:
        return compute(list(data), *options)

    return cast(T, result(task(score, *map(whole, aligned(data, names)))))
