"""Python objects as labels, and labels as Python objects."""

import datetime
import enum
import math
import numbers
import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ._types import Array

_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9, "h": 3600 * 10**9}
_NANOSECONDS |= {"D": 86_400 * 10**9, "W": 7 * 86_400 * 10**9}
_ZONED = "dates with a time zone"
#: Without a time zone, and with one.
_EPOCHS = datetime.datetime(1970, 1, 1), datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_MICROSECOND = datetime.timedelta(microseconds=1)


class Encoded(NamedTuple):
    """A time as its nanoseconds, or an interval or a period as its two ends. `kind` is the core's."""

    kind: str
    ends: tuple[Any, ...]
    text: str = ""


def in_ticks(times: Array, zoned: bool = False) -> tuple[Array, Encoded]:
    """Whole numbers, and the tick that they count. Keeping the two apart, no time overflows."""
    if times.dtype.kind == "M" and np.datetime_data(times.dtype)[0] in ("Y", "M"):
        times = times.astype("M8[D]")
    unit, steps = np.datetime_data(times.dtype)
    if unit not in _NANOSECONDS and not np.isnat(times).all():
        raise ValueError(f"labels of dtype {times.dtype} are no whole number of nanoseconds")
    kind = "durations" if times.dtype.kind == "m" else _ZONED if zoned else "dates"
    ticks = np.require(times, times.dtype.newbyteorder("="), ["C", "A"]).view(np.int64)
    return ticks, Encoded(kind, (steps * _NANOSECONDS.get(unit, 0),))


def _of_time(item: Any) -> Encoded | None:
    zoned = getattr(item, "tzinfo", None) is not None
    if hasattr(item, "to_numpy"):  # pandas keeps nanoseconds, and gives an instant in UTC.
        item = item.to_numpy()
    if isinstance(item, np.generic):
        ticks, (kind, (tick,), _) = in_ticks(times := np.array([item]), zoned)
        return None if np.isnat(times[0]) else Encoded(kind, (int(ticks[0]) * tick,))
    if isinstance(item, datetime.datetime):
        kind, item = _ZONED if zoned else "dates", item - _EPOCHS[item.utcoffset() is not None]
    elif isinstance(item, datetime.date):
        kind, item = "dates", item - _EPOCHS[0].date()
    elif isinstance(item, datetime.time):
        kind, item = "durations", datetime.datetime.combine(_EPOCHS[0], item, None) - _EPOCHS[0]
    else:
        kind = "durations"
    return Encoded(kind, (item // _MICROSECOND * 1000,))


def _of_member(item: enum.Enum) -> Any:
    return value if isinstance(value := plain(item.value), str | int | float | Encoded) else item.name


def _of_decimal(item: Any) -> Any:
    is_whole = item.is_finite() and item == item.to_integral_value() and item.adjusted() < 38
    return None if item.is_nan() else int(item) if is_whole else float(item)


def _of_interval(item: Any) -> Encoded:
    of, ends = "numbers", (plain(item.left), plain(item.right))
    if isinstance(ends[0], Encoded):
        of, ends = ends[0].kind, ends[0].ends + ends[1].ends
    return Encoded(f"intervals of {of}, closed: {item.closed}", ends, str(item))


def _of_other(item: Any) -> Any:
    if item is np.ma.masked or item is getattr(sys.modules.get("pandas"), "NA", None):
        return None
    is_scalar = getattr(item, "ndim", None) == 0 and getattr(item, "dtype", object) != object  # noqa: E721
    return plain(item.item()) if is_scalar and not np.iscomplexobj(item) else item


@lru_cache(64)
def _reader(kind: type) -> Callable[[Any], Any]:
    def imported(module: str, name: str) -> Any:
        return getattr(sys.modules.get(module), name, ())

    readers: list[tuple[Any, Callable[[Any], Any]]] = [
        (enum.Enum, _of_member),
        (str, lambda item: item),
        (bytes, lambda item: item.decode("latin-1")),
        ((datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64), _of_time),
        ((bool, np.bool_), bool),
        (numbers.Integral, int),
        (imported("decimal", "Decimal"), _of_decimal),
        (numbers.Real, float),
        (imported("uuid", "UUID"), str),
        (imported("pandas", "Interval"), _of_interval),
        (
            imported("pandas", "Period"),
            lambda item: Encoded(f"periods of {item.freqstr}", (item.ordinal,) * 2, str(item)),
        ),
        (imported("pyarrow", "Scalar"), lambda item: plain(item.as_py())),
    ]
    return next((reader for base, reader in readers if issubclass(kind, base)), _of_other)


def plain(item: Any) -> Any:
    """The built-in number or string or the `Encoded` that an object stands for; None or NaN if it is missing.

    Anything else comes back as it is.
    """
    return _reader(item.__class__)(item)


def _times(kind: str, ticks: list[int]) -> Array:
    """In the coarsest usual unit that holds them all."""
    common = math.gcd(*ticks)
    unit = next(unit for unit in ("D", "s", "ms", "us", "ns") if common % _NANOSECONDS[unit] == 0)
    dtype = f"{'m' if kind == 'durations' else 'M'}8[{unit}]"
    return np.array([each // _NANOSECONDS[unit] for each in ticks], dtype)


def _decoded(kind: str, value: Any) -> Any:
    if isinstance(value, int):
        time = _times(kind, [value])[0]
        return time.astype("M8[us]").item().replace(tzinfo=datetime.UTC) if kind == _ZONED else time
    import pandas

    family, _, rest = kind.partition(" of ")
    if family == "periods":
        return pandas.Period(ordinal=value[0], freq=rest)
    of, _, closed = rest.partition(", closed: ")
    box = pandas.Timedelta if of == "durations" else pandas.Timestamp
    ends = (end if of == "numbers" else box(_decoded(of, end)) for end in value.tolist())
    return pandas.Interval(*ends, closed)


def label_array(items: list[Any]) -> Array:
    """The core's labels as an array, without rounding a large integer. A pair is a kind and its value."""
    kinds = {item[0] if isinstance(item, tuple) else type(item) for item in items}
    if kinds in ({"dates"}, {"durations"}):
        return _times(items[0][0], [ticks for _, ticks in items])
    if (kinds <= {str} or kinds <= {bool, int, float}) and (array := np.array(items)).tolist() == items:
        return array
    decoded = (_decoded(*item) if isinstance(item, tuple) else item for item in items)
    return np.fromiter(decoded, object, len(items))
