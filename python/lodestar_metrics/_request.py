"""A silhouette to compute, as the core takes it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from . import _core
from ._distances import native, streamed
from ._progress import progress_bar
from ._types import Array, Data, Label, Metric


class Request(NamedTuple):
    x: Data
    labels: Data
    metric: Metric
    options: dict[str, Any]
    #: The core's name for the metric, unless `blocks` computes it.
    native: str | float | None
    noise_label: Label = None
    #: The rows to score, if not all.
    rows: list[int] | None = None
    #: Which of how many machines this is.
    shard: tuple[int, int] = (0, 1)
    #: Where `x` starts, if it is only some rows of a matrix of distances.
    first_row: int | None = None
    #: All shards, merged.
    merged: bytes | None = None
    on_progress: Callable[[float], None] | None = None

    def blocks(self, rows: Array, members: Array) -> Iterator[Array]:
        return streamed(self.x, self.metric, self.options, rows, members)


def request(X: Data, labels: Data, metric: Metric, options: dict[str, Any], noise_label: Label) -> Request:
    """Dask's rows are paired here, so that each later pass can take X and the labels one at a time."""
    name = native(metric, options)
    if _core.is_lazy(X) or _core.is_lazy(labels):
        from ._dask.rows import aligned

        X, labels = aligned([X, labels], ["X", "labels"])
    return Request(X, labels, metric, options, name, noise_label)


def watched[T](compute: Callable[[Request], T], asked: Request, progress: bool) -> T:
    """`compute(asked)`, under a progress bar if one is wanted."""
    if not progress:
        return compute(asked)
    with progress_bar("silhouette") as show:
        return compute(asked._replace(on_progress=show))
