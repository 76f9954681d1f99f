"""The arguments of `evaluate`, the shape of its result, and what it refuses."""

import os
import signal
import sys
import threading
from functools import partial

import lodestar_metrics as lm
import numpy as np
import pandas as pd
import polars as pl
import pytest
from catalogue import probabilities, scores, targets
from numpy.testing import assert_allclose, assert_array_equal
from outcomes import value
from processes import python
from sklearn.metrics import accuracy_score

TRUTH, OLD = targets(np.random.default_rng(1), 120)
NEW = (TRUTH + OLD) / 2
KEYS = np.array(["b", "a", "c"] * 40)
MAE = ["mean_absolute_error"]


def test_one_row_for_each_slice_model_and_metric():
    result = lm.evaluate(
        TRUTH, {"old": OLD, "new": NEW}, metrics=[lm.r2_score, *MAE], by=KEYS, n_resamples=99, baseline="old"
    )
    estimates = ["model", "metric", "n", "value", "low", "high", "standard_error"]
    assert isinstance(result, lm.Evaluation)
    assert result.columns == ["group", *estimates]
    assert result.overall.columns == estimates
    assert result.differences.columns == ["group", *estimates, "p_value"]
    assert result.overall.differences.columns == [*estimates, "p_value"]
    assert result["group"].tolist() == list("aaaabbbbcccc")
    assert result["model"].tolist() == ["old", "old", "new", "new"] * 3
    assert result["metric"].tolist() == ["r2_score", *MAE] * 6
    for table in (result, result.overall):
        old, new = (table["value"][table["model"] == model] for model in ("old", "new"))
        assert_array_equal(table.differences["value"], new - old)
        assert set(table.differences["model"]) == {"new"}
    for table in (result, result.differences):
        assert table.plot().get_yticklabels()[0].get_text() == "overall"


def test_each_metric_takes_its_own_prediction(random):
    truth, score = scores(random, 100)
    result = lm.evaluate(
        truth, score > 0.5, y_score=score, metrics={"F": "f1_score", "AUC": lm.roc_auc_score}
    )
    assert result.columns == ["model", "metric", "n", "value"]
    assert result["metric"].tolist() == ["F", "AUC"]
    assert_allclose(result["value"], [lm.f1_score(truth, score > 0.5), lm.roc_auc_score(truth, score)])


def test_a_value_for_each_class_is_named_after_it():
    metrics = [partial(lm.f1_score, average=None)]
    result = lm.evaluate(["dog", "cat", "cat"], ["dog", "cat", "dog"], metrics=metrics)
    assert result["metric"].tolist() == ["f1_score[cat]", "f1_score[dog]"]


def test_two_options_of_one_metric_get_two_names():
    metrics = [partial(lm.mean_pinball_loss, alpha=alpha) for alpha in (0.1, 0.9)]
    assert len(set(lm.evaluate(TRUTH, OLD, metrics=metrics)["metric"])) == 2


@pytest.mark.parametrize(
    ("by", "names"),
    [
        (KEYS, ["group"]),
        (KEYS.tolist(), ["group"]),
        (pd.Series(KEYS, name="site"), ["site"]),
        (pl.Series("site", KEYS), ["site"]),
        ({"site": KEYS, 2: KEYS}, ["site", 2]),
        (pd.DataFrame({"site": KEYS, "again": KEYS}), ["site", "again"]),
        (pl.DataFrame({"site": KEYS, "again": KEYS}), ["site", "again"]),
        ([pd.Series(KEYS, name="site"), pl.Series("again", KEYS)], ["site", "again"]),
    ],
)
def test_keys_keep_their_names(by, names):
    result = lm.evaluate(TRUTH, OLD, metrics=MAE, by=by)
    assert result.columns[:-4] == names
    assert result[names[-1]].tolist() == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ([10, -2, 9, 10], [-2, 9, 10]),
        (np.array([2**63 + 1, 2**63, 1, 1], dtype="u8"), [1, 2**63, 2**63 + 1]),
        ([True, False, True, True], [False, True]),
        ([0.5, np.nan, 0.25, np.nan], [0.25, 0.5, None]),
        ([0.0, -0.0, 1.5, 1.5], [0, 1.5]),
        (["b", None, "", "None"], ["", "None", "b", None]),
        (pd.array([2, None, 1, 2], dtype="Int64"), [1, 2, None]),
        (pl.Series([2, None, 1, 2]), [1, 2, None]),
        (pd.Categorical(["low", "high", None, "low"], ["low", "mid", "high"]), ["low", "high", None]),
        (pd.cut([7, 1, 2, 8], [0, 5, 10]), [pd.Interval(0, 5), pd.Interval(5, 10)]),
    ],
)
def test_slices_are_in_order_and_a_missing_key_is_one(keys, expected):
    result = lm.evaluate(TRUTH[:4], OLD[:4], metrics=MAE, by={"key": keys})
    assert result["key"].tolist() == expected
    assert result["n"].sum() == 4


@pytest.mark.parametrize("form", [np.asarray, pd.Series, pl.Series])
def test_dates_are_keys(form):
    days = np.array(["2024-03-02", "2024-03-01", "2024-03-02", "NaT"], dtype="M8[ms]")
    result = lm.evaluate(TRUTH[:4], OLD[:4], metrics=MAE, by={"day": form(days)})
    assert result["n"].tolist() == [1, 2, 1]
    assert pd.Timestamp(result["day"][0]) == pd.Timestamp("2024-03-01")
    assert "2024-03-01" in repr(result)
    assert result.to_polars()["day"].null_count() == 1


def test_omit_drops_a_row_for_all_models():
    truth, old, weights = TRUTH.copy(), OLD.copy(), np.ones(120)
    truth[0] = old[1] = weights[2] = np.nan
    result = lm.evaluate(truth, {"old": old, "new": NEW}, metrics=MAE, sample_weight=weights, missing="omit")
    assert result["n"].tolist() == [117, 117]
    assert_allclose(result["value"], [lm.mean_absolute_error(TRUTH[3:], each[3:]) for each in (OLD, NEW)])


def test_omit_gives_the_intervals_of_the_complete_rows():
    evaluate = partial(lm.evaluate, metrics=MAE, n_resamples=99, missing="omit")
    found = evaluate(TRUTH, np.where(KEYS == "c", np.nan, OLD))
    assert found.to_pandas().equals(evaluate(TRUTH[KEYS != "c"], OLD[KEYS != "c"]).to_pandas())


def test_omit_drops_missing_labels():
    result = lm.evaluate(
        ["a", None, "b", "b"], ["a", "a", None, "a"], metrics=["accuracy_score"], missing="omit"
    )
    assert (result["n"][0], result["value"][0]) == (2, 0.5)


def test_a_callable_gets_plain_labels_once_missing_ones_are_omitted():
    truth = pd.Series([True, None, False, True], dtype="boolean")
    assert lm.evaluate(truth, [1, 0, 0, 0], metrics=[accuracy_score], missing="omit")["value"][0] == 2 / 3


def test_slices_without_a_value_share_one_warning(random):
    truth, score = scores(random, 90)
    keys = np.where(np.arange(90) < 60, "both", np.where(truth, "ones", "zeros"))
    with pytest.warns(lm.UndefinedMetricWarning, match=r"(?s)ones.*zeros") as caught:
        result = lm.evaluate(truth, y_score=score, metrics=["roc_auc_score", "log_loss"], by=keys)
    assert [each.filename for each in caught] == [__file__]
    assert np.isnan(result["value"]).tolist() == [False, False, True, False, True, False]


def test_score_columns_keep_the_classes_of_the_whole_data(random):
    truth, chances = probabilities(random, 80)
    result = lm.evaluate(truth, y_score=chances, metrics=["log_loss"], by=truth)
    expected = [lm.log_loss(truth[truth == k], chances[truth == k], labels=range(4)) for k in range(4)]
    assert_allclose(result["value"], expected)


def test_an_average_is_over_the_classes_of_its_slice():
    truth, guess, keys = np.array([[0, 1, 1, 2, 3, 3], [0, 1, 0, 2, 3, 3], [0, 0, 0, 1, 1, 1]])
    metric = partial(lm.f1_score, average="macro")
    assert_allclose(lm.evaluate(truth, guess, metrics=[metric], by=keys)["value"], [2 / 3, 1])


def resampled(
    rows, models=("a", "b"), metrics=("roc_auc_score", "log_loss", "f1_score", "r2_score"), **options
):
    random = np.random.default_rng(0)
    truth, score = scores(random, rows)
    chances = {"a": score, "b": (score + random.random(rows)) / 2}
    return lm.evaluate(
        truth,
        {model: chances[model].round() for model in models},
        y_score={model: chances[model] for model in models},
        metrics=list(metrics),
        by=np.arange(rows) % 5 // 2,
        n_resamples=64,
        **options,
    ).to_pandas()


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("rows", [900, 150_000])
def test_any_number_of_threads_gives_the_same_bits(rows, clustered):
    results = []
    for threads in (1, 2, 5):
        lm.set_num_threads(threads)
        results.append(resampled(rows, resample_by=np.arange(rows) // 7 if clustered else None))
    assert results[0].equals(results[1])
    assert results[0].equals(results[2])


@pytest.mark.parametrize("rows", [900, 30_000])
@pytest.mark.parametrize("metric", ["roc_auc_score", "log_loss", "f1_score", "r2_score"])
def test_another_metric_or_model_changes_no_row(metric, rows):
    whole = resampled(rows)
    part = whole[(whole["model"] == "b") & (whole["metric"] == metric)].reset_index(drop=True)
    pd.testing.assert_frame_equal(resampled(rows, ["b"], [metric]), part, check_exact=True)


def test_the_seed_changes_only_the_intervals():
    first, second = resampled(900), resampled(900, random_state=1)
    assert first["value"].equals(second["value"])
    assert (first["standard_error"] != second["standard_error"]).all()


def test_differences_are_paired():
    models = {"old": OLD, "twin": OLD * 1.001}
    result = lm.evaluate(TRUTH, models, metrics=MAE, n_resamples=200, baseline="old")
    assert result.differences["standard_error"][0] < result["standard_error"][0] / 50


def test_a_model_does_not_differ_from_its_copy():
    result = value(lm.evaluate, TRUTH, {"a": OLD, "b": OLD}, metrics=MAE, n_resamples=200, baseline="a")
    assert result.differences["value"][0] == 0
    assert not result.differences["p_value"][0] < 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"metrics": []}, "metrics"),
        ({"metrics": ["r2_scor"]}, "r2_scor"),
        ({"metrics": [3]}, "metric"),
        ({"metrics": ["roc_auc_score"]}, "y_score"),
        ({"metrics": [partial(lm.mean_pinball_loss, alpha=2)]}, "alpha"),
        ({"metrics": [partial(lm.r2_score, alpha=2)]}, "alpha"),
        ({"metrics": [partial(lm.r2_score, sample_weight=OLD)]}, "sample_weight"),
        ({"metrics": ["accuracy_score"]}, "continuous"),
        ({"metrics": ["mean_gamma_deviance"], "y_pred": -OLD}, "positive"),
        ({"y_pred": None}, "y_pred"),
        ({"y_pred": {}}, "y_pred"),
        ({"y_pred": OLD[1:]}, "119"),
        ({"y_pred": "old"}, "data"),
        ({"y_pred": np.where(KEYS == "c", np.nan, OLD)}, "NaN|missing"),
        ({"y_pred": np.where(KEYS == "c", np.inf, OLD), "missing": "omit"}, "infinit"),
        ({"y_pred": OLD * np.nan, "missing": "omit"}, "empty"),
        ({"y_true": [], "y_pred": []}, "empty"),
        ({"y_pred": {"old": OLD, "new": NEW}, "baseline": "odl"}, "odl"),
        ({"y_pred": {"old": OLD}, "baseline": "old"}, "baseline"),
        ({"by": KEYS[1:]}, "119"),
        ({"by": {"model": KEYS}}, "model"),
        ({"by": {"p_value": KEYS}}, "p_value"),
        ({"by": [pd.Series(KEYS, name="site")] * 2}, "site"),
        ({"resample_by": KEYS[1:], "n_resamples": 99}, "119"),
        ({"sample_weight": OLD[1:]}, "119"),
        ({"sample_weight": OLD * 0}, "weight"),
        ({"data": pd.DataFrame({"site": KEYS}), "by": ["stie"]}, "no column 'stie'"),
        ({"missing": "drop"}, "missing"),
        ({"n_resamples": -1}, "n_resamples"),
        ({"n_resamples": 1.5}, "n_resamples"),
        ({"confidence": 95}, "confidence"),
        ({"confidence": np.nan}, "confidence"),
        ({"random_state": "x", "n_resamples": 99}, "random_state"),
        ({"data": 3, "y_true": "truth"}, "data"),
    ],
)
def test_a_refusal_names_its_cause(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        lm.evaluate(**{"y_true": TRUTH, "y_pred": OLD, "metrics": MAE} | arguments)


def test_weights_are_refused_by_a_metric_that_takes_none():
    with pytest.raises((ValueError, TypeError), match="weight"):
        lm.evaluate([0, 1, 1], [0, 1, 0], metrics=["adjusted_rand_score"], sample_weight=[1, 2, 3])


def test_a_callable_may_be_annotated_with_types_that_were_never_imported():
    def mean_score(y_true: Tensor, y_score: Tensor):  # noqa: F821
        return y_score.mean()

    assert lm.evaluate([0, 1], [0, 1], y_score=[0.25, 0.5], metrics=[mean_score])["value"] == [0.375]


def test_the_error_of_a_callable_is_not_hidden():
    with pytest.raises(ZeroDivisionError):
        lm.evaluate(TRUTH, OLD, metrics=[lambda *_: 1 / 0], by=KEYS)


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")
def test_a_result_too_large_is_a_memory_error():
    script = """
import resource, numpy as np, lodestar_metrics as lm
from functools import partial
rows = np.arange(10**5)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30,) * 2)
for options in (
    dict(metrics=["r2_score"], n_resamples=10**9),
    dict(metrics=[lambda *_: 0], n_resamples=10**9),
    dict(metrics=[partial(lm.f1_score, average=None)], by=rows),
):
    try:
        lm.evaluate(rows, rows, **options)
    except MemoryError:
        print("refused")
"""
    assert python("-c", script, OMP_NUM_THREADS="2").split() == ["refused"] * 3


def test_a_bar_is_shown_only_on_request_and_changes_no_value(capsys):
    expected = resampled(900)
    assert capsys.readouterr() == ("", "")
    assert resampled(900, progress=True).equals(expected)
    assert "100%" in capsys.readouterr().err


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("metric", ["roc_auc_score", "log_loss", "median_absolute_error"])
def test_a_long_call_stops_at_ctrl_c(metric, random):
    """The signal comes from a Python thread, which could not run if the call held the GIL."""
    truth, score = scores(random, 200_000)
    # A job started in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            lm.evaluate(
                truth, score, y_score=score, metrics=[metric], by=np.arange(200_000) % 100, n_resamples=10**5
            )
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)


def test_the_interval_of_a_gain_may_be_negative(random):
    relevance, ranks = -random.random((2, 200, 5))
    found = lm.evaluate(relevance, y_score=ranks, metrics=lm.dcg_score, n_resamples=200)
    assert found["low"][0] < found["value"][0] < found["high"][0] < 0
