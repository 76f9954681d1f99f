"""Turns Dask frames into blocks, through the optimiser that `.compute()` runs.

The optimiser drops unused columns and then reads several files as one partition, the more the fewer
columns are left. That changes the order in which a groupby, a merge or a shuffle gives its rows.
"""

from operator import getitem
from typing import Any

import dask.dataframe as dd
from dask.dataframe.dask_expr import new_collection
from dask.dataframe.dask_expr._expr import Blockwise, are_co_aligned
from dask.dataframe.dask_expr._groupby import GroupByBase
from dask.dataframe.dask_expr._merge import Merge
from dask.dataframe.dask_expr._reductions import Unique, ValueCounts
from dask.dataframe.dask_expr._shuffle import BaseSetIndexSortValues, ShuffleBase
from dask.dataframe.dask_expr.io.io import FusedIO
from dask.dataframe.dask_expr.io.parquet import ReadParquet
from dask.delayed import delayed

from .._types import Data

try:
    from dask._expr import optimize_until
except ImportError:  # Its home in Dask 2025.1.
    from dask.dataframe.dask_expr._expr import optimize_until


class _FusedAsGiven(FusedIO):  # type: ignore[misc]
    """A read whose partitions hold the listed files."""

    _parameters = ["_expr", "buckets"]  # noqa: RUF012

    @property
    def _fusion_buckets(self) -> Any:
        return self.operand("buckets")


def _reads(plan: Any) -> list[tuple[Any, Any, Any, list[list[int]]]]:
    """Each Parquet step of a plan: itself, its unfused read, its files, and those of each partition."""
    found = []
    for step in plan.find_operations((FusedIO, ReadParquet)):
        read = step.operand("_expr") if isinstance(step, FusedIO) else step
        if isinstance(read, ReadParquet):
            files = list(read._partitions)
            buckets = [[file] for file in files] if read is step else list(map(list, step._fusion_buckets))
            found.append((step, read, (str(read.path), *files), buckets))
    return found


def _as_tuple(*partitions: Data) -> tuple[Data, ...]:
    return partitions


def _origins(column: Any) -> set[str]:
    """The nearest steps that do more than change each partition by itself."""
    origins, pending, seen = set(), [column], set()
    while pending:
        if (step := pending.pop())._name in seen or step.ndim == 0:
            continue
        seen.add(step._name)
        if isinstance(step, Blockwise) and step.dependencies():
            pending += step.dependencies()
        else:
            origins.add(step._name)
    return origins


def are_siblings(first: Any, second: Any) -> bool:
    """Whether two expressions come, partition by partition, from one frame."""
    related = _origins(first) == _origins(second) or are_co_aligned(first, second)
    return bool(related and first.npartitions == second.npartitions)


def sibling_blocks(siblings: list[Data]) -> list[list[Any]]:
    """The blocks of each, from one shared plan, in the order of the first one's `.compute()`.

    Steps are not fused, so that one which another plan has too runs once, even if it is random.
    """
    if len(siblings) == 1:
        return [siblings[0].optimize(fuse=False).to_delayed(optimize_graph=False)]
    options = {"enforce_metadata": False, "transform_divisions": False, "align_dataframes": False}
    together = dd.map_partitions(_as_tuple, *siblings, meta=(None, object), **options).expr
    alone = {
        files: buckets for *_, files, buckets in _reads(optimize_until(siblings[0].expr, "tuned-logical"))
    }
    plan = optimize_until(together, "tuned-logical")
    for step, read, files, buckets in _reads(plan):
        if alone.get(files, buckets) != buckets:
            plan = plan.substitute(step, _FusedAsGiven(read, alone[files]))
    # If the optimiser gave each column its own copy of a shuffle, the copies need not agree.
    first, *others = plan.dependencies()
    is_shared = all(are_siblings(first, each) for each in others)
    partitions = new_collection(plan if is_shared else together).to_delayed(optimize_graph=False)
    return [[delayed(getitem)(partition, at) for partition in partitions] for at in range(len(siblings))]


def has_arbitrary_order(frame: Data) -> bool:
    """Whether Dask chooses the order of the rows, rather than the source or a sort."""

    def is_arbitrary(step: Any) -> bool:
        if isinstance(step, GroupByBase | Merge | ShuffleBase | Unique | ValueCounts):
            return True
        return not isinstance(step, BaseSetIndexSortValues) and any(
            map(is_arbitrary, step.dependencies()[:1])
        )

    return is_arbitrary(frame.expr)
