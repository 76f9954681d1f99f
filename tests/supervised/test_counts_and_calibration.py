"""Specificity, calibration error, the sweep over thresholds and long weighted counts, by definition."""

from fractions import Fraction
from functools import partial
from inspect import signature
from itertools import product
from unittest import mock

import lodestar_metrics as lm
import numpy as np
import pytest
from batches import outcome
from catalogue import CATALOGUE, classes, multilabel, probabilities, scores, two_classes
from outcomes import assert_close, assert_same
from sklearn import calibration, metrics


@pytest.mark.parametrize("weighted", [False, True])
def test_specificity_is_the_recall_of_the_negatives(weighted, random):
    weights = random.random(50) if weighted else None
    ours = partial(lm.specificity_score, sample_weight=weights)
    pair = two_classes(random, 50)
    for label in 0, 1:
        recall = metrics.recall_score(*pair, pos_label=1 - label, sample_weight=weights)
        assert_close(ours(*pair, pos_label=label), recall)
    for pair, labels in product([classes(random, 50), multilabel(random, 50)], [None, [3, 0]]):
        (tn, fp), (fn, tp) = metrics.multilabel_confusion_matrix(
            *pair, labels=labels, sample_weight=weights
        ).transpose(1, 2, 0)
        each = tn / (tn + fp)
        expected = {None: each, "macro": each.mean(), "weighted": np.average(each, weights=fn + tp)}
        for average, score in (expected | {"micro": tn.sum() / (tn + fp).sum()}).items():
            assert_close(ours(*pair, average=average, labels=labels), score, average)
    flipped = metrics.recall_score(
        1 - pair[0], 1 - pair[1], average="samples", sample_weight=weights, zero_division=1
    )
    assert_close(ours(*pair, average="samples", zero_division=1), flipped)


def test_specificity_without_negatives():
    with pytest.warns(lm.UndefinedMetricWarning, match="(?i)specificity"):
        assert lm.specificity_score([1, 1], [1, 0]) == 0
    assert np.isnan(lm.specificity_score([1, 1], [1, 0], zero_division=np.nan))


def calibration_error(came_true, confidence, n_bins, strategy):
    quantiles = np.linspace(0, 1, n_bins + 1)[1:-1]
    bins = np.searchsorted(
        quantiles if strategy == "uniform" else np.quantile(confidence, quantiles), confidence
    )
    return np.abs(np.bincount(bins, came_true - confidence)).sum() / len(bins)


@pytest.mark.parametrize("strategy", ["uniform", "quantile"])
@pytest.mark.parametrize("n_bins", [1, 7, 500])
def test_the_calibration_error(n_bins, strategy, random):
    ours = partial(lm.expected_calibration_error, n_bins=n_bins, strategy=strategy)
    (truth, odds), (labels, rows), repeats = (
        scores(random, 200),
        probabilities(random, 200),
        random.integers(4, size=200),
    )
    expected = calibration_error(truth, odds, n_bins, strategy)
    for found in ours(truth, odds), ours(truth, np.c_[1 - odds, odds]), ours(1 - truth, odds, pos_label=0):
        assert_close(found, expected)
    top = calibration_error(rows.argmax(axis=1) == labels, rows.max(axis=1), n_bins, strategy)
    assert_close(ours(labels, rows), top)
    assert_close(ours(labels + 1, np.c_[np.zeros(200), rows], labels=range(5)), top)
    for pair in (truth, odds), (labels, rows):
        assert_close(
            ours(*pair, sample_weight=repeats), ours(*(part.repeat(repeats, axis=0) for part in pair))
        )


def test_the_calibration_error_is_the_gap_of_the_curve(random):
    pair = scores(random, 200)
    gaps = np.subtract(*calibration.calibration_curve(*pair, n_bins=5, strategy="quantile"))
    assert_close(lm.expected_calibration_error(*pair, n_bins=5, strategy="quantile"), np.abs(gaps).mean())


OF_LABELS = [record for record in CATALOGUE if {classes, two_classes} & dict(record.cases).keys()]
#: Their results are no arrays of a fixed shape.
UNSWEPT = ("classification_report", "contingency_matrix")
MORE_OPTIONS = {"zero_division": [1, np.nan], "labels": [[1], [1, 0]], "replace_undefined_by": [1.0]}


def unboxed(result):
    """With an array of objects as a tuple of them."""
    if isinstance(result, np.ndarray) and result.dtype == object:
        return result.shape, tuple(result.flat)
    return tuple(map(unboxed, result)) if isinstance(result, tuple) else result


@pytest.mark.parametrize("record", OF_LABELS, ids=lambda record: record.name)
def test_a_sweep_equals_a_call_for_each_threshold(record, random):
    truth, odds = scores(random, 25)
    variants = [options for kind, options in record.cases if kind is not multilabel]
    known = signature(record.function).parameters
    variants += [
        variants[-1] | {name: each} for name in MORE_OPTIONS if name in known for each in MORE_OPTIONS[name]
    ]
    truths = [truth, truth == 1, truth * 1.0, 0 * truth, 0 * truth + 1, 2 * truth - 1]
    # The last weigh only one class, and only every other row.
    weighings = [random.integers(3, size=25), random.random(25), 1 - truth, truth, np.arange(1, 26) % 2]
    weighings = [None, *weighings] if record.takes_weights else [None]
    for options, labels, weights in product(variants, truths, weighings):
        run = partial(outcome, lm.metric_at_thresholds, labels, odds.round(1), sample_weight=weights)
        expected = run(lambda *pair, **rest: record.function(*pair, **rest), metric_params=options)
        for found in run(record.function, metric_params=options), run(partial(record.function, **options)):
            assert_same(unboxed(found), unboxed(expected), (options, labels, weights))


@pytest.mark.parametrize(
    "record", [each for each in OF_LABELS if each.name not in UNSWEPT], ids=lambda record: record.name
)
@pytest.mark.filterwarnings("ignore")
def test_a_sweep_does_not_call_the_metric_for_each_threshold(record, random):
    with mock.patch.object(lm._core, "score", wraps=lm._core.score) as score:
        values, _ = lm.metric_at_thresholds(
            *scores(random, 50), record.function, metric_params=record.cases[0][1]
        )
    assert len(values) == 50
    score.assert_not_called()


def test_light_samples_count_beside_heavy_ones(random):
    truth, odds = scores(random, 200)
    weights = 10.0 ** (60 * odds - 30)
    *counts, thresholds = lm.confusion_matrix_at_thresholds(truth, odds, sample_weight=weights)
    matrices, _ = lm.metric_at_thresholds(truth, odds, lm.confusion_matrix, sample_weight=weights)
    cells = 2 * truth + (odds >= thresholds[:, None])
    exact = [[float(sum(map(Fraction, weights[row == cell]))) for cell in range(4)] for row in cells]
    for found in np.transpose(counts), matrices.reshape(-1, 4):
        np.testing.assert_allclose(found, exact, rtol=1e-14)


@pytest.mark.parametrize(("first", "scale"), [(1e-308, 1), (0.5, 1e306), (1, 1e306)])
def test_quantile_bins_of_weights_whose_ratio_overflows(first, scale):
    def error(first, scale):
        truth, odds, weights = [0, 0, 1, 1] * 5, np.linspace(0.02, 0.98, 20), np.r_[first, [scale] * 19]
        return lm.expected_calibration_error(truth, odds, strategy="quantile", sample_weight=weights)

    assert error(first, scale) == pytest.approx(error(1e-25, 1), 1e-12)


@pytest.mark.parametrize("width", [2, 300])
def test_long_weighted_counts_do_not_drift(width):
    """A plain running sum of so many equal weights errs by twice the bound below."""
    rows = 1_200_000
    labels, weights = np.zeros(rows, "i2"), np.full(rows, 0.1)
    labels[:width] = range(width)
    exact = pytest.approx(float(Fraction(0.1) * (rows - width + 1)), rel=1e-11)
    assert lm.confusion_matrix(labels, labels, sample_weight=weights)[0, 0] == exact
    assert lm.multilabel_confusion_matrix(labels, labels, sample_weight=weights)[0, 1, 1] == exact
    for ranks in np.arange(rows), np.zeros(rows):
        assert lm.confusion_matrix_at_thresholds(labels == 0, ranks, sample_weight=weights)[3][-1] == exact


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("labels", [None, [1]])
def test_a_sweep_of_weights_that_cancel(labels):
    for weights in product([-1, 1], repeat=4):
        data = [0, 1, 1, 0], [3, 2, 1, 2]
        options = {"sample_weight": weights, "metric_params": {"labels": labels}}
        expected = outcome(
            lm.metric_at_thresholds,
            *data,
            lambda *pair, **rest: lm.confusion_matrix(*pair, **rest),
            **options,
        )
        assert_same(
            outcome(lm.metric_at_thresholds, *data, lm.confusion_matrix, **options), expected, weights
        )
