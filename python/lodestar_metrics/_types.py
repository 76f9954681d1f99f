"""Names for what the public functions take and return."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

#: An array, a sequence, or a pandas, polars or pyarrow column or frame.
type Data = Any
type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]
#: An average, or one value for each output or class. Options decide which, so callers may use it as either.
type Score = Any
type Metric = str | Callable[..., float]
#: None, a seed, or a numpy RandomState or Generator.
type RandomState = Any
#: A number, a bool or a string.
type Label = Any
#: Options take numpy's scalars too.
type Flag = bool | np.bool_
type Integer = int | np.integer[Any]
type Real = float | np.floating[Any] | np.integer[Any]


class Design(NamedTuple):
    """The fields of the crate's `Design`. A callable's metric has no name and options."""

    metrics: list[tuple[str, Any]]
    models: int
    baseline: int | None
    keys: int
    omit_missing: bool
    resamples: Any
    confidence: Any
    seed: int
