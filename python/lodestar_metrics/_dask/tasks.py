"""Tasks that keep their warnings for the caller, and merge in a tree."""

from collections.abc import Callable
from typing import Any, NamedTuple
from uuid import uuid4

from dask.delayed import delayed

from .. import _core
from .._errors import kept_warnings, warn

_FAN_IN = 8


class _Outcome(NamedTuple):
    """A task's value, and the warnings that the caller should see."""

    value: Any
    warnings: frozenset[tuple[str, bool]]


def _run(function: Callable[..., Any], place: str | None, *arguments: Any) -> _Outcome:
    """Runs on a worker, on the one thread that Dask gave the task."""
    earlier = [each.warnings for each in arguments if isinstance(each, _Outcome)]
    values = tuple(each.value if isinstance(each, _Outcome) else each for each in arguments)
    warnings: set[tuple[str, bool]] = set()
    outer = kept_warnings.set(warnings)
    try:
        value = _core.on_this_thread(function, values)
    except ValueError as error:
        if place:
            error.args = (f"{error}, in {place}",)
        raise
    finally:
        kept_warnings.reset(outer)
    return _Outcome(value, frozenset(warnings).union(*earlier))


def task(function: Callable[..., Any], *arguments: Any, place: str | None = None) -> Any:
    key = f"{function.__name__.strip('_')}-{uuid4().hex}"
    return delayed(_run)(function, place, *arguments, dask_key_name=key)


def tree(merge: Callable[..., Any], tasks: list[Any], *shared: Any) -> Any:
    while len(tasks) > 1:
        tasks = [task(merge, *shared, *tasks[at : at + _FAN_IN]) for at in range(0, len(tasks), _FAN_IN)]
    return tasks[0]


def merge_into_new(kind: Callable[[Any], Any], recipe: Any, *parts: Any) -> Any:
    """Into a new `kind(recipe)`, since a retried task reads its inputs again. None if any part is."""
    merged = kind(recipe)
    for part in parts:
        if part is None:
            return None
        merged.merge(part)
    return merged


def result(root: Any) -> Any:
    value, warnings = root.compute(optimize_graph=False)
    for message, undefined in sorted(warnings):
        warn(message, undefined)
    return value
