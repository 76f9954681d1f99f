"""The metrics of `evaluate` that are not ours."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _sources
from ._errors import invalid_parameter
from ._metric import SCORE_NAMES
from ._types import Array, Data


def _takes_scores(function: Callable[..., Any], model: list[Any]) -> bool:
    """Whether a callable gets a model's scores: if it has nothing else, or the callable names them."""
    import annotationlib
    import inspect

    if model[0] is None or model[1] is None:
        return model[0] is None
    try:
        # Its annotations may name types that are imported only for type checkers.
        signature = inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF)
        return not set(SCORE_NAMES).isdisjoint(list(signature.parameters)[1:2])
    except TypeError, ValueError:
        return False


class Callables:
    """Calls the metrics that are not ours on chosen rows."""

    def __init__(self, metrics: list[Any], models: list[list[Any]], inputs: list[Any]) -> None:
        own = [at for at, taken in enumerate(inputs) if taken is None]
        self.metrics, self.parts, self.seen = metrics, list[list[Any]](), set[tuple[int, int]]()
        self.sides = {
            (at, index): _takes_scores(metrics[at], model) for at in own for index, model in enumerate(models)
        }
        self.width = 2 + 2 * len(models)

    def keep(self, batch: list[Data]) -> None:
        self.parts.append(
            [None if column is None else _sources.as_array(column) for column in batch[: self.width]]
        )

    def __call__(self, metric: int, model: int, rows: Array) -> Any:
        if len(self.parts) > 1:
            self.parts = [
                [None if each[0] is None else np.concatenate(each) for each in zip(*self.parts, strict=True)]
            ]
        truth, weights, *predictions = self.parts[0]
        arguments = [
            _sources.selected(each, rows)
            for each in (truth, predictions[2 * model + self.sides[metric, model]])
        ]
        options = {} if weights is None else {"sample_weight": _sources.selected(weights, rows)}
        # The first call is on all rows, where errors and warnings are the caller's to see.
        if (metric, model) not in self.seen:
            self.seen.add((metric, model))
            return self._numbers(self.metrics[metric](*arguments, **options))
        try:
            with warnings.catch_warnings(action="ignore"):
                return self._numbers(self.metrics[metric](*arguments, **options))
        except (ValueError, ArithmeticError) as error:
            return str(error)

    @staticmethod
    def _numbers(value: Any) -> Any:
        try:
            if (array := np.asarray(value, float)).ndim <= 1 and value is not None:
                return array.tolist()
        except TypeError, ValueError:
            pass
        raise invalid_parameter(f"a metric must give a number, or one for each class, not {value!r:.80}")
