"""Exactly reproducible data for the hard inputs, and the check that their tests share.

Expected values come from exact arithmetic on the inputs' binary values, or from the documented contract.
"""

import lodestar_metrics as lm
import numpy as np


def check(name, args, expected, rtol=1e-12, atol=0.0, **options):
    found = getattr(lm, name)(*args, **options)
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=rtol, atol=atol)


def scrambled(n, salt):
    """Integers in [0, 1024) that depend on no library's generator."""
    state = np.arange(1 + 7919 * salt, 1 + 7919 * salt + n, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    state ^= state >> np.uint64(31)
    return (state * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(54)).astype(np.int64)


def squares(n=30, scale=1.0, offset=0.0, dtype=np.float64):
    """Points in three unit squares, scaled and then shifted, and their labels."""
    labels = np.arange(n) % 3
    corners = np.array([[0, 0], [2, 0.5], [0.5, 3]])
    points = corners[labels] + scrambled(2 * n, 1).reshape(n, 2) / 1024
    return (points * scale + offset).astype(dtype), labels


def fit(n=40, scale=1.0, offset=0.0, dtype=np.float64):
    """Targets in [0, 8) and slightly biased predictions, scaled and then shifted."""
    truth = scrambled(n, 2) / 128
    pair = np.array([truth, truth + (scrambled(n, 3) - 400) / 512])
    return tuple((pair * scale + offset).astype(dtype))


def tall_fit(offset=0.0):
    """400,000 float32 rows of two outputs, whose columns numpy sums naively."""
    return [np.tile(part.reshape(40, 2), (10_000, 1)) for part in fit(80, offset=offset, dtype=np.float32)]


def raters(n, classes=2):
    """Two labelings that are made to agree on about three rows in four."""
    first = scrambled(n, 4) % classes
    return first, np.where(scrambled(n, 5) < 768, first, scrambled(n, 6) % classes)
