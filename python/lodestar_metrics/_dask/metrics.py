"""Workers summarise chunks, and the summaries merge in a tree."""

from collections.abc import Callable
from typing import Any

from .. import _core
from .._sources import length
from .._types import Data
from .rows import Batch, by_block, by_row, held
from .tasks import merge_into_new, result, task, tree

Specs = list[tuple[str, dict[str, Any]]]


def _summarise(specs: Specs, *pieces: Data) -> _core.State | None:
    """None if the lengths of the partitions differ."""
    if len({length(piece) for piece in pieces if piece is not None}) > 1:
        return None
    state = _core.State(specs)
    state.update(*pieces)
    return state


def _reduce(
    conclude: Callable[[_core.State], Any], specs: Specs, *arguments: Data
) -> tuple[Any, list[Batch]]:
    """What `conclude` makes of the summary on a worker, and the batches that gave it."""

    def finish(state: _core.State | None) -> list[Any]:
        return [] if state is None else [conclude(state)]

    def attempt(batches: list[Batch]) -> list[Any]:
        shared = held(specs)
        parts = [task(_summarise, shared, *batch.pieces, place=batch.place) for batch in batches]
        return list(result(task(finish, tree(merge_into_new, parts, _core.State, shared))))

    if (batches := by_block(list(arguments))) and (found := attempt(batches)):
        return found[0], batches
    batches = by_row(list(arguments), [*_core.State(specs).arguments()[0], "sample_weight", "y_score"])
    return attempt(batches)[0], batches


def score(specs: Specs, *arguments: Data) -> Any:
    # These two are presented by the caller, from objects that cannot travel.
    if specs[0][0] in ("contingency_matrix", "classification_report"):
        return summary(specs, *arguments).compute()[0]
    return _reduce(lambda state: state.compute()[0], specs, *arguments)[0]


def summary(specs: Specs, *arguments: Data) -> _core.State:
    state: _core.State = _reduce(lambda state: state, specs, *arguments)[0]
    return state


def davies_bouldin(X: Data, labels: Data) -> float:
    """One pass for the centroids and one for the spreads; a third only if centroids nearly coincide."""
    state, batches = _reduce(lambda state: state, [("calinski_harabasz_score", {})], X, labels, None)
    centroids = held(state)
    for refine in (False, True):
        parts = [task(_core.centroid_sums, centroids, *batch.pieces[:2], refine) for batch in batches]
        if (index := result(task(_core.davies_bouldin_of_sums, centroids, *parts))) is not None:
            break
    return float(index)
