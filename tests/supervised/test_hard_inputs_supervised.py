"""Inputs on which losses, agreement, classification and ranking scores tend to go wrong."""

import numpy as np
import pandas as pd
import pytest
from hard_cases import check, fit, raters, scrambled, tall_fit


def test_float32_predictions_do_not_narrow_integer_targets():
    check("mean_absolute_error", (2**30 + np.array([3, 17, -20, 31]), np.full(4, 2**30, "f4")), 17.75)


def test_small_integers_do_not_wrap():
    unsigned = np.array([[3, 250, 40, 0, 90], [200, 10, 45, 1, 60]], "u1")
    check("mean_squared_error", unsigned, 19467.0)
    check("median_absolute_error", unsigned, 30.0)
    check("max_error", np.array([[120, -5, 7], [-110, 0, 9]], "i1"), 230.0)


def test_long_float32_columns():
    check("mean_squared_error", tall_fit(), 0.4328113079071045, 1e-6)


def test_a_root_whose_square_overflows():
    check("root_mean_squared_error", fit(scale=1e160), 6.050737433770502e159)


@pytest.mark.parametrize(
    ("errors", "weights", "expected"),
    [
        (np.arange(6.0), np.ones(6), 2.5),
        (np.arange(60.0), np.full(60, 0.1), 29.5),
        (np.array([1.0, 2, 3, 8, 9]), np.array([1.0, 1, 0, 1, 1]), 5.0),
    ],
)
def test_a_weighted_median_at_a_tie(errors, weights, expected):
    check("median_absolute_error", (errors, 0 * errors), expected, sample_weight=weights)


def test_poisson_deviance_of_large_counts_predicted_closely():
    counts = 1e9 + scrambled(20, 2)
    check("mean_poisson_deviance", (counts, counts + (scrambled(20, 3) % 7 - 3)), 4.349997886751452e-09, 1e-6)
    check("d2_tweedie_score", fit(offset=1e9), 0.9365719814018644, 1e-6, power=1)


def test_tweedie_deviance_near_a_perfect_fit():
    truth = fit(offset=1)[0]
    check("mean_tweedie_deviance", (truth, truth * (1 + 1e-9)), 2.1931021057294557e-18, 1e-6, power=1.5)


def test_tweedie_deviance_at_a_power_near_one():
    check("mean_tweedie_deviance", fit(offset=2), 0.0755233344753821, 1e-6, power=1.000000000001)


def test_d2_of_a_constant_target_follows_r2():
    check("d2_tweedie_score", (np.full(4, 2.0), [1.0, 2.0, 3.0, 5.0]), 0.0)


def test_products_of_counts_beyond_64_bits():
    check("adjusted_rand_score", raters(200_000), 0.5637735413651118)
    check("matthews_corrcoef", raters(150_000), 0.7507220321059311)
    table = np.array([[5, 1], [2, 4]]) * 10**9
    check("mutual_info_score", (None, None), 0.13565557741096698, contingency=table)


def test_adjusted_mutual_information_of_singletons():
    name, rows = "adjusted_mutual_info_score", np.arange(1500)
    check(name, ([4, 9], [1, 0]), 1.0)
    check(name, (np.zeros(700, int), rows[:700]), 0.0, atol=1e-12)
    check(name, (rows.clip(min=1), rows.clip(max=1498)), -8.89482667985473e-07, 1e-6, 1e-10)


def test_matching_labelings_score_exactly_one():
    check("normalized_mutual_info_score", [scrambled(32, 4) % 5] * 2, 1.0, 0)
    check("homogeneity_score", (np.zeros(203, int), np.ones(203, int)), 1.0, 0)


def test_strings_in_an_object_array():
    names = np.array(["red", "tan", "sky"], object)
    check("mutual_info_score", [names[codes] for codes in raters(50, 3)], 0.49751970701189496)


def test_nullable_ids_that_differ_beyond_53_bits():
    columns = [pd.Series(codes + 2**60, dtype="Int64") for codes in raters(50, 3)]
    check("adjusted_rand_score", columns, 0.4522724359643135)


def test_nullable_booleans():
    check("f1_score", [pd.Series(codes == 1, dtype="boolean") for codes in raters(50)], 0.8771929824561403)


def test_the_scale_of_weights_changes_nothing():
    check("matthews_corrcoef", raters(50), 0.7151137162376162, sample_weight=np.full(50, 1e-100))
    check("cohen_kappa_score", raters(50), 0.7145187601957586, sample_weight=np.full(50, 1e160))


def test_one_cell_that_outweighs_the_rest():
    pair = [0, 0, 1, 1], [0, 1, 0, 1]
    check("matthews_corrcoef", pair, 0.6708203932499368, 1e-10, sample_weight=[1e16, 1.0, 2.0, 3.0])


def test_float32_weights_keep_counting_past_24_bits():
    labels, weights = np.arange(1002) // 1001, np.r_[2**24, np.ones(1001)].astype("f4")
    check("confusion_matrix", (labels, labels), [[16778216, 0], [0, 1]], 1e-7, sample_weight=weights)


def test_certain_float32_probabilities():
    check("log_loss", ([1, 0, 1, 0], np.array([1, 0, 0.75, 0.5], "f4")), 0.24520731325293155, 1e-6)


def test_tied_scores():
    check("roc_auc_score", ([1, 0, 0, 1, 0], np.full(5, 0.25)), 0.5)
    check("roc_auc_score", raters(50), 0.8555194805194806)
    check("ndcg_score", ([[0, 3, 1, 2, 0, 4]], [[2, 2, 2, 1, 1, 0.5]]), 0.6941519098958678)


def test_a_top_score_of_zero_weight():
    pair = [0, 1, 0, 1, 1], [9.0, 7.0, 5.0, 4.0, 1.0]
    check("average_precision_score", pair, 0.8869047619047619, sample_weight=[0.0, 2.0, 1.0, 1.0, 3.0])


@pytest.mark.parametrize(
    ("name", "dtype", "expected"), [("ndcg_score", "u1", 1.0), ("dcg_score", "u4", 4.761859507142915)]
)
def test_an_unsigned_score_of_zero_ranks_last(name, dtype, expected):
    check(name, ([[3, 2, 1, 0]], np.array([[30, 20, 10, 0]], dtype)), expected)
