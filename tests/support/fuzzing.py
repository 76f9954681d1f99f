"""Makes the fuzzer's awkward and hostile calls."""

from inspect import signature

import numpy as np
from catalogue import points
from forms import LAYOUTS
from outcomes import outcome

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


#: For each function outside the catalogue, a check of one seeded call. `@fuzzes` adds one.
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
