"""Several labelings in one call."""

import definitions
import lodestar_metrics as lm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from estimate_cases import overlapping
from lodestar_metrics._clusterings import evaluate_clusterings
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import metrics


def candidates(rows):
    X, labels = overlapping(rows)
    noisy = np.where(np.arange(rows) % 7 == 0, -1, labels)
    slabs = np.digitize(X[:, 0], [-1, 0, 1])
    return X, {
        "true": labels,
        "coarse": labels // 3,
        "noisy": noisy,
        "slabs": slabs,
        "any": np.arange(rows) % 11,
    }


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev", "seuclidean"])
@pytest.mark.parametrize(("dtype", "tolerance"), [("f8", 1e-10), ("f4", 1e-6)])
def test_every_column_agrees_with_scikit_learn(metric, dtype, tolerance):
    X, labelings = candidates(700)
    X = X.astype(dtype)
    table = evaluate_clusterings(X, labelings, metric=metric, noise_label=-1)
    assert table["name"].tolist() == list(labelings)
    for row, labels in enumerate(labelings.values()):
        kept = X[labels >= 0].astype(float), labels[labels >= 0]
        clusters = [kept[0][kept[1] == label] for label in set(kept[1])]
        expected = {
            "n_clusters": len(clusters),
            "coverage": np.mean(labels >= 0),
            "silhouette": metrics.silhouette_score(*kept, metric=metric),
            "standard_error": 0,
            "calinski_harabasz": metrics.calinski_harabasz_score(*kept),
            "davies_bouldin": metrics.davies_bouldin_score(*kept),
            "inertia": sum(((each - each.mean(0)) ** 2).sum() for each in clusters),
        }
        assert table.columns == ["name", *expected]
        assert_allclose(
            [table[name][row] for name in expected], list(expected.values()), rtol=1e-9, atol=tolerance
        )


@pytest.mark.parametrize(
    ("form", "metric"), [(sparse.csr_array, "euclidean"), (definitions.distances, "precomputed")]
)
def test_without_dense_points_there_is_only_the_silhouette(form, metric):
    X, labelings = candidates(200)
    table = evaluate_clusterings(form(X), labelings, metric=metric)
    assert_allclose(table["silhouette"], evaluate_clusterings(X, labelings)["silhouette"], atol=1e-12)
    assert np.isnan([table["calinski_harabasz"], table["davies_bouldin"], table["inertia"]]).all()


def test_a_shared_sweep_that_underflows_is_measured_again():
    X, labelings = candidates(2000)
    X[:2], X[2:] = 1e20, X[2:] * 1e-20
    labelings = {name: np.r_[99, 99, labels[2:]] for name, labels in labelings.items()}
    expected = [lm.silhouette_score(X.astype("f4").astype(float), labels) for labels in labelings.values()]
    assert_allclose(evaluate_clusterings(X.astype("f4"), labelings)["silhouette"], expected, atol=1e-10)


def test_a_tolerance_is_reached_by_each_labeling():
    X, labelings = candidates(12_000)
    exact, table = (
        evaluate_clusterings(X, labelings, noise_label=-1, tolerance=each) for each in (None, 4e-4)
    )
    assert ((table["standard_error"] > 0) & (table["standard_error"] <= 4e-4)).all()
    assert (abs(table["silhouette"] - exact["silhouette"]) < 4 * table["standard_error"]).all()
    assert repr(table) == repr(evaluate_clusterings(X, labelings, noise_label=-1, tolerance=4e-4))


def test_mostly_noise_is_not_best():
    X = [[0], [0.1], [3], [6], [20], [20.1], [23], [26]]
    labelings = {"cores": [0, 0, -1, -1, 1, 1, -1, -1], ("k", 2): [0] * 4 + [1] * 4, "same": list("aaaabbbb")}
    table = evaluate_clusterings(X, labelings, noise_label=-1)
    assert table["silhouette"].argmax() == 0
    assert table.best == ("k", 2)
    assert repr(table).endswith("best: ('k', 2)")


def test_a_labeling_without_a_score_warns_and_stops_nothing():
    X, labelings = [[0], [1], [5], [6]], {1: [0] * 4, 4: [0, 1, 2, 3], 0: [-1] * 4, 2: [0, 0, 1, 1]}
    with pytest.warns(lm.UndefinedMetricWarning, match="has no score") as warned:
        table = evaluate_clusterings(X, labelings, noise_label=-1)
    assert len(warned) == 3
    assert np.isnan(table["silhouette"]).tolist() == [True, True, True, False]
    assert (table.best, table["n_clusters"].tolist()) == (2, [1, 4, 0, 2])
    assert_allclose(table["inertia"], [26, 0, np.nan, 1])
    with pytest.warns(lm.UndefinedMetricWarning):
        table = evaluate_clusterings(X, {1: [0] * 4}, tolerance=0.1)
    assert table.best is None
    table.plot().figure.canvas.draw()


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_in_and_out(frame):
    X, labelings = candidates(100)
    table = evaluate_clusterings(X, frame(labelings), progress=True)
    assert repr(table) == repr(evaluate_clusterings(X, labelings))
    assert table.to_pandas().to_dict("list") == table.to_polars().to_dict(as_series=False)


@pytest.mark.parametrize(
    ("labelings", "options", "cause"),
    [
        ({}, {}, "labelings is empty"),
        ([[0, 0, 1]], {}, "dict from name"),
        (pd.DataFrame([[0, 0], [0, 1], [1, 1]], columns=["a", "a"]), {}, "same name"),
        ({"short": [0, 1]}, {}, '"short".*2 rows'),
        ({"gap": [0, np.nan, 1]}, {}, '"gap"'),
        ({"text": ["-1", "0", "0"]}, {"noise_label": -1}, '"text".*noise_label'),
        ({"a": [0, 0, 1]}, {"tolerance": 0}, "tolerance"),
    ],
)
def test_refusals(labelings, options, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate_clusterings([[0], [1], [2]], labelings, **options)


def test_the_plot_shows_scores_against_candidates():
    X, labelings = candidates(100)
    table = evaluate_clusterings(X, {6: labelings["true"], 2: labelings["coarse"], 4: labelings["slabs"]})
    ax = table.plot()
    assert len(ax.figure.axes) == 4
    assert ax.lines[0].get_xydata().astype(float).tolist() == sorted(
        map(list, zip(table["name"], table["silhouette"], strict=True))
    )
    ax = evaluate_clusterings(X, {"$\\no$": labelings["true"], "b": labelings["noisy"]}).plot(
        pyplot.subplots()[1]
    )
    ax.figure.canvas.draw()
    assert (len(ax.figure.axes), len(ax.get_xticklabels())) == (1, 2)
