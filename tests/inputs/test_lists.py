"""Lists are read without numpy, and must give what their arrays give."""

import lodestar_metrics as lm
import numpy as np
import pytest
from catalogue import classes, outputs


@pytest.mark.parametrize(
    "listed",
    [
        np.ndarray.tolist,
        list,
        lambda array: [tuple(row) for row in array],
        lambda array: tuple(array.tolist()),
        lambda array: list(np.asfortranarray(array)),
        lambda array: [[int(row[0]), *row[1:]] for row in array.tolist()],
        lambda array: [array[0].tolist(), *array[1:]],
        lambda array: [array[0], *array[1:].astype(np.float32)],
    ],
)
def test_rows_in_any_form(listed, random):
    truth, predicted = (np.ceil(4 * each) for each in outputs(random, 50))
    assert lm.r2_score(listed(truth), listed(predicted)) == lm.r2_score(truth, predicted)


@pytest.mark.parametrize(
    "rows", [[[1.0, 2.0], [3.0]], [[1, 2], 3], [np.ones(2), np.ones(3)], [[1.0], [None]]]
)
def test_uneven_rows_are_refused(rows):
    with pytest.raises(ValueError, match="y_true"):
        lm.r2_score(rows, [[1.0, 2.0], [3.0, 4.0]])


def test_large_integers_beside_floats_are_not_rounded():
    assert lm.accuracy_score([1.0, 2**60, 2**70], [1, 2**60 + 1, 2**70]) == 2 / 3


def test_numpy_integers_beside_strings_are_refused(random):
    truth, predicted = classes(random, 20)
    assert lm.accuracy_score(list(truth), list(predicted)) == lm.accuracy_score(truth, predicted)
    with pytest.raises(ValueError, match="mixes numbers and strings"):
        lm.accuracy_score([*truth[1:], "a"], predicted)


def test_integers_that_repeat_or_not_and_floats_of_any_class(random):
    class Celsius(float):
        pass

    whole = random.integers(-40, 400, 5_000) << random.integers(2, size=5_000) * 40
    assert lm.accuracy_score(whole.tolist(), whole) == 1
    mixed = [
        (int, float, np.float64, Celsius)[kind](each) for each, kind in zip(whole, whole % 4, strict=True)
    ]
    assert lm.max_error([0.5, *mixed], np.r_[0.5, whole]) == 0
