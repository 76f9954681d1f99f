"""Takes any container apart into what the core reads: arrays, plain lists and Arrow data."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from .. import _core
from .._errors import invalid_parameter
from .._types import Array
from .arrays import Adapted, is_sparse, of_objects, of_sparse, of_tensor
from .frames import Columns, is_arrow, library, of_pandas_column, of_pandas_frame, of_polars, of_pyarrow

__all__ = ["Columns", "is_sparse", "library", "numbers"]


@lru_cache(64)
def is_lazy_type(kind: type) -> bool:
    """Whether it is one of Dask's collections. Wrappers such as xarray's always have `__dask_graph__`."""
    return hasattr(kind, "to_delayed")


def numbers(value: Any, name: str) -> Array:
    """An array of numbers, for Python to work on."""
    return value if type(value) is np.ndarray and value.dtype.kind in "fiub" else _core.to_array(value, name)


@lru_cache(64)
def adapter(kind: type) -> Callable[[Any, str, int], Any]:
    """The function that takes apart a value of this type, given its name and role.

    That gives an `Adapted`, an array, an exporter of Arrow data, or a list for the core to read afresh.
    """
    home = library(kind)
    if home == "pandas" and hasattr(kind, "ndim") and hasattr(kind, "__array__"):
        return of_pandas_frame if hasattr(kind, "columns") else of_pandas_column
    if home in ("polars", "pyarrow") and is_arrow(kind):
        return of_polars if home == "polars" else of_pyarrow
    return _of_columns if issubclass(kind, Columns) else _of_other


def _of_columns(named: Columns, name: str, role: int) -> Adapted:
    plain = (list, _core.ArrowColumn)
    columns = [
        each if type(each) in plain else adapter(each.__class__)(each, name, role) for each in named.values()
    ]
    return Adapted(columns, column_names=list(named))


def _of_other(value: Any, name: str, role: int) -> Any:
    if is_arrow(value):
        return value
    if is_sparse(value):
        return of_sparse(value, name)
    if isinstance(value, list | tuple):
        return of_objects(list(value), name, role) if type(value) is list else list(value)
    if (adapted := of_tensor(value, name)) is not None:
        return adapted
    is_array = hasattr(value, "__array__")
    what = "a 0-d array; give a single sample an axis with reshape(1)" if is_array else type(value).__name__
    raise invalid_parameter(f"{name} must be an array or a sequence, not {what}")
