"""What an accumulator refuses, and how it behaves as an object."""

import copy
import inspect
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import lodestar_metrics as lm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.metrics
from batches import each_metric, fed, outcome, saved
from catalogue import CATALOGUE, LABEL_ARGUMENTS, UNCATALOGUED, graded, outputs, scores, targets
from lodestar_metrics import Accumulator
from outcomes import assert_same

NO_SUMMARY = sorted(UNCATALOGUED | {record.name for record in CATALOGUE if not record.accumulable})


@pytest.fixture
def started(record, random):
    """An accumulator of the record's first case, and the batch that it has seen."""
    kind, options = record.cases[0]
    batch = kind(random, 20)
    return fed(record.function, batch, **options), batch


def assert_refused(accumulator, method, *arguments, match=None):
    before = saved(accumulator)
    with pytest.raises((ValueError, TypeError), match=match):
        getattr(accumulator, method)(*arguments)
    assert saved(accumulator) == before


@pytest.mark.parametrize("name", NO_SUMMARY)
def test_functions_without_a_summary_are_refused_by_name(name):
    with pytest.raises(lm.InvalidParameterError, match=name):
        Accumulator(getattr(lm, name))


@pytest.mark.parametrize("metric", ["r3_score", "Accumulator", lm.R2.score, np.mean, None])
def test_other_things_are_refused(metric):
    with pytest.raises(lm.InvalidParameterError, match="must be a function of lodestar_metrics"):
        Accumulator(metric)


def test_options_are_checked_and_copied():
    for options in {"alpha": 1}, {"sample_weight": [1]}, {"force_finite": "no"}:
        with pytest.raises(lm.InvalidParameterError, match=min(options)):
            Accumulator(lm.r2_score, **options)
    with pytest.raises(TypeError, match="beta must be a number, not None"):
        Accumulator(lm.fbeta_score)
    labels = [1, 0]
    accumulator = Accumulator("confusion_matrix", labels=labels)
    labels.reverse()
    assert repr(accumulator) == "Accumulator(confusion_matrix(labels=[1, 0]), 0 rows)"


@each_metric
def test_data_goes_by_the_metrics_own_names(record, started):
    accumulator, batch = started
    first, second = list(inspect.signature(record.function).parameters)[:2]
    expected = saved(accumulator)
    accumulator.reset()
    accumulator.update(**{first: batch[0], second: batch[1]})
    for arguments, named in (batch, {second: batch[1]}), (batch, {"other": 1}), (batch[:1], {}):
        with pytest.raises(TypeError):
            accumulator.update(*arguments, **named)
    assert saved(accumulator) == expected


@each_metric
def test_empty_batches_of_any_form_change_nothing(record, started):
    accumulator, _ = started
    expected = saved(accumulator)
    for empty in (), np.empty((0, 0)), np.empty((0, 9)), np.array([], str), pd.DataFrame(), pl.Series([]):
        accumulator.update(empty, empty, [] if record.takes_weights else None)
    assert saved(accumulator) == expected


@each_metric
def test_failed_updates_change_nothing(record, started):
    accumulator, (first, second) = started
    holed = second.astype(float)
    holed[-1] = np.nan
    bad_weights = np.r_[np.ones(19), np.inf] if record.takes_weights else np.ones(20)
    for batch in (
        (first, holed),
        (first, second[1:]),
        ([], second),
        (first, second, bad_weights),
        ([], [], [1]),
    ):
        assert_refused(accumulator, "update", *batch)


@each_metric
def test_data_of_another_width_or_type_is_refused(record, random):
    other_metric = Accumulator("max_error" if record.name == "r2_score" else "r2_score")
    for kind, options in record.cases:
        batch = kind(random, 20)
        accumulator, misfits = fed(record.function, batch, **options), []
        assert_refused(accumulator, "merge", other_metric, match="accumulates")
        if "width" in inspect.signature(kind).parameters and max(map(np.ndim, batch)) == 2:
            misfits += [] if b"a mean over rows" in saved(accumulator) else [kind(random, 20, 7)]
        if kind in LABEL_ARGUMENTS:
            misfits += [[x.astype(str) if at in LABEL_ARGUMENTS[kind] else x for at, x in enumerate(batch)]]
        for misfit in misfits:
            assert_refused(accumulator, "update", *misfit)
            other, _ = outcome(fed, record.function, misfit, **options)
            assert_refused(accumulator, "merge", other)


def test_rankings_may_differ_in_length(random):
    short, long = graded(random, 10, 3), graded(random, 30, 8)
    expected = (lm.ndcg_score(*short) + 3 * lm.ndcg_score(*long)) / 4
    assert fed(lm.ndcg_score, short, long).compute() == pytest.approx(expected)


def test_multilabel_data_must_match_its_scores_and_the_earlier_data():
    eye = np.eye(3)
    assert_refused(Accumulator(lm.roc_auc_score), "update", eye, eye[:, :2], match="columns")
    assert_refused(fed(lm.roc_auc_score, (eye, eye)), "update", [0, 1, 2], eye, match="multilabel")
    assert_refused(fed(lm.accuracy_score, (eye, eye)), "update", [0, 1], [0, 1], match="columns")


def test_other_options_do_not_merge(random):
    batch = targets(random, 5)
    median = fed(lm.mean_pinball_loss, batch)
    assert_refused(median, "merge", fed(lm.mean_pinball_loss, batch, alpha=0.9), match="0.9")
    assert_refused(median, "merge", fed(lm.mean_absolute_error, batch), match="accumulates")
    assert_refused(median, "merge", 0.5, match="must be an Accumulator")
    assert median.merge(Accumulator("mean_pinball_loss", alpha=0.5)) is median


@pytest.mark.parametrize("metric", [lm.accuracy_score, lm.confusion_matrix])
def test_weights_that_overflow_only_together_are_refused(metric):
    batch = [0, 1], [0, 1], [1e308, 1]
    assert_refused(fed(metric, batch), "update", *batch, match="sums to more")


@pytest.mark.parametrize(("power", "weights"), [(0, [-1, -1]), (1, [2, -1.5]), (3, [2, -1.5])])
def test_a_tweedie_baseline_refuses_batches_without_a_mean(power, weights):
    accumulator = fed(lm.d2_tweedie_score, ([1, 2], [1, 3]), power=power)
    assert_refused(accumulator, "update", [1, 4], [2, 3], weights, match="no valid mean")


@pytest.mark.parametrize(
    ("metric", "first"), [(lm.rand_score, [0, 1, 1, 1]), (lm.calinski_harabasz_score, np.eye(4))]
)
def test_counts_never_overflow(metric, first):
    accumulator = fed(metric, (first, [0, 0, 1, 1]))
    for _ in range(45):
        accumulator.merge(accumulator)
    assert_refused(accumulator, "merge", accumulator, match=r"2\^48 rows")
    assert pickle.loads(pickle.dumps(accumulator)).compute() == accumulator.compute() > 0


@each_metric
def test_copies_are_independent_and_compute_changes_nothing(record, started):
    accumulator, batch = started
    once, options = outcome(accumulator.compute), record.cases[0][1]
    for twin in copy.copy(accumulator), copy.deepcopy(accumulator):
        doubled = outcome(record.function, *(np.concatenate([part, part]) for part in batch), **options)
        assert_same(outcome(twin.merge(twin).compute), doubled)
        twin.reset()
        assert_same(outcome(twin.compute), outcome(record.function, *(part[:0] for part in batch), **options))
        twin.merge(accumulator).update(*batch)
        assert_same(outcome(twin.compute), doubled)
        assert_same(outcome(accumulator.compute), once)


@pytest.mark.parametrize(("metric", "kind"), [(lm.r2_score, outputs), (lm.roc_auc_score, scores)])
def test_threads_update_merge_and_compute_together(metric, kind, random):
    batches = [kind(random, 20_000) for _ in range(24)]
    shared = fed(metric, batches[0])

    def work(at):
        shared.update(*batches[at]) if at % 2 else shared.merge(fed(metric, batches[at]))
        return pickle.loads(pickle.dumps(shared)).compute(), shared.compute()

    with ThreadPoolExecutor(4) as pool:
        assert np.isfinite(list(pool.map(work, range(1, 24)))).all()
    assert_same(shared.compute(), metric(*map(np.concatenate, zip(*batches, strict=True))))


def test_an_update_during_compute_is_kept():
    accumulator = fed(lm.r2_score, ([1], [1]))
    with warnings.catch_warnings(action="always"):
        warnings.showwarning = lambda *_: accumulator.update([2, 3], [2, 4])
        assert np.isnan(accumulator.compute())
    assert accumulator.compute() == pytest.approx(0.5)


@each_metric
def test_only_curves_and_quantiles_grow_with_the_rows(record, random):
    words = "curve", "auc", "thresholds", "calibration", "median", "d2_pinball", "d2_absolute"
    keeps_rows = record.name == "average_precision_score" or any(word in record.name for word in words)
    for kind, options in record.cases:
        batch = kind(random, 200)
        few, many = (len(saved(fed(record.function, *[batch] * count, **options))) for count in (1, 20))
        if keeps_rows or options.get("samplewise"):
            assert 10 * few < many < 21 * few
        else:
            assert many <= few + 16


def test_scikit_learns_own_function_is_named():
    for metric in sklearn.metrics.r2_score, [lm.max_error, partial(sklearn.metrics.r2_score)]:
        with pytest.raises(lm.InvalidParameterError, match="lodestar_metrics, not scikit-learn's r2_score"):
            Accumulator(metric)
