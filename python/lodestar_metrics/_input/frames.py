"""The columns and frames of pandas, polars and pyarrow."""

import sys
from functools import lru_cache
from typing import Any, cast

import numpy as np

from .._labels import in_ticks
from .._types import Array
from .arrays import (
    FEATURES,
    LABELS,
    LISTING_ORDER,
    NUMBERS,
    SCALE,
    SCALE_ORDER,
    Adapted,
    coded,
    of_array,
)

#: The dtypes that the core borrows.
_NUMBERS = np.typecodes["AllInteger"] + "?fd"
#: A shorter pandas frame is copied faster than its columns are taken one by one.
_LONG_FRAME = 20_000
#: The same, for a frame of several dtypes, which must be converted as well.
_LONG_MIXED_FRAME = 2_000
#: A polars frame of fewer rows and more columns than these is quicker to copy than to borrow.
_SHORT_POLARS_FRAME = 1_000
_FEW_COLUMNS = 32


class Columns(dict[str, Any]):
    """Columns by name, to be read as one matrix."""


@lru_cache(64)
def library(kind: type) -> str:
    """The frame library that defines a type or one of its bases."""
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((package for package in packages if package in ("pandas", "polars", "pyarrow")), "")


def is_arrow(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")


def _is_numeric(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.char in _NUMBERS


def _are_plain_numbers(categories: Any, role: int) -> bool:
    """Whether a column is read sooner, and to the same effect, as the numbers that its codes stand for."""
    if not (_is_numeric(categories.dtype) and len(categories)):
        return False
    return role in (FEATURES, NUMBERS) or (
        role == LABELS and len(categories) > 256 and categories.is_monotonic_increasing
    )


def of_pandas_column(value: Any, name: str, role: int) -> Any:
    if isinstance(dtype := value.dtype, np.dtype):
        return np.asarray(value.values) if dtype.char in _NUMBERS else of_array(np.asarray(value), name)
    column = getattr(value, "array", value)
    if hasattr(column, "categories"):
        codes, categories = column.codes, column.categories
        if _are_plain_numbers(categories, role):
            values, missing = categories.values[codes], codes < 0
            return Adapted(values, missing=missing) if missing.any() else values
        if len(categories) > len(codes) and not (column.ordered and role == SCALE):
            used, places = np.unique(np.r_[-1, codes], return_inverse=True)
            codes, categories = places[1:] - 1, categories[used[1:]]
        return coded(codes, categories.tolist(), SCALE_ORDER if column.ordered else LISTING_ORDER)
    if isinstance(column, sys.modules["pandas"].arrays.ArrowExtensionArray):
        return of_pyarrow(column.__arrow_array__(), name, role)
    if getattr(column.dtype, "tz", None):
        return Adapted(*in_ticks(column.tz_convert(None).to_numpy(), zoned=True))
    if hasattr(column.dtype, "numpy_dtype") and column.dtype.kind in "fiub":
        missing = column.isna()
        values = column.to_numpy(column.dtype.numpy_dtype, na_value=False if column.dtype.kind == "b" else 0)
        return Adapted(values, missing=missing) if missing.any() else values
    if hasattr(column, "to_dense"):
        return of_array(np.asarray(column), name)
    codes, categories = column.factorize()
    return coded(codes, categories.tolist())


def of_pandas_frame(frame: Any, name: str, role: int) -> Adapted:
    rows, width = frame.shape
    if not width:
        return Adapted(np.empty((rows, 0)))
    values: Any = _as_one_array(frame) if width > 1 else None
    if values is None:
        values = [of_pandas_column(column, name, role) for _, column in frame.items()]
    return Adapted(values, column_names=None if role == FEATURES else frame.columns.tolist())


def _as_one_array(frame: Any) -> Array | None:
    """None if the columns are better read one by one, as they must be if one is no number or has a null."""
    # `frame.dtypes` takes ten times as long as the rest of a small call, and does not show what is one array.
    blocks = getattr(getattr(frame, "_mgr", None), "blocks", ())
    if len(blocks) != 1 and (not blocks or len(frame) >= _LONG_FRAME):
        return None
    dtypes = [block.dtype for block in blocks]
    stored = [getattr(dtype, "numpy_dtype", dtype) for dtype in dtypes]
    if not all(map(_is_numeric, stored)):
        return None
    if len(set(dtypes)) == 1 and isinstance(dtypes[0], np.dtype):
        return cast(Array, frame.to_numpy())
    if len(frame) >= _LONG_MIXED_FRAME:
        return None
    # A null becomes NaN, and a large integer is rounded. Neither passes the test.
    array = frame.to_numpy(np.float64, na_value=np.nan)
    return array.astype(np.result_type(*stored), copy=False) if (np.abs(array) < 2**53).all() else None


def _is_polars_only(dtype: Any) -> bool:
    """Whether polars exports it in a way of its own."""
    kind = type(dtype).__name__
    return (
        _is_polars_only(dtype.inner) if kind in ("List", "Array") else kind in ("Int128", "UInt128", "Object")
    )


def of_polars(value: Any, name: str, role: int) -> Any:
    if (dtype := getattr(value, "dtype", None)) is not None:
        return value.to_list() if _is_polars_only(dtype) else value
    dtypes = set(value.dtypes)
    if any(map(_is_polars_only, dtypes)):
        return Adapted([of_polars(column, name, role) for column in value], column_names=value.columns)
    if len(dtypes) == 1 and value.height < _SHORT_POLARS_FRAME and value.width > _FEW_COLUMNS:
        (dtype,) = dtypes
        if dtype.is_integer() or dtype.is_float():
            # A null would come as NaN.
            array = value.to_numpy()
            if array.dtype.kind != "f" or (array.dtype.char in "fd" and not np.isnan(array).any()):
                return Adapted(array, column_names=value.columns)
    return value if value.width else np.empty((value.height, 0))


def _is_rare(kind: type) -> bool:
    """Whether it is one of pyarrow's types that the core does not read, such as an extension."""
    rare = ("RunEndEncodedType", "Decimal256Type", "ListViewType", "LargeListViewType")
    return hasattr(kind, "storage_type") or kind.__name__ in rare


def of_pyarrow(value: Any, name: str, role: int) -> Any:
    if hasattr(value, "column_names") and any(map(_is_rare, set(map(type, value.schema.types)))):
        return Adapted(
            [of_pyarrow(each, name, role) for each in value.columns], column_names=value.column_names
        )
    kind = getattr(value, "type", None)
    if getattr(kind, "extension_name", "").startswith("pandas."):
        return of_pandas_column(value.to_pandas(), name, role)
    return value.to_pylist() if _is_rare(type(kind)) else value
