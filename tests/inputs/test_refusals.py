"""Bad input is refused, with the argument's name and the first bad position."""

from datetime import date
from decimal import Decimal

import lodestar_metrics as lm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from catalogue import LABEL_ARGUMENTS, points
from outcomes import argument_names, each_kind, takes_weights


def holding(bad, dtype, convert=np.asarray):
    def spoil(array, place):
        array = array.astype(dtype)
        array[place] = array[-1] = bad
        return convert(array)

    return spoil


def masked(array, place):
    return np.ma.masked_invalid(holding(np.nan, float)(array, place))


def nullable(array, place):
    frame = pd.DataFrame(holding(np.nan, float)(array, place)).convert_dtypes()
    return frame if array.ndim == 2 else frame[0]


def polars(array, place):
    frame = pl.DataFrame(holding(np.nan, float)(array, place).reshape(len(array), -1), orient="row")
    return frame.fill_nan(None) if array.ndim == 2 else frame.to_series().fill_nan(None)


SPOILERS = {
    "NaN": holding(np.nan, float),
    "float32 NaN": holding(np.nan, "f4", np.asfortranarray),
    "infinity": holding(np.inf, float),
    "minus infinity": holding(-np.inf, float, np.ndarray.tolist),
    "None": holding(None, object),
    "None in a list": holding(None, object, np.ndarray.tolist),
    "complex": holding(1j, complex),
    "complex in a list": holding(1j, object, np.ndarray.tolist),
    "a string among numbers": holding("1", object),
    "a string in a list of numbers": holding("1", object, np.ndarray.tolist),
    "masked": masked,
    "pandas null": nullable,
    "polars null": polars,
}


def named_arguments(record, data, options, random, rows):
    arguments = dict(zip(argument_names(record), data(random, rows), strict=True))
    return arguments | ({"sample_weight": np.ones(rows)} if takes_weights(record, options) else {})


def refusal(record, arguments, options):
    with pytest.raises(ValueError) as caught:
        record.function(**arguments, **options)
    return str(caught.value)


def assert_located(record, arguments, options, row, spoilers):
    for name, array in arguments.items():
        place, where = ((row, 1), f"row {row}, column 1") if array.ndim == 2 else (row, f"position {row}")
        for cause in spoilers:
            message = refusal(record, arguments | {name: SPOILERS[cause](array, place)}, options)
            assert message.startswith(name), (cause, message)
            assert where in message, (cause, message)


@each_kind()
def test_a_bad_value(record, data, variants, random):
    assert_located(record, named_arguments(record, data, variants[0], random, 20), variants[0], 13, SPOILERS)


@each_kind()
def test_a_bad_value_in_a_later_task(record, data, variants, random):
    arguments = named_arguments(record, data, variants[-1], random, 70_000)
    assert_located(record, arguments, variants[-1], 66_001, ["NaN"])


@each_kind(lambda record, data: record.takes_weights)
def test_a_bad_value_of_zero_weight(record, data, variants, random):
    arguments = named_arguments(record, data, variants[0], random, 20)
    arguments["sample_weight"][[13, -1]] = 0
    assert_located(record, arguments, variants[0], 13, ["NaN", "infinity"])


@each_kind()
def test_lengths_that_disagree(record, data, variants, random):
    arguments = named_arguments(record, data, variants[0], random, 20)
    for name, array in arguments.items():
        message = refusal(record, arguments | {name: array[:19]}, variants[0])
        assert all(word in message for word in (name, "19", "20")), message


@each_kind(lambda record, data: argument_names(record)[0] != "labels_true")
def test_empty_input(record, data, variants, random):
    arguments = named_arguments(record, data, variants[0], random, 20)
    assert "empty" in refusal(record, {name: array[:0] for name, array in arguments.items()}, variants[0])


@each_kind(lambda record, data: record.takes_weights)
def test_weights_that_are_all_zero(record, data, variants, random):
    arguments = named_arguments(record, data, variants[0], random, 20) | {"sample_weight": np.zeros(20)}
    assert "sample_weight" in refusal(record, arguments, variants[0])


@each_kind(
    lambda record, data: data not in LABEL_ARGUMENTS and data(np.random.default_rng(0), 4)[0].ndim == 2
)
def test_frames_whose_columns_are_in_another_order(record, data, variants, random):
    first, second = ({f"c{at}": column for at, column in enumerate(part.T)} for part in data(random, 20))
    for frame in (pd.DataFrame, pl.DataFrame, pa.table):
        with pytest.raises(ValueError, match="different order: column 0"):
            record.function(frame(first), frame(dict(reversed(second.items()))), **variants[0])


@each_kind(lambda record, data: data is points)
def test_swapped_arguments(record, data, variants, random):
    with pytest.raises(ValueError, match="swapped"):
        record.function(*data(random, 20)[::-1], **variants[0])


@pytest.mark.parametrize(
    "column",
    [
        lambda words: pd.Series(words, dtype="string"),
        lambda words: pd.Series(words, dtype=object),
        pd.Categorical,
        pl.Series,
        lambda words: pl.Series(words, dtype=pl.Categorical),
        pa.array,
        lambda words: pa.array(words).dictionary_encode(),
    ],
)
def test_a_missing_string(column):
    with pytest.raises(ValueError, match=r"y_pred .* position 2"):
        lm.accuracy_score(list("abab"), column(["a", "b", None, None]))


@pytest.mark.parametrize("bad", [pd.NaT, Decimal("NaN"), object()])
def test_an_unusable_label(bad):
    with pytest.raises(ValueError, match=r"labels_pred .* position 1"):
        lm.rand_score([0, 1], [date(2020, 1, 1), bad])


def test_strings_that_are_not_unicode():
    with pytest.raises(ValueError, match=r"y_true .* position 1"):
        lm.accuracy_score(np.array(["ab", "a\ud800"]), ["ab", "a"])


@pytest.mark.parametrize("thing", [pd.NA, pl.LazyFrame({"a": [1]}), pa.scalar(1), {1}, iter([1]), 1, "a"])
@pytest.mark.parametrize("function", [lm.accuracy_score, lm.mean_squared_error, lm.roc_auc_score])
def test_what_is_no_array(thing, function):
    with pytest.raises(lm.InvalidParameterError, match="y_true"):
        function(thing, [1])


@pytest.mark.parametrize("function", [lm.median_absolute_error, lm.accuracy_score, lm.roc_auc_score])
def test_weights_whose_sum_overflows(function):
    with pytest.raises(ValueError, match="sample_weight sums to more"):
        function([0, 1], [0, 1], sample_weight=[1e308, 1e308])


def test_weights_that_overflow_only_once_sorted():
    with pytest.raises(ValueError, match="sample_weight sums to more"):
        lm.confusion_matrix_at_thresholds([1, 1, 1], [3, 1, 2], sample_weight=[1e308, -1e308, 1e308])


@pytest.mark.parametrize("function", [lm.roc_auc_score, lm.average_precision_score])
def test_areas_have_no_binary_average(function):
    with pytest.raises(lm.InvalidParameterError, match="average"):
        function([0, 1], [0, 1], average="binary")


def test_numbers_are_not_compared_with_strings():
    with pytest.raises(ValueError, match="numbers and strings"):
        lm.accuracy_score([0, 1], ["0", "1"])


@each_kind(lambda record, data: data is not points)
def test_an_option_of_the_wrong_type(record, data, variants, random):
    arguments = data(random, 20)
    for options in variants:
        for name in options.keys() - {"dtype"}:
            with pytest.raises(lm.InvalidParameterError, match=name):
                record.function(*arguments, **options | {name: object()})


@pytest.mark.parametrize("kind", ["M8", "m8"])
def test_times_are_labels_in_any_unit_but_not_values(kind):
    days = np.array([3, 200_000, 3]).astype(f"{kind}[D]")
    assert lm.accuracy_score(days, days.astype(f"{kind}[s]")) == 1
    with pytest.raises(ValueError, match="y_true must hold numbers"):
        lm.mean_absolute_error(days, days.astype(f"{kind}[s]"))
