"""The level is fixed when a process starts, so each one gets a process."""

from pathlib import Path

import pytest
from lodestar_metrics import _core
from processes import python


@pytest.mark.parametrize("level", [level for level in _core.simd_levels() if level != _core.simd_level()])
def test_kernels_at_another_level(level):
    kernels = Path(__file__).with_name("test_kernels.py")
    assert "[100%]" in python("-m", "pytest", "-q", "-p", "no:cacheprovider", kernels, LODESTAR_SIMD=level)
