"""Settings and fixtures for all tests."""

import os
import sys

import lodestar_metrics as lm
import numpy as np
import pytest

os.environ["MPLBACKEND"] = "agg"
pytest.register_assert_rewrite("fuzzed_evaluations", "fuzzing", "hard_cases")


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def _leave_no_trace():
    threads = lm.get_num_threads()
    yield
    lm.set_num_threads(threads)
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")
