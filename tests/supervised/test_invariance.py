"""What must not change a result: row order, label names, how weights are spelled, and threads."""

import lodestar_metrics as lm
import numpy as np
from catalogue import LABEL_ARGUMENTS
from forms import RENAMINGS
from outcomes import assert_close, bits, each_kind, takes_weights, value


def by_row(options):
    return options.get("samplewise")


@each_kind()
def test_row_order(record, data, variants, random):
    arguments, order = data(random, 75), random.permutation(75)
    for options in variants:
        expected = value(record.function, *arguments, **options)
        if by_row(options) or record.name == "silhouette_samples":
            expected = expected[order]
        assert_close(
            value(record.function, *(part[order] for part in arguments), **options), expected, options
        )


@each_kind(lambda record, data: data in LABEL_ARGUMENTS)
def test_label_names(record, data, variants, random):
    arguments = data(random, 40)
    for options in variants:
        takes_positive = "pos_label" in record.function.__code__.co_varnames or "thresholds" in record.name
        if takes_positive and arguments[0].max() == 1:
            options = {"pos_label": 1} | options
        expected = value(record.function, *arguments, **options)
        for name, rename in RENAMINGS.items():
            renamed = [
                rename(part) if at in LABEL_ARGUMENTS[data] else part for at, part in enumerate(arguments)
            ]
            named = dict(options)
            if "labels" in options:
                named["labels"] = rename(np.array(options["labels"]))
            if "pos_label" in options:
                named["pos_label"] = np.ravel(rename(np.arange(4)))[options["pos_label"]]
            assert_close(value(record.function, *renamed, **named), expected, (name, options))


@each_kind(lambda record, data: record.takes_weights)
def test_weights_are_repeats(record, data, variants, random):
    arguments, weights = data(random, 60), random.integers(4, size=60)
    repeated = [np.repeat(part, weights, axis=0) for part in arguments]
    for options in variants:
        if takes_weights(record, options) and not by_row(options):
            found = value(record.function, *arguments, sample_weight=weights, **options)
            assert_close(found, value(record.function, *repeated, **options), options)


@each_kind(lambda record, data: record.takes_weights)
def test_rows_of_zero_weight_have_no_effect(record, data, variants, random):
    arguments, weights = data(random, 50), np.r_[np.zeros(10), random.random(40)]
    if arguments[0].dtype == float:
        arguments[0][:10], arguments[1][:10] = 1e300, 1e-300
    for options in variants:
        if takes_weights(record, options) and not by_row(options):
            found = value(record.function, *arguments, sample_weight=weights, **options)
            rest = [part[10:] for part in arguments]
            assert_close(found, value(record.function, *rest, sample_weight=weights[10:], **options), options)


#: Their results are sums of weights.
TOTALS = {"confusion_matrix", "multilabel_confusion_matrix", "confusion_matrix_at_thresholds"}
TOTALS |= {"classification_report", "precision_recall_fscore_support"}


@each_kind(lambda record, data: record.takes_weights and record.name not in TOTALS)
def test_the_scale_of_weights(record, data, variants, random):
    arguments, weights = data(random, 50), random.integers(1, 9, 50)
    for options in variants:
        if takes_weights(record, options) and options.get("normalize", True):
            expected = value(record.function, *arguments, sample_weight=weights, **options)
            for scale in (2.0**-1000, 2.0**1000):
                found = value(record.function, *arguments, sample_weight=weights * scale, **options)
                assert_close(found, expected, (scale, options))


@each_kind(lambda record, data: not record.name.startswith("silhouette"))
def test_any_number_of_threads_gives_the_same_bits(record, data, variants, random):
    rows = 200_003 if data(random, 4)[1].ndim == 1 else 50_003
    arguments, weights = data(random, rows), random.random(rows)
    for options, is_weighted in [(variants[0], False), (variants[-1], True)]:
        options = options | (
            {"sample_weight": weights} if is_weighted and takes_weights(record, options) else {}
        )
        results = []
        for threads in (1, 3):
            lm.set_num_threads(threads)
            results.append(bits(value(record.function, *arguments, **options)))
        assert results[0] == results[1], options
