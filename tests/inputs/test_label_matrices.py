"""Truth given as a matrix: sparse multilabel data, and one-hot rows."""

import lodestar_metrics as lm
import numpy as np
import pytest
from catalogue import Record, graded, multilabel, multilabel_scores, probabilities
from outcomes import assert_close, assert_like_peer, each_kind, form, outcome, value
from scipy import sparse


def untidy(matrix):
    """Every cell stored twice, zeros too, and in falling order of column."""
    rows, width = matrix.shape
    columns = np.tile(np.arange(width)[::-1], 2 * rows)
    halves = np.tile(matrix[:, ::-1] / 2, 2).ravel()
    return sparse.csr_array((halves, columns, np.arange(rows + 1) * 2 * width), matrix.shape)


FORMATS = [sparse.csr_array, sparse.csc_matrix, sparse.coo_array, sparse.lil_matrix, untidy]


@each_kind(lambda record, data: data is multilabel)
def test_sparse_predictions(record, data, variants, random):
    for rows, formats in [(40, FORMATS), (20_000, FORMATS[:1])]:
        (truth, predicted), weights = data(random, rows, 11), random.random(rows)
        for options in [*variants, variants[-1] | {"sample_weight": weights}]:
            expected, warned = outcome(record.function, truth, predicted, **options)
            for convert in formats:
                for pair in [(convert(truth), convert(predicted)), (truth, convert(predicted))]:
                    found = outcome(record.function, *pair, **options)
                    assert_close(found[0], expected, options)
                    assert (form(found[0]), found[1]) == (form(expected), warned)


@each_kind(lambda record, data: data in (multilabel_scores, graded) and "average" not in str(record.cases))
def test_sparse_relevance(record, data, variants, random):
    truth, scores = data(random, 700)
    for convert in FORMATS:
        assert record.function(convert(truth), scores) == record.function(truth, scores)


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_multilabel_data_is_zeros_and_ones(convert):
    with pytest.raises(ValueError, match=r"y_pred .* row 1, column 0"):
        lm.hamming_loss(convert(np.eye(2)), convert([[1, 0], [2, 0]]))


@pytest.mark.parametrize("name", ["log_loss", "d2_log_loss_score", "brier_score_loss", "d2_brier_score"])
@pytest.mark.parametrize(("rows", "width"), [(30, 2), (31, 9), (20_000, 4)])
def test_one_hot_truth(name, rows, width, random):
    record, (truth, chances) = Record(name, []), probabilities(random, rows, width)
    one_hot = np.eye(width, dtype=int)[truth]
    for options in ({}, {"sample_weight": random.random(rows)}):
        assert_like_peer(record.function, record.peer, one_hot, chances, **options)
        expected = value(record.function, truth, chances, **options)
        assert_close(record.function(one_hot, chances, **options), expected)


@pytest.mark.parametrize("name", ["log_loss", "d2_log_loss_score"])
def test_two_one_hot_columns_against_one_probability(name, random):
    record, (truth, chances) = Record(name, []), probabilities(random, 30, 2)
    assert_like_peer(record.function, record.peer, np.eye(2)[truth], chances[:, 1])
