"""Python objects as labels, and labels as Python objects."""

import datetime
import enum
import math
import numbers
import sys
from typing import Any, NamedTuple

import numpy as np

from ._types import Array

_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "m": 60 * 10**9, "h": 3600 * 10**9}
_NANOSECONDS |= {"D": 86_400 * 10**9, "W": 7 * 86_400 * 10**9}
_ZONED = "dates with a time zone"


class Encoded(NamedTuple):
    """A time as its nanoseconds, or an interval or a period as its two ends. `kind` is the core's."""

    kind: str
    ends: tuple[Any, ...]
    text: str = ""


def _is_from(module: str, kind: str, item: Any) -> bool:
    return module in sys.modules and isinstance(item, getattr(sys.modules[module], kind))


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


def _encoded_time(item: Any) -> Encoded | None:
    zoned = isinstance(item, datetime.datetime) and item.tzinfo is not None
    if isinstance(item, datetime.time):
        item = datetime.datetime.combine(datetime.date.min, item, None) - datetime.datetime.min
    if hasattr(item, "to_numpy"):  # pandas keeps nanoseconds, and gives an instant in UTC.
        item = item.to_numpy()
    elif zoned:
        item = item.astimezone(datetime.UTC).replace(tzinfo=None)
    time = np.array([np.timedelta64(item) if "delta" in type(item).__name__ else np.datetime64(item)])
    ticks, (kind, (tick,), _) = in_ticks(time, zoned)
    return None if np.isnat(time[0]) else Encoded(kind, (int(ticks[0]) * tick,))


def plain(item: Any) -> Any:
    """The built-in number or string or the `Encoded` that an object stands for; None or NaN if it is missing.

    Anything else comes back as it is.
    """
    if isinstance(item, enum.Enum):
        return value if isinstance(value := plain(item.value), str | int | float | Encoded) else item.name
    if isinstance(item, str | bytes):
        return item.decode("latin-1") if isinstance(item, bytes) else item
    if isinstance(item, datetime.date | datetime.time | datetime.timedelta | np.datetime64 | np.timedelta64):
        return _encoded_time(item)
    if isinstance(item, bool | np.bool_):
        return bool(item)
    if isinstance(item, numbers.Integral):
        return int(item)
    if _is_from("decimal", "Decimal", item):
        is_whole = item.is_finite() and item == item.to_integral_value() and item.adjusted() < 38
        return None if item.is_nan() else int(item) if is_whole else float(item)
    if isinstance(item, numbers.Real):
        return float(item)
    if _is_from("uuid", "UUID", item):
        return str(item)
    if _is_from("pandas", "Interval", item):
        of, ends = "numbers", (plain(item.left), plain(item.right))
        if isinstance(ends[0], Encoded):
            of, ends = ends[0].kind, ends[0].ends + ends[1].ends
        return Encoded(f"intervals of {of}, closed: {item.closed}", ends, str(item))
    if _is_from("pandas", "Period", item):
        return Encoded(f"periods of {item.freqstr}", (item.ordinal,) * 2, str(item))
    if _is_from("pyarrow", "Scalar", item):
        return plain(item.as_py())
    if item is np.ma.masked or item is getattr(sys.modules.get("pandas"), "NA", None):
        return None
    is_scalar = getattr(item, "ndim", None) == 0 and getattr(item, "dtype", object) != object  # noqa: E721
    return plain(item.item()) if is_scalar and not np.iscomplexobj(item) else item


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
