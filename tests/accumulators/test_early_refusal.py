"""Bad options fail when an accumulator is made, and hopeless batches at their own update."""

from inspect import Parameter, signature
from math import inf, nan

import numpy as np
import pandas as pd
import pytest
from batches import each_metric, fed, saved
from lodestar_metrics import Accumulator

BAD_OPTIONS = {
    "alpha": [-0.1, 1.1, nan],
    "average": ["mean"],
    "average_method": ["median"],
    "beta": [-1, nan],
    "digits": [-1, 1.5],
    "dtype": ["no such type"],
    "eps": [-1, nan],
    "k": [0, -1, 1.5],
    "labels": [[0, "a"], [nan], 3],
    "log_base": [0, -2, inf],
    "max_fpr": [0, 1.5, nan],
    "multi_class": ["all"],
    "multioutput": ["sum", [nan, 1]],
    "n_bins": [0, 2.5],
    "normalize": ["yes"],
    "pos_label": [nan, [1]],
    "power": [0.5, nan],
    "replace_undefined_by": [-2, "one", {"LR+": 0.5}],
    "scale_by_half": ["never"],
    "strategy": ["kmeans"],
    "target_names": [3],
    "warn_for": [3],
    "weights": ["cubic"],
    "zero_division": [0.5, "ignore"],
}


def options_of(record):
    """The defaults in the signature, and a value for each option that has none."""
    parameters = list(signature(record.function).parameters.values())[2:]
    return {
        each.name: record.cases[0][1][each.name] if each.default is Parameter.empty else each.default
        for each in parameters
        if each.name not in ("sample_weight", "contingency", "y_pred")
    }


@each_metric
def test_every_bad_option_fails_at_once(record):
    defaults = options_of(record)
    for name, default in defaults.items():
        for bad in ["yes"] if isinstance(default, bool) else BAD_OPTIONS[name]:
            with pytest.raises((ValueError, TypeError), match=f"{name}|data type"):
                Accumulator(record.function, **defaults | {name: bad})


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("confusion_matrix", []),
        ("cohen_kappa_score", []),
        ("log_loss", [1, 1]),
        ("d2_log_loss_score", []),
        ("top_k_accuracy_score", [1]),
    ],
)
def test_too_few_labels_fail_at_once(name, labels):
    with pytest.raises(ValueError, match="labels must"):
        Accumulator(name, labels=labels)


@each_metric
def test_the_signatures_defaults_are_the_cores(record):
    defaults = options_of(record)
    required = {"beta": defaults["beta"]} if record.name == "fbeta_score" else {}
    assert saved(Accumulator(record.name, **defaults)) == saved(Accumulator(record.name, **required))


@pytest.mark.parametrize(
    ("name", "option", "spellings"),
    [
        (
            "confusion_matrix",
            "labels",
            [[0, 1], (0.0, 1.0), range(2), np.uint8([0, 1]), pd.Series([False, True])],
        ),
        ("confusion_matrix", "labels", [["a"], np.array(["a"]), pd.Categorical(["a"]), [b"a"]]),
        ("f1_score", "pos_label", [1, 1.0, True, np.int8(1), np.array(1), None]),
        ("f1_score", "zero_division", [nan, np.float32("nan"), -nan]),
        ("f1_score", "zero_division", [0, 0.0, -0.0]),
        ("fbeta_score", "beta", [2, 2.0, np.float32(2)]),
        ("r2_score", "multioutput", [[1, 2], (1.0, 2.0), np.float32([1, 2]), pd.Series([1, 2])]),
        ("r2_score", "force_finite", [False, np.False_]),
        ("mean_tweedie_deviance", "power", [0, -0.0, np.int64(0)]),
        ("ndcg_score", "k", [3, np.uint8(3)]),
        (
            "class_likelihood_ratios",
            "replace_undefined_by",
            [1, {"LR+": 1, "LR-": 1.0}, {"LR-": 1, "LR+": 1}],
        ),
        ("precision_recall_fscore_support", "warn_for", [["recall", "precision"], {"precision", "recall"}]),
        ("classification_report", "target_names", [["a", "b"], np.array(["a", "b"]), pd.Index(["a", "b"])]),
    ],
)
def test_equal_options_merge_however_they_are_spelled(name, option, spellings):
    first, *others = (Accumulator(name, **{option: each}) for each in spellings)
    assert all(first.merge(other) is first for other in others)


THREE, PAIR, EYE = ([0, 1, 2], np.full((3, 3), 1 / 3)), ([0, 1], [0, 1]), (np.eye(3), np.eye(3))
#: A metric, its options and a batch that no other rows could put right.
HOPELESS = [
    ("roc_auc_score", {}, THREE),
    ("roc_auc_score", {}, ([0, 1, 2], [0.1, 0.2, 0.3])),
    ("roc_auc_score", {"multi_class": "ovr"}, ([0, 1, 2], np.ones((3, 3)))),
    ("roc_auc_score", {"multi_class": "ovr", "max_fpr": 0.5}, THREE),
    ("roc_auc_score", {"multi_class": "ovo"}, (*THREE, [1, 1, 2])),
    ("roc_auc_score", {"multi_class": "ovo", "average": None}, THREE),
    ("roc_auc_score", {"multi_class": "ovr", "labels": [0, 1, 5]}, THREE),
    ("average_precision_score", {}, ([0, 1, 2], [0.1, 0.2, 0.3])),
    ("average_precision_score", {}, (["a", "b"], [0.1, 0.2])),
    ("roc_curve", {}, ([0, 1], np.eye(2))),
    ("precision_recall_curve", {}, ([2, 3], [0.1, 0.2])),
    ("det_curve", {}, ([0, 1, 2], [0.1, 0.2, 0.3])),
    ("det_curve", {"pos_label": 1}, ([0, 1, 2], [0.1, 0.2, 0.3])),
    ("det_curve", {"pos_label": 2}, ([0, 1], [0.1, 0.2])),
    ("det_curve", {"pos_label": "a"}, ([0], [0.1])),
    ("brier_score_loss", {}, (["b"], [0.6])),
    ("d2_brier_score", {"labels": ["a", "b"]}, (["b"], [0.6])),
    ("expected_calibration_error", {}, (["b"], [0.6])),
    ("expected_calibration_error", {}, EYE),
    ("class_likelihood_ratios", {"labels": [2, 3]}, PAIR),
    ("classification_report", {"target_names": list("abcd")}, EYE),
    ("log_loss", {"labels": [0, 1]}, EYE),
    ("d2_brier_score", {"labels": [1, 2, 3]}, EYE),
    ("confusion_matrix_at_thresholds", {}, (["a", "b"], [0.1, 0.2])),
    ("calibration_curve", {}, ([0, 1], [0.5, 1.5])),
    ("expected_calibration_error", {}, ([0, 1, 2], [0.1, 0.2, 0.3])),
    ("confusion_matrix", {}, ([0, 1], ["a", "b"])),
    ("confusion_matrix", {"labels": ["a"]}, PAIR),
    ("confusion_matrix", {}, EYE),
    ("multilabel_confusion_matrix", {"samplewise": True}, PAIR),
    ("multilabel_confusion_matrix", {"labels": [7]}, EYE),
    ("class_likelihood_ratios", {}, ([0, 1, 2], [0, 1, 2])),
    ("cohen_kappa_score", {}, EYE),
    ("matthews_corrcoef", {}, EYE),
    ("balanced_accuracy_score", {}, EYE),
    ("f1_score", {}, ([0, 1, 2], [0, 1, 2])),
    ("f1_score", {}, (["a", "b"], ["a", "b"])),
    ("specificity_score", {}, EYE),
    ("jaccard_score", {"average": "samples"}, PAIR),
    ("classification_report", {"labels": ["a"]}, PAIR),
    ("log_loss", {}, ([0, 1, 2], [0.1, 0.2, 0.3])),
    ("log_loss", {"labels": [0, 1]}, THREE),
    ("brier_score_loss", {}, ([0, 1], [0.5, 1.5])),
    ("brier_score_loss", {}, (["a", "b"], [0.1, 0.2])),
    ("hinge_loss", {}, ([0, 1, 2], [0.1, 0.2, 0.3])),
    ("top_k_accuracy_score", {}, ([0, 1, 2, 3], np.ones((4, 3)))),
    ("r2_score", {"multioutput": [1, 2]}, EYE),
    ("mean_absolute_error", {"multioutput": [1, 2]}, EYE),
    ("median_absolute_error", {"multioutput": [1, 2]}, EYE),
    ("max_error", {}, EYE),
    ("mean_squared_log_error", {}, ([-2], [1])),
    ("d2_tweedie_score", {"power": 2}, PAIR),
    ("ndcg_score", {}, (-np.eye(3), np.eye(3))),
    ("coverage_error", {}, PAIR),
    ("rand_score", {}, EYE),
]


@pytest.mark.parametrize(("name", "options", "batch"), HOPELESS, ids=[case[0] for case in HOPELESS])
def test_a_batch_that_could_never_be_scored(name, options, batch):
    accumulator = Accumulator(name, **options)
    with pytest.raises((ValueError, NotImplementedError)):
        accumulator.update(*batch)
    assert saved(accumulator) == saved(Accumulator(name, **options))


@pytest.mark.parametrize(
    "name",
    [
        "f1_score",
        "class_likelihood_ratios",
        "roc_auc_score",
        "roc_curve",
        "log_loss",
        "hinge_loss",
        "d2_brier_score",
    ],
)
def test_a_batch_that_brings_a_class_too_many(name):
    accumulator = fed(name, PAIR)
    with pytest.raises(ValueError):
        accumulator.update([2], [1])
    np.testing.assert_equal(saved(accumulator), saved(fed(name, PAIR)))


@pytest.mark.parametrize("classes", [3, 300])
def test_a_class_more_than_a_report_has_names_for(classes):
    """Among 300 classes, the batches that bring the last few wait to be merged."""
    first = np.arange(classes - 2)
    late = [([label], [label]) for label in (classes - 2, classes - 1)]
    report = fed("classification_report", (first, first), *late, target_names=range(classes))
    with pytest.raises(ValueError, match="target_names"):
        report.update([classes], [classes])
    assert repr(report).endswith(f"{classes} rows)")


def test_a_second_class_for_a_hinge_loss_of_one_label():
    accumulator = fed("hinge_loss", ([2], [0.5]), labels=[2])
    with pytest.raises(ValueError, match="labels must"):
        accumulator.update([3], [0.5])
    assert accumulator.compute() == 1.5
