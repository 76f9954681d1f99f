"""Scores that take several passes, or several label columns, keep each point beside its labels."""

import dask
import dask.dataframe as dd
import lodestar_metrics as lm
import numpy as np
import pandas as pd
import pytest
from lodestar_metrics import single_cell

RANDOM = np.random.default_rng(0)
TYPES = RANDOM.integers(4, size=240)
FRAME = pd.DataFrame(RANDOM.normal(size=(240, 2)) + 4 * TYPES[:, None], columns=["x", "y"])
FRAME = FRAME.assign(type=TYPES, key=RANDOM.integers(30, size=240)).set_index(FRAME.index + 1000)

STEPS = {
    "disk_shuffle": lambda frame: frame.shuffle("key", shuffle_method="disk"),
    "task_shuffle": lambda frame: frame.shuffle("key", shuffle_method="tasks"),
    "random": lambda frame: frame.map_partitions(lambda part: part.sample(frac=1)),
}


def reordered(column):
    """Computed, with each partition's rows in reverse, as another run of a shuffle may give them."""
    return column.map_partitions(lambda part: part[::-1]).compute()


#: How X and the labels are given.
FORMS = {
    "siblings": lambda X, labels: (X, labels),
    "computed_labels": lambda X, labels: (X, reordered(labels)),
    "persisted_labels": lambda X, labels: (X, labels.persist()),
    "computed_points": lambda X, labels: (reordered(X), labels),
    "array_labels": lambda X, labels: (X, labels.compute().to_numpy()),
}
SCORES = {
    "sampled": lambda X, labels: lm.silhouette_score(X, labels, sample_size=240, noise_label=0),
    "whole_estimate": lambda X, labels: lm.silhouette_estimate(X, labels, sample_size=240, noise_label=0)[0],
    "whitened_estimate": lambda X, labels: lm.silhouette_estimate(X, labels, metric="seuclidean")[0],
    "candidates": lambda X, labels: lm.evaluate_clusterings(X, {1: labels % 2, 2: labels})["silhouette"],
    "label": single_cell.silhouette_label,
    "batch": lambda X, labels: single_cell.bras(X, labels // 2, labels % 2),
    "isolated": lambda X, labels: single_cell.isolated_labels(X, labels // 2, labels.clip(0, 2)),
}
each_form = pytest.mark.parametrize(
    ("step", "form"),
    [
        *(("task_shuffle", form) for form in FORMS),
        *(("disk_shuffle", form) for form in FORMS if form != "array_labels"),
        ("random", "siblings"),
    ],
)


@pytest.fixture(autouse=True)
def _on_threads():
    with dask.config.set(scheduler="threads"):
        yield


def arguments(step, form):
    frame = STEPS[step](dd.from_pandas(FRAME, npartitions=3))
    return FORMS[form](frame[["x", "y"]], frame["type"])


@each_form
def test_rows_stay_paired(step, form):
    given = arguments(step, form)
    for name, score in SCORES.items():
        assert score(*given) == pytest.approx(score(FRAME[["x", "y"]], FRAME["type"]), abs=1e-10), name


@each_form
@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
def test_samples_stay_paired(step, form, metric):
    """Points beside the wrong labels would score about 0."""
    options = {"metric": metric, "noise_label": 0}
    score = lm.silhouette_score(FRAME[["x", "y"]], FRAME["type"], **options)
    options |= {"sample_size": 60, "random_state": 0}
    assert lm.silhouette_score(*arguments(step, form), **options) == pytest.approx(score, abs=0.15)
    assert lm.silhouette_estimate(*arguments(step, form), **options)[0] == pytest.approx(score, abs=0.15)
    assert score > 0.5


@pytest.mark.parametrize("name", SCORES)
def test_an_array_beside_a_disk_shuffle_is_refused(name):
    X, labels = arguments("disk_shuffle", "siblings")
    with pytest.raises(ValueError, match="disk shuffle"):
        SCORES[name](X.compute().to_numpy(), labels)
