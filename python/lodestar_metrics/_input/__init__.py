"""Takes any container apart into what the core reads: arrays, plain lists and Arrow data."""

from typing import Any

import numpy as np

from .. import _core
from .._errors import invalid_parameter
from .._types import Array
from .arrays import Adapted, is_sparse, of_objects, of_sparse, of_tensor
from .frames import Columns, is_arrow, library, of_pandas_column, of_pandas_frame, of_polars, of_pyarrow

__all__ = ["Adapted", "Columns", "adapt", "is_arrow", "is_sparse", "library", "numbers"]


def numbers(value: Any, name: str) -> Array:
    """An array of numbers, for Python to work on."""
    return value if type(value) is np.ndarray and value.dtype.kind in "fiub" else _core.to_array(value, name)


def adapt(value: Any, name: str, role: int) -> Any:
    """An `Adapted`, an array, an exporter of Arrow data, or a list for the core to read afresh."""
    home = library(value.__class__)
    if home == "pandas" and getattr(value, "ndim", None):
        return (of_pandas_frame if value.ndim == 2 else of_pandas_column)(value, name, role)
    if isinstance(value, Columns):
        plain = (list, _core.ArrowColumn)
        columns = [each if type(each) in plain else adapt(each, name, role) for each in value.values()]
        return Adapted(columns, column_names=list(value))
    if is_arrow(value):
        return of_pyarrow(value, name, role) if home == "pyarrow" else of_polars(value) if home else value
    if is_sparse(value):
        return of_sparse(value, name)
    if isinstance(value, list | tuple):
        return of_objects(list(value), name, role) if type(value) is list else list(value)
    if (adapted := of_tensor(value, name)) is not None:
        return adapted
    is_array = hasattr(value, "__array__")
    what = "a 0-d array; give a single sample an axis with reshape(1)" if is_array else type(value).__name__
    raise invalid_parameter(f"{name} must be an array or a sequence, not {what}")
