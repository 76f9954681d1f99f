"""A silhouette to compute, as the core takes it."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from ._distances import Blocks, native, streamed
from ._types import Data, Label, Metric

T = TypeVar("T")

_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"


class Request(NamedTuple):
    x: Data
    labels: Data
    #: The core's name for the metric, unless `blocks` computes it.
    metric: str | float | None
    blocks: Blocks | None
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


def request(X: Data, labels: Data, metric: Metric, options: dict[str, Any], **choices: Any) -> Request:
    name = native(metric, options)
    return Request(X, labels, name, streamed(X, metric, options) if name is None else None, **choices)


def watched(compute: Callable[[Request], T], asked: Request, progress: bool) -> T:
    """`compute(asked)`, under a progress bar if one is wanted."""
    if not progress:
        return compute(asked)
    from tqdm.auto import tqdm

    # The fraction counts distances, which all cost the same, so the mean rate is the best forecast.
    with tqdm(total=1.0, desc="silhouette", bar_format=_BAR, smoothing=0, miniters=0) as bar:

        def advance(fraction: float) -> None:
            bar.n = max(bar.n, fraction)
            bar.refresh()

        result = compute(asked._replace(on_progress=advance))
        advance(1.0)
    return result
