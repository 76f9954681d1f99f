"""Exceptions and warnings. Once scikit-learn is imported, ours are also instances of its own."""

import sys
import warnings
from contextvars import ContextVar
from functools import cache
from typing import Any


class InvalidParameterError(ValueError, TypeError):
    """An option is out of range or of the wrong type."""


class ZeroWeightError(ValueError, ZeroDivisionError):
    """Weights sum to zero, so that no weighted average exists."""


class UndefinedMetricWarning(UserWarning):
    """A formula has no value for this data, and a convention stands in."""


_SKLEARN_HOMES: dict[type, str] = {
    InvalidParameterError: "sklearn.utils._param_validation",
    UndefinedMetricWarning: "sklearn.exceptions",
}


@cache
def _joined(ours: type, theirs: type) -> type:
    def reduce(self: BaseException) -> tuple[Any, ...]:
        return _instance, (ours, *self.args)

    return type(ours.__name__, (ours, theirs), {"__module__": "lodestar_metrics", "__reduce__": reduce})


def _instance(ours: type, message: str) -> Any:
    theirs = getattr(sys.modules.get(_SKLEARN_HOMES[ours]), ours.__name__, None)
    return (_joined(ours, theirs) if theirs else ours)(message)


def invalid_parameter(message: str) -> InvalidParameterError:
    error: InvalidParameterError = _instance(InvalidParameterError, message)
    return error


#: Inside a Dask task, the warnings for its caller: their messages, and whether a metric is undefined.
kept_warnings: ContextVar[set[tuple[str, bool]] | None] = ContextVar("kept_warnings", default=None)


def warn(message: str, undefined: bool = False, category: type[Warning] = UserWarning) -> None:
    """Warn at the first frame outside this package."""
    if (kept := kept_warnings.get()) is not None:
        return kept.add((message, undefined))
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == __package__:
        frame, level = frame.f_back, level + 1
    warning = _instance(UndefinedMetricWarning, message) if undefined else category(message)
    warnings.warn(warning, stacklevel=level)
