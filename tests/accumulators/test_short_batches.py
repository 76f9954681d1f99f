"""Batches that are short beside the number of classes."""

import pickle

import lodestar_metrics as lm
import numpy as np
import pytest
import sklearn.metrics
from catalogue import CATALOGUE, classes, two_classes
from outcomes import assert_same

OF_LABELS = [
    pytest.param(record, make, options, id=f"{record.name}-{number}")
    for record in CATALOGUE
    for number, (make, options) in enumerate(record.cases)
    if record.accumulable and make in (classes, two_classes)
]
OF_SCORES = ["log_loss", "d2_log_loss_score", "brier_score_loss", "hinge_loss", "top_k_accuracy_score"]


def streamed(name, arguments, size, **options):
    total = lm.Accumulator(name, **options)
    for start in range(0, len(arguments[0]), size):
        total.update(*(argument[start : start + size] for argument in arguments))
    return total


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("record", "make", "options"), OF_LABELS)
def test_labels_that_wait_count_in_results_copies_and_merges(record, make, options, random):
    arguments = list(make(random, 20_000))
    weighted = {"sample_weight": random.random(20_000)} if record.takes_weights else {}
    arguments += weighted.values()
    first, second = (
        streamed(record.name, [argument[half] for argument in arguments], 300, **options)
        for half in (slice(9_500), slice(9_500, None))
    )
    expected = record.function(*arguments[:2], **weighted, **options)
    assert_same(pickle.loads(pickle.dumps(first)).merge(second).compute(), expected)
    assert_same(first.merge(second).compute(), expected)
    assert repr(first).endswith("20,000 rows)")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("record", "make", "options"), OF_LABELS)
def test_integers_are_refused_at_the_same_update_as_floats(record, make, options, random):
    start, many = make(random, 50), np.arange(40)

    def is_refused(dtype):
        total = streamed(record.name, [part.astype(dtype) for part in start], 25, **options)
        try:
            total.update(many.astype(dtype), many.astype(dtype))
        except ValueError:
            return True
        return False

    assert is_refused(int) == is_refused(float)


def test_batches_of_every_kind_mix():
    batches = [
        ([0, 1], [0, 2], None),
        ([3, 1], [3, 1], None),
        ([3, 2**40], [1, 2**40], None),
        ([0, 1], [1, 1], [0.5, 2.0]),
        ([0, 4], [0, 1], [3, 2]),
        ([2**63 - 1, 0], [2**63 - 2, 0], [-1.0, 0.25]),
    ]
    total = lm.Accumulator(lm.confusion_matrix)
    for batch in batches:
        total.update(*batch)
    for bad, cause in [(([0], [0], [np.nan]), "NaN"), (([0, 1], [0]), "rows"), ((["a"], ["a"]), "mixes")]:
        with pytest.raises(ValueError, match=cause):
            total.update(*bad)
    truth, guess, weights = (np.concatenate([batch[at] or [1, 1] for batch in batches]) for at in range(3))
    assert_same(total.compute(), sklearn.metrics.confusion_matrix(truth, guess, sample_weight=weights))


def test_waiting_labels_take_bounded_memory(random):
    total = streamed("accuracy_score", random.integers(3, size=(2, 200_000)), 100)
    assert total.__sizeof__() < 100_000


@pytest.mark.parametrize("name", OF_SCORES)
@pytest.mark.parametrize("order", [np.sort, np.flip, lambda labels: -np.sort(-labels)])
@pytest.mark.parametrize("size", [1, 7, 100])
def test_scores_of_classes_that_arrive_late(name, order, size, random):
    labels = order(random.permutation(300) % 37 * 3)
    # Few distinct values, so that scores tie.
    scores = random.integers(1, 6, size=(300, 37))
    scores, weights = scores / scores.sum(axis=1, keepdims=True), random.integers(3, size=300) / 2
    expected = getattr(lm, name)(labels, scores, sample_weight=weights)
    if name != "top_k_accuracy_score":
        assert_same(expected, getattr(sklearn.metrics, name)(labels, scores, sample_weight=weights))
    assert_same(streamed(name, (labels, scores, weights), size).compute(), expected)
    first, second = (
        streamed(name, (labels[part], scores[part], weights[part]), size)
        for part in (slice(40), slice(40, None))
    )
    assert_same(pickle.loads(pickle.dumps(second)).merge(first).compute(), expected)


def test_a_nearly_certain_prediction_keeps_its_digits_while_columns_are_open():
    scores = np.eye(8) * (1 - 8e-12) + 1e-12
    expected = ((scores - np.eye(8)) ** 2).sum(axis=1).mean()
    assert streamed("brier_score_loss", (np.arange(8), scores), 1).compute() == pytest.approx(
        expected, 1e-12, 0
    )


@pytest.mark.parametrize("later", [True, 1.0])
def test_a_label_keeps_the_type_in_which_it_first_came(later):
    total = lm.Accumulator(lm.classification_report, output_dict=True)
    for label in 0, 1, later:
        total.update([label], [label])
    assert list(total.compute())[:2] == ["0", "1"]
