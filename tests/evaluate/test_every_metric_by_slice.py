"""Every metric of the catalogue gives through `evaluate` what its plain function gives."""

import re
from functools import partial

import lodestar_metrics as lm
import numpy as np
import pytest
from catalogue import CATALOGUE, points
from numpy.testing import assert_allclose, assert_array_equal
from outcomes import argument_names, each_kind, leaves, takes_weights, value
from simulation import METRICS

REFUSED = {
    record.name
    for record in CATALOGUE
    if record.cases[0][0] is points or any(word in record.name for word in ("curve", "matrix", "report"))
}
NEVER = {"max_error", "expected_calibration_error"} | {
    record.name
    for record in CATALOGUE
    if re.search("mutual_info|homogeneity|completeness|v_measure", record.name)
}
PROPORTIONS = {
    record.name
    for record in CATALOGUE
    if re.match(
        "(top_k_|balanced_)?accuracy|zero_one|hamming|precision|recall|specificity|f1|fbeta|jaccard|class_like",
        record.name,
    )
}
each_metric = each_kind(lambda record, data: record.name not in REFUSED)
ROWS = 240
KEYS = np.arange(ROWS) % 3


def role(record):
    return "y_pred" if argument_names(record)[1] in ("y_pred", "labels_pred", "y2") else "y_score"


def numbers(result):
    """The support, which is the fourth field of its metric, is no score."""
    return np.hstack(leaves(result)[:3])


def weighings(record, options, random):
    weighted = [{"sample_weight": random.integers(1, 8, ROWS) / 4}] if takes_weights(record, options) else []
    return [{}, *weighted]


@each_metric
def test_a_slice_is_the_plain_function_on_its_rows(record, data, variants, random):
    truth, prediction = data(random, ROWS)
    for options in variants:
        metric = partial(record.function, **options)
        for weights in weighings(record, options, random):
            result = value(
                lm.evaluate, truth, **{role(record): prediction}, metrics=[metric], by=KEYS, **weights
            )
            for key in range(3):
                rows = key == KEYS
                expected = value(
                    metric, truth[rows], prediction[rows], **{k: w[rows] for k, w in weights.items()}
                )
                found = result["value"][result["group"] == key]
                assert_allclose(found, numbers(expected), 1e-10, 1e-12, err_msg=f"{options} {list(weights)}")
            assert set(result["n"]) == {ROWS // 3}
            expected = value(metric, truth, prediction, **weights)
            assert_allclose(result.overall["value"], numbers(expected), 1e-10, 1e-12, err_msg=str(options))


@each_metric
@pytest.mark.parametrize("units", [None, np.arange(ROWS) // 4], ids=["rows", "clusters"])
def test_fast_resampling_is_the_plain_function_on_the_same_resamples(record, data, variants, units, random):
    truth, prediction = data(random, ROWS)
    for options in variants:
        metric = partial(record.function, **options)
        for weights in weighings(record, options, random):
            evaluate = partial(
                value, lm.evaluate, truth, by=KEYS % 2, n_resamples=40, resample_by=units, **weights
            )
            fast = evaluate(**{role(record): prediction}, metrics=[metric])
            slow = evaluate(
                prediction, metrics=[lambda *rows, metric=metric, **more: numbers(metric(*rows, **more))]
            )
            note = f"{options} {list(weights)}"
            if record.name in NEVER or options.get("normalize") is False:
                assert np.isnan(fast.overall["low"]).all(), note
                continue
            for ours, theirs in ((fast, slow), (fast.overall, slow.overall)):
                # Only a native proportion gets a score interval, which it does even without a spread.
                rows = ~np.isnan(theirs["low"]) if record.name in PROPORTIONS else slice(None)
                assert_allclose(
                    ours["standard_error"][rows], theirs["standard_error"][rows], 1e-7, err_msg=note
                )
                # Nor is a callable known to be a root, or to have a range.
                if record.name not in PROPORTIONS and not record.name.startswith("root_"):
                    for end in ("low", "high"):
                        rows = ~np.isin(ours[end], [-1, 0, 1])
                        assert_allclose(ours[end][rows], theirs[end][rows], 1e-7, err_msg=note)


@pytest.mark.parametrize("name", sorted(REFUSED))
def test_curves_matrices_and_reports_are_refused_by_name(name):
    for metric in (name, getattr(lm, name)):
        with pytest.raises(ValueError, match=name):
            lm.evaluate([0, 1], [0, 1], y_score=[0.2, 0.7], metrics=[metric])


def test_every_metric_that_gets_an_interval_is_simulated(random):
    simulated = {metric.func.__name__ for metrics in METRICS.values() for metric in metrics.values()}
    records = [record for record in CATALOGUE if record.name not in REFUSED]
    with_interval = []
    for record in records:
        data, options = record.cases[0]
        truth, prediction = data(random, ROWS)
        metrics = [partial(record.function, **options)]
        result = value(lm.evaluate, truth, **{role(record): prediction}, metrics=metrics, n_resamples=100)
        with_interval += [record.name] if np.isfinite(result["low"]).all() else []
    assert_array_equal(sorted(with_interval), sorted({*simulated, "precision_recall_fscore_support"}))
