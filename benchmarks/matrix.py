"""Every public function beside scikit-learn, over sizes and forms of data.

Each case is timed on clean arrays at three sizes, and then with one thing changed at a time.
Words on the command line select functions. All cells go to target/matrix.csv.
"""

import csv
import sys
import time
import warnings
from functools import partial
from inspect import signature
from pathlib import Path
from statistics import geometric_mean

import catalogue
import lodestar_metrics as lm
import numpy as np
import pandas as pd
import polars as pl
import sklearn.metrics
from harness import agree, best_time, duration

SIZES = (100, 10_000, 1_000_000)
#: scikit-learn's time is quadratic for these, or a Python loop over the rows.
SMALLER = {"silhouette": (100, 1_000, 5_000), "loop": (100, 1_000, 10_000)}
#: scikit-learn takes many seconds to sort a million Python strings.
CATEGORICAL_ROWS = 100_000
WIDE = 100


def sizes(name):
    if name.startswith("silhouette"):
        return SMALLER["silhouette"]
    return SMALLER["loop"] if name.startswith(("label_ranking", "dcg", "ndcg")) else SIZES


def as_frame(library):
    return lambda array: library.Series(array) if array.ndim == 1 else library.DataFrame(array)


def as_strings(labels):
    return np.array([f"c{number:03}" for number in range(labels.max() + 1)])[labels]


def forms(record, make, options, rows):
    """(name, a function that gives the arguments and the options) for each form that applies."""
    random = np.random.default_rng(0)
    data, labelled = make(random, rows), catalogue.LABEL_ARGUMENTS.get(make, ())
    is_real = [each.dtype.kind == "f" for each in data]

    def changed(convert, where=(True, True), **more):
        return lambda: (
            [convert(each) if chosen else each for each, chosen in zip(data, where, strict=True)],
            options | more,
        )

    yield "clean", changed(np.asarray)
    if any(is_real):
        yield "float32", changed(np.float32, is_real)
    if record.takes_weights:
        yield "weighted", changed(np.asarray, sample_weight=random.random(rows) + 0.1)
    if "width" in signature(make).parameters:
        yield f"{WIDE} wide", lambda: (make(random, max(min(rows, 100_000), WIDE + 20), WIDE), options)
    if any(each.ndim == 2 for each in data):
        yield "Fortran", changed(np.asfortranarray)
    yield "lists", changed(np.ndarray.tolist)
    yield "pandas", changed(as_frame(pd))
    yield "polars", changed(as_frame(pl))
    if make in (catalogue.scores, catalogue.targets):
        order = np.argsort(data[1])
        yield "sorted", changed(lambda each: each[order])
    if make in (catalogue.scores, catalogue.targets, catalogue.graded, catalogue.multilabel_scores):
        yield "tied", changed(lambda each: np.ceil(each * 8) / 8, (False, True))
    if labelled:
        where = [at in labelled for at in (0, 1)]
        is_binary = make in (catalogue.scores, catalogue.two_classes)
        more = (
            {"pos_label": "c001"}
            if is_binary and "pos_label" in signature(record.function).parameters
            else {}
        )
        yield "strings", changed(as_strings, where, **more)
        data = [each[:CATEGORICAL_ROWS] for each in data]
        yield (
            "categorical",
            changed(lambda labels: pd.Series(as_strings(labels), dtype="category"), where, **more),
        )


def cell(ours, theirs, tolerance=2e-5):
    """Both times, or None if scikit-learn refuses the data."""
    try:
        expected, their_time = best_time(theirs, seconds=0.01, rest=0)
    except ValueError, TypeError, AttributeError:
        return None
    while is_spinning():
        pass
    found, our_time = best_time(ours, seconds=0.01, rest=0)
    if their_time < 5 * our_time:
        # A long call has been timed only once, and may have paid for memory that nothing had touched.
        their_time = min(their_time, best_time(theirs, seconds=0.1, rest=0)[1])
        our_time = min(our_time, best_time(ours, seconds=0.1)[1])
    if not agree(found, expected, tolerance):
        print(f"  values differ: {found} and {expected}"[:300], file=sys.stderr)
    return our_time, their_time


def is_spinning():
    """Whether BLAS or OpenMP threads still spin after a call, which would slow the next."""
    start = time.process_time()
    time.sleep(0.002)
    return time.process_time() - start > 5e-4


def catalogue_inputs(record, steps=range(3)):
    """(kind of data, form, arguments, options) at each of these steps of its sizes."""
    for make, options in dict(reversed(record.cases)).items():
        for step in steps:
            for form, build in forms(record, make, options, sizes(record.name)[step]):
                yield make.__name__, form, *build()


def catalogue_cells(record):
    for data, form, arguments, options in catalogue_inputs(record):
        calls = (partial(function, *arguments, **options) for function in (record.function, record.peer))
        yield data, len(arguments[0]), form, cell(*calls, 1e-2 if form == "float32" else 2e-5)


def other_contests(rows, lm=lm):
    """Both calls of the functions outside the catalogue, and of the documented spellings."""
    random, theirs = np.random.default_rng(0), sklearn.metrics
    t, p = catalogue.outputs(random, rows)
    X, labels = catalogue.points(random, rows)
    few = SMALLER["silhouette"][SIZES.index(rows)]
    Y, groups = catalogue.points(random, few)
    D, curve = lm.pairwise_distances(Y), np.sort(random.random((2, rows)))
    biclusters = [tuple(random.random((2, 10, rows // 10)) < 0.5) for _ in range(2)]
    truth, scores = catalogue.scores(random, rows)
    scores = np.round(scores, 1)

    def same(name, *arguments, **options):
        return [partial(getattr(library, name), *arguments, **options) for library in (lm, theirs)]

    def estimate():
        return lm.silhouette_estimate(Y, groups, sample_size=few).estimate

    silhouette = partial(theirs.silhouette_score, Y, groups)
    yield "auc", rows, *same("auc", *curve)
    yield "consensus_score", rows, *same("consensus_score", *biclusters)
    yield "pairwise_distances", few, *same("pairwise_distances", Y)
    yield (
        "metric_at_thresholds",
        rows,
        *(partial(each.metric_at_thresholds, truth, scores, each.accuracy_score) for each in (lm, theirs)),
    )
    yield "silhouette_report", few, lambda: lm.silhouette_report(Y, groups).score, silhouette
    yield "silhouette_estimate", few, estimate, silhouette
    yield "Silhouette.score", few, partial(lm.Silhouette.score, groups, Y.ravel(), 3), silhouette
    yield (
        "Silhouette.score_from_distances",
        few,
        partial(lm.Silhouette.score_from_distances, groups, D.ravel()),
        partial(theirs.silhouette_score, D, groups, metric="precomputed"),
    )
    for kind, name in [
        (lm.CalinskiHarabasz, "calinski_harabasz_score"),
        (lm.DaviesBouldin, "davies_bouldin_score"),
    ]:
        yield (
            f"{kind.__name__}.score",
            rows,
            partial(kind.score, labels, X.ravel(), 3),
            same(name, X, labels)[1],
        )
    for kind, name in [(lm.R2, "r2_score"), (lm.ExplainedVariance, "explained_variance_score")]:
        yield (
            f"{kind.__name__}.score",
            rows,
            partial(kind.score, t.ravel(), p.ravel(), 3),
            same(name, t, p)[1],
        )
    relevance, ranked = catalogue.graded(random, SMALLER["loop"][SIZES.index(rows)])
    # With one relevant item and no ties, label-ranking average precision is the reciprocal rank.
    relevance = np.eye(6, dtype=int)[relevance.argmax(axis=1)]
    yield (
        "mean_reciprocal_rank",
        len(ranked),
        partial(lm.mean_reciprocal_rank, relevance, ranked),
        same("label_ranking_average_precision_score", relevance, ranked)[1],
    )


def all_cells(is_wanted):
    for record in catalogue.CATALOGUE:
        if record.peer and is_wanted(record.name):
            yield from ((record.name, *each) for each in catalogue_cells(record))
    for size in SIZES:
        for name, rows, ours, theirs in other_contests(size):
            if is_wanted(name):
                yield name, "", rows, "clean", cell(ours, theirs)


def main(words):
    warnings.simplefilter("ignore")
    cells, path = [], Path("target/matrix.csv")
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", buffering=1) as file:
        table = csv.writer(file)
        table.writerow(["function", "data", "rows", "form", "ours", "scikit-learn"])
        for *where, times in all_cells(lambda name: not words or any(word in name for word in words)):
            if times:
                table.writerow([*where, *times])
                cells.append((times[1] / times[0], *where, *times))
    cells.sort()
    print(f"{len(cells)} cells, geometric mean {geometric_mean(cell[0] for cell in cells):.0f}x (target 25x)")
    print(f"{sum(cell[0] < 3 for cell in cells)} under 3x (target none)\n")
    print("| function | data | rows | form | ours | scikit-learn | ratio |\n|---|---|--:|---|--:|--:|--:|")
    for ratio, name, data, rows, form, ours, theirs in cells[:10]:
        print(
            f"| `{name}`",
            data,
            f"{rows:,}",
            form,
            duration(ours),
            duration(theirs),
            f"{ratio:.1f}x |",
            sep=" | ",
        )


if __name__ == "__main__":
    main(sys.argv[1:])
