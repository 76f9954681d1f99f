"""Hunts for slow inputs: draws shapes, dtypes, containers, cardinalities and options together.

    python benchmarks/search.py --seconds 600 --seed 1 [words]
    python benchmarks/search.py --seed 1 --cell 417

Each cell is timed beside scikit-learn, and the worst ratios are printed. A cell depends on the seed, its
number and `--values` alone, so the second command reruns one. Words select functions. All cells go to
target/search.csv.
"""

import argparse
import csv
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import partial
from inspect import signature
from io import StringIO
from itertools import count
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import catalogue
import forms
import lodestar_metrics as lm
import matrix
import numpy as np
import pandas as pd
import pyarrow as pa
import sklearn.metrics
from harness import duration
from scipy import sparse

RECORDS = {record.name: record for record in catalogue.CATALOGUE if record.peer}
#: scikit-learn makes a matrix of classes by classes for these, or loops over the pairs.
SQUARE_IN_CLASSES = (
    "adjusted_mutual",
    "balanced",
    "cohen",
    "confusion_matrix",
    "contingency",
    "davies",
    "matthews",
)
#: Its time is a Python loop over the rows or the columns.
LOOPS = ("label_ranking", "dcg", "ndcg", "average_precision", "roc_auc")
SPARSE_DISTANCES = ["euclidean", "manhattan", "cosine"]
DISTANCES = [*SPARSE_DISTANCES, "sqeuclidean", "chebyshev", "minkowski", "correlation", "canberra"]
DISTANCES += ["braycurtis", "hamming", "jaccard", "dice", "haversine"]
CONTAINERS = forms.CONTAINERS | forms.LAYOUTS
CONTAINERS["objects that are numpy scalars"] = lambda array: np.array(list(array.ravel()), object).reshape(
    array.shape
)
LABEL_FORMS = forms.RENAMINGS | {
    "strings in many Arrow chunks": lambda labels: pa.chunked_array(
        np.array_split(matrix.as_strings(labels), min(len(labels), 500))
    ),
    "few of many categories": lambda labels: pd.Categorical.from_codes(
        labels, np.char.mod("c%07d", np.arange(labels.max() + 100_000))
    ),
}


class Cell(NamedTuple):
    function: str
    ours: Callable
    theirs: Callable


class Draw:
    """Seeded choices, with a note of each."""

    def __init__(self, seed, number, values):
        self.random, self.values, self.notes = np.random.default_rng([seed, number]), values, []

    def pick(self, choices):
        choices = list(choices)
        return choices[self.random.integers(len(choices))]

    def chance(self, share):
        return self.random.random() < share

    def noted(self, name, value):
        self.notes.append(f"{name}={value}")
        return value

    def size(self, name, least, most):
        """Uniform in the logarithm, but often at an end, so that shapes are lopsided."""
        place = np.clip(self.random.uniform(-0.15, 1.25), 0, 1)
        return self.noted(name, round(least * (max(most, least) / least) ** place))

    def numbers(self, name, array):
        """The array in some dtype and container."""
        dtypes = ["f8", "f8", "f4"] if array.dtype.kind == "f" else forms.exact_dtypes(array)
        usual = array.dtype.str[1:]
        dtype = self.pick([each for each in dtypes if each not in ("f2", "g", "O")] + [usual] * 2)
        form = self.pick(CONTAINERS) if self.chance(0.6) else "numpy"
        # Both libraries would spend their time in the container's own code, column by column.
        if array.ndim == 2 and array.shape[1] > 2000 and form.startswith(("pandas ", "polars", "pyarrow")):
            form = "pandas"
        self.noted(name, f"{dtype} {form}")
        return CONTAINERS.get(form, np.asarray)(array.astype(dtype))

    def arguments(self, make, data, options):
        """The catalogue's data in disguise. Labels keep their names where an option may refer to them."""
        labelled = catalogue.LABEL_ARGUMENTS.get(make, ())
        is_binary = make in (catalogue.scores, catalogue.two_classes)
        if is_binary or {"labels", "pos_label"} & set(options) or not labelled or self.chance(0.5):
            labelled = ()
        rename = labelled and LABEL_FORMS[self.noted("labels", self.pick(LABEL_FORMS))]
        return [
            rename(part) if at in labelled else self.numbers(("first", "second")[at], part)
            for at, part in enumerate(data)
        ]

    def case(self, record):
        """Arrays and options for a function of the catalogue."""
        make, options = self.pick(record.cases)
        options, values = dict(options), self.values // (20 if record.name.startswith(LOOPS) else 1)
        self.noted("data", make.__name__)
        width = []
        if make is catalogue.classes:
            rows = self.size("rows", 10, values)
            most = min(rows, 1000) if record.name.startswith(SQUARE_IN_CLASSES) else rows
            width = [self.size("classes", 4, most)]
        elif "width" in signature(make).parameters and "labels" not in options:
            # Probabilities have a column for each class, and each class needs a row.
            is_square = make is catalogue.probabilities
            most = 30 if options.get("multi_class") == "ovo" else values**0.5 if is_square else values // 5
            width = [self.size("columns", 3, min(most, 2000) if record.name.startswith(LOOPS) else most)]
            least = width[0] if is_square else 5 if make is catalogue.points else 2
            rows = self.size("rows", least, values // width[0])
        else:
            rows = self.size("rows", 10, values)
        data = list(make(self.random, rows, *width))
        if make is catalogue.points:
            data[1] = self.clusters(rows)
        elif make is not catalogue.probabilities and data[1].dtype.kind == "f" and self.chance(0.25):
            data[1] = np.ceil(data[1] * self.noted("levels", 8)) / 8
        if data[1].ndim == 1 and self.chance(0.15):
            order = np.argsort(data[self.noted("sorted_by", self.pick([0, 1])) if data[0].ndim == 1 else 1])
            data = [part[order] for part in data]
        if isinstance(options.get("multioutput"), list):
            options["multioutput"] = self.random.random(data[0].shape[1])
        self.notes += [f"{name}={(np.ndim(each) and '[...]') or each}" for name, each in options.items()]
        if record.takes_weights and options.get("multi_class") != "ovo" and self.chance(0.3):
            options["sample_weight"] = self.numbers("weights", self.random.random(rows) + 0.1)
        return make, data, options

    def clusters(self, rows):
        return self.random.permutation(rows) % self.size("clusters", 2, min(rows // 2, 1000))

    def points(self, metric, rows, columns, kind):
        X = self.random.standard_normal((rows, columns))
        if metric == "haversine":
            return X.clip(-1.5, 1.5)
        if metric in ("jaccard", "dice") or kind == "binary":
            return X > 0.8
        if kind.startswith("sparse"):
            X[self.random.random(X.shape) > max(0.02, 2 / columns)] = 0
        if kind.endswith("years"):
            X[:, 0] = 2000 + self.random.integers(20, size=rows)
        if kind == "repeated":
            X = X[self.random.integers(max(rows // 10, 2), size=rows) % rows]
        return X + 1000 if kind == "offset" else X

    def geometry(self):
        """A metric, its columns, and a function that makes so many points for it."""
        metric = self.noted("metric", self.pick(DISTANCES + SPARSE_DISTANCES * 3))
        columns = 2 if metric == "haversine" else self.size("columns", 2, self.values // 10)
        kinds = ["normal", "normal", "offset", "years", "repeated", "binary"]
        kind = self.noted(
            "points", self.pick(kinds + ["sparse", "sparse years"] * (metric in SPARSE_DISTANCES))
        )

        def make(name, rows):
            X = self.points(metric, rows, columns, kind)
            if kind.startswith("sparse"):
                return sparse.csr_array(X.astype(self.noted(name, self.pick(["f8", "f4"]))))
            return self.numbers(name, X)

        return metric, columns, make

    def pairs(self, columns):
        """As many pairs of rows as take about the time of the other cells."""
        return min(10 * self.values, 200 * self.values // columns)


def same_call(name, theirs, *arguments, **options):
    return Cell(
        name, partial(getattr(lm, name), *arguments, **options), partial(theirs, *arguments, **options)
    )


def one_call(draw, name):
    make, data, options = draw.case(RECORDS[name])
    return same_call(name, RECORDS[name].peer, *draw.arguments(make, data, options), **options)


def in_batches(draw, name):
    """One call of scikit-learn's on the whole arrays against a stream of their slices."""
    _, data, options = draw.case(RECORDS[name])
    rows, weights = len(data[0]), options.pop("sample_weight", None)
    weights, batch = None if weights is None else np.asarray(weights).ravel(), draw.size("batch", 32, 4096)

    def stream():
        total = lm.Accumulator(name, **options)
        for start in range(0, rows, batch):
            part = slice(start, start + batch)
            total.update(data[0][part], data[1][part], None if weights is None else weights[part])
        return total.compute()

    weighted = {} if weights is None else {"sample_weight": weights}
    return Cell(f"Accumulator({name})", stream, partial(RECORDS[name].peer, *data, **options, **weighted))


def distances(draw, name):
    metric, columns, make = draw.geometry()
    most, pairs = 10 * draw.values // columns, draw.pairs(columns)
    if draw.chance(0.3):
        data = [make("X", draw.size("rows", 2, min(most, pairs**0.5)))]
    else:
        rows = draw.size("rows", 1, min(most, pairs))
        data = [make("X", rows), make("Y", draw.size("other_rows", 1, min(most, pairs // rows)))]
    return same_call(name, sklearn.metrics.pairwise_distances, *data, metric=metric)


def clustered_points(draw):
    metric, columns, make = draw.geometry()
    rows = draw.size("rows", 10, min(10 * draw.values // columns, draw.pairs(columns) ** 0.5))
    return metric, make("X", rows), rows


def silhouettes(draw, name):
    metric, X, rows = clustered_points(draw)
    labels = draw.clusters(rows)
    if draw.chance(0.3):
        labels = LABEL_FORMS[draw.noted("labels", draw.pick(LABEL_FORMS))](labels)
    return same_call(name, getattr(sklearn.metrics, name), X, labels, metric=metric)


def clusterings(draw, name):
    metric, X, rows = clustered_points(draw)
    labelings = {f"k{index}": draw.clusters(rows) for index in range(draw.size("labelings", 1, 8))}
    # Neither library scores sparse rows by their centroids.
    columns = ["silhouette", "calinski_harabasz", "davies_bouldin"][: 1 if sparse.issparse(X) else 3]

    def loop():
        peers = [partial(sklearn.metrics.silhouette_score, metric=metric)]
        peers += [getattr(sklearn.metrics, f"{column}_score") for column in columns[1:]]
        return tuple(np.array([peer(X, labels) for labels in labelings.values()]) for peer in peers)

    def ours():
        table = lm.evaluate_clusterings(X, labelings, metric=metric)
        return tuple(table[column] for column in columns)

    return Cell(name, ours, loop)


#: The kind of data, the argument that takes the predictions, and metrics with their options.
EVALUATED = [
    (catalogue.targets, "y_pred", {"r2_score": {}, "mean_absolute_error": {}, "median_absolute_error": {}}),
    (catalogue.two_classes, "y_pred", {"accuracy_score": {}, "f1_score": {}, "matthews_corrcoef": {}}),
    (catalogue.classes, "y_pred", {"f1_score": {"average": "macro"}, "adjusted_rand_score": {}}),
    (catalogue.scores, "y_score", {"roc_auc_score": {}, "average_precision_score": {}, "log_loss": {}}),
]


def evaluations(draw, name):
    """The values of the slices are compared. The two sides draw different resamples."""
    make, role, offered = draw.pick(EVALUATED)
    draw.noted("data", make.__name__)
    chosen = draw.noted("metrics", [each for each in offered if draw.chance(0.5)] or [draw.pick(offered)])
    resamples, models = draw.noted("resamples", draw.pick([0, 0, 20, 200])), draw.size("models", 1, 3)
    repeats = (1 + resamples) * models * len(chosen)
    rows = draw.size("rows", 200, 5 * draw.values // repeats)
    slices = draw.size("slices", 1, min(rows // 100, 1000 // repeats))
    truth, first = make(draw.random, rows)
    predicted = {f"m{model}": np.roll(first, model) for model in range(models)}
    keys = draw.random.permutation(rows) % slices
    units = np.arange(rows) % draw.size("units", 50, rows) if resamples and draw.chance(0.3) else None
    weights = draw.random.random(rows) + 0.1 if draw.chance(0.3) and make is not catalogue.classes else None
    draw.noted("weighted", weights is not None)
    given = {role: {model: draw.numbers(model, part) for model, part in predicted.items()}}
    given |= {"by": draw.numbers("by", keys), "sample_weight": weights, "resample_by": units}
    given["metrics"] = {each: partial(getattr(lm, each), **offered[each]) for each in chosen}

    def scores(at):
        more = {} if weights is None else {"sample_weight": weights[at]}
        return [
            RECORDS[each].peer(truth[at], part[at], **offered[each], **more)
            for part in predicted.values()
            for each in chosen
        ]

    def by_slice(at):
        scores(at)
        return np.ravel([scores(at[keys[at] == key]) for key in range(slices)])

    def loop():
        random, every = np.random.default_rng(0), np.arange(rows)
        unit = every if units is None else units
        for _ in range(resamples):
            drawn = np.bincount(
                random.integers(unit.max() + 1, size=unit.max() + 1), minlength=unit.max() + 1
            )
            by_slice(np.repeat(every, drawn[unit]))
        return np.sort(by_slice(every))

    return Cell(name, lambda: np.sort(lm.evaluate(truth, n_resamples=resamples, **given)["value"]), loop)


#: How a cell is made, its functions, and its share of the search.
FAMILIES = [
    (one_call, [name for name in RECORDS if not name.startswith("silhouette")], 0.5),
    (in_batches, [name for name, record in RECORDS.items() if record.accumulable], 0.14),
    (distances, ["pairwise_distances"], 0.12),
    (silhouettes, ["silhouette_score", "silhouette_samples"], 0.12),
    (evaluations, ["evaluate"], 0.08),
    (clusterings, ["evaluate_clusterings"], 0.04),
]


def measure(draw, words):
    """The function and both times; None if the cell is not wanted, or scikit-learn refuses it."""
    build, names, _ = FAMILIES[draw.random.choice(len(FAMILIES), p=[share for *_, share in FAMILIES])]
    name = draw.pick(names)
    title = f"Accumulator({name})" if build is in_batches else name
    if words and not any(word in title for word in words):
        return None
    cell = build(draw, name)
    times = matrix.cell(cell.ours, cell.theirs, 1e-2 if any("f4" in note for note in draw.notes) else 2e-5)
    return times and (cell.function, *times)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", help="parts of the names of the functions to try")
    parser.add_argument("--seconds", type=float, default=300, help="no cell starts after this")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--values", type=int, default=1_000_000, help="about the most that an argument holds")
    parser.add_argument("--cell", type=int, nargs="+", help="run only the cells with these numbers")
    parser.add_argument("--worst", type=int, default=10, help="how many cells to print")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    cells, failures, end, path = [], 0, time.monotonic() + given.seconds, Path("target/search.csv")
    path.parent.mkdir(exist_ok=True)
    with path.open("a" if given.cell else "w", newline="", buffering=1) as file:
        for number in given.cell or count():
            if time.monotonic() > end:
                break
            draw = Draw(given.seed, number, given.values)
            try:
                with redirect_stderr(StringIO()) as remarks:
                    found = measure(draw, given.words)
            except Exception as error:
                failures += 1
                print(f"cell {number} ({', '.join(draw.notes)}) failed: {error!r}"[:600], file=sys.stderr)
                continue
            if remarks.getvalue():
                print(f"cell {number} ({', '.join(draw.notes)}):\n{remarks.getvalue()}", file=sys.stderr)
            if found:
                function, ours, theirs = found
                cells.append((theirs / ours, number, function, ", ".join(draw.notes), ours, theirs))
                csv.writer(file).writerow(cells[-1])
    if not cells:
        raise SystemExit("no cell was timed")
    cells.sort()
    ratios = [ratio for ratio, *_ in cells]
    mean = geometric_mean(ratios)
    print(f"seed {given.seed}: {len(cells)} cells, {failures} failed, geometric mean {mean:.0f}x")
    print(f"{sum(ratio < 1 for ratio in ratios)} under 1x, {sum(ratio < 2 for ratio in ratios)} under 2x\n")
    print("| cell | function | input | ours | scikit-learn | ratio |\n|--:|---|---|--:|--:|--:|")
    for ratio, number, function, notes, ours, theirs in cells[: given.worst]:
        print(f"| {number} | `{function}` | {notes} | {duration(ours)} | {duration(theirs)} | {ratio:.2f}x |")


if __name__ == "__main__":
    main()
