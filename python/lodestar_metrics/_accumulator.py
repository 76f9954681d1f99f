"""Metrics over data that comes in batches."""

import copy
import operator
from collections.abc import Mapping
from importlib import import_module
from inspect import isfunction
from typing import Any, Self

from ._core import State
from ._errors import invalid_parameter
from ._metric import SCORE_NAMES, Named, by_title, named
from ._types import Data


def _ours(title: Any, metric: Any, options: dict[str, Any]) -> Named:
    if found := named(metric):
        # The title would still name the option that was overridden.
        if title is not None and (shared := found.options.keys() & options.keys()):
            raise invalid_parameter(f"{min(shared)} is given both to {title} and to all metrics")
        return Named(found.name, copy.deepcopy(found.options | options))
    function = getattr(metric, "func", metric)
    is_theirs = str(getattr(function, "__module__", "")).startswith("sklearn.") and isfunction(function)
    hint = f"scikit-learn's {function.__name__}; import ours instead" if is_theirs else repr(metric)
    raise invalid_parameter(f"metric must be a function of lodestar_metrics, not {hint}")


class Accumulator:
    """Gives a metric of all batches together, which the mean of their separate scores is not.

    `metric` is a function of this package, its name or a `functools.partial` of it, and `options`
    are its keyword options: `Accumulator(r2_score, multioutput="raw_values")`. Given a list of
    metrics, or a dict from titles to metrics, it computes a dict, and keeps what they share once.

    Memory does not grow with the rows, except for curves, their areas and quantiles, which keep
    every row. Accumulators can be pickled.
    """

    # Pickles name the class by this, and must outlive the layout of the private modules.
    __module__ = "lodestar_metrics"

    def __init__(self, metric: Any, **options: Any) -> None:
        self._is_single = not isinstance(metric, list | tuple | Mapping)
        titled = {None: metric} if self._is_single else by_title(metric)
        self._start({title: _ours(title, each, options) for title, each in titled.items()})

    def _start(self, metrics: dict[Any, Named], saved: bytes | None = None) -> None:
        parts = [metric.split() for metric in metrics.values()]
        self._metrics, self._specs = metrics, [spec for spec, _ in parts]
        self._presenters, self._state = [present for _, present in parts], State(self._specs, saved)
        self._arguments = self._state.arguments()

    def update(
        self, y_true: Data = None, y_pred: Data = None, sample_weight: Data = None, **named: Data
    ) -> None:
        """Add a batch, given as the metric's own data arguments, by position or by name.

        If some metrics take labels and others scores, pass both `y_pred` and `y_score`; else all
        read `y_pred`. A batch may be empty, hold one class or bring new labels.
        If it is refused, nothing changes.
        """
        scores = None
        if named or y_true is None or y_pred is None:
            y_true, y_pred, scores = self._by_name(y_true, y_pred, named)
        if not self._state.update(y_true, y_pred, sample_weight, scores):
            dask = import_module("._dask.metrics", __package__)
            self._state.merge(dask.summary(self._specs, y_true, y_pred, sample_weight, scores))

    def _by_name(self, y_true: Data, y_pred: Data, named: dict[str, Data]) -> tuple[Data, Data, Data]:
        firsts, seconds = ({names[at] for names in self._arguments} for at in (0, 1))
        truths = [data for data in (y_true, *(named.pop(name, None) for name in firsts)) if data is not None]
        scored = [name for name in seconds if name in SCORE_NAMES]
        is_mixed = 0 < len(scored) < len(seconds)
        scores = [named.pop(name) for name in {"y_score", *scored} if scored and name in named]
        labels = [data for data in (y_pred, *(named.pop(name, None) for name in seconds)) if data is not None]
        counts = (len(labels), len(scores))
        if named or len(truths) != 1 or not (counts in ((1, 1), (1, 0)) if is_mixed else sum(counts) == 1):
            wanted = ("y_true", "y_pred and y_score") if is_mixed else self._arguments[0]
            raise TypeError(f"a batch for {self!r} is {', '.join(wanted)}, each given once")
        return truths[0], (labels or scores)[0], scores[0] if counts == (1, 1) else None

    def merge(self, other: Accumulator) -> Self:
        """Add the rows that `other` has seen, in place. Its metrics and their options must be the same."""
        if not isinstance(other, Accumulator):
            raise invalid_parameter(f"other must be an Accumulator, not {type(other).__name__}")
        self._state.merge(other._state)
        return self

    def compute(self) -> Any:
        """What the metric gives for all rows so far, or a dict of that. More can be added afterwards."""
        values = list(map(operator.call, self._presenters, self._state.compute(), strict=True))
        return values[0] if self._is_single else dict(zip(self._metrics, values, strict=True))

    def reset(self) -> None:
        """Forget all rows."""
        self._state = State(self._specs)

    def __repr__(self) -> str:
        rows, are_all = self._state.rows()
        metrics = ", ".join(map(str, self._metrics.values()))
        seen = f"{'' if are_all else 'at least '}{rows:,} row{'s' * (rows != 1)}"
        return f"Accumulator({metrics if self._is_single else f'[{metrics}]'}, {seen})"

    def __sizeof__(self) -> int:
        return object.__sizeof__(self) + self._state.__sizeof__()

    def __getstate__(self) -> tuple[Any, ...]:
        metrics = {title: tuple(metric) for title, metric in self._metrics.items()}
        return *(metrics[None] if self._is_single else (None, metrics)), self._state.save()

    def __setstate__(self, state: object) -> None:
        match state:
            case (str(name), dict(options), bytes(saved)):
                self._is_single, metrics = True, {None: (name, options)}
            case (None, dict(metrics), bytes(saved)):
                self._is_single = False
            case _:
                raise ValueError("cannot load the saved state: it is damaged, or comes from a newer version")
        self._start({title: Named(*metric) for title, metric in metrics.items()}, saved)
