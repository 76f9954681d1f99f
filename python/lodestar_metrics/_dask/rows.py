"""Cuts Dask collections, and local data beside them, into batches of the same rows."""

import sys
from bisect import bisect_right
from itertools import accumulate, pairwise
from math import isnan
from typing import Any, NamedTuple

import dask
import numpy as np
from dask.delayed import Delayed, delayed

from .._core import is_lazy
from .._input import is_sparse
from .._types import Array, Data


class Batch(NamedTuple):
    """One piece of each argument, and where they stand, for messages."""

    pieces: list[Any]
    place: str


def _is_frame(data: Data) -> bool:
    return hasattr(data, "map_partitions")


def _blocks(data: Data) -> list[Any]:
    """Delayed blocks of whole rows.

    Optimising one argument alone would repeat the steps that it shares with another. If one of
    those is a shuffle, their rows would no longer line up.
    """
    if _is_frame(data):
        return list(data.to_delayed(optimize_graph=False))
    if not hasattr(data, "numblocks") or data.ndim not in (1, 2):
        raise ValueError("a Dask argument must be a frame, a column, or an array with one or two axes")
    if data.ndim == 2 and data.numblocks[1] > 1:
        data = data.rechunk({1: -1})
    return list(data.to_delayed(optimize_graph=False).ravel())


def length(data: Data) -> int:
    """The rows of local data."""
    return int(data.shape[0]) if hasattr(data, "shape") else len(data)


def _known_lengths(data: Data) -> list[int] | None:
    if not is_lazy(data):
        return [length(data)]
    return None if _is_frame(data) or any(map(isnan, data.chunks[0])) else list(data.chunks[0])


def lengths(data: Data) -> list[int]:
    """The rows of each block. Where Dask does not know them, this takes a pass over the data."""
    known = _known_lengths(data)
    return list(dask.compute(*map(delayed(length), _blocks(data)))) if known is None else known


def _rows(block: Data, rows: slice | Array) -> Data:
    indexer: Data = block.tocsr() if is_sparse(block) else getattr(block, "iloc", block)
    return indexer[rows]


def by_block(arguments: list[Data]) -> list[Batch] | None:
    """Pairs blocks unseen, if that may save counting their rows. Each task must check their lengths."""
    given = [data for data in arguments if data is not None]
    if not all(map(is_lazy, given)) or all(_known_lengths(data) for data in given):
        return None
    blocks = [None if data is None else _blocks(data) for data in arguments]
    counts = {len(each) for each in blocks if each}
    if len(counts) > 1:
        return None
    return [Batch([each and each[at] for each in blocks], f"partition {at}") for at in range(counts.pop())]


def by_row(arguments: list[Data], names: list[str]) -> list[Batch]:
    """Cuts wherever any argument has a boundary, so that no block is copied or joined to another."""
    starts = {at: [0, *accumulate(lengths(data))] for at, data in enumerate(arguments) if data is not None}
    for at, own in starts.items():
        if own[-1] != starts[0][-1]:
            raise ValueError(f"{names[at]} has {own[-1]} rows, but {names[0]} has {starts[0][-1]}")
    blocks = {at: _blocks(arguments[at]) for at in starts if is_lazy(arguments[at])}

    def piece(at: int, start: int, stop: int) -> Any:
        if at not in blocks:
            return held(_rows(arguments[at], slice(start, stop))) if at in starts else None
        index = min(bisect_right(starts[at], start), len(blocks[at])) - 1
        first, end = starts[at][index : index + 2]
        block, rows = blocks[at][index], slice(start - first, stop - first)
        return block if (first, end) == (start, stop) else delayed(_rows)(block, rows)

    spans = list(pairwise(sorted(set().union(*starts.values())))) or [(0, 0)]
    return [
        Batch([piece(at, *span) for at in range(len(arguments))], f"the chunk from row {span[0]}")
        for span in spans
    ]


def held(value: Any) -> Any:
    """A local value as a task's argument, which Dask neither hashes nor searches."""
    return delayed(value, traverse=False, pure=False)


def _joined(*blocks: Data) -> Data:
    if hasattr(blocks[0], "iloc"):
        return sys.modules["pandas"].concat(blocks)
    if is_sparse(blocks[0]):
        return sys.modules["scipy.sparse"].vstack(blocks)
    return (np.ma if any(map(np.ma.isMaskedArray, blocks)) else np).concatenate(blocks)


def whole(data: Data) -> Any:
    """All rows as one delayed value, joined on a worker."""
    if isinstance(data, Delayed):
        return data
    return delayed(_joined)(*_blocks(data)) if is_lazy(data) else held(data)


def _cells(block: Data, rows: Array, columns: Array | None) -> Data:
    return _rows(block, rows) if columns is None else _rows(_rows(block, rows).T, columns).T


def subset(data: Data, rows: Array, *, square: bool = False) -> Any:
    """`whole` for some sorted rows of lazy data or an array and, if `square`, the same columns."""
    blocks, starts = _blocks(data) if is_lazy(data) else [held(data)], [0, *accumulate(lengths(data))]
    chosen = (rows[slice(*np.searchsorted(rows, span))] - span[0] for span in pairwise(starts))
    columns = held(rows if square else None)
    return delayed(_joined)(
        *(delayed(_cells)(block, own, columns) for block, own in zip(blocks, chosen, strict=True))
    )
