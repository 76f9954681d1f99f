"""Turns whatever the core cannot borrow into arrays that it can. The core calls these functions."""

import datetime
import numbers as abstract
import sys
from functools import lru_cache
from typing import Any

import numpy as np

from ._errors import invalid_parameter
from ._types import Array

NUMPY_INTEGERS = np.integer, np.bool_
_POLARS_NUMBERS = {
    "Float32",
    "Float64",
    *(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)),
}
_EPSILON = {size: float(np.finfo(f"f{size}").eps) for size in (2, 4, 8)}


@lru_cache(64)
def _package(kind: type) -> str:
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((package for package in packages if package in ("pandas", "polars", "pyarrow")), "")


def _library(value: Any) -> str:
    """The package that defines the value's type or, for a subclass of a frame, its base."""
    return _package(value.__class__)


def unwrapped(value: Any) -> Any:
    """The array behind a column of plain numbers, or else the value."""
    if type(value).__name__ == "Series":
        library = _library(value)
        if library == "pandas" and type(array := value.values) is np.ndarray and array.dtype.kind in "fiub":
            return array
        if library == "polars" and type(value.dtype).__name__ in _POLARS_NUMBERS and not value.null_count():
            return value.to_numpy()
    return value


def is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def _refuse(name: str, cause: str, bad: Array) -> ValueError:
    row, *column = np.unravel_index(np.argmax(bad), bad.shape or (1,))
    place = f"row {row}, column {column[0]}" if column and bad.shape[1] > 1 else f"position {row}"
    return ValueError(f"{name} contains {cause} at {place}")


def _array(value: Any, name: str) -> Array:
    """A plain array with one or two axes."""
    if isinstance(value, np.ma.MaskedArray) and (mask := np.ma.getmaskarray(value)).any():
        raise _refuse(name, "a masked entry", mask)
    if is_sparse(value):
        raise invalid_parameter(f"{name} is a sparse matrix, but this metric needs dense data")
    try:
        array: Array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None
    if array.ndim == 0:
        raise invalid_parameter(f"{name} must be an array or a sequence, not {type(value).__name__}")
    if array.ndim > 2:
        raise ValueError(f"{name} must have one or two axes, not {array.ndim}")
    if array.dtype.kind == "c":
        raise (
            _refuse(name, "a complex number", array.imag != 0)
            if array.size
            else ValueError(f"{name} is empty")
        )
    if array.dtype.kind in "mM" and (missing := np.isnat(array)).any():
        raise _refuse(name, "a missing time", missing)
    return array


def _native(array: Array) -> Array:
    """The same values in a dtype and an alignment that the core borrows."""
    dtype = array.dtype.newbyteorder("=")
    if dtype.kind == "f" and dtype.itemsize not in (4, 8):
        dtype = np.dtype(np.float32 if dtype.itemsize == 2 else np.float64)
    whole_strides = all(stride % dtype.itemsize == 0 for stride in array.strides)
    return array if dtype == array.dtype and array.flags.aligned and whole_strides else array.astype(dtype)


def _epsilon(dtype: np.dtype[Any]) -> float:
    return _EPSILON.get(dtype.itemsize if dtype.kind == "f" else 8, _EPSILON[8])


def _real(item: Any) -> float | None:
    try:
        return None if isinstance(item, str | bytes | complex | np.complexfloating) else float(item)
    except (TypeError, ValueError, OverflowError):
        return None


def numbers(value: Any, name: str) -> tuple[Array, float]:
    """An array of numbers, and the precision of the dtype that they came in."""
    array = _array(value, name)
    if array.dtype.kind in "fiub":
        return _native(array), _epsilon(array.dtype)
    if isinstance(value, list | tuple) and array.dtype.kind in "SU":
        # numpy has spelled out the numbers too, which hides where the first string is.
        array = np.array(value, dtype=object)
    if array.dtype.kind != "O" and array.size:
        raise ValueError(f"{name} must hold numbers, not values of dtype {array.dtype}")
    if set(map(type, array.flat)) <= {float, int, bool}:
        try:
            return array.astype(np.float64), _EPSILON[8]
        except OverflowError:
            pass
    reals = np.frompyfunc(_real, 1, 1)(array)
    if (bad := np.equal(reals, np.array(None))).any():
        raise _refuse(name, f"{array[bad][0]!r}, which is missing or not a real number,", bad)
    return reals.astype(np.float64), _EPSILON[8]


def _categorical(value: Any) -> tuple[Array, list[Any]] | None:
    """Codes and categories, if the column's own library has them or finds them faster. Missing is -1."""
    # Scalars and lazy frames come from these libraries too.
    library = _library(value) if hasattr(value, "__array__") else ""
    if library == "pandas" and value.ndim == 1:
        column = getattr(value, "array", value)
        if hasattr(column, "categories"):
            return column.codes, column.categories.tolist()
        if column.dtype.kind in "OU" and not isinstance(value.dtype, np.dtype):
            codes, categories = column.factorize()
            return codes, categories.tolist()
    elif library == "polars" and not value.dtype.is_numeric():
        polars = sys.modules["polars"]
        if value.dtype == polars.String:
            categories = value.unique().drop_nulls()
            value = value.cast(polars.Enum(categories))
        if value.dtype == polars.Enum:
            return value.to_physical().to_numpy(), value.dtype.categories.to_list()
        if value.dtype == polars.Categorical:
            categories = value.unique().drop_nulls()
            return _categorical(value.cast(polars.Enum(categories.cast(polars.String))))
    elif library == "pyarrow" and str(value.type).startswith(("dictionary", "string", "large_string")):
        column = value.dictionary_encode()
        column = column.unify_dictionaries().combine_chunks() if hasattr(column, "chunks") else column
        categories = column.dictionary.to_pylist()
        if len(set(categories) - {None}) == len(categories):
            return column.indices.to_numpy(zero_copy_only=False), categories
    return None


def _column_names(value: Any) -> list[Any] | None:
    names = getattr(value, "column_names" if _library(value) == "pyarrow" else "columns", None)
    return None if names is None or not _library(value) else list(names)


def _nanoseconds(times: Array, name: str) -> list[int]:
    """Integers that are equal for equal times in any unit, and cannot overflow."""
    if times.dtype.kind == "M" and np.datetime_data(times.dtype)[0] in ("Y", "M"):
        times = times.astype("M8[D]")
    unit, steps = np.datetime_data(times.dtype)
    if unit not in ("W", "D", "h", "m", "s", "ms", "us", "ns"):
        raise ValueError(f"{name} has the dtype {times.dtype}, which is no whole number of nanoseconds")
    tick = steps * int(np.ones((), f"m8[{unit}]").astype("m8[ns]").astype(np.int64))
    return [ticks * tick for ticks in times.astype(np.int64).tolist()]


def labels(value: Any, name: str) -> tuple[Array, list[Any] | None]:
    """An array of labels, or of positions in the list of categories that comes with it."""
    names = _column_names(value) if hasattr(value, "shape") and len(value.shape) == 2 else None
    if names is not None and len(names) == 1:
        value, names = value[names[0]], None
    if names is None and (coded := _categorical(value)):
        return _native(coded[0]), coded[1]
    array = _array(value, name)
    if isinstance(value, list | tuple) and array.dtype.kind not in "iub":
        # numpy would round large integers beside floats, and spell out numbers beside strings.
        array = np.array(value, dtype=object)
    if array.dtype.kind in "fiub":
        return _native(array), None
    if array.ndim == 2 and array.shape[1] != 1:
        return numbers(array, name)[0], None
    if array.dtype.kind in "mM":
        times, codes = np.unique(array.reshape(-1), return_inverse=True)
        return codes, _nanoseconds(times, name)
    is_text = array.dtype.kind == "U" and array.dtype.itemsize > 0
    return np.array(array.reshape(-1), dtype=array.dtype.newbyteorder("=") if is_text else object), None


def _is_from(module: str, kind: str, item: Any) -> bool:
    return module in sys.modules and isinstance(item, getattr(sys.modules[module], kind))


def plain_scalar(item: Any) -> bool | int | float | str | None:
    """The built-in number that an object equals, or text that sorts as dates and UUIDs do."""
    if _is_from("uuid", "UUID", item):
        return str(item)
    if isinstance(item, datetime.date) and item == item:  # pandas' missing time is a date too.
        if isinstance(item, datetime.datetime) and item.tzinfo:
            item = item.astimezone(datetime.UTC)
        return str(item)
    if _is_from("decimal", "Decimal", item) and item.is_finite():
        return int(item) if item == item.to_integral_value() and item.adjusted() < 40 else float(item)
    if isinstance(item, np.bool_):
        return bool(item)
    if isinstance(item, abstract.Integral):
        return int(item)
    return float(item) if isinstance(item, abstract.Real) else None


def label_array(items: list[Any]) -> Array:
    """Labels as an array, without rounding a large integer."""
    array = np.array(items)
    return array if array.tolist() == items else np.array(items, dtype=object)


def sparse_parts(value: Any, name: str) -> tuple[Array, Array, Array, int, float] | None:
    """Row starts, column indices, values, width and precision of a scipy sparse matrix."""
    if not is_sparse(value):
        return None
    if value.ndim != 2 or value.shape[1] >= 2**32 or value.dtype.kind == "c":
        raise ValueError(f"{name} must be a real matrix with two axes and fewer than 2**32 columns")
    rows = value.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    indices = rows.indices.view(np.uint32) if rows.indices.dtype == np.int32 else rows.indices
    return (
        np.require(rows.indptr, np.uintp, ["C", "A"]),
        np.require(indices, np.uint32, ["C", "A"]),
        np.require(rows.data, np.float64, ["C", "A"]),
        rows.shape[1],
        _epsilon(rows.dtype),
    )


def sparse_rows(parts: tuple[Array, Array, Array], shape: tuple[int, int], dtype: Any) -> Any:
    """Compressed rows in the scipy type that scikit-learn is set to return."""
    import scipy.sparse

    settings = sys.modules["sklearn"].get_config() if "sklearn" in sys.modules else {}
    as_array = settings.get("sparse_interface") == "sparray"
    return (scipy.sparse.csr_array if as_array else scipy.sparse.csr_matrix)(parts, shape=shape, dtype=dtype)


def check_columns(first: Any, second: Any, names: tuple[str, str]) -> None:
    """Refuse two frames whose columns would be paired by position against their names."""
    if len(getattr(first, "shape", ())) != 2:
        return
    ours, theirs = _column_names(first), _column_names(second)
    if ours and theirs and ours != theirs and len(ours) == len(theirs) and set(ours) == set(theirs):
        at = next(index for index, (a, b) in enumerate(zip(ours, theirs, strict=True)) if a != b)
        raise ValueError(
            f"{names[0]} and {names[1]} have the same columns in a different order: "
            f"column {at} is {ours[at]!r} in one and {theirs[at]!r} in the other"
        )
