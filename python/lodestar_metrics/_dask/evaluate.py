"""Workers evaluate their partitions, and the states merge in a tree."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import dask

from .. import _core
from .._types import Data
from .rows import cut, held
from .tasks import result, task, tree

if TYPE_CHECKING:
    from .._evaluate import Design


def _spans(columns: list[Data]) -> dict[tuple[int, int], list[Any]]:
    return cut(columns, ["y_true", "sample_weight", *["another argument"] * len(columns)])


def _evaluate(design: "Design", first_row: int, *pieces: Data) -> _core.Evaluator:
    evaluator = _core.Evaluator(design)
    evaluator.start_at(first_row)
    design.update(evaluator, list(pieces))
    return evaluator


def _merge_evaluators(design: "Design", *parts: _core.Evaluator) -> _core.Evaluator:
    merged = _core.Evaluator(design)
    for part in parts:
        merged.merge(part)
    return merged


def summary(design: "Design", columns: list[Data]) -> _core.Evaluator:
    """Rows are counted first, since a row's resamples depend on its number."""
    shared = held(design)
    parts = [
        task(_evaluate, shared, start, *pieces, place=f"the chunk from row {start}")
        for (start, _), pieces in _spans(columns).items()
    ]
    evaluator: _core.Evaluator = result(tree(_merge_evaluators, parts, shared))
    return evaluator


def gathered(columns: list[Data]) -> Iterator[list[Data]]:
    """The batches, on the client, where a callable needs all rows."""
    yield from dask.compute(*_spans(columns).values(), optimize_graph=False)
