"""Every catalogued function has scikit-learn's signature, values, result types and warnings."""

from inspect import Parameter, isroutine, signature

import lodestar_metrics as lm
import numpy as np
import pytest
from catalogue import CATALOGUE, UNCATALOGUED, Record, points, targets
from outcomes import assert_like_peer, each_kind, takes_weights

FUNCTIONS = [name for name in lm.__all__ if isroutine(getattr(lm, name))]
WEIGHTS = {
    "none": lambda random, rows: None,
    "real": lambda random, rows: random.random(rows) + 0.01,
    "whole, some zero": lambda random, rows: random.integers(4, size=rows),
    "some negative": lambda random, rows: random.random(rows) + np.where(np.arange(rows) % 9 == 4, -1, 1),
}
#: Negative weights leave these without a meaning, and what comes out depends on the algorithm.
NEED_POSITIVE_WEIGHTS = {"det_curve", "roc_auc_score"}


def has_peer(record, data):
    return record.peer is not None


def compare(record, arguments, variants, weights=None):
    for options in variants:
        weighted = {"sample_weight": weights} if takes_weights(record, options) else {}
        assert_like_peer(record.function, record.peer, *arguments, **options, **weighted)


def test_every_public_function_is_catalogued():
    assert sorted(FUNCTIONS) == sorted([record.name for record in CATALOGUE] + list(UNCATALOGUED))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_signature_and_docstring(name):
    def parameters(function):
        return [
            (each.name, each.kind, repr(each.default)) for each in signature(function).parameters.values()
        ]

    record = Record(name, [])
    assert len(record.function.__doc__) > 20
    if record.peer and name != "pairwise_distances":
        ours = parameters(record.function)
        if name.startswith("silhouette"):
            ours.remove(("noise_label", Parameter.KEYWORD_ONLY, "None"))
        assert ours == parameters(record.peer)


@each_kind(has_peer)
def test_small_data(record, data, variants, random):
    for rows, (name, weights) in zip([61, 23, 131, 77], WEIGHTS.items(), strict=True):
        if name != "some negative" or record.name not in NEED_POSITIVE_WEIGHTS:
            compare(record, data(random, rows), variants, weights(random, rows))


@each_kind(lambda record, data: record.peer and "width" in signature(data).parameters and data is not points)
def test_small_data_of_many_classes_or_columns(record, data, variants, random):
    variants = [options for options in variants if list not in map(type, options.values())]
    for rows, width in [(40, 17), (340, 170) if data(random, 4)[0].ndim == 1 else (9, 170)]:
        few = [options for options in variants if width < 20 or options.get("multi_class") != "ovo"]
        compare(record, data(random, rows, width), few if width < 20 else few[:1], random.random(rows))


@each_kind(lambda record, data: record.peer and data is not points)
def test_small_data_with_ties(record, data, variants, random):
    truth, scores = data(random, 90)
    if scores.dtype == float:
        scores = np.ceil(scores * 4) / 4
        if data.__name__ == "probabilities":
            scores /= scores.sum(axis=1, keepdims=True)
        truth = np.ceil(truth) if truth.dtype == float else truth
    else:
        scores = np.roll(truth, 1, axis=0) // 2
    variants = [options for options in variants if not options.get("ignore_ties")]
    for weights in (None, random.integers(1, 3, 90) / 2):
        compare(record, (truth, scores), variants, weights)


@each_kind(lambda record, data: record.peer and "y_score" in signature(record.peer).parameters)
def test_small_data_with_scores_of_either_sign(record, data, variants, random):
    truth, scores = data(random, 1100 if data.__name__ == "scores" else 30)
    variants = [options for options in variants if not options.keys() & {"multi_class", "ignore_ties"}]
    for margins in (scores - np.median(scores), -scores, np.round(scores - 0.5, 1)):
        compare(record, (truth, margins), variants)


#: scikit-learn loops over their rows in Python.
ROW_BY_ROW = {"dcg_score", "ndcg_score", "label_ranking_average_precision_score", "label_ranking_loss"}


@each_kind(lambda record, data: record.peer and not record.name.startswith("silhouette"))
def test_data_that_is_split_into_tasks(record, data, variants, random):
    rows = 3_001 if record.name in ROW_BY_ROW else 70_001
    if data(random, 4)[0].ndim == 2 and data is not points:
        rows = min(rows, 25_001)
    arguments = data(random, rows)
    compare(record, arguments, variants[:1])
    if record.takes_weights:
        compare(record, arguments, variants[:1], random.integers(4, size=rows) / 2)


@pytest.mark.parametrize("alpha", [0, 0.001, 0.5, 0.97, 1])
def test_quantiles_that_are_bracketed_by_a_sample(alpha, random):
    truth, predicted = targets(random, 20_000)
    record, rare = Record("d2_pinball_score", []), np.where(np.arange(20_000) % 5000 == 7, 1e4, 1)
    for values in (truth, np.sort(truth), truth.round()):
        for weights in (None, rare, WEIGHTS["some negative"](random, 20_000))[: 2 + (values is truth)]:
            compare(record, (values, predicted), [{"alpha": alpha}], weights)
