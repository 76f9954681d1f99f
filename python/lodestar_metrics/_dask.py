"""Spreads a call over Dask's workers: they summarise chunks, and the summaries merge in a tree."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate, count
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
from dask.delayed import delayed
from dask.system import CPU_COUNT

import lodestar_metrics

from . import _core
from ._dask_rows import Batch, by_block, by_row, held, length, lengths, subset, whole
from ._distances import indexable, native, streamed
from ._errors import warn
from ._input import Array
from ._types import Data, Metric

_FAN_IN = 8


class _Outcome(NamedTuple):
    """A task's value, and the warnings that the caller should see."""

    value: Any
    warnings: frozenset[tuple[str, bool]]


def _run(function: Callable[..., Any], place: str | None, *arguments: Any) -> _Outcome:
    """Runs on a worker, on the one thread that Dask gave the task."""
    earlier = [each.warnings for each in arguments if isinstance(each, _Outcome)]
    values = tuple(each.value if isinstance(each, _Outcome) else each for each in arguments)
    try:
        value, warnings = _core.as_task(function, values)
    except ValueError as error:
        if place:
            error.args = (f"{error}, in {place}",)
        raise
    return _Outcome(value, frozenset(warnings).union(*earlier))


def _task(function: Callable[..., Any], *arguments: Any, place: str | None = None) -> Any:
    key = f"{function.__name__.strip('_')}-{uuid4().hex}"
    return delayed(_run)(function, place, *arguments, dask_key_name=key)


def _tree(merge: Callable[..., Any], tasks: list[Any], *shared: Any) -> Any:
    while len(tasks) > 1:
        tasks = [_task(merge, *shared, *tasks[at : at + _FAN_IN]) for at in range(0, len(tasks), _FAN_IN)]
    return tasks[0]


def _result(task: Any) -> Any:
    value, warnings = task.compute(optimize_graph=False)
    for message, undefined in sorted(warnings):
        warn(message, undefined)
    return value


def _summarise(metric: tuple[str, tuple[Any, ...]], *pieces: Data) -> _core.State | None:
    """None if blocks that were paired unseen do not match."""
    if len({length(piece) for piece in pieces if piece is not None}) > 1:
        return None
    state = _core.State(*metric)
    state.update(*pieces)
    return state


def _merge_states(metric: tuple[str, tuple[Any, ...]], *states: _core.State | None) -> _core.State | None:
    """Into a new state, since a retried task reads its inputs again."""
    merged = _core.State(*metric)
    for state in states:
        if state is None:
            return None
        merged.merge(state)
    return merged


def _merge_parts(*parts: bytes) -> bytes:
    return _core.merge_parts(parts)


def _reduce(
    conclude: Callable[[_core.State], Any], name: str, options: tuple[Any, ...], arguments: list[Data]
) -> tuple[Any, list[Batch]]:
    """What `conclude` makes of the summary on a worker, and the batches that gave it."""

    def finish(state: _core.State | None) -> list[Any]:
        return [] if state is None else [conclude(state)]

    def attempt(batches: list[Batch]) -> list[Any]:
        metric = held((name, options))
        parts = [_task(_summarise, metric, *batch.pieces, place=batch.place) for batch in batches]
        return list(_result(_task(finish, _tree(_merge_states, parts, metric))))

    if (batches := by_block(arguments)) and (found := attempt(batches)):
        return found[0], batches
    names = [*list(inspect.signature(getattr(lodestar_metrics, name)).parameters)[:2], "sample_weight"]
    batches = by_row(arguments, names)
    return attempt(batches)[0], batches


def score(name: str, options: tuple[Any, ...], *arguments: Data) -> Any:
    return _reduce(lambda state: state.compute(), name, options, list(arguments))[0]


def summary(name: str, options: tuple[Any, ...], *arguments: Data) -> _core.State:
    state: _core.State = _reduce(lambda state: state, name, options, list(arguments))[0]
    return state


def davies_bouldin(X: Data, labels: Data) -> float:
    """One pass for the centroids and one for the spreads; a third only if centroids nearly coincide."""
    state, batches = _reduce(lambda state: state, "calinski_harabasz_score", (), [X, labels, None])
    centroids = held(state)

    def attempt(refine: bool) -> Any:
        parts = [_task(_core.centroid_sums, centroids, *batch.pieces[:2], refine) for batch in batches]
        return _result(_task(_core.davies_bouldin_of_sums, centroids, _tree(_merge_parts, parts)))

    index = attempt(False)
    return float(attempt(True) if index is None else index)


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
                _task(of_rows, *batch.pieces, all_labels, chosen, first, total, place=batch.place)
                for batch, first in batches
            ]
        else:
            points, shares = whole(X), 1 if name == "precomputed" else _thread_count()
            parts = [_task(share, points, all_labels, chosen, at, shares, attempt) for at in range(shares)]
        if (result := _result(_task(finish, _tree(_merge_parts, parts), all_labels, chosen))) is not None:
            return result
