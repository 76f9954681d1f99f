"""The silhouette, with a share of the distances for each worker."""

from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate, count
from typing import Any

import numpy as np
from dask.system import CPU_COUNT

from .. import _core
from .._distances import indexable, native, streamed
from .._types import Array, Data, Metric
from .rows import by_row, held, length, lengths, subset, whole
from .tasks import result, task, tree


def _merge_parts(*parts: bytes) -> bytes:
    return _core.merge_parts(parts)


def _thread_count() -> int:
    with suppress(ImportError, ValueError):
        from distributed import get_client

        return max(sum(get_client().nthreads().values()), 1)
    return int(CPU_COUNT)


def row_count(X: Data, labels: Data) -> int:
    rows, labelled = sum(lengths(X)), sum(lengths(labels))
    if rows != labelled:
        raise ValueError(f"labels has {labelled} rows, but X has {rows}")
    return rows


def sample(X: Data, labels: Data, rows: Array, square: bool) -> tuple[Any, Any]:
    """Some rows of both, as `silhouette` takes them."""
    X = X if _core.is_lazy(X) else indexable(X)
    labels = labels if _core.is_lazy(labels) else _core.cluster_codes(None, labels)
    return subset(X, np.sort(rows), square=square), subset(labels, np.sort(rows))


def silhouette(
    conclude: Callable[..., Any], X: Data, labels: Data, metric: Metric, options: dict[str, Any], *choice: Any
) -> Any:
    """`choice` is the label of noise and the rows to measure."""
    name, all_labels, chosen = native(metric, options), whole(labels), held(choice)

    def share(X: Data, labels: Data, choice: tuple[Any, Any], *which: int) -> bytes:
        source = streamed(X, metric, options) if name is None else name
        return _core.silhouette_share((X, labels, source, None, *choice), *which)

    def of_rows(rows: Data, labels: Data, choice: tuple[Any, Any], first: int, total: int) -> bytes:
        if length(labels) != total:
            raise ValueError(f"labels has {length(labels)} rows, but X has {total}")
        return _core.silhouette_of_rows((rows, labels, name, None, *choice), first)

    def finish(part: bytes, labels: Data, choice: Any) -> Any:
        return conclude((None, labels, part, None, *choice)) if _core.is_precise(part) else None

    for attempt in count():
        if name == "precomputed" and _core.is_lazy(X):
            *starts, total = [0, *accumulate(filter(None, lengths(X)))]
            batches = zip(by_row([X], ["X"]), starts or [0], strict=True)
            parts = [
                task(of_rows, *batch.pieces, all_labels, chosen, first, total, place=batch.place)
                for batch, first in batches
            ]
        else:
            points, shares = whole(X), 1 if name == "precomputed" else _thread_count()
            parts = [task(share, points, all_labels, chosen, at, shares, attempt) for at in range(shares)]
        if (found := result(task(finish, tree(_merge_parts, parts), all_labels, chosen))) is not None:
            return found
