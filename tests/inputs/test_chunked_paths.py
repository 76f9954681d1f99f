"""Long and wide input is read in pieces, which must not show."""

import lodestar_metrics as lm
import numpy as np
import pytest
from catalogue import classes, outputs


def test_a_fault_in_a_long_column_is_named_by_its_place_in_the_whole(random):
    truth, predicted = (each.astype(float) for each in classes(random, 300_000))
    truth[299_000] = np.nan
    with pytest.raises(ValueError, match="position 299000"):
        lm.accuracy_score(truth, predicted)


def test_medians_of_many_outputs(random):
    truth, predicted = outputs(random, 101, 21)
    found = lm.median_absolute_error(truth, predicted, multioutput="raw_values")
    np.testing.assert_array_equal(found, np.median(abs(truth - predicted), axis=0))
    truth[7, 19] = np.inf
    with pytest.raises(ValueError, match="row 7, column 19"):
        lm.median_absolute_error(truth, predicted)
