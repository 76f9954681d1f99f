"""A metric over data that comes in batches."""

import copy
from collections.abc import Callable
from typing import Any, Self

from ._core import State
from ._errors import invalid_parameter
from ._types import Data

#: Parameters that bring data, and so belong to a batch.
_DATA = {"sample_weight", "contingency", "y_pred"}


class Accumulator:
    """Gives a metric of all batches together, which the mean of their separate scores is not.

    `metric` is a function of this package, or its name, and `options` are its keyword options:
    `Accumulator(r2_score, multioutput="raw_values")`. Memory does not grow with the rows, except
    for curves, their areas and quantiles, which keep every row. Accumulators can be pickled.
    """

    # Pickles name the class by this, and must outlive the layout of the private modules.
    __module__ = "lodestar_metrics"

    def __init__(self, metric: Callable[..., Any] | str, **options: Any) -> None:
        import inspect

        import lodestar_metrics

        name = metric if isinstance(metric, str) else getattr(metric, "__name__", repr(metric))
        function = getattr(lodestar_metrics, name, None)
        if not inspect.isfunction(function) or metric not in (name, function):
            raise invalid_parameter(f"metric must be a function of lodestar_metrics, not {metric!r}")
        parameters = inspect.signature(function).parameters
        known = {key: parameters[key].default for key in list(parameters)[2:] if key not in _DATA}
        if unknown := options.keys() - known.keys():
            raise invalid_parameter(f"{name} has no option {min(unknown)} that an accumulator can take")
        self._name, self._options = name, copy.deepcopy(options)
        self._arguments, self._takes_weights = list(parameters)[:2], "sample_weight" in parameters
        self._values = tuple(
            None if value is inspect.Parameter.empty else value for value in (known | self._options).values()
        )
        self.reset()

    def update(
        self, y_true: Data = None, y_pred: Data = None, sample_weight: Data = None, **named: Data
    ) -> None:
        """Add a batch, given as the metric's own data arguments, by position or by name.

        It may be empty, hold one class or bring new labels. If it is refused, nothing changes.
        """
        if y_true is None:
            y_true = named.pop(self._arguments[0], None)
        if y_pred is None:
            y_pred = named.pop(self._arguments[1], None)
        if named or y_true is None or y_pred is None:
            raise TypeError(f"a batch for {self._name} is {' and '.join(self._arguments)}, each given once")
        if sample_weight is not None and not self._takes_weights:
            raise TypeError(f"{self._name} takes no sample_weight")
        self._state.update(y_true, y_pred, sample_weight)

    def merge(self, other: "Accumulator") -> Self:
        """Add the rows that `other` has seen, in place. Its metric and options must be the same."""
        if not isinstance(other, Accumulator):
            raise invalid_parameter(f"other must be an Accumulator, not {type(other).__name__}")
        self._state.merge(other._state)
        return self

    def compute(self) -> Any:
        """What the metric gives for all rows so far. More can be added afterwards."""
        return self._state.compute()

    def reset(self) -> None:
        """Forget all rows."""
        self._state = State(self._name, self._values)

    def __repr__(self) -> str:
        options = "".join(f", {key}={value!r}" for key, value in self._options.items())
        return f"Accumulator({self._name}{options})"

    def __getstate__(self) -> tuple[str, dict[str, Any], bytes]:
        return self._name, self._options, self._state.save()

    def __setstate__(self, state: object) -> None:
        match state:
            case (str(name), dict(options), bytes(saved)):
                Accumulator.__init__(self, name, **options)
                self._state = State(self._name, self._values, saved)
            case _:
                raise ValueError("cannot load the saved state: it is damaged, or comes from a newer version")
