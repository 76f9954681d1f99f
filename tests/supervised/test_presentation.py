"""Results that people read: the report's text, and curves in scikit-learn's displays."""

import lodestar_metrics as lm
import numpy as np
import pytest
from catalogue import PEER_DEFAULTS, classes, multilabel, scores
from outcomes import outcome
from sklearn import calibration, metrics

NAMES = {
    "integers": lambda labels: labels - 1,
    "floats": lambda labels: labels * 10.0**15 * 7,
    "booleans": lambda labels: labels > 1,
    "strings": lambda labels: np.array(["ant", "a name longer than any average", "žába", ""])[labels],
}


def assert_same_report(*pair, **options):
    assert outcome(lm.classification_report, *pair, **options) == outcome(
        metrics.classification_report, *pair, **options
    )


@pytest.mark.parametrize("names", NAMES)
def test_the_names_in_a_report(names, random):
    assert_same_report(*map(NAMES[names], classes(random, 50)))


@pytest.mark.parametrize("data", [classes, multilabel])
@pytest.mark.parametrize(
    "options",
    [
        {"digits": 0},
        {"digits": 13},
        {"labels": [3, 0]},
        {"labels": [3, 2, 1, 0], "target_names": np.array(list("wxyz"))},
        {"labels": [0, 1, 2], "target_names": ["too", "few"]},
        {"sample_weight": np.arange(50) / 8},
        {"sample_weight": np.arange(50)},
        {"sample_weight": np.full(50, 2.0**60)},
        {"sample_weight": np.full(50, 2.0**-30)},
    ],
)
def test_the_options_of_a_report(data, options, random):
    assert_same_report(*data(random, 50, 4), **options)


@pytest.mark.parametrize("zero_division", ["warn", 0, 1, np.nan])
def test_a_report_with_undefined_scores(zero_division):
    assert_same_report([0, 0, 1, 2], [0, 0, 3, 0], labels=[0, 1, 2, 3, 9], zero_division=zero_division)


@pytest.mark.parametrize(
    ("display", "curve", "fields"),
    [
        (metrics.RocCurveDisplay, "roc_curve", ("fpr", "tpr")),
        (metrics.PrecisionRecallDisplay, "precision_recall_curve", ("precision", "recall")),
        (metrics.DetCurveDisplay, "det_curve", ("fpr", "fnr")),
        (calibration.CalibrationDisplay, "calibration_curve", ("prob_true", "prob_pred")),
    ],
)
def test_curves_draw_the_same_line(display, curve, fields, random):
    truth, chances = scores(random, 80)
    extra = {"y_prob": chances} if curve == "calibration_curve" else {}
    ours = display(**dict(zip(fields, getattr(lm, curve)(truth, chances), strict=False)), **extra).plot()
    options = {"drop_intermediate": False} if "det" in curve else PEER_DEFAULTS.get(curve, {})
    theirs = display.from_predictions(truth, chances, **options)
    np.testing.assert_allclose(ours.line_.get_xydata(), theirs.line_.get_xydata())


def test_a_confusion_matrix_shows_whole_numbers():
    display = metrics.ConfusionMatrixDisplay(lm.confusion_matrix([0] * 150 + [1], [0] * 151)).plot()
    assert [text.get_text() for text in display.text_.flat] == ["150", "0", "1", "0"]


def test_an_option_that_changes_between_calls_is_read_again():
    labels = [0, 1]
    assert lm.recall_score([0, 1], [0, 0], labels=labels, average=None).tolist() == [1, 0]
    labels.reverse()
    assert lm.recall_score([0, 1], [0, 0], labels=labels, average=None).tolist() == [0, 1]
    assert [lm.recall_score([0, 1], [0, 0], pos_label=label) for label in (0, 1, 0)] == [1, 0, 1]
