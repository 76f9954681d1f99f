"""Inputs on which R2 and explained variance tend to go wrong."""

import lodestar_metrics as lm
import numpy as np
import pytest
from hard_cases import check, fit, scrambled, tall_fit

R2, EXPLAINED = "r2_score", "explained_variance_score"
PLAIN = {R2: 0.9365719814246397, EXPLAINED: 0.9437476115686889}
both = pytest.mark.parametrize("name", PLAIN)


@both
def test_a_constant_target_whose_mean_rounds(name):
    truth = np.full(7, 0.1)
    check(name, (truth, truth), 1.0, 0)
    check(name, (truth, truth + np.arange(7) / 8), 0.0)
    check(name, (truth, truth + np.arange(7) / 8), -np.inf, force_finite=False)


@both
def test_a_constant_target_under_weights(name):
    check(name, (np.full(5, 3.0), 3 + np.arange(5) / 8), 0.0, sample_weight=[0.1, 0.2, 0.3, 0.7, 0.9])
    check(name, ([9, 0.1, 0.1, 0.1], [1, 0, 0.5, 0.25]), 0.0, sample_weight=[0.0, 1.0, 1.0, 1.0])


def test_one_constant_output_among_others():
    truth, predicted = fit()
    pair = np.c_[truth, np.full(40, 0.1)], np.c_[predicted, scrambled(40, 8) / 1024]
    check(EXPLAINED, pair, 0.47187380578434446)


@pytest.mark.parametrize(("name", "expected"), [(R2, 1 / 3), (EXPLAINED, 4 / 9)])
def test_a_spread_of_one_ulp_is_not_constant(name, expected):
    check(name, 1 + np.array([[0, 1, 0, 1, 1, 0], [0, 1, 0, 1, 1, 1]]) * 2.0**-52, expected, 1e-10)


def test_a_float32_target_that_varies_in_its_last_bits():
    pair = 12.3 + np.array([scrambled(9, 9) % 3 / 2**20, scrambled(9, 3) / 1024])
    check(EXPLAINED, pair.astype("f4"), -110138106351.48387, 1e-6)


@both
@pytest.mark.parametrize(
    "data", [{"offset": 1e9}, {"scale": 1e160}, {"scale": 1e-160}, {"scale": 1e-170}], ids=str
)
def test_offset_and_scale_change_nothing(name, data):
    check(name, fit(**data), PLAIN[name])


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        (R2, {"n": 200, "offset": 4e5, "dtype": "f4"}, 0.9238817279689502),
        (R2, {"scale": 1e20, "dtype": "f4"}, 0.9365719848642572),
        (EXPLAINED, {"n": 200, "offset": 4e5, "dtype": "f4"}, 0.9368295411482774),
        (EXPLAINED, {"scale": 1e20, "dtype": "f4"}, 0.9437476182368787),
        (EXPLAINED, {"scale": 100, "dtype": "f2"}, 0.9437059240353775),
    ],
    ids=str,
)
def test_narrow_floats(name, data, expected):
    check(name, fit(**data), expected, 1e-6)


def test_long_float32_columns():
    check(R2, tall_fit(offset=1000), [0.936559060866305, 0.9150075758939781], 1e-6, multioutput="raw_values")


def test_float32_weights_do_not_narrow_integer_targets():
    pair = np.array(fit(scale=8, dtype=np.int64)) + 1_700_000_000
    check(R2, pair, 0.9386602864327398, 1e-6, sample_weight=np.ones(40, "f4"))


@both
def test_a_huge_placeholder_of_zero_weight(name):
    check(name, np.c_[np.array(fit()), [1e300, 0]], PLAIN[name], sample_weight=np.r_[np.ones(40), 0])


@both
def test_weights_that_are_all_zero_are_refused(name):
    with pytest.raises(ValueError, match="sample_weight"):
        getattr(lm, name)(*fit(), sample_weight=np.zeros(40))
