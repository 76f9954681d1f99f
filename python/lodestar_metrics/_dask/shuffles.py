"""Dask's disk shuffle, its default without a cluster, orders rows as its tasks happen to run."""

from collections import Counter
from copy import copy
from itertools import pairwise
from typing import Any

import dask
import numpy as np
from dask.base import tokenize
from dask.delayed import Delayed, delayed
from dask.highlevelgraph import HighLevelGraph, MaterializedLayer

from .._types import Data


def _graph(blocks: list[Any]) -> Any:
    return HighLevelGraph.from_collections("blocks", {}, blocks)


def _is_named(key: Any, prefix: str) -> bool:
    return isinstance(key, tuple) and key[0].startswith(prefix)


def disk_shuffles(blocks: list[Any]) -> dict[str, int]:
    """The name of each disk shuffle behind the blocks, and how many partitions it takes in."""
    layers = (layer for layer in _graph(blocks[:1]).layers.values() if isinstance(layer, MaterializedLayer))
    keys = {key for layer in layers for key in layer if _is_named(key, "shuffle-partition-")}
    return Counter(key[0] for key in keys)


def _after(earlier: None, result: None) -> None:
    """Makes one task wait for another."""


def in_sequence(blocks: list[Any], step: int = 1) -> list[Any]:
    """The same blocks, with each shuffle taking its partitions first to last, or with -1 last to first."""
    tasks = dict(_graph(blocks))
    for name, count in disk_shuffles(blocks).items():
        for earlier, later in pairwise(range(count)[::step]):
            tasks[name, later] = (_after, (name, earlier), tasks[name, later])
    for key in [key for key in tasks if _is_named(key, "zpartd-")]:
        store = copy(tasks[key][0])
        store.buffer = False  # A buffer that spills puts later rows first.
        tasks[key] = (store,)
    layer = f"in-sequence-{blocks[0].key}"
    graph = HighLevelGraph.from_collections(layer, tasks)
    return [Delayed(block.key, graph, layer=layer) for block in blocks]


def _digest(block: Data) -> str:
    return str(tokenize(np.asarray(block)))


def order_varies(blocks: list[Any]) -> bool:
    """Whether a shuffle's timing shows in the blocks. After a sort without ties, it does not."""
    if not disk_shuffles(blocks):
        return False
    forward, backward = (
        dask.compute(*map(delayed(_digest), in_sequence(blocks, step)), optimize_graph=False)
        for step in (1, -1)
    )
    return bool(forward != backward)
