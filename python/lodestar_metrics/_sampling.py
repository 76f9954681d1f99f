"""The options that say which rows to draw, and how many."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from ._errors import invalid_parameter
from ._types import RandomState


def generator(random_state: RandomState) -> Any:
    """The numpy generator that scikit-learn would use."""
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**32:
        return np.random.RandomState(int(random_state))
    if random_state is not None and not hasattr(random_state, "permutation"):
        raise invalid_parameter(
            f"random_state must be None, a 32-bit seed or a generator, not {random_state!r}"
        )
    return np.random if random_state is None else random_state


def seed(random_state: RandomState) -> int:
    """A seed for the core's generator."""
    source = generator(random_state)
    if random_state is None:
        # The same draws as from `bytes`, which takes a fifth of a small estimate.
        low, high = source.get_bit_generator().random_raw(2).tolist()
        return int(high << 32 | low) % 2**64
    return int.from_bytes(source.bytes(8), "little")


def checked_size(sample_size: int) -> int:
    if not isinstance(sample_size, Integral) or sample_size < 1:
        raise invalid_parameter(f"sample_size must be an integer of at least 1, not {sample_size!r}")
    return min(int(sample_size), 2**32)


def checked_tolerance(tolerance: float) -> float:
    if not isinstance(tolerance, Real) or not tolerance > 0:
        raise invalid_parameter(f"tolerance must be a positive number, not {tolerance!r}")
    return float(tolerance)
