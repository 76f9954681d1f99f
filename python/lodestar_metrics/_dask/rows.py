"""Cuts Dask collections, and local data beside them, into batches of the same rows.

Rows come in the order that `.compute()` gives, and pair by position. Where that order is Dask's own
choice, arguments from different plans pair by their pandas index.
"""

import sys
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from math import isnan
from typing import Any, NamedTuple
from uuid import uuid4

import dask
import numpy as np
from dask.delayed import Delayed, delayed
from dask.highlevelgraph import HighLevelGraph

from .._core import is_lazy
from .._input import is_sparse
from .._sources import length, rows_of
from .._types import Array, Data
from .shuffles import disk_shuffles, in_sequence, order_varies

_REMEDY = "Pass them as lazy columns of one frame, or persist that frame and take both from the result"
_UNREPEATABLE = (
    "cannot pair the rows of {} and {}: Dask's disk shuffle gives another row order on each run, and no "
    f"unique index tells which rows belong together. {_REMEDY}"
)


class Batch(NamedTuple):
    """One piece of each argument, and where they stand, for messages."""

    pieces: list[Any]
    place: str


def _is_frame(data: Data) -> bool:
    return hasattr(data, "map_partitions")


def _has_index(data: Data) -> bool:
    return hasattr(data, "iloc") or (_is_frame(data) and hasattr(data._meta, "iloc"))


def _has_arbitrary_order(data: Data) -> bool:
    if not _is_frame(data):
        return False
    from .frames import has_arbitrary_order

    return has_arbitrary_order(data)


def _known_lengths(data: Data) -> list[int] | None:
    if not is_lazy(data):
        return [length(data)]
    return None if _is_frame(data) or any(map(isnan, data.chunks[0])) else list(data.chunks[0])


def _as_declared(block: Data, rows: int, *empty_blocks: Data) -> Data:
    for each, declared in [(block, rows), *((each, 0) for each in empty_blocks)]:
        if length(each) != declared:
            raise ValueError(
                f"a block of a Dask array has {length(each)} rows, but its chunks declare {declared}. "
                "Correct the chunks where the array is made, or call compute_chunk_sizes()"
            )
    return block


def _array_blocks(data: Data) -> list[Any]:
    """Not optimised, so that arrays with a step in common run it once."""
    if not hasattr(data, "numblocks") or data.ndim not in (1, 2):
        raise ValueError("a Dask argument must be a frame, a column, or an array with one or two axes")
    if data.ndim == 2 and data.numblocks[1] > 1:
        data = data.rechunk({1: -1})
    blocks = list(data.to_delayed(optimize_graph=False).ravel())
    if (declared := _known_lengths(data)) is None:
        return blocks
    # No batch reads a block that is declared empty, so the longest block checks those too.
    empty = [block for block, rows in zip(blocks, declared, strict=True) if not rows]
    longest = declared.index(max(declared))
    return [
        delayed(_as_declared)(block, declared[at], *(empty if at == longest else []))
        for at, block in enumerate(blocks)
    ]


def _families(arguments: list[Data]) -> list[list[int]]:
    """The arguments' positions, with those of one Dask frame's columns together."""
    families: list[list[int]] = []
    for at, data in enumerate(arguments):
        related = []
        if _is_frame(data):
            from .frames import are_siblings

            framed = (family for family in families if _is_frame(arguments[family[0]]))
            related = [family for family in framed if are_siblings(arguments[family[0]].expr, data.expr)]
        if related:
            related[0].append(at)
        elif data is not None:
            families.append([at])
    return families


def _blocks(arguments: list[Data]) -> dict[int, list[Any]]:
    """Delayed blocks of whole rows for each lazy argument, by its position."""
    blocks: dict[int, list[Any]] = {}
    for family in _families(arguments):
        if _is_frame(first := arguments[family[0]]):
            from .frames import sibling_blocks

            blocks.update(zip(family, sibling_blocks([arguments[at] for at in family]), strict=True))
        elif is_lazy(first):
            blocks[family[0]] = _array_blocks(first)
    return blocks


def _lengths(arguments: list[Data], blocks: dict[int, list[Any]]) -> dict[int, list[int]]:
    known = {at: _known_lengths(data) for at, data in enumerate(arguments) if data is not None}
    counted = {at: own or list(map(delayed(length), blocks[at])) for at, own in known.items()}
    return dict(dask.compute(counted, optimize_graph=False)[0])


def lengths(data: Data) -> list[int]:
    """The rows of each block. Where Dask does not know them, this takes a pass over the data."""
    return _known_lengths(data) or _lengths([data], _blocks([data]))[0]


def _is_row_count(index: Any) -> bool:
    """Whether the index only numbers the rows from 0, as after a merge or `reset_index`."""
    return (
        index.names == [None]
        and len(index) > 1
        and index.equals(sys.modules["pandas"].RangeIndex(len(index)))
    )


def _in_order_of(leader: Data, piece: Data, names: tuple[str, str], required: bool) -> Data:
    """`piece` with its rows matched to the leader's by index, if the indexes identify rows."""
    wanted, own = leader.index, piece.index
    comparable = wanted.names == own.names and not (_is_row_count(wanted) or _is_row_count(own))
    if comparable and wanted.is_unique and own.is_unique:
        positions = own.get_indexer(wanted)
        if (positions >= 0).all():
            return piece.iloc[positions]
    if required:
        raise ValueError(_UNREPEATABLE.format(*names))
    if comparable and any(wanted.names) and not wanted.equals(own):
        raise ValueError(
            f"cannot pair the rows of {names[0]} and {names[1]}: Dask chose their order, and pairing "
            f"by position would join different values of the index {list(wanted.names)}. {_REMEDY}"
        )
    return piece


def _unrepeatable(families: list[list[int]], blocks: dict[int, list[Any]], same_cuts: bool) -> set[int]:
    """The arguments whose order may differ from another's by chance. Pins the order in `blocks` if it can."""
    shuffles = [disk_shuffles(blocks[first]) if first in blocks else {} for first, *_ in families]
    if all(each == shuffles[0] for each in shuffles):
        return set()
    if same_cuts and all(sorted(each.values()) == sorted(shuffles[0].values()) for each in shuffles):
        blocks.update({at: in_sequence(own) for at, own in blocks.items()})
        return set()
    return {at for at, own in blocks.items() if order_varies(own)}


def by_block(arguments: list[Data]) -> list[Batch] | None:
    """Pairs blocks by number, if that may save counting their rows. Each task must compare their lengths."""
    given = [data for data in arguments if data is not None]
    if not all(map(is_lazy, given)) or all(_known_lengths(data) for data in given):
        return None
    blocks, unrelated = _blocks(arguments), len(_families(arguments)) > 1
    if unrelated and (any(map(_has_arbitrary_order, given)) or any(map(disk_shuffles, blocks.values()))):
        return None
    counts = set(map(len, blocks.values()))
    if len(counts) > 1:
        return None
    return [
        Batch(
            [blocks[at][index] if at in blocks else None for at in range(len(arguments))],
            f"partition {index}",
        )
        for index in range(counts.pop())
    ]


def cut(arguments: list[Data], names: list[str]) -> dict[tuple[int, int], list[Any]]:
    """The pieces of the arguments, by the rows at which they start and stop."""
    blocks, families = _blocks(arguments), _families(arguments)
    starts = {at: [0, *accumulate(own)] for at, own in _lengths(arguments, blocks).items()}
    for at, own in starts.items():
        if own[-1] != starts[0][-1]:
            raise ValueError(f"{names[at]} has {own[-1]} rows, but {names[0]} has {starts[0][-1]}")
    unrepeatable = _unrepeatable(families, blocks, all(own == starts[0] for own in starts.values()))
    for at in unrepeatable:
        for family in families:
            if at not in family and not all(_has_index(arguments[each]) for each in (at, *family)):
                raise ValueError(_UNREPEATABLE.format(names[at], names[family[0]]))
    indexed = [family for family in families if all(_has_index(arguments[at]) for at in family)]
    by_index = unrepeatable or any(map(_has_arbitrary_order, arguments))
    followers = [at for family in indexed[1:] for at in family] if by_index else []

    def piece(at: int, start: int, stop: int) -> Any:
        if at not in blocks:
            return held(rows_of(arguments[at], slice(start, stop))) if at in starts else None
        index = min(bisect_right(starts[at], start), len(blocks[at])) - 1
        first, end = starts[at][index : index + 2]
        block, rows = blocks[at][index], slice(start - first, stop - first)
        return block if (first, end) == (start, stop) else delayed(rows_of)(block, rows)

    def pieces(start: int, stop: int) -> list[Any]:
        found = [piece(at, start, stop) for at in range(len(arguments))]
        for at in followers:
            leader = indexed[0][0]
            pair = held((names[leader], names[at]))
            found[at] = delayed(_in_order_of)(found[leader], found[at], pair, bool(unrepeatable))
        return found

    spans = list(pairwise(sorted(set().union(*starts.values())))) or [(0, 0)]
    return {span: pieces(*span) for span in spans}


def by_row(arguments: list[Data], names: list[str]) -> list[Batch]:
    """Cuts wherever any argument has a boundary, so that no block is copied or joined to another."""
    return [
        Batch(pieces, f"the chunk from row {start}") for (start, _), pieces in cut(arguments, names).items()
    ]


def aligned(arguments: list[Data], names: list[str]) -> list[Data]:
    """Stand-ins whose rows stay paired when `whole`, `subset` or `by_row` takes them one at a time.

    Each is a Dask array in name only: its blocks are the argument's own, frames included.
    """
    from dask.array import Array as BlockList

    lazy = list(filter(is_lazy, arguments))
    if not any(_is_frame(data) or disk_shuffles(_array_blocks(data)) for data in lazy):
        return arguments
    spans = cut(arguments, names)

    def stand_in(at: int) -> Data:
        name, blocks = f"aligned-{uuid4().hex}", [pieces[at] for pieces in spans.values()]
        layer = {(name, index): block.key for index, block in enumerate(blocks)}
        graph = HighLevelGraph.from_collections(name, layer, blocks)
        return BlockList(graph, name, (tuple(stop - start for start, stop in spans),), dtype=object)

    # Rows follow the index of the first argument that has one, so local data in first place never moves.
    return [
        stand_in(at) if is_lazy(data) or (at and _has_index(data)) else data
        for at, data in enumerate(arguments)
    ]


def held(value: Any) -> Any:
    """A local value as a task's argument, which Dask neither hashes nor searches."""
    return delayed(value, traverse=False, pure=False)


def joined(*blocks: Data) -> Data:
    if hasattr(blocks[0], "iloc"):
        return sys.modules["pandas"].concat(blocks)
    if is_sparse(blocks[0]):
        return sys.modules["scipy.sparse"].vstack(blocks, format="csr")
    return (np.ma if any(map(np.ma.isMaskedArray, blocks)) else np).concatenate(blocks)


def whole(data: Data) -> Any:
    """All rows as one delayed value, joined on a worker."""
    if isinstance(data, Delayed):
        return data
    return delayed(joined)(*_blocks([data])[0]) if is_lazy(data) else held(data)


def _cells(block: Data, rows: Array, columns: Array | None) -> Data:
    return rows_of(block, rows) if columns is None else rows_of(rows_of(block, rows).T, columns).T


def in_each_block(rows: Array, starts: list[int]) -> Iterator[Array]:
    """Those of some sorted rows that each block has, counted from its own first row."""
    return (rows[slice(*np.searchsorted(rows, span))] - span[0] for span in pairwise(starts))


def subset(data: Data, rows: Array, *, square: bool = False) -> Any:
    """`whole` for some sorted rows of lazy data or an array and, if `square`, the same columns."""
    blocks, starts = _blocks([data])[0] if is_lazy(data) else [held(data)], [0, *accumulate(lengths(data))]
    chosen, columns = zip(blocks, in_each_block(rows, starts), strict=True), held(rows if square else None)
    return delayed(joined)(*(delayed(_cells)(block, own, columns) for block, own in chosen))
