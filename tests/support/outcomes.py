"""The catalogue's cases as pytest parameters, and how two results are compared."""

import warnings
from inspect import signature

import numpy as np
import pytest
from catalogue import CATALOGUE
from sklearn.exceptions import UndefinedMetricWarning


def each_kind(wanted=lambda record, data: True):
    """A test for each function and kind of data, which gets all the options listed for the two."""
    kinds = [
        pytest.param(
            record,
            data,
            [options for kind, options in record.cases if kind is data],
            id=f"{record.name}-{data.__name__}",
        )
        for record in CATALOGUE
        for data in dict(record.cases)
        if wanted(record, data)
    ]
    return pytest.mark.parametrize(("record", "data", "variants"), kinds)


def takes_weights(record, options):
    return record.takes_weights and options.get("multi_class") != "ovo"


def argument_names(record):
    return list(signature(record.function).parameters)[:2]


def outcome(function, *arguments, **options):
    """The result, and the types of the warnings that came with it. Ours count as scikit-learn's."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = function(*arguments, **options)
    kinds = {each.category for each in caught}
    return result, {UndefinedMetricWarning if issubclass(k, UndefinedMetricWarning) else k for k in kinds}


def value(function, *arguments, **options):
    return outcome(function, *arguments, **options)[0]


def leaves(result):
    """The arrays and numbers in a result, in order."""
    if isinstance(result, dict | tuple):
        parts = result.values() if isinstance(result, dict) else result
        return [leaf for part in parts for leaf in leaves(part)]
    return [] if result is None else [result]


def form(result):
    """Everything about a result but its numbers. numpy's float64 is a float."""
    if isinstance(result, dict):
        return {key: form(part) for key, part in result.items()}
    if isinstance(result, tuple):
        return tuple(map(form, result))
    if isinstance(result, np.ndarray):
        return result.shape, result.dtype
    return float if isinstance(result, float) else type(result)


def assert_close(found, expected, note="", tolerance=1e-10):
    for ours, theirs in zip(leaves(found), leaves(expected), strict=True):
        assert np.shape(ours) == np.shape(theirs), note
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, err_msg=str(note))


def assert_same(found, expected, note=""):
    """The same form and, but for rounding, the same numbers."""
    assert form(found) == form(expected), note
    for ours, theirs in zip(leaves(found), leaves(expected), strict=True):
        if isinstance(theirs, float | np.ndarray):
            np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-11, err_msg=str(note))
        else:
            assert ours == theirs, note


def bits(result):
    return [np.asarray(leaf).tobytes() for leaf in leaves(result)]


def assert_like_peer(ours, theirs, *arguments, **options):
    found, our_warnings = outcome(ours, *arguments, **options)
    expected, their_warnings = outcome(theirs, *arguments, **options)
    note = {name: option for name, option in options.items() if name != "sample_weight"}
    assert_close(found, expected, note)
    assert form(found) == form(expected), note
    assert our_warnings == their_warnings, note
