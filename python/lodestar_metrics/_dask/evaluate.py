"""Workers evaluate their partitions, and the states merge in a tree."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import dask

from .. import _core
from .._types import Data, Design
from .rows import cut, held
from .tasks import merge_into_new, result, task, tree


def _spans(columns: list[Data]) -> dict[tuple[int, int], list[Any]]:
    return cut(columns, ["y_true", "sample_weight", *["another argument"] * len(columns)])


def _evaluate(design: Design, first_row: int, *pieces: Data) -> _core.Evaluator:
    evaluator = _core.Evaluator(design)
    evaluator.start_at(first_row)
    evaluator.update(list(pieces))
    return evaluator


def _complete_rows(design: Design, *pieces: Data) -> int:
    """How many rows have nothing missing. An evaluator without statistics applies the rule."""
    counting = design._replace(metrics=[("rows", None)], baseline=None, keys=0, resamples=0)
    try:
        evaluator = _evaluate(counting, 0, *pieces[: 2 + 2 * design.models])
        ((_, sizes, *_),) = evaluator.finish(lambda *_: 0.0, None)
    except ValueError:  # No row is left, or the chunk has a fault, which the next pass reports.
        return 0
    return int(sizes[0])


def _first_rows(*counts: int) -> list[int]:
    return list(accumulate(counts[:-1], initial=0))


def summary(design: Design, columns: list[Data]) -> _core.Evaluator:
    """Rows are counted first, since a row's resamples depend on its number among those that are kept."""
    shared, spans = held(design), _spans(columns)
    first_rows = [start for start, _ in spans]
    if design.omit_missing and design.resamples:
        counts = [task(_complete_rows, shared, *pieces) for pieces in spans.values()]
        first_rows = result(task(_first_rows, *counts))
    parts = [
        task(_evaluate, shared, first_row, *pieces, place=f"the chunk from row {start}")
        for first_row, ((start, _), pieces) in zip(first_rows, spans.items(), strict=True)
    ]
    evaluator: _core.Evaluator = result(tree(merge_into_new, parts, _core.Evaluator, shared))
    return evaluator


def gathered(columns: list[Data]) -> Iterator[list[Data]]:
    """The batches, on the client, where a callable needs all rows."""
    yield from dask.compute(*_spans(columns).values(), optimize_graph=False)
