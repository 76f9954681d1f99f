"""The progress bar."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LAYOUT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[..., None]]:
    """A function that shows the fraction done or, while a stream is read, its rows so far."""
    from tqdm.auto import tqdm

    # The fraction counts steps that all cost the same, so the mean rate is the best forecast.
    with tqdm(total=1.0, desc=title, bar_format=_LAYOUT, smoothing=0, miniters=0) as bar:

        def show(fraction: float, rows: int | None = None) -> None:
            bar.n = max(bar.n, fraction)
            bar.set_description_str(bar.desc if rows is None else f"{title}, {rows:,} rows")

        yield show
        show(1.0)
