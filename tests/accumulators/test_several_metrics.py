"""One accumulator for several metrics."""

import pickle
import sys
from functools import partial

import dask.array as da
import lodestar_metrics as lm
import numpy as np
import pytest
from batches import ACCUMULABLE, fed, saved
from catalogue import classes, probabilities, scores, targets
from lodestar_metrics import Accumulator
from outcomes import assert_same, value

KINDS = list(dict.fromkeys(kind for record in ACCUMULABLE for kind, _ in record.cases))


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_all_metrics_of_a_kind_of_data_together(kind, random):
    metrics = {
        (record.name, at): partial(record.function, **options)
        for record in ACCUMULABLE
        for at, (data, options) in enumerate(record.cases)
        if data is kind
    }
    whole = kind(random, 60)
    first, second, third = ([part[rows] for part in whole] for rows in np.split(np.arange(60), [1, 25]))
    total = fed(metrics, first, second).merge(pickle.loads(pickle.dumps(fed(metrics, third))))
    assert_same(value(total.compute), {title: value(metric, *whole) for title, metric in metrics.items()})


def test_a_list_is_titled_by_names_and_options(random):
    batch, macro = classes(random, 20), partial(lm.f1_score, average="macro")
    total = fed([lm.accuracy_score, "hamming_loss", macro, partial(macro, average="micro")], batch)
    titles = ["accuracy_score", "hamming_loss", "f1_score(average='macro')", "f1_score(average='micro')"]
    assert list(total.compute()) == titles
    assert repr(total) == f"Accumulator([{', '.join(titles)}], 20 rows)"
    assert fed([macro], batch).compute() == {"f1_score": macro(*batch)}
    assert fed(["f1_score", "recall_score"], batch, average="macro").compute()["f1_score"] == macro(*batch)
    for metrics in [], {}, [macro, macro], [macro, np.mean]:
        with pytest.raises(lm.InvalidParameterError):
            Accumulator(metrics)


@pytest.mark.parametrize("convert", [np.asarray, partial(da.from_array, chunks=7)], ids=["numpy", "dask"])
@pytest.mark.parametrize("step", [1, -1])
def test_labels_beside_scores(convert, step, random):
    (truth, odds), weights = probabilities(random, 30), random.random(30)
    predicted = odds.argmax(axis=1)
    total = Accumulator(
        [lm.accuracy_score, lm.log_loss, partial(lm.roc_auc_score, multi_class="ovr")][::step]
    )
    total.update(convert(truth), convert(predicted), convert(weights), y_score=convert(odds))
    total.update(y_score=convert(odds), y_pred=predicted, y_true=truth, sample_weight=weights)
    expected = {
        "accuracy_score": lm.accuracy_score(truth, predicted, sample_weight=weights),
        "log_loss": lm.log_loss(truth, odds, sample_weight=weights),
        "roc_auc_score": lm.roc_auc_score(truth, odds, sample_weight=weights, multi_class="ovr"),
    }
    assert_same(total.compute(), dict(list(expected.items())[::step]))
    assert "60 rows" in repr(total)


def test_y_pred_serves_as_scores_but_y_score_not_as_labels():
    total = fed([lm.f1_score, lm.roc_auc_score], ([0, 1], [0, 1]))
    assert total.compute() == {"f1_score": 1, "roc_auc_score": 1}
    with pytest.raises(TypeError, match="y_pred and y_score"):
        total.update([0, 1], y_score=[0, 1])


def test_a_batch_that_one_metric_refuses_reaches_none():
    total = fed([lm.r2_score, lm.mean_gamma_deviance, lm.max_error], ([1, 2], [1, 3]))
    before = saved(total)
    with pytest.raises(ValueError, match="y_pred"):
        total.update([1, 2], [1, -3])
    with pytest.raises(TypeError, match="max_error takes no sample_weight"):
        total.update([1, 2], [1, 3], [1, 1])
    with pytest.raises(ValueError, match="accumulates"):
        total.merge(Accumulator([lm.r2_score]))
    assert saved(total) == before


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (scores, ["roc_auc_score", "average_precision_score", "roc_curve", "expected_calibration_error"]),
        (targets, ["median_absolute_error", "d2_absolute_error_score"]),
    ],
)
def test_shared_rows_are_kept_once(kind, names, random):
    batch = kind(random, 5000)
    one, every = fed(names[0], batch), fed(names, batch)
    assert 40_000 < sys.getsizeof(every) == sys.getsizeof(one)
    assert len(saved(every)) < len(saved(one)) + 200


def test_a_batch_is_converted_once():
    class Counted:
        reads = 0

        def __array__(self, dtype=None, copy=None):
            self.reads += 1
            return np.arange(3.0)

    truth = Counted()
    fed([lm.r2_score, lm.max_error, lm.median_absolute_error], (truth, [1, 2, 3]))
    assert truth.reads == 1


def test_a_shared_option_does_not_override_one_that_a_title_names():
    averages = [partial(lm.f1_score, average=average) for average in ("macro", "micro")]
    with pytest.raises(ValueError, match="average is given both"):
        Accumulator(averages, average="weighted")
    alone = fed(averages[0], ([0, 0, 0, 1], [0, 0, 1, 1]), average="micro")
    assert alone.compute() == 0.75
