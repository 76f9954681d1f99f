"""The fuzzer's checks of `evaluate`, `evaluate_clusterings` and the single-cell scores."""

from functools import partial
from inspect import signature

import lodestar_metrics as lm
import numpy as np
from catalogue import CATALOGUE, points
from forms import exact_dtypes
from fuzzing import (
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

_NOT_NUMBERS = ("_curve", "_matrix", "_report", "_thresholds")
EVALUATED = [r for r in CATALOGUE if r.cases[0][0] is not points and not r.name.endswith(_NOT_NUMBERS)]


def prediction_name(record):
    second = list(signature(record.function).parameters)[1]
    return "y_score" if second in ("y_score", "y_proba", "y_prob", "pred_decision") else "y_pred"


def awkward_keys(random, rows):
    """A key column, and the place of each row's key in sorted order."""
    codes = random.integers(pick(random, [1, 2, 3, rows]), size=rows)
    forms = [codes, codes * 2**57 - 2**62, np.char.mod("k%02d", codes), codes.astype("M8[D]"), codes.tolist()]
    return pick(random, forms), codes


def resampling(random, rows):
    options = {"n_resamples": pick(random, [0, 0, 40, 200]), "random_state": int(random.integers(9))}
    if options["n_resamples"] and random.random() < 0.4:
        options["resample_by"] = awkward_keys(random, rows)[0]
    return options


def numbers(result):
    """The support, which is the only fourth part of a result, is no score."""
    return np.concatenate([np.ravel(leaf) for leaf in leaves(result)[:3]]).astype(float)


def check_slices(record, random):
    """Two models, of which the second has the first's rows in reverse."""
    _, (truth, first), options = awkward_call(record, random)
    rows, weights = len(truth), options.pop("sample_weight", None)
    models, (by, codes) = {"a": first, "b": first[::-1]}, awkward_keys(random, rows)
    settings = resampling(random, rows) | {"baseline": pick(random, [None, "a", "b"])}
    # The dtype of probabilities sets where they are clipped.
    given = {name: disguised(random, part, [part.dtype]) for name, part in models.items()}
    kept = np.ones(rows, bool)
    if first.dtype == float and random.random() < 0.3:
        kept, given["b"], settings["missing"] = random.random(rows) < 0.8, models["b"].copy(), "omit"
        given["b"][~kept] = np.nan
    metric = partial(record.function, **options)
    takes_classes = prediction_name(record) == "y_score" and "labels" in signature(metric).parameters
    note = (record.name, options, truth, given, weights, by, settings)

    def plain(model, chosen):
        more = {} if weights is None else {"sample_weight": weights[chosen]}
        # Scores stand for the classes of all rows.
        if truth.ndim == 1 and takes_classes and set(truth[chosen]) != set(truth[kept]):
            more["labels"] = options.get("labels", np.unique(truth[kept]))
            if "pos_label" in signature(metric).parameters and options.get("pos_label") is None:
                more["pos_label"] = truth[kept].max()
        return attempt(metric, [truth[chosen], models[model][chosen]], more)[0]

    settings |= {prediction_name(record): given, "metrics": [metric], "by": by, "sample_weight": weights}
    found, warned = attempt(lm.evaluate, [disguised(random, truth, exact_dtypes(truth)[:-1])], settings)
    wholes = [plain(model, kept) for model in models]
    if any(isinstance(whole, Exception) for whole in wholes):
        assert isinstance(found, CLEAR), (found, wholes, note)
        return
    assert not isinstance(found, Exception), (found, note)
    for model, whole in zip(models, wholes, strict=True):
        values = found.overall["value"][found.overall["model"] == model]
        assert_values(values, numbers(whole), note)
        own, present = found["model"] == model, np.unique(codes[kept])
        by_slice = found["value"][own].reshape(len(present), len(values))
        sizes = found["n"][own][:: len(values) or 1]
        for code, size, values in zip(present, sizes, by_slice, strict=False):
            chosen = kept & (codes == code)
            assert size == chosen.sum(), note
            expected = plain(model, chosen)
            if not isinstance(expected, Exception):
                assert_values(values, numbers(expected), (code, model, note))
            elif record.name != "average_precision_score":  # It cannot be told the classes of all rows.
                assert np.isnan(values).all(), (expected, code, model, note)
                assert warned, note
    if settings["baseline"]:
        first, second = (found["value"][found["model"] == model] for model in models)
        with np.errstate(invalid="ignore"):
            gaps = second - first if settings["baseline"] == "a" else first - second
        assert_close(found.differences["value"], gaps, note)
    if settings["n_resamples"]:
        assert not (found["low"] > found["high"]).any(), note
        assert not (found["standard_error"] < 0).any(), note


def assert_values(found, expected, note):
    """The table has a row for every class of the data, which is NaN where these rows lack the class."""
    if len(found) != len(expected):
        found, expected = found[~np.isnan(found)], expected[~np.isnan(expected)]
    assert_close(found, expected, note, 1e-9)


def check_hostile_evaluation(record, random):
    _, (truth, predicted), options = awkward_call(record, random)
    rows, weights = len(truth), options.pop("sample_weight", None)
    settings = resampling(random, rows) | {"by": awkward_keys(random, rows)[0], "sample_weight": weights}
    for name in ("by", "resample_by", "sample_weight"):
        if isinstance(column := settings.get(name), np.ndarray) and column.dtype.kind in "if":
            settings[name] = hostile_array(random, column)
    if options and random.random() < 0.1:
        options[pick(random, options)] = pick(random, NONSENSE)
    others = [pick(random, EVALUATED).name] if random.random() < 0.25 else []
    settings |= {
        prediction_name(record): {"a": predicted, "b": hostile_array(random, predicted)},
        "metrics": [partial(record.function, **options), *others],
        "missing": pick(random, ["raise", "omit"]),
        "baseline": pick(random, [None, "a"]),
        "confidence": pick(random, [0.95, 0.5, 1e-9, 1 - 1e-12]),
        "data": None,
    }
    found, _ = hostile_outcome(lm.evaluate, random, [truth], settings)
    assert str(found)


@fuzzes("evaluate")
def check_evaluations(_, random):
    for record in random.choice(EVALUATED, 12, replace=False):
        check_slices(record, random)
        check_hostile_evaluation(record, random)


@fuzzes("evaluate_clusterings")
def check_candidates(function, random):
    X, labels = awkward_points(random)
    labelings = {"given": labels, "halves": np.arange(len(X)) % 2, "other": random.integers(-1, 3, len(X))}
    options = {"metric": pick(random, DISTANCES), "noise_label": pick(random, [None, -1, 0])}
    note = (X, labelings, options)
    found, warned = attempt(function, [disguised(random, X, [float]), labelings], options)
    assert not isinstance(found, Exception), (found, note)
    for row, labels in enumerate(labelings.values()):
        expected, _ = attempt(lm.silhouette_score, [X, labels], options)
        if isinstance(expected, Exception):
            assert np.isnan(found["silhouette"][row]), note
            assert warned, note
            continue
        assert_close(found["silhouette"][row], expected, note, 1e-9)
        kept = labels != options["noise_label"]
        for name in ("calinski_harabasz", "davies_bouldin"):
            expected, _ = attempt(getattr(lm, f"{name}_score"), [X[kept], labels[kept]], {})
            assert_close(found[name][row], expected, note, 1e-9)
    options |= {"metric": pick(random, DISTANCES + OTHER_DISTANCES), "random_state": 0}
    options["tolerance"] = pick(random, [None, 1e-300, 0.1, np.inf])
    options["labelings"] = {name: hostile_array(random, labels) for name, labels in labelings.items()}
    found, _ = hostile_outcome(function, random, [X], options)
    assert str(found)


def single_cell_definition(name, X, labels, batch, options):
    """With the default rescaling and the nearest batch, from `silhouette_samples`."""
    if name == "silhouette_label":
        return (lm.silhouette_score(X, labels, **options) + 1) / 2
    groups = [labels == label for label in np.unique(labels)]
    counts = [len(set(batch[rows])) for rows in groups]
    if name == "isolated_labels":
        values = (lm.silhouette_samples(X, labels) + 1) / 2
        means = [
            values[rows].mean() for rows, count in zip(groups, counts, strict=True) if count == min(counts)
        ]
    else:
        mixed = [rows for rows, count in zip(groups, counts, strict=True) if 1 < count < rows.sum()]
        means = [1 - np.abs(lm.silhouette_samples(X[rows], batch[rows], **options)).mean() for rows in mixed]
    return sum(means) / len(means)


@fuzzes(*(f"single_cell.{name}" for name in lm.single_cell.__all__))
def check_single_cell_scores(function, random):
    name, parameters = function.__name__, signature(function).parameters
    X, labels = awkward_points(random)
    # Between two batches, the nearest other is all the others.
    batch = awkward_values(random, random.integers(2 if name == "bras" else 3, size=len(X)))
    columns = [labels, batch][: 1 + ("batch" in parameters)]
    options = {"metric": pick(random, DISTANCES)} if "metric" in parameters else {}
    note = (X, labels, batch, options)
    found, _ = attempt(function, [disguised(random, X, [float]), *columns], options)
    expected, _ = attempt(single_cell_definition, [name, X, labels, batch, options], {})
    if isinstance(expected, Exception):
        assert isinstance(found, CLEAR), (found, expected, note)
    else:
        assert_close(found, expected, note, 1e-9)
    choices = {
        "metric": DISTANCES + OTHER_DISTANCES,
        "rescale": [True, False],
        "between_cluster_distances": ["nearest", "mean_other", "furthest"],
        "iso_threshold": [None, 0, 1, 2.5],
    }
    options = {option: pick(random, values) for option, values in choices.items() if option in parameters}
    hostile_outcome(function, random, [X, *columns], options)
