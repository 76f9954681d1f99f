"""The columns that `evaluate` is asked for, a batch at a time, from arrays, frames and streams."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._errors import invalid_parameter
from ._input import Columns, is_sparse, library
from ._types import Array, Data


class ColumnNames(NamedTuple):
    """One column of `data`, or several as a matrix."""

    names: tuple[str, ...]
    is_matrix: bool = False


def column_names(frame: Any) -> list[Any] | None:
    """None unless it is a frame, and knows them."""
    if hasattr(frame, "collect_schema"):
        return list(frame.collect_schema().names())
    names = frame if isinstance(frame, Mapping) else getattr(frame, "column_names", None)
    names = getattr(frame, "columns", None) if names is None else names
    return None if names is None else list(names)


def wanted(given: Any, argument: str, data: Any) -> Any:
    """`ColumnNames` if `given` names columns of `data`, and else itself."""
    if isinstance(given, str):
        if data is None:
            raise invalid_parameter(f"{argument} names the column {given!r}, but there is no data")
        return ColumnNames((given,))
    if data is not None and isinstance(given, list | tuple) and given and all(type(x) is str for x in given):
        return given if _are_labels(given, data) else ColumnNames(tuple(given), is_matrix=True)
    return given


def _are_labels(strings: Sequence[str], data: Any) -> bool:
    """Whether strings are no names of columns: they repeat, or are no columns and one for each row."""
    if len(set(strings)) < len(strings):
        return True
    known = column_names(data)
    if not known or not _is_in_memory(data):
        return False
    return set(known).isdisjoint(strings) and len(strings) == length(data[known[0]])


def _is_in_memory(data: Any) -> bool:
    is_frame = bool(library(data.__class__)) and hasattr(data, "__len__") and not _core.is_lazy(data)
    return is_frame or isinstance(data, Mapping)


def keys(given: Any, argument: str, data: Any) -> list[tuple[Any, Any]]:
    """The name, or None, and the column of each key."""
    if given is None:
        return []
    if isinstance(given, np.ndarray):
        return [(None, column) for column in given.T] if given.ndim == 2 else [(None, given)]
    if isinstance(given, Mapping):
        return [(name, wanted(column, argument, data)) for name, column in given.items()]
    if isinstance(found := wanted(given, argument, data), ColumnNames):
        return [(name, ColumnNames((name,))) for name in found.names]
    if (names := column_names(given)) is not None:
        return [(name, given[name]) for name in names]
    if isinstance(given, list | tuple) and any(map(_is_column, given[:8])):
        return [key for each in given for key in keys(each, argument, data)]
    name = getattr(given, "name", None)
    return [(None if name == "" else name, given)]


def _is_column(item: Any) -> bool:
    return hasattr(item, "__len__") and not isinstance(item, str | bytes)


def check_known(columns: Iterable[Any], frame: Any) -> list[str]:
    """The names that `columns` need, each once."""
    needed = list(
        dict.fromkeys(name for each in columns if isinstance(each, ColumnNames) for name in each.names)
    )
    known = column_names(frame)
    if known is not None and (unknown := [name for name in needed if name not in known]):
        raise invalid_parameter(f"data has no column {unknown[0]!r}; its columns are {known!r:.300}")
    return needed


def taken(column: Any, frame: Any) -> Data:
    """The data that a wanted column stands for in one frame."""
    if not isinstance(column, ColumnNames):
        return column
    if not column.is_matrix:
        return frame[column.names[0]]
    if isinstance(frame, Mapping | _core.ArrowColumn):
        return Columns({name: frame[name] for name in column.names})
    return (frame.select if library(frame.__class__) == "pyarrow" else frame.__getitem__)(list(column.names))


def _frames(data: Any, needed: list[str]) -> Iterable[Any] | None:
    """The frames of a stream; None if `data` is in memory."""
    if hasattr(data, "collect_batches"):
        batches: Iterable[Any] = data.select(needed).collect_batches()
        return batches
    if data is None or _is_in_memory(data):
        return None
    if hasattr(data, "__arrow_c_stream__"):
        return _core.ArrowStream(data)
    if isinstance(data, Iterable) and not isinstance(data, str | bytes | np.ndarray):
        return data
    raise invalid_parameter(f"data must be a frame or a stream of them, not {type(data).__name__}")


def length(data: Data) -> int:
    if isinstance(data, Columns):
        return length(next(iter(data.values())))
    return int(data.shape[0]) if hasattr(data, "shape") else len(data)


def batches(columns: list[Any], data: Any) -> Iterator[list[Data]]:
    """The data of `columns`, of which some may be None, for one batch of rows after another."""
    needed = check_known(columns, data)
    frames = _frames(data, needed) if needed else None
    if frames is None:
        yield [taken(column, data) for column in columns]
        return
    local = [column for column in columns if column is not None and not isinstance(column, ColumnNames)]
    start = 0
    for frame in frames:
        if column_names(frame) is None:
            raise invalid_parameter(f"data must be a stream of frames, not of {type(frame).__name__}")
        check_known(columns, frame)
        rows = slice(start, start := start + length(frame[needed[0]]))
        yield [
            taken(each, frame) if each is None or isinstance(each, ColumnNames) else rows_of(each, rows)
            for each in columns
        ]
    if others := [length(column) for column in local if length(column) != start]:
        raise ValueError(f"an argument has {others[0]} rows, but data has {start}")


def rows_of(column: Data, rows: slice | Array) -> Data:
    by_position: Data = getattr(column, "iloc", column)
    return (column.tocsr() if is_sparse(column) else by_position)[rows]


def as_array(column: Data) -> Any:
    """Rows that a callable can be given a selection of. Missing entries may stand in it."""
    if isinstance(column, Columns):
        return np.column_stack(list(map(as_array, column.values())))
    if is_sparse(column):
        return column.tocsr()
    if hasattr(column, "__array__") or isinstance(column, list | tuple):
        return np.asarray(column)
    return _core.to_array(column, "y_true", True)


def selected(array: Any, rows: Array) -> Any:
    """Some rows of `as_array`, with the dtype that they have once missing entries are left out."""
    return np.array(array[rows].tolist()) if array.dtype == object else array[rows]
