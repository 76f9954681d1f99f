"""The rows that are not noise, chunk by chunk, for scores that take several passes.

A shuffled frame may order the rows of a chunk differently in each pass. So every pass reads a chunk's
labels beside it, and only what is true in any order is kept between passes.
"""

from itertools import accumulate
from typing import Any

import numpy as np

from .. import _core
from .._distances import indexable
from .._request import Request
from .._types import Array, Data, Label
from .rows import by_row, held, in_each_block, joined, whole
from .tasks import result, task

#: Points, and the number of each one's cluster.
Chunk = tuple[Any, Array]


def _numbering(noise_label: Label, labels: Data, *pieces: Data) -> list[tuple[Array, Array]]:
    """For each piece, the clusters of the whole that it has, in its own order, and their rows in it."""
    codes, start, found = _core.cluster_codes(None, labels, noise_label), 0, []
    for own in (_core.cluster_codes(None, piece, noise_label) for piece in pieces):
        sizes = np.bincount(own[own >= 0])
        clusters = np.zeros(len(sizes), np.uint32)
        clusters[own[own >= 0]] = codes[start : start + len(own)][own >= 0]
        found.append((clusters, sizes))
        start += len(own)
    return found


def _members(X: Data, labels: Data, noise_label: Label, clusters: Array) -> Chunk:
    own, X = _core.cluster_codes(X, labels, noise_label), indexable(X)
    kept = np.flatnonzero(own >= 0)
    return X if len(kept) == len(own) else X[kept], clusters[own[kept]]


def _chosen(chunk: Chunk, rows: Array) -> Chunk:
    return chunk[0][rows], chunk[1][rows]


def _joined(*chunks: Chunk) -> Chunk:
    return joined(*(points for points, _ in chunks)), np.concatenate([codes for _, codes in chunks])


class Members:
    """`chunks` are tasks that give a `Chunk`, `starts` their first members, and `sizes` cluster sizes."""

    def __init__(self, asked: Request) -> None:
        X, labels, noise_label = asked.x, asked.labels, asked.noise_label
        if not _core.is_lazy(labels):
            labels, noise_label = _core.cluster_codes(None, labels, noise_label), -1
        batches, noise = by_row([X, labels], ["X", "labels"]), held(noise_label)
        numbering = result(task(_numbering, noise, whole(labels), *(batch.pieces[1] for batch in batches)))
        clusters, sizes = map(np.concatenate, zip(*numbering, strict=True))
        self.sizes: list[int] = np.bincount(clusters, sizes).astype(int).tolist()
        self.starts = [0, *accumulate(int(sizes.sum()) for _, sizes in numbering if len(sizes))]
        self.chunks = [
            task(_members, *batch.pieces, noise, held(clusters), place=batch.place)
            for batch, (clusters, _) in zip(batches, numbering, strict=True)
            if len(clusters)
        ]

    def sample(self, members: Array) -> Any:
        """A task that gives some increasing members as one `Chunk`."""
        rows = map(held, in_each_block(members, self.starts))
        return task(_joined, *(task(_chosen, *pair) for pair in zip(self.chunks, rows, strict=True)))
