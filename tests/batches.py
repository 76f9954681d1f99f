"""What the tests of accumulators share."""

import warnings

import numpy as np
import pytest
from catalogue import CATALOGUE
from lodestar_metrics import Accumulator

ACCUMULABLE = [record for record in CATALOGUE if record.accumulable]
each_metric = pytest.mark.parametrize("record", ACCUMULABLE, ids=lambda record: record.name)


def fed(metric, *batches, **options):
    accumulator = Accumulator(metric, **options)
    for batch in batches:
        accumulator.update(*batch)
    return accumulator


def saved(accumulator):
    return accumulator.__getstate__()[2]


def outcome(call, *arguments, **options):
    """The value, or the type of the refusal, and the types of the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            value = call(*arguments, **options)
        except ValueError as error:
            value = type(error)
    return value, {warning.category for warning in caught}


def assert_same(found, expected, where=""):
    assert type(found) is type(expected), f"{where}: {found!r} is not {expected!r}"
    if isinstance(expected, dict):
        assert list(found) == list(expected), where
        assert_same(tuple(found.values()), tuple(expected.values()), where)
    elif isinstance(expected, tuple):
        for ours, theirs in zip(found, expected, strict=True):
            assert_same(ours, theirs, where)
    elif isinstance(expected, float | np.ndarray):
        assert np.shape(found) == np.shape(expected), where
        assert np.asarray(found).dtype == np.asarray(expected).dtype, where
        np.testing.assert_allclose(found, expected, rtol=1e-10, atol=1e-11, err_msg=where)
    else:
        assert found == expected, where
