"""Takes any container apart into what the core reads: arrays, plain lists and Arrow data."""

import sys
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._errors import invalid_parameter
from ._labels import Encoded, encoded_times, plain
from ._types import Array

#: What the core will read an argument as, and what the order of categories means, as it numbers them.
_NUMBERS, _LABELS, _SCALE = range(3)
_NO_ORDER, _LISTING_ORDER, _SCALE_ORDER = range(3)
_EPSILON = {"float16": 2.0**-10, "bfloat16": 2.0**-7, "float32": 2.0**-23}
#: A shorter pandas frame is copied faster than its columns are taken one by one.
_LONG_FRAME = 20_000


class Adapted(NamedTuple):
    """An argument that is more than an array."""

    #: An array, a list of adapted columns, or a tuple of the parts of compressed rows.
    values: Any
    #: If there are any, the values are positions in this list, and -1 is missing.
    categories: list[Any] | None = None
    order: int = _NO_ORDER
    #: The rows whose values mean nothing.
    missing: Array | None = None
    #: The precision of the type that the values were widened from.
    epsilon: float | None = None
    column_names: list[Any] | None = None


@lru_cache(64)
def library(kind: type) -> str:
    """The frame library that defines a type or one of its bases."""
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((package for package in packages if package in ("pandas", "polars", "pyarrow")), "")


def is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def is_arrow(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or hasattr(value, "__arrow_c_array__")


def numbers(value: Any, name: str) -> Array:
    """An array of numbers, for Python to work on."""
    array: Array = (
        value if type(value) is np.ndarray and value.dtype.kind in "fiub" else _core.to_array(value, name)
    )
    return array


def adapt(value: Any, name: str, role: int) -> Any:
    """An `Adapted`, an array, a list of strings or an exporter of Arrow data."""
    home = library(value.__class__)
    if home == "pandas" and hasattr(value, "ndim") and value.ndim:
        return (_of_pandas_frame if value.ndim == 2 else _of_pandas_column)(value, name, role)
    if home == "polars" and hasattr(value, "__array__"):
        return _of_polars(value, name, role)
    if home == "pyarrow" and hasattr(getattr(value, "type", None), "storage_type") and is_arrow(value):
        return _of_objects(value.to_pylist(), name, role)
    if is_arrow(value):
        return value
    if is_sparse(value):
        return _of_sparse(value, name)
    if isinstance(value, list | tuple):
        return _of_objects(list(value), name, role)
    array = _unwrapped(value)
    if array.ndim == 0:
        what = (
            "a 0-d array; give a single sample an axis with reshape(1)" if hasattr(value, "__array__") else ""
        )
        raise invalid_parameter(f"{name} must be an array or a sequence, not {what or type(value).__name__}")
    adapted = _of_array(array, name, role)
    is_widened = "bfloat16" in str(getattr(value, "dtype", "")) and not isinstance(adapted, Adapted)
    return Adapted(adapted, epsilon=_EPSILON["bfloat16"]) if is_widened else adapted


def _unwrapped(value: Any) -> Array:
    """The array in a tensor or any other wrapper."""
    if hasattr(value, "detach") and hasattr(value, "cpu"):
        value = value.detach().cpu()
    if hasattr(value, "float") and "bfloat16" in str(getattr(value, "dtype", "")):
        value = value.float()
    return value if isinstance(value, np.ma.MaskedArray) else np.asarray(value)


def _refuse(name: str, cause: str, bad: Array) -> ValueError:
    row, *column = np.unravel_index(np.argmax(bad), bad.shape)
    place = f"row {row}, column {column[0]}" if column and bad.shape[1] > 1 else f"position {row}"
    return ValueError(f"{name} contains {cause} at {place}")


def _native(array: Array) -> Array:
    """The same values in a byte order and an alignment that the core borrows."""
    dtype = array.dtype.newbyteorder("=")
    whole_strides = all(stride % dtype.itemsize == 0 for stride in array.strides)
    return array if dtype == array.dtype and array.flags.aligned and whole_strides else array.astype(dtype)


def _of_array(array: Array, name: str, role: int) -> Any:
    if array.ndim > 2:
        raise ValueError(f"{name} must have one or two axes, not {array.ndim}")
    if isinstance(array, np.ma.MaskedArray):
        mask, array = np.ma.getmaskarray(array), np.asarray(array.data)
        if mask.any() and array.ndim == 1 and array.dtype.kind in "iub":
            return Adapted(_native(array), missing=np.ascontiguousarray(mask))
        if mask.any():
            array = np.where(
                mask, np.array(np.nan, "f2") if array.dtype.kind in "fiub" else np.array(None), array
            )
    kind = array.dtype.kind
    if kind in "iub" or array.dtype.name in ("float32", "float64"):
        return _native(array)
    if kind == "c" and array.size:
        raise _refuse(name, "a complex number", array.imag != 0)
    if kind in "fc" or "float" in array.dtype.name:
        epsilon = _EPSILON.get(array.dtype.name)
        return Adapted(array.real.astype("f4" if array.itemsize < 4 else "f8"), epsilon=epsilon)
    if kind in "mM":
        return _of_times(array)
    column = array.reshape(-1) if array.shape[1:] == (1,) and role != _NUMBERS else array
    if kind == "U" and column.ndim == 1 and array.itemsize:
        return np.array(column, array.dtype.newbyteorder("="), order="C")
    return _of_objects(column.ravel().tolist(), name, role, column.shape)


def _of_times(times: Array, zoned: bool = False) -> Adapted:
    distinct, codes = np.unique(_native(times).view(np.int64), return_inverse=True)
    return _coded(
        codes.reshape(times.shape), encoded_times(distinct.view(times.dtype.newbyteorder("=")), zoned)
    )


def _coded(codes: Array, categories: list[Any], order: int = _NO_ORDER) -> Adapted:
    """Drops missing categories, and joins those that stand for one label."""
    if set(map(type, categories)) not in ({str}, {int}):
        labels = [item if isinstance(item, Encoded) else plain(item) for item in categories]
        places = {
            label: at for at, label in enumerate(dict.fromkeys(each for each in labels if each is not None))
        }
        if len(places) < len(labels):
            codes = np.array([*(places.get(label, -1) for label in labels), -1])[codes]
        categories = list(places)
    return Adapted(_native(codes), categories, order)


def _is_container(kind: type) -> bool:
    has_items = hasattr(kind, "__array__") or (hasattr(kind, "__len__") and hasattr(kind, "__getitem__"))
    return has_items and not issubclass(kind, str | bytes | np.generic | dict)


def _of_objects(items: list[Any], name: str, role: int, shape: tuple[int, ...] | None = None) -> Any:
    """Python objects, which fill `shape` row by row."""
    kinds, shape = set(map(type, items)), shape or (len(items),)
    if containers := set(filter(_is_container, kinds)):
        if len(shape) == 1 and containers == kinds and (stacked := _stacked(items, name)) is not None:
            return _of_array(stacked, name, role)
        items = [_unwrapped(item) if type(item) in containers else item for item in items]
        if any(np.ndim(item) for item in items):
            raise ValueError(
                f"{name} is not a rectangular array: its rows differ in length, or hold other rows"
            )
        items = [item[()] if isinstance(item, np.ndarray) else item for item in items]
        kinds = set(map(type, items))
    are_integers = all(
        issubclass(kind, int | np.integer | np.bool_) and kind is not np.timedelta64 for kind in kinds
    )
    if (
        len(shape) == 1
        and items
        and (kinds <= {str, type(None)} or (role != _NUMBERS and kinds <= {str, float}))
    ):
        return items if role != _NUMBERS or type(items[0]) is str else np.array(items, object).astype(str)
    if are_integers and items and (array := np.array(items)).dtype.kind in "iub":
        return array.reshape(shape)
    if role == _NUMBERS and all(
        hasattr(kind, "__float__") and not issubclass(kind, _NOT_REAL) for kind in kinds
    ):
        try:
            return np.array(items, np.float32 if kinds == {np.float32} else np.float64).reshape(shape)
        except (TypeError, ValueError, OverflowError):
            pass  # The way below names the item.
    if not all(kind.__hash__ for kind in kinds):
        raise _refuse(
            name, "an item that is no number or label", np.reshape([not x.__hash__ for x in items], shape)
        )
    places = {item: at for at, item in enumerate(dict.fromkeys(items))}
    adapted = _coded(
        np.fromiter(map(places.__getitem__, items), np.int64, len(items)).reshape(shape), list(places)
    )
    for at, label in enumerate(adapted.categories or ()):
        if not isinstance(label, str | float | Encoded) and not (
            isinstance(label, int) and abs(label) < 2**127
        ):
            raise _refuse(
                name, f"{label!r:.50}, which is no real number or usable label,", adapted.values == at
            )
    return adapted


_NOT_REAL = (str, bytes, complex, np.complexfloating, np.datetime64, np.timedelta64)


def _stacked(rows: list[Any], name: str) -> Array | None:
    """Rows or 0-d tensors as one array; None unless they are all alike."""
    are_plain = set(map(type, rows)) <= {list, tuple}
    try:
        # As objects, since numpy would spell out numbers beside strings, and round integers beside floats.
        if are_plain:
            return array if (array := np.array(rows, object)).ndim > 1 else None
        arrays = list(map(_unwrapped, rows))
        return np.ma.stack(arrays) if any(map(np.ma.is_masked, arrays)) else np.array(arrays)
    except ValueError:
        return None


def _of_pandas_column(value: Any, name: str, role: int) -> Any:
    if isinstance(value.dtype, np.dtype):
        return _of_array(np.asarray(value.values if hasattr(value, "index") else value), name, role)
    column = getattr(value, "array", value)
    if hasattr(column, "categories"):
        codes, categories = column.codes, column.categories
        if len(categories) > len(codes) and not (column.ordered and role == _SCALE):
            used, places = np.unique(np.r_[-1, codes], return_inverse=True)
            codes, categories = places[1:] - 1, categories[used[1:]]
        return _coded(codes, categories.tolist(), _SCALE_ORDER if column.ordered else _LISTING_ORDER)
    if isinstance(column, sys.modules["pandas"].arrays.ArrowExtensionArray):
        return adapt(column.__arrow_array__(), name, role)
    if getattr(column.dtype, "tz", None):
        return _of_times(column.tz_convert(None).to_numpy(), zoned=True)
    if hasattr(column.dtype, "numpy_dtype") and column.dtype.kind in "fiub":
        missing = column.isna()
        values = column.to_numpy(column.dtype.numpy_dtype, na_value=False if column.dtype.kind == "b" else 0)
        return Adapted(values, missing=missing) if missing.any() else values
    if hasattr(column, "to_dense"):
        return _of_array(np.asarray(column), name, role)
    codes, categories = column.factorize()
    return _coded(codes, categories.tolist())


def _of_pandas_frame(frame: Any, name: str, role: int) -> Adapted:
    names = frame.columns.tolist()
    if not names:
        return Adapted(np.empty((len(frame), 0)))
    if len(names) > 1 and (len(frame) < _LONG_FRAME or _is_one_block(frame)):
        array = frame.to_numpy() if _has_plain_numbers(frame) else None
        if array is not None and array.dtype.name in (
            "float32",
            "float64",
            "int64",
            "int32",
            "uint8",
            "bool",
        ):
            return Adapted(_native(array), column_names=names)
    return Adapted([_of_pandas_column(column, name, role) for _, column in frame.items()], column_names=names)


def _has_plain_numbers(frame: Any) -> bool:
    """If not, `to_numpy` may make numbers of nulls, or round integers."""
    dtypes = set(frame.dtypes.tolist())
    return len(dtypes) == 1 and isinstance(dtypes.pop(), np.dtype)


def _is_one_block(frame: Any) -> bool:
    """Whether the first and the last column are views of one array, as all then probably are."""
    first, last = (frame.iloc[:, at] for at in (0, -1))
    are_arrays = isinstance(first.dtype, np.dtype) and isinstance(last.dtype, np.dtype)
    return are_arrays and first.values.base is not None and first.values.base is last.values.base


def _of_polars(value: Any, name: str, role: int) -> Any:
    """As Arrow data, but for the types that polars exports in ways of its own."""
    if hasattr(value, "dtype"):
        is_own = type(value.dtype).__name__ in ("Int128", "UInt128", "Object")
        return _of_objects(value.to_list(), name, role) if is_own else value
    if not value.width:
        return np.empty((value.height, 0))
    if any(type(dtype).__name__ in ("Int128", "UInt128", "Object") for dtype in value.dtypes):
        return Adapted([_of_polars(column, name, role) for column in value], column_names=value.columns)
    return value


def _of_sparse(matrix: Any, name: str) -> Adapted:
    if matrix.ndim != 2 or matrix.shape[1] >= 2**32 or matrix.dtype.kind == "c":
        raise ValueError(f"{name} must be a real matrix with two axes and fewer than 2**32 columns")
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    indices = rows.indices.view(np.uint32) if rows.indices.dtype == np.int32 else rows.indices
    parts = zip((rows.indptr, indices, rows.data), (np.uintp, np.uint32, np.float64), strict=True)
    arrays = (np.require(part, dtype, ["C", "A"]) for part, dtype in parts)
    return Adapted((*arrays, rows.shape[1]), epsilon=_EPSILON.get(rows.dtype.name))
