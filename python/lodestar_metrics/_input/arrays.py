"""Arrays, tensors, sparse matrices and lists of objects."""

import enum
import sys
from contextlib import suppress
from datetime import date
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from .._labels import Encoded, in_ticks, plain
from .._types import Array

#: What the core will read an argument as, and what the order of categories means, as it numbers them.
FEATURES, NUMBERS, LABELS, SCALE = range(4)
NO_ORDER, LISTING_ORDER, SCALE_ORDER = range(3)
_EPSILON = {"float16": 2.0**-10, "bfloat16": 2.0**-7, "float32": 2.0**-23}
_NOT_REAL = (str, bytes, complex, np.complexfloating, np.datetime64, np.timedelta64)


class Adapted(NamedTuple):
    """An argument that is more than an array."""

    #: An array, a list of adapted columns, or a tuple of the parts of compressed rows.
    values: Any
    #: A list that the values are positions in, -1 being missing; or the tick of time that they count.
    categories: list[Any] | Encoded | None = None
    order: int = NO_ORDER
    #: The rows whose values mean nothing.
    missing: Array | None = None
    #: The precision of the type that the values were widened from.
    epsilon: float | None = None
    column_names: list[Any] | None = None


def is_sparse(value: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(value))


def of_sparse(matrix: Any, name: str) -> Adapted:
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


def _is_torch_bfloat16(value: Any) -> bool:
    return hasattr(value, "float") and "bfloat16" in str(getattr(value, "dtype", ""))


def _unwrapped(value: Any) -> Any:
    if hasattr(value, "detach") and hasattr(value, "cpu"):
        value = value.detach().cpu()
    return np.asanyarray(value.float() if _is_torch_bfloat16(value) else value)


def of_tensor(value: Any, name: str) -> Any:
    """The array in a tensor or any other wrapper; None if it has no axis."""
    try:
        array = _unwrapped(value)
    except ValueError as error:
        raise ValueError(f"{name} is a {type(value).__name__}, which is not one array: {error}") from error
    return of_array(array, name, _is_torch_bfloat16(value)) if array.ndim else None


def _refuse(name: str, cause: str, bad: Array) -> ValueError:
    row, *column = np.unravel_index(np.argmax(bad), bad.shape)
    place = f"row {row}, column {column[0]}" if column and bad.shape[1] > 1 else f"position {row}"
    return ValueError(f"{name} contains {cause} at {place}")


def of_array(array: Array, name: str, was_bfloat16: bool = False) -> Any:
    if array.ndim > 2:
        raise ValueError(f"{name} must have one or two axes, not {array.ndim}")
    mask, array, kind = getattr(array, "_mask", None), np.asarray(array), array.dtype.kind
    if mask is not None and mask.any():
        if array.ndim == 1 and kind in "iub":
            return Adapted(array, missing=np.ascontiguousarray(mask))
        blank = np.array(np.nan, "f2") if kind in "fiub" else np.array(None, kind if kind in "mM" else object)
        return of_array(np.where(mask, blank, array), name)
    if kind in "iub" or array.dtype.char in "fd":
        return Adapted(array, epsilon=_EPSILON["bfloat16"]) if was_bfloat16 else array
    if not array.size:
        return np.empty(array.shape)
    if kind == "c":
        raise _refuse(name, "a complex number", array.imag != 0)
    if "float" in array.dtype.name:
        widened = array.astype("f4" if array.itemsize < 4 else "f8")
        return Adapted(widened, epsilon=_EPSILON.get(array.dtype.name))
    if kind in "mM" and array.size > len(array):
        raise ValueError(f"{name} must hold numbers in each of its columns, not times")
    if kind in "mM":
        return Adapted(*in_ticks(array.ravel()))
    if kind == "U" and array.size == len(array) and array.itemsize:
        return np.array(array.ravel(), array.dtype.newbyteorder("="))
    return (array.ravel() if array.size == len(array) else array).tolist()


def coded(codes: Array, categories: list[Any], order: int = NO_ORDER) -> Adapted:
    """Drops missing categories, and joins those that stand for one label."""
    kinds = set(map(type, categories))
    if kinds not in ({str}, {int}) and not (kinds == {float} and not np.isnan(categories).any()):
        labels = list(map(plain, categories))
        categories = list(dict.fromkeys(label for label in labels if label is not None and label == label))
        if len(categories) < len(labels):
            places = {label: at for at, label in enumerate(categories)}
            codes = np.array([*(places.get(label, -1) for label in labels), -1])[codes]
    return Adapted(codes, categories, order)


def _is_container(kind: type) -> bool:
    has_items = hasattr(kind, "__array__") or (hasattr(kind, "__len__") and hasattr(kind, "__getitem__"))
    return has_items and not issubclass(kind, str | bytes | np.generic | dict | enum.Enum)


def _stacked(rows: list[Any], kinds: set[type]) -> Array | None:
    """Rows or 0-d tensors as one array; None unless they are all alike."""
    with suppress(ValueError):
        arrays = rows if kinds == {np.ndarray} else list(map(_unwrapped, rows))
        return np.ma.stack(arrays) if np.ma.MaskedArray in kinds else np.array(arrays)
    return None


def of_objects(items: list[Any], name: str, role: int, shape: tuple[int, ...] | None = None) -> Any:
    """Python objects that the core could not read, which fill `shape` row by row."""
    kinds = set(map(type, items))
    if containers := set(filter(_is_container, kinds)):
        # Not through numpy, which would spell out numbers beside strings, and round integers beside floats.
        if not shape and kinds <= {list, tuple} and len(set(map(len, items))) == 1:
            return of_objects(list(chain.from_iterable(items)), name, role, (len(items), len(items[0])))
        if not shape and containers == kinds and (rows := _stacked(items, kinds)) is not None:
            if rows.dtype != object or rows.ndim > 2:
                return of_array(rows, name, all(map(_is_torch_bfloat16, items)))
            return of_objects(rows.ravel().tolist(), name, role, rows.shape)
        items = [_unwrapped(item)[()] if type(item) in containers else item for item in items]
        if any(getattr(item, "ndim", 0) for item in items):
            raise ValueError(f"{name} is not rectangular: its rows differ in length, or hold other rows")
        kinds = set(map(type, items))
    shape = shape or (len(items),)
    is_typed = all(issubclass(kind, np.generic) and not issubclass(kind, np.flexible) for kind in kinds)
    if is_typed and len(set(map(attrgetter("dtype"), items))) <= 1:
        return of_array(np.array(items).reshape(shape), name)
    if kinds == {date} and len(items) == shape[0]:
        days = np.fromiter(map(date.toordinal, items), np.int64, len(items)) - date(1970, 1, 1).toordinal()
        return of_array(days.view("M8[D]"), name)
    are_integers = all(issubclass(kind, int | np.integer | np.bool_) for kind in kinds)
    if are_integers and (array := np.array(items)).dtype.kind in "iub":
        return array.reshape(shape)
    are_real = all(hasattr(kind, "__float__") and not issubclass(kind, _NOT_REAL) for kind in kinds)
    if role in (FEATURES, NUMBERS) and are_real:
        with suppress(TypeError, ValueError, OverflowError):  # The way below names the item.
            return np.array(items, np.float64).reshape(shape)
    if not all(kind.__hash__ for kind in kinds):
        unhashable = np.reshape([not item.__hash__ for item in items], shape)
        raise _refuse(name, "an item that is no number or label", unhashable)
    places = {item: at for at, item in enumerate(dict.fromkeys(items))}
    codes = np.fromiter(map(places.__getitem__, items), np.int64, len(items))
    adapted = coded(codes.reshape(shape), list(places))
    for at, label in enumerate(adapted.categories or ()):
        if not (abs(label) < 2**127 if isinstance(label, int) else isinstance(label, str | float | Encoded)):
            cause = f"{label!r:.50}, which is no real number or usable label,"
            raise _refuse(name, cause, adapted.values == at)
    return adapted
