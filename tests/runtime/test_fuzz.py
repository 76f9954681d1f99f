"""Seeded awkward calls give scikit-learn's float64 value, a known difference or a clear exception.

LODESTAR_FUZZ_ROUNDS sets how many calls each function gets, of each of the two sorts.
"""

import faulthandler
import os
import pkgutil
import sys
from importlib import import_module
from inspect import isroutine, signature

import lodestar_metrics as lm
import numpy as np
import pytest
from catalogue import CATALOGUE, Record, multilabel, on, points, scores, targets
from forms import LAYOUTS, exact_dtypes
from outcomes import assert_close, leaves, outcome
from scipy import sparse
from sklearn import metrics

ROUNDS = int(os.environ.get("LODESTAR_FUZZ_ROUNDS", "25"))
CLEAR = (ValueError, TypeError, NotImplementedError, MemoryError)
OPTIONS = {
    "adjusted": [True, False],
    "alpha": [0, 0.25, 0.5, 1],
    "average": ["binary", "micro", "macro", "weighted", "samples", None],
    "beta": [0.0, 0.5, 2, np.inf],
    "drop_intermediate": [True, False],
    "force_finite": [True, False],
    "k": [1, 2, 3, 50],
    "labels": [[0], [1], [0, 1], [1, 0], [0, 1, 2], [2, 0, 5], [0, 1, 2, 3], [1, 1], [-1, 1], []],
    "log_base": [0.5, 3],
    "max_fpr": [0.01, 0.5, 1],
    "n_bins": [1, 2, 10, 100],
    "pos_label": [0, 1, 2, -1, True, 1.0, None],
    "power": [-2, 0, 1, 1.25, 2, 4],
    "replace_undefined_by": [np.nan, 1.0, 0.0],
    "scale_by_half": [True, False, "auto"],
    "zero_division": [0, 1, np.nan, "warn"],
}
NONSENSE = [
    None,
    -1,
    0,
    2**62,
    2**70,
    1e308,
    -1e308,
    5e-324,
    np.nan,
    np.inf,
    "",
    "x",
    [],
    [[]],
    ["a"],
    {},
    [0.5],
]
EXTREMES = [0, -0.0, 1, -1, 5e-324, 1e-300, 1e-160, 1e160, 1e300, 1.7e308, -1.7e308, 2.0**53, 2.0**63]


def polyline(random, rows):
    return [np.sort(part) for part in targets(random, rows)]


def predicted_share(truth, predicted, sample_weight=None):
    return np.mean(predicted)


RECORDS = [
    *CATALOGUE,
    Record("auc", on(polyline)),
    Record("metric_at_thresholds", on(scores, {"metric_func": predicted_share})),
]


def pick(random, choices):
    choices = list(choices)
    return choices[random.integers(len(choices))]


def awkward_values(random, array):
    if array.dtype != float:
        changes = [
            lambda: array * 0,
            lambda: array * 0 + 1,
            lambda: array % 2,
            lambda: np.sort(array, axis=0),
        ]
        changes += [lambda: 2 * array - 1, lambda: array + 1] * (array.ndim == 1)
    else:
        changes = [lambda: array.round(), lambda: (array * 4).round() / 4, lambda: array * 0 + 0.5]
        changes += [lambda: -array, lambda: array - 1, lambda: array[:1].repeat(len(array), axis=0)]
    return pick(random, changes)() if random.random() < 0.35 else array


def awkward_call(record, random):
    """Values that float64 handles with ease, in degenerate arrangements."""
    data, options = pick(random, record.cases)
    options, parameters = dict(options), list(signature(record.function).parameters)[2:]
    rows = pick(random, [1, 2, 3, 4, 5, 8, 9, 17, 33])
    has_width = "width" in signature(data).parameters and random.random() < 0.4
    arguments = data(random, rows, *[pick(random, [2, 3, 8, 9])] * has_width)
    arguments = [awkward_values(random, part) for part in arguments]
    if random.random() < 0.08 and arguments[0].shape == arguments[1].shape:
        arguments[1] = arguments[0].astype(arguments[1].dtype)
    for name in parameters:
        if name in OPTIONS and random.random() < 0.25:
            options[name] = pick(random, OPTIONS[name])
    if record.takes_weights and random.random() < 0.5:
        weights = [random.random(rows), random.integers(3, size=rows), random.integers(1, 9, rows) / 4]
        options["sample_weight"] = pick(random, weights)
    return data, arguments, options


def disguised(random, array, dtypes):
    return pick(random, LAYOUTS.values())(array.astype(pick(random, dtypes)))


def hostile_array(random, array):
    def sprinkled():
        return np.where(random.random(array.shape) < 0.4, random.choice(EXTREMES, array.shape), array)

    changes = [
        sprinkled,
        sprinkled,
        lambda: array * float(pick(random, EXTREMES)),
        lambda: array * random.choice([-1, 1], array.shape),
        lambda: random.choice(np.array([-(2**63), 2**63 - 1, 0, 1]), array.shape),
        lambda: array.astype(pick(random, ["?", "i1", "u8", "f2", "f4", "U3", "S3", "m8[s]", "c8", "V8"])),
        lambda: pick(
            random, [array.T, array[:0], array[..., :0], array[..., :1], array[None], array.ravel()]
        ),
        lambda: pick(random, NONSENSE),
    ]
    with np.errstate(all="ignore"):
        return pick(random, changes)() if random.random() < 0.4 else array


def attempt(function, arguments, options):
    """The result or the exception, and the types of the warnings. A panic is no `Exception`."""
    try:
        return outcome(function, *arguments, **options)
    except Exception as error:
        return error, set()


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


#: For each function outside `RECORDS`, a check of one seeded call. `@fuzzes` adds one.
CHECKS = {}
DISTANCES = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "canberra", "hamming", "jaccard"]
OTHER_DISTANCES = ["correlation", "braycurtis", "haversine", "minkowski", "dice", "yule", "precomputed"]


def fuzzes(*names):
    def register(check):
        CHECKS.update(dict.fromkeys(names, check))
        return check

    return register


def hostile_outcome(function, random, arguments, options):
    """Spoils a valid call, which must then give a result or a clear exception."""
    arguments = [hostile_array(random, part) for part in arguments]
    if options and random.random() < 0.3:
        options = options | {pick(random, options): pick(random, NONSENSE)}
    found, warned = attempt(function, arguments, options)
    assert isinstance(found, CLEAR) or not isinstance(found, Exception), (found, arguments, options)
    return found, warned


def awkward_points(random):
    X, labels = points(random, pick(random, [1, 2, 5, 9, 17, 33]), pick(random, [1, 2, 3, 8, 9]))
    return awkward_values(random, X), awkward_values(random, labels)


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
