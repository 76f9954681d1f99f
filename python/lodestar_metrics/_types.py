"""Names for what the public functions take and return."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

#: An array, a sequence, or a pandas, polars or pyarrow column or frame.
Data: TypeAlias = Any
Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
#: An average, or one value for each output or class. Options decide which, so callers may use it as either.
Score: TypeAlias = Any
Metric: TypeAlias = str | Callable[..., float]
#: None, a seed, or a numpy RandomState or Generator.
RandomState: TypeAlias = Any
#: A number, a bool or a string.
Label: TypeAlias = Any
#: Options take numpy's scalars too.
Flag: TypeAlias = bool | np.bool_
Integer: TypeAlias = int | np.integer[Any]
Real: TypeAlias = float | np.floating[Any] | np.integer[Any]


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
