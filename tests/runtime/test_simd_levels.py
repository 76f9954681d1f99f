"""The level is fixed when a process starts, so each one gets a process."""

import pickle
import sys
from functools import cache
from inspect import signature
from pathlib import Path

import numpy as np
import pytest
from catalogue import CATALOGUE, points
from lodestar_metrics import _core
from outcomes import assert_close, takes_weights, value
from processes import python

TESTS = Path(__file__).parents[1]
each_other_level = pytest.mark.parametrize(
    "level", [level for level in _core.simd_levels() if level != _core.simd_level()]
)


@cache
def catalogue_results():
    random, results = np.random.default_rng(0), {}
    for record in CATALOGUE:
        for case, (data, options) in enumerate(record.cases):
            has_width = "width" in signature(data).parameters and list not in map(type, options.values())
            for rows, *width in [(61,), (83, 19)[: 1 + has_width], (300 if data is points else 8195,)]:
                arguments, weighted = (
                    data(random, rows, *width),
                    takes_weights(record, options) and rows != 61,
                )
                weights = {"sample_weight": random.random(rows)} if weighted else {}
                results[record.name, case, rows] = value(record.function, *arguments, **options, **weights)
    return results


@each_other_level
def test_the_catalogue_at_another_level(level, tmp_path):
    python(__file__, tmp_path / "results", LODESTAR_SIMD=level)
    for case, found in pickle.loads((tmp_path / "results").read_bytes()).items():
        assert_close(found, catalogue_results()[case], case, 1e-12)


@each_other_level
def test_kernels_at_another_level(level):
    exact = TESTS / "supervised" / "test_exact_supervised.py"
    kernels = [TESTS / "clustering" / "test_kernels.py", exact, "-k", "test_kernels or tweedie or logarithm"]
    assert "[100%]" in python("-m", "pytest", "-q", "-p", "no:cacheprovider", *kernels, LODESTAR_SIMD=level)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(pickle.dumps(catalogue_results()))
