"""Workers summarise chunks, and the summaries merge in a tree."""

import inspect
from collections.abc import Callable
from typing import Any

import lodestar_metrics

from .. import _core
from .._types import Data
from .rows import Batch, by_block, by_row, held, length
from .tasks import result, task, tree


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


def _reduce(
    conclude: Callable[[_core.State], Any], name: str, options: tuple[Any, ...], arguments: list[Data]
) -> tuple[Any, list[Batch]]:
    """What `conclude` makes of the summary on a worker, and the batches that gave it."""

    def finish(state: _core.State | None) -> list[Any]:
        return [] if state is None else [conclude(state)]

    def attempt(batches: list[Batch]) -> list[Any]:
        metric = held((name, options))
        parts = [task(_summarise, metric, *batch.pieces, place=batch.place) for batch in batches]
        return list(result(task(finish, tree(_merge_states, parts, metric))))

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

    def conclude(centroids: _core.State, *parts: bytes) -> float | None:
        return _core.davies_bouldin_of_sums(centroids, parts)

    def attempt(refine: bool) -> Any:
        parts = [task(_core.centroid_sums, centroids, *batch.pieces[:2], refine) for batch in batches]
        return result(task(conclude, centroids, *parts))

    index = attempt(False)
    return float(attempt(True) if index is None else index)
