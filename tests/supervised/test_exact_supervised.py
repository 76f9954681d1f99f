"""Losses, agreement and classification scores against rational and 60-digit arithmetic.

`test_simd_levels` runs the tests of Tweedie losses and logarithms again at each level that the CPU offers.
"""

from fractions import Fraction
from itertools import accumulate, product

import lodestar_metrics as lm
import mpmath
import numpy as np
import pytest
from catalogue import classes, scores, targets
from mpmath import fsum, log, mpf
from numpy.testing import assert_allclose


@pytest.fixture(autouse=True)
def _many_digits():
    with mpmath.workdps(60):
        yield


def assert_exact(found, expected, rtol=1e-10, atol=0.0):
    assert_allclose(found, float(expected), rtol=rtol, atol=atol)


def deviance(y, p, power):
    y, p, q = mpf(y), mpf(p), 2 - mpf(power)
    if power == 1:
        return 2 * ((y * log(y / p) if y else 0) - y + p)
    if power == 2:
        return 2 * (log(p / y) + y / p - 1)
    return 2 * (max(y, 0) ** q / (q * (q - 1)) - y * p ** (q - 1) / (q - 1) + p**q / q)


POWERS = [-3, -1e-9, 1, 1 + 1e-9, 1.3, 1.5, 1.9, 2 - 1e-9, 2, 2 + 1e-9, 3, 12]


@pytest.mark.parametrize("power", POWERS)
def test_losses_of_tweedie_from_a_near_perfect_fit_to_a_wild_one(power):
    ratios = np.exp(np.outer([1, -1], [3e-16, 1e-12, 1e-7, 9e-5, 9e-4, 1.1e-3, 0.02, 0.4, 3, 30])).ravel()
    for p, ratio in product([1e-15, 0.7, 3e9], [*ratios, 1, *[0] * (power < 2), *[-2] * (power < 0)]):
        expected = deviance(p * ratio, p, power) if ratio != 1 else 0
        assert_exact(lm.mean_tweedie_deviance([p * ratio], [p], power=power), expected)


@pytest.mark.parametrize("power", [-1, 1, 1.5, 2, 3])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e12), (1e-250, 0), (1e250, 0)])
def test_losses_explained_at_any_offset_and_scale(power, scale, offset, random):
    (truth, predicted), weights = np.array(targets(random, 19)) * scale + offset, random.random(19)
    mean = mpmath.fdot(truth, weights) / fsum(weights)
    model, null = (
        mpmath.fdot([deviance(y, p, power) for y, p in zip(truth, guess, strict=True)], weights)
        for guess in (predicted, [mean] * 19)
    )
    assert_exact(lm.d2_tweedie_score(truth, predicted, sample_weight=weights, power=power), 1 - model / null)


def test_losses_that_take_a_logarithm(random):
    values = np.r_[10 ** random.uniform(-320, 308, 150), 10 ** random.uniform(-3, 3, 150), -random.random(50)]
    for others in (random.permutation(values), values * (1 - 1e-11), 0 * values):
        found = lm.root_mean_squared_log_error([values], [others], multioutput="raw_values")
        expected = [abs(mpmath.log1p(y) - mpmath.log1p(p)) for y, p in zip(values, others, strict=True)]
        assert_allclose(found, np.array(expected, float), rtol=1e-14, atol=1e-323)
    small = 10 ** random.uniform(-15, 0, 100)
    for p in np.r_[small, 1 - small]:
        assert_exact(lm.log_loss([1], [p], labels=[0, 1]), -log(p), 1e-14)
        assert_exact(lm.log_loss([0], [p], labels=[0, 1]), -log(1 - mpf(p)), 1e-14)


def quantile(values, weights, level):
    pairs = sorted(pair for pair in zip(values, map(Fraction, weights), strict=True) if pair[1])
    running = list(accumulate(weight for _, weight in pairs))
    target = running[-1] * level
    at = next(at for at, seen in enumerate(running) if seen >= target)
    return (pairs[at][0] + pairs[at + (running[at] == target)][0]) / 2


@pytest.mark.parametrize("rows", [2, 17, 100, 9000])
def test_losses_at_a_weighted_median(rows, random):
    uniform = random.random(rows)
    for errors, weights in product(
        [random.random(rows), random.integers(5, size=rows), np.arange(rows)],
        [uniform, np.full(rows, 0.1), np.r_[1.0, uniform[1:].round()], 10 ** (30 * uniform)],
    ):
        expected = quantile(errors, weights, Fraction(1, 2))
        assert lm.median_absolute_error(errors, 0 * errors, sample_weight=weights) == expected


def expected_information(a, b, n):
    """One pair of clusters' part of E[MI], over 12 standard deviations of their overlap."""
    mean = a * b / n
    reach = 12 * (mean * (1 - a / n) * (1 - b / n)) ** 0.5 + 30
    first, last = max(1, a + b - n, int(mean - reach)), min(a, b, int(mean + reach))
    chance = mpmath.binomial(a, first) * mpmath.binomial(n - a, b - first) / mpmath.binomial(n, b)
    total = 0
    for x in range(first, last + 1):
        total += chance * x / n * log(mpf(n * x) / (a * b))
        chance = chance * (a - x) * (b - x) / ((x + 1) * (n - a - b + x + 1))
    return total


@pytest.mark.parametrize(
    "table",
    [
        [[5, 1, 0], [2, 4, 9]],
        [[999_998, 1], [1, 0]],
        [[250_000, 250_001], [249_999, 250_000]],
        [[9_000_000, 499_000], [475_000, 26_000]],
    ],
)
def test_mutual_information(table):
    counts, cells = np.array(table), np.indices(np.shape(table), "i1").reshape(2, -1)
    n, rows, columns = int(counts.sum()), counts.sum(axis=1).tolist(), counts.sum(axis=0).tolist()
    first, second, joint = (
        -fsum(mpf(size) / n * log(mpf(size) / n) for size in sizes if size)
        for sizes in (rows, columns, counts.ravel().tolist())
    )
    mutual, mean = first + second - joint, (first + second) / 2
    chance = fsum(expected_information(a, b, n) for a, b in product(rows, columns))
    pair = np.repeat(cells, counts.ravel(), axis=1)
    assert_exact(lm.mutual_info_score(*pair), mutual, atol=1e-20)
    assert_exact(lm.normalized_mutual_info_score(*pair), mutual / mean, atol=1e-20)
    assert_exact(lm.homogeneity_score(*pair), mutual / first, atol=1e-20)
    assert_exact(lm.adjusted_mutual_info_score(*pair), (mutual - chance) / (mean - chance), atol=1e-14)


@pytest.mark.parametrize("decades", [0, 8, 40, 250])
@pytest.mark.parametrize("width", [2, 3, 40])
def test_correlation_and_kappa_under_wide_weights(decades, width, random):
    for _ in range(4):
        pair, weights = classes(random, 60, width), 10 ** (decades * (random.random(60) - 0.5))
        table = np.full((width, width), Fraction(0))
        np.add.at(table, pair, list(map(Fraction, weights)))
        n, rows, columns = table.sum(), table.sum(axis=1), table.sum(axis=0)
        covariance = table.trace() * n - rows @ columns
        square = covariance * abs(covariance) / ((n * n - rows @ rows) * (n * n - columns @ columns))
        expected = np.sign(float(square)) * float(abs(square)) ** 0.5
        assert_exact(lm.matthews_corrcoef(*pair, sample_weight=weights), expected, atol=1e-12)
        gaps = abs(np.subtract.outer(range(width), range(width))).astype(object)
        for name, costs in [(None, np.minimum(gaps, 1)), ("linear", gaps), ("quadratic", gaps**2)]:
            expected = 1 - (costs * table).sum() * n / (rows @ costs @ columns)
            assert_exact(
                lm.cohen_kappa_score(*pair, weights=name, sample_weight=weights), expected, atol=1e-12
            )


@pytest.mark.parametrize("decades", [0, 30, 500])
def test_areas_under_wide_weights(decades, random):
    truth, chances = scores(random, 60)
    weights = 10 ** (decades * (random.random(60) - 0.5))
    exact = np.array(list(map(Fraction, weights)))
    positive, negative = exact * truth.astype(object), exact * (1 - truth).astype(object)
    for values in (chances.round(1) - 0.5, 1 + chances * 1e-14):
        order = np.sign(np.subtract.outer(values, values)).astype(int).astype(object)
        area = positive @ (order + 1) @ negative / (2 * positive.sum() * negative.sum())
        assert_exact(lm.roc_auc_score(truth, values, sample_weight=weights), area, atol=1e-14)
        passed = (order <= 0).astype(object)
        precision = positive @ ((passed @ positive) / (passed @ exact)) / positive.sum()
        assert_exact(lm.average_precision_score(truth, values, sample_weight=weights), precision, atol=1e-14)


def test_a_million_singletons(random):
    n = 10**6
    alone, paired = random.permutation(n), np.arange(n) // 2
    for score in (lm.adjusted_rand_score, lm.adjusted_mutual_info_score, lm.v_measure_score):
        assert score(alone, alone[::-1]) == 1
    assert lm.adjusted_mutual_info_score(alone, paired) == lm.adjusted_rand_score(alone, paired) == 0
    assert_exact(lm.mutual_info_score(alone, paired), log(n // 2))
    assert lm.pair_confusion_matrix(alone, paired).tolist() == [[n * (n - 2), n], [0, 0]]


def test_f1_over_a_hundred_thousand_classes(random):
    truth, predicted = classes(random, 300_000, 100_000)
    hits, true, guessed = (
        np.bincount(part, minlength=100_000) for part in (truth[truth == predicted], truth, predicted)
    )
    assert_allclose(
        lm.f1_score(truth * 977, predicted * 977, average=None), 2 * hits / (true + guessed), rtol=1e-15
    )


def test_a_large_weight_does_not_hide_a_square_that_underflows():
    assert lm.root_mean_squared_error([3e-162], [0], sample_weight=[1e100]) == pytest.approx(3e-162, 1e-14, 0)


@pytest.mark.parametrize("extra", [0, 1])
def test_matthews_correlation_of_weights_that_are_far_apart(extra):
    truth, guess, weights = [0, 1, 1, 2], [1, 0, 1, 2], [1, 1e-16, 1e16, 1e-40]
    rows = slice(3 + extra)
    assert abs(lm.matthews_corrcoef(truth[rows], guess[rows], sample_weight=weights[rows])) < 1e-20
