"""Seeded awkward calls give scikit-learn's float64 value, a known difference or a clear exception.

LODESTAR_FUZZ_ROUNDS sets how many calls each function gets, of each of the two sorts.
"""

import faulthandler
import os
import pkgutil
import sys
from importlib import import_module
from inspect import isroutine, signature

import fuzzed_evaluations  # noqa: F401
import lodestar_metrics as lm
import numpy as np
import pytest
from catalogue import CATALOGUE, Record, multilabel, on, points, scores, targets
from forms import exact_dtypes
from fuzzing import (
    CHECKS,
    CLEAR,
    DISTANCES,
    NONSENSE,
    OTHER_DISTANCES,
    attempt,
    awkward_call,
    awkward_points,
    awkward_values,
    disguised,
    fuzzes,
    hostile_array,
    hostile_outcome,
    pick,
)
from outcomes import assert_close, leaves
from scipy import sparse
from sklearn import metrics

ROUNDS = int(os.environ.get("LODESTAR_FUZZ_ROUNDS", "25"))


def polyline(random, rows):
    return [np.sort(part) for part in targets(random, rows)]


def predicted_share(truth, predicted, sample_weight=None):
    return np.mean(predicted)


RECORDS = [
    *CATALOGUE,
    Record("auc", on(polyline)),
    Record("metric_at_thresholds", on(scores, {"metric_func": predicted_share})),
]


def has_nan(result):
    return any(np.isnan(leaf).any() for leaf in leaves(result) if np.asarray(leaf).dtype.kind == "f")


def assert_sound(found, warned, options, note):
    if isinstance(found, Exception):
        assert isinstance(found, CLEAR), (found, note)
    elif has_nan(found) and not warned:
        asked = options.get("zero_division")
        assert options.get("force_finite") is False or (isinstance(asked, float) and np.isnan(asked)), note


def differs_on_purpose(name, first, second, options):
    weights = np.asarray(options.get("sample_weight", np.ones(len(first))))
    if not weights.any():
        return name == "average_precision_score"
    if name.startswith(("d2_", "r2_", "explained_", "calinski_", "davies_")):
        if name == "d2_tweedie_score" and options.get("power", 0) < 0 and first @ weights <= 0:
            return True  # No valid prediction equals the mean.
        if second.ndim == 1 and options.get("pos_label") is not None:
            first = 1 * (first == options["pos_label"])
        # scikit-learn's mean of a constant is rounded, so that its variance is not zero.
        return (np.ptp(first[weights != 0], axis=0) == 0).any()
    if name == "adjusted_mutual_info_score":
        return options.get("average_method") == "min" and len(first) in (len(set(first)), len(set(second)))
    if name == "calibration_curve" and options.get("strategy") == "quantile":
        # An edge then equals a score, and scikit-learn's can round below it.
        return np.gcd(len(first) - 1, options.get("n_bins", 5)) > 1
    if name == "hinge_loss":
        labels = set(options.get("labels", ()))
        return "labels" in options and second.ndim == 1 and (len(labels) < 2 or labels != set(first))
    if name == "class_likelihood_ratios":
        positive = (options.get("labels") or [max(*first, *second)])[-1]
        return options.get("replace_undefined_by") == 1 and not weights[first == positive].any()
    # Its order among ties is that of an unstable sort.
    return options.get("ignore_ties") and (np.diff(np.sort(second)) == 0).any()


@pytest.fixture(autouse=True)
def _stop_a_hang():
    faulthandler.dump_traceback_later(60 + ROUNDS, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()


def check_awkward_call(record, random):
    data, arguments, options = awkward_call(record, random)
    note = (record.name, arguments, options)
    # The dtype of probabilities sets where they are clipped, and that of points how they are multiplied.
    keeps_dtype = data is points or "log_loss" in record.name
    ours = [
        disguised(random, part, [part.dtype] if keeps_dtype else exact_dtypes(part)[:-1])
        for part in arguments
    ]
    found, warned = attempt(record.function, ours, options)
    assert_sound(found, warned, options, note)
    if record.peer is None or differs_on_purpose(record.name, *arguments, options):
        return
    expected, _ = attempt(record.peer, arguments, options)
    if isinstance(expected, Exception):
        return
    if isinstance(found, Exception):
        assert has_nan(expected), (found, expected, note)
    else:
        assert_close(found, expected, note, 1e-6 if data is points else 1e-9)


def check_hostile_call(record, random):
    _, arguments, options = awkward_call(record, random)
    arguments = [hostile_array(random, part) for part in arguments]
    if "sample_weight" in options:
        options["sample_weight"] = hostile_array(random, options["sample_weight"])
    if options and random.random() < 0.2:
        options[pick(random, options)] = pick(random, NONSENSE)
    assert_sound(*attempt(record.function, arguments, options), options, (record.name, arguments, options))


@pytest.mark.parametrize("check", [check_awkward_call, check_hostile_call])
@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.name)
def test_seeded_calls(record, check):
    for seed in range(ROUNDS):
        check(record, np.random.default_rng([seed, *record.name.encode()]))


@fuzzes("consensus_score", "mutual_info_score")
def check_tables(function, random):
    tables = [hostile_array(random, table) for table in multilabel(random, pick(random, [1, 2, 9]))]
    if function is lm.consensus_score:
        found = attempt(function, [tuple(tables), tuple(tables[::-1])], {})
    else:
        found = attempt(function, [None, None], {"contingency": tables[0]})
    assert_sound(*found, {}, tables)


@fuzzes("pairwise_distances")
def check_distances(function, random):
    X, _ = awkward_points(random)
    arguments = [X, awkward_values(random, X[::-2] + 1)][: pick(random, [1, 2])]
    options = {"metric": pick(random, DISTANCES)}
    forms = [lambda part: disguised(random, part, [float]), sparse.csr_array]
    is_sparse = options["metric"] in ("euclidean", "manhattan", "cosine") and random.random() < 0.3
    found, _ = attempt(function, [forms[is_sparse](part) for part in arguments], options)
    expected, _ = attempt(metrics.pairwise_distances, arguments, options)
    assert_close(found, expected, (arguments, options), 1e-6)
    hostile_outcome(function, random, arguments, {"metric": pick(random, DISTANCES + OTHER_DISTANCES)})


@fuzzes("silhouette_report", "silhouette_estimate")
def check_silhouettes(function, random):
    X, labels = awkward_points(random)
    options = {"metric": pick(random, DISTANCES)}
    is_estimate = function is lm.silhouette_estimate
    # A sample of all rows is exact.
    more = {"sample_size": len(X), "random_state": 0} if is_estimate else {}
    found, _ = attempt(function, [disguised(random, X, [float]), labels], options | more)
    expected, _ = attempt(lm.silhouette_score, [X, labels], options)
    if isinstance(expected, Exception):
        assert isinstance(found, CLEAR), (found, X, labels, options)
    else:
        assert_close(found.estimate if is_estimate else found.score, expected, (X, labels, options), 1e-9)
    options = {"metric": pick(random, DISTANCES + OTHER_DISTANCES), "noise_label": pick(random, [None, 0, 9])}
    more = more and more | {"sample_size": pick(random, [1, 2, 3, 8, 100])}
    found, _ = hostile_outcome(function, random, [X, labels], options | more)
    assert str(found)


@fuzzes("get_scorer")
def check_scorer_names(function, random):
    name = pick(random, lm.get_scorer_names())
    assert callable(function(name))
    for wrong in (name[:-1] + "?", pick(random, NONSENSE)):
        found, _ = attempt(function, [wrong], {})
        assert isinstance(found, CLEAR) or (found is wrong and not isinstance(wrong, str)), wrong


@fuzzes("set_num_threads")
def check_thread_limits(function, random):
    before = lm.get_num_threads()
    found, _ = attempt(function, [pick(random, NONSENSE)], {})
    assert isinstance(found, CLEAR)
    assert lm.get_num_threads() == before


@pytest.mark.parametrize("name", CHECKS)
def test_seeded_calls_of_other_functions(name):
    for seed in range(ROUNDS):
        CHECKS[name](public_functions()[name], np.random.default_rng([seed, *name.encode()]))


def public_functions():
    """By name; those of a public module go by "module.function"."""
    homes = {"": lm} | {
        f"{found.name}.": import_module(f"lodestar_metrics.{found.name}")
        for found in pkgutil.iter_modules(lm.__path__)
        if not found.name.startswith("_")
    }
    return {
        prefix + name: function
        for prefix, home in homes.items()
        for name, function in vars(home).items()
        if name in home.__all__ and isroutine(function)
    }


def test_every_public_function_is_fuzzed():
    public = public_functions()
    fuzzed = [record.function for record in RECORDS] + [public[name] for name in CHECKS]
    missing = [name for name, found in public.items() if found not in fuzzed and signature(found).parameters]
    assert missing == []


@pytest.mark.parametrize(
    ("function", "pair", "options"),
    [
        (lm.root_mean_squared_error, ([0, 0], [0, 1]), {"sample_weight": [2, -1]}),
        (lm.matthews_corrcoef, ([0, 1, 1], [0, 0, 1]), {"sample_weight": [-1, 3, 1]}),
        (lm.f1_score, ([0, 1], [0, 1]), {"labels": [], "average": "macro"}),
        (lm.dcg_score, ([[1.7e308] * 2, [-1.7e308] * 2], [[0, 1]] * 2), {}),
    ],
)
def test_rare_ways_to_nan_warn(function, pair, options):
    with pytest.warns(lm.UndefinedMetricWarning, match="NaN"):
        assert np.isnan(function(*pair, **options))
