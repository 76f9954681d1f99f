"""A metric as users name it, and the one call that computes it."""

import numbers
import sys
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._errors import invalid_parameter
from ._types import Data

_DEFAULTS: dict[str, Any] = {}
#: What metrics call an argument of scores or probabilities.
SCORE_NAMES = ("y_score", "y_proba", "y_prob", "pred_decision")


def score[T](name: str, first: Data, second: Data, weights: Data = None, options: Any = _DEFAULTS) -> T:  # type: ignore[type-var]
    """The metric called `name`, here or on Dask's workers. The caller's annotation types the result."""
    value: T = _core.score(name, options, first, second, weights)
    if value is NotImplemented:
        value = import_module("._dask.metrics", __package__).score([(name, options)], first, second, weights)
    return value


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise invalid_parameter(f"{name} must be True or False, not {value!r}")
    return bool(value)


def table_presenter(eps: Any = None, sparse: Any = False, dtype: Any = np.int64) -> Callable[[Any], Any]:
    if eps is None and sparse is False and dtype is np.int64:
        return _core.Table.dense
    is_sparse, dtype = _flag("sparse", sparse), np.dtype(dtype)
    if eps is not None and (is_sparse or not (isinstance(eps, numbers.Real) and 0 <= float(eps) < np.inf)):
        raise invalid_parameter(f"eps must be finite and at least 0, or None if sparse, not {eps!r}")

    def present(table: _core.Table) -> Any:
        if not is_sparse:
            dense = table.dense().astype(dtype, copy=False)
            return dense if eps is None else dense + float(eps)
        import scipy.sparse

        settings = sys.modules["sklearn"].get_config() if "sklearn" in sys.modules else {}
        is_array = settings.get("sparse_interface") == "sparray"
        kind = scipy.sparse.csr_array if is_array else scipy.sparse.csr_matrix
        return kind(*table.compressed(), dtype=dtype)

    return present


def report_presenter(output_dict: Any = False, target_names: Data = None) -> Callable[[_core.Report], Any]:
    return (
        (lambda report: report.dict(target_names)) if _flag("output_dict", output_dict) else _core.Report.text
    )


def _as_it_is(value: Any) -> Any:
    return value


class Named(NamedTuple):
    """One of this package's functions, with options."""

    name: str
    options: dict[str, Any]

    def split(self) -> tuple[tuple[str, dict[str, Any]], Callable[[Any], Any]]:
        """The core's metric, and a function that presents its value as the other options say."""
        if self.name == "contingency_matrix":
            options = dict(self.options)
            present = table_presenter(
                **{key: options.pop(key) for key in ("eps", "sparse", "dtype") if key in options}
            )
        elif self.name == "classification_report":
            options = dict(self.options)
            present = report_presenter(options.pop("output_dict", False), options.get("target_names"))
        else:
            return (self.name, self.options), _as_it_is
        return (self.name, options), present

    def __str__(self) -> str:
        options = ", ".join(f"{key}={value!r}" for key, value in self.options.items())
        return f"{self.name}({options})" if options else self.name


@cache
def _functions() -> dict[str, Any]:
    public = {
        name: each
        for name, each in vars(sys.modules[__package__]).items()
        if name.islower() and callable(each)
    }
    return {name: each for name, each in public.items() if each.__module__.partition(".")[0] == __package__}


def named(metric: Any) -> Named | None:
    """None unless `metric` is one of this package's functions, its name, or a `functools.partial` of it."""
    options: dict[str, Any] = {}
    while isinstance(metric, partial) and not metric.args:
        metric, options = metric.func, metric.keywords | options
    name = metric if isinstance(metric, str) else getattr(metric, "__name__", "")
    function = _functions().get(name)
    return Named(name, options) if function and (name is metric or metric is function) else None


def by_title(metrics: Any) -> dict[Any, Any]:
    """A dict of metrics as it is, or a list under their names, with options where names repeat."""
    if not isinstance(metrics, (list, tuple)):
        return dict(metrics)
    names = list(map(_name, metrics))
    if len(set(names)) < len(names):
        names = [
            name if names.count(name) == 1 else str(Named(name, getattr(metric, "keywords", {})))
            for name, metric in zip(names, metrics, strict=True)
        ]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise invalid_parameter(f"two metrics are called {min(repeated)}; give them names in a dict")
    return dict(zip(names, metrics, strict=True))


def _name(metric: Any) -> str:
    function = getattr(metric, "func", metric)
    return function if isinstance(function, str) else getattr(function, "__name__", None) or repr(function)
