"""Intervals cover, p-values hold their level, and where they cannot there are none."""

from functools import partial

import lodestar_metrics as lm
import numpy as np
import pytest
from catalogue import classes, scores, targets
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats
from simulation import DESIGNS, METRICS, simulate

DATA_SETS = 200


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("kind", METRICS, ids=lambda kind: kind.__name__)
def test_coverage_and_false_positives(kind, design):
    """The promise's bounds, widened by this short run's noise. benchmarks/intervals.py is the long run."""
    rates = simulate(kind, design, DATA_SETS, n_resamples=200, population_rows=60_000)
    noise = np.sqrt(0.08 * 0.92 / DATA_SETS)
    for metric, (coverage, difference_coverage, false_positives) in rates.items():
        assert min(coverage.given, difference_coverage.given, false_positives.given) > 0.9, metric
        assert min(coverage.share, difference_coverage.share) > 0.92 - 3 * noise, metric
        assert false_positives.share < 0.07 + 3 * noise, metric
    *coverages, false_positives = np.mean(list(rates.values()), axis=0)[:, 1]
    assert all(0.92 - noise / 2 < coverage < 0.98 + noise / 2 for coverage in coverages)
    assert 0.03 - noise < false_positives < 0.07 + noise


@pytest.mark.parametrize(
    ("metric", "data", "role"),
    [
        (lm.mean_absolute_error, targets, "y_pred"),
        (lm.r2_score, targets, "y_pred"),
        (lm.median_absolute_error, targets, "y_pred"),
        (partial(lm.f1_score, average="macro"), classes, "y_pred"),
        (lm.roc_auc_score, scores, "y_score"),
        (lm.log_loss, scores, "y_score"),
    ],
)
@pytest.mark.parametrize("rows", [300, 10_000])
def test_standard_errors_agree_with_scipy(metric, data, role, rows, random):
    """Sorted rows, few enough to be units themselves and enough to be pooled."""
    truth, prediction = data(random, rows)
    order = np.argsort(truth)
    truth, prediction = truth[order], prediction[order]
    theirs = stats.bootstrap(
        (truth, prediction), metric, paired=True, vectorized=False, n_resamples=600, method="basic", rng=0
    )
    ours = lm.evaluate(truth, **{role: prediction}, metrics=[metric], n_resamples=1000)
    assert_allclose(ours["standard_error"], theirs.standard_error, rtol=0.13)


def test_copies_of_a_row_in_one_cluster_add_no_certainty(random):
    truth, prediction = targets(random, 300)
    evaluate = partial(lm.evaluate, metrics=["mean_absolute_error"], n_resamples=1000)
    copies = truth.repeat(9), prediction.repeat(9)
    alone = evaluate(truth, prediction)["standard_error"]
    assert_allclose(evaluate(*copies, resample_by=np.arange(300).repeat(9))["standard_error"], alone, 0.12)
    assert_allclose(evaluate(*copies)["standard_error"], alone / 3, 0.12)


@pytest.mark.parametrize("confidence", [0.5, 0.9, 0.95, 0.99])
def test_an_interval_excludes_zero_just_if_its_p_value_says_so(confidence, random):
    truth, old = targets(random, 6000)
    new = truth * random.lognormal(0, 0.24, 6000)
    differences = lm.evaluate(
        truth,
        {"old": old, "new": new},
        metrics=["mean_squared_error", "mean_absolute_error"],
        by=np.arange(6000) % 60,
        n_resamples=300,
        confidence=confidence,
        baseline="old",
    ).differences
    excludes = (differences["low"] > 0) | (differences["high"] < 0)
    assert 0 < excludes.mean() < 1
    assert_array_equal(excludes, differences["p_value"] < 1 - confidence)
    assert differences["p_value"].min() >= 1 / 301


@pytest.mark.parametrize("wrong", [0, 1, 3])
def test_a_proportion_near_one_gets_wilsons_interval(wrong):
    result = lm.evaluate(
        [1] * 30, [0] * wrong + [1] * (30 - wrong), metrics=["accuracy_score"], n_resamples=200
    )
    expected = stats.binomtest(30 - wrong, 30).proportion_ci(method="wilson")
    assert_allclose([result["low"][0], result["high"][0]], expected)


def of_counts(*counts):
    """Labels with so many true positives, false negatives, false positives and true negatives."""
    return np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)


#: Each score of the true and false positive rates, and the former from the latter and the score.
OF_TWO_RATES = {
    "balanced_accuracy_score": lambda score, false: 2 * score - 1 + false,
    "class_likelihood_ratios[positive]": lambda score, false: score * false,
    "class_likelihood_ratios[negative]": lambda score, false: 1 - score * (1 - false),
}


@pytest.mark.parametrize("counts", [(8, 2, 40, 150), (10, 0, 40, 150), (1, 11, 3, 90), (36, 4, 16, 64)])
def test_a_score_of_two_rates_ends_where_chi_square_rejects(counts):
    metrics = ["balanced_accuracy_score", "class_likelihood_ratios"]
    result = lm.evaluate(*of_counts(*counts), metrics=metrics, n_resamples=200)
    events, trials = np.array(counts[::2]), np.reshape(counts, (2, 2)).sum(axis=1)

    def chi_square(true_rate, end):
        def rates(false):
            return np.clip([true_rate(end, false), false], 1e-12, 1 - 1e-12)

        def cost(false):
            excess = abs(rates(false)[0] - true_rate(end, false))
            return 1e4 * excess - stats.binom.logpmf(events, trials, rates(false)).sum()

        fit = optimize.minimize_scalar(cost, bounds=(0, 1), options={"xatol": 1e-10})
        expected = trials * rates(fit.x)
        return np.sum((events - expected) ** 2 / (expected * (1 - rates(fit.x))))

    for metric, value, low, high in zip(
        *(result[name] for name in ("metric", "value", "low", "high")), strict=True
    ):
        assert low <= value < high
        for end in {low, high} - {0}:
            assert_allclose(
                chi_square(OF_TWO_RATES[metric], end), stats.chi2.ppf(0.95, 1), 1e-4, err_msg=metric
            )


def test_macro_recall_gets_the_interval_of_balanced_accuracy():
    metrics = ["balanced_accuracy_score", partial(lm.recall_score, average="macro")]
    result = lm.evaluate(*of_counts(10, 0, 40, 150), metrics=metrics, n_resamples=200)
    assert_allclose([result["low"][0], result["high"][0]], [result["low"][1], result["high"][1]])


@pytest.mark.parametrize("weight", [0.01, 100])
def test_a_class_has_as_many_trials_as_rows_whatever_its_weight(weight):
    truth, prediction = of_counts(30, 0, 40, 130)
    evaluate = partial(
        lm.evaluate, truth, prediction, metrics=["recall_score", "balanced_accuracy_score"], n_resamples=1000
    )
    assert_allclose(evaluate(sample_weight=np.where(truth, weight, 1))["low"], evaluate()["low"], atol=0.01)


@pytest.mark.parametrize("metric", ["recall_score", "balanced_accuracy_score"])
def test_one_more_hit_in_a_rare_class_leaves_room_for_a_loss(metric):
    truth, old = of_counts(7, 3, 40, 150)
    new = of_counts(8, 2, 40, 150)[1]
    models = {"old": old, "new": new}
    differences = lm.evaluate(truth, models, metrics=[metric], n_resamples=500, baseline="old").differences
    assert differences["low"][0] < -differences["value"][0] < 0
    assert differences["p_value"][0] > 0.3


def test_a_root_gets_the_root_of_the_interval(random):
    truth, metrics = random.lognormal(0, 1, 1000), ["mean_squared_error", "root_mean_squared_error"]
    result = lm.evaluate(truth, 0 * truth, metrics=metrics, by=np.arange(1000) % 5, n_resamples=300)
    for end in ("low", "high"):
        assert_allclose(result[end][1::2] ** 2, result[end][::2], rtol=1e-9)


@pytest.mark.filterwarnings("ignore::lodestar_metrics.UndefinedMetricWarning")
@pytest.mark.parametrize(
    ("metric", "least", "most"),
    [
        ("roc_auc_score", 0, 1),
        ("average_precision_score", 0, 1),
        ("matthews_corrcoef", -1, 1),
        ("log_loss", 0, np.inf),
    ],
)
def test_intervals_of_small_slices_stay_in_the_metrics_range(metric, least, most, random):
    truth, score = np.arange(4200) % 2, {name: random.random(4200) for name in "ab"}
    labels = {name: each.round() for name, each in score.items()}
    result = lm.evaluate(
        truth,
        labels,
        y_score=score,
        metrics=[metric],
        by=np.arange(4200) // 14,
        n_resamples=200,
        baseline="a",
    )
    assert least <= np.nanmin(result["low"]) < np.nanmax(result["high"]) <= most
    assert np.nanmax(np.abs([result.differences["low"], result.differences["high"]])) <= most - least


@pytest.mark.parametrize("factor", [1e-140, 1e140])
def test_intervals_scale_with_the_data(factor, random):
    truth, prediction = targets(random, 300)
    evaluate = partial(lm.evaluate, metrics=["mean_squared_error", "r2_score"], n_resamples=200)
    plain, scaled = evaluate(truth, prediction), evaluate(truth * factor, prediction * factor)
    for column in ("value", "low", "high", "standard_error"):
        assert_allclose(scaled[column], plain[column] * [factor**2, 1], rtol=1e-6)


def test_intervals_ignore_an_offset(random):
    truth, prediction = (np.round(64 * each) for each in targets(random, 300))
    evaluate = partial(lm.evaluate, metrics=["r2_score", "explained_variance_score"], n_resamples=200)
    plain, shifted = evaluate(truth, prediction), evaluate(truth + 1e12, prediction + 1e12)
    for column in ("value", "low", "high", "standard_error"):
        assert_allclose(shifted[column], plain[column], rtol=1e-6)


LABELS = np.arange(200) % 2
NOISY = np.where(np.arange(200) % 7 == 0, 1 - LABELS, LABELS)
RAMP = np.linspace(0.01, 0.99, 200)
NO_INTERVAL = {
    "an extreme": ("max_error", {"y_true": LABELS, "y_pred": RAMP}, "maximum"),
    "information": ("normalized_mutual_info_score", {"y_true": LABELS, "y_pred": NOISY}, "bias"),
    "calibration": ("expected_calibration_error", {"y_true": LABELS, "y_score": RAMP}, "bias"),
    "a total": (partial(lm.accuracy_score, normalize=False), {"y_true": LABELS, "y_pred": NOISY}, "total"),
    "few rows": ("mean_absolute_error", {"y_true": LABELS[:9], "y_pred": RAMP[:9]}, "few"),
    "few clusters": (
        "accuracy_score",
        {"y_true": LABELS, "y_pred": NOISY, "resample_by": RAMP // 0.2},
        "few",
    ),
    "one positive": ("roc_auc_score", {"y_true": np.arange(200) == 150, "y_score": RAMP}, "no value"),
    "a perfect ranking": ("roc_auc_score", {"y_true": RAMP > 0.5, "y_score": RAMP}, "same value"),
    "perfect clusters": (
        "matthews_corrcoef",
        {"y_true": LABELS, "y_pred": LABELS, "resample_by": np.arange(200) // 5},
        "same value",
    ),
    "a constant error": ("mean_absolute_error", {"y_true": RAMP, "y_pred": RAMP + 0.1}, "same value"),
    "a biased callable": (lambda truth, _: len(set(truth)), {"y_true": RAMP, "y_pred": RAMP}, "bias"),
    "few resamples": ("r2_score", {"y_true": LABELS, "y_pred": RAMP, "confidence": 0.999}, "resamples"),
}


@pytest.mark.parametrize("case", NO_INTERVAL)
def test_no_interval_and_a_warning_that_says_why(case):
    metric, arguments, reason = NO_INTERVAL[case]
    with pytest.warns(lm.UndefinedMetricWarning, match=reason) as caught:
        result = lm.evaluate(**arguments, metrics=[metric], n_resamples=200)
    assert len(caught) == 1
    assert np.isfinite(result["value"]).all()
    assert np.isnan([result["low"], result["high"]]).all()
