"""Very many outputs are scored in strips, with the values of the plain path and without its memory."""

import sys

import lodestar_metrics as lm
import numpy as np
import pandas as pd
import pytest
from catalogue import CATALOGUE, outputs
from outcomes import assert_close, bits, value
from processes import python

RECORDS = [record for record in CATALOGUE if outputs in dict(record.cases)]
each_metric = pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.name)


def averages(record, random, width):
    variance = ["variance_weighted"] * record.name.startswith(("r2", "explained"))
    return ["raw_values", "uniform_average", random.random(width), *variance]


@each_metric
@pytest.mark.parametrize(("rows", "width"), [(2, 1100), (3, 1030), (41, 300), (256, 8200)])
def test_like_scikit_learn(record, rows, width):
    random = np.random.default_rng(rows)
    data = outputs(random, rows, width)
    forms = [np.asarray, np.asfortranarray, pd.DataFrame, np.asarray]
    for index, average in enumerate(averages(record, random, width)[: 1 if rows > 100 else None]):
        for weights in (None, random.random(rows))[: 1 if rows > 100 else 2]:
            options = {"multioutput": average, "sample_weight": weights}
            found = record.function(*map(forms[index], data), **options)
            assert_close(found, record.peer(*data, **options), record.name, 1e-7)


@pytest.mark.parametrize("name", ["r2_score", "explained_variance_score", "root_mean_squared_error"])
@pytest.mark.parametrize("scale", [0, 1e-300, 1e-160, 1e-31, 1e29, 1e160, 1e300])
def test_extreme_and_constant_outputs_score_as_in_an_accumulator(name, scale):
    random = np.random.default_rng(0)
    truth, predicted = outputs(random, 4, 1600)
    truth[:, 5], truth[:, 1100], predicted[:, 1100] = 3, 3, 3
    truth[:, 600] *= scale
    predicted[:, 600] *= scale
    record = next(record for record in RECORDS if record.name == name)
    for average in averages(record, random, 1600):
        for more in [{}] if "error" in name else [{}, {"force_finite": False}]:
            total = lm.Accumulator(name, multioutput=average, **more)
            total.update(truth, predicted)
            found = value(record.function, truth, predicted, multioutput=average, **more)
            np.testing.assert_allclose(found, value(total.compute), rtol=1e-11)


@each_metric
def test_a_fault_is_named_by_its_place_in_the_whole(record):
    truth, predicted = outputs(np.random.default_rng(0), 2, 140_000)
    with pytest.raises(lm.ZeroWeightError):
        record.function(truth, predicted, sample_weight=[0, 0])
    predicted[1, 135_000] = np.nan
    with pytest.raises(ValueError, match=r"y_pred .* row 1, column 135000"):
        record.function(truth, predicted)


def test_the_same_bits_on_any_number_of_threads():
    data, found = outputs(np.random.default_rng(0), 2, 200_000), []
    for threads in (1, 3):
        lm.set_num_threads(threads)
        found.append(bits((lm.r2_score(*data), lm.mean_absolute_error(*data))))
    assert found[0] == found[1]


@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in other units")
def test_memory_does_not_grow_with_the_outputs():
    script = """
import resource, numpy as np, lodestar_metrics as lm
truth = np.broadcast_to([[1.0], [3.0]], (2, 2_000_000))
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
scores = lm.r2_score(truth, truth[::-1]), lm.mean_squared_error(truth, truth[::-1])
print(*scores, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 10_000)
"""
    assert python("-c", script) == "-3.0 4.0 True"
