"""The report, its table and its plot."""

import definitions
import lodestar_metrics as lm
import numpy as np
import pytest
from definitions import clustering
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse


@pytest.mark.parametrize("names", [[40, -3, 7, 2**62 + 1], ["oak", "elm", "ash", "yew"]])
def test_every_field(names):
    X, codes = clustering("singletons", 200, 3, 4)
    labels = np.array(names)[codes]
    report = lm.silhouette_report(X, labels)
    values, neighbors = definitions.silhouette(definitions.distances(X), labels)
    by_cluster = [values[labels == name] for name in sorted(names)]
    assert_allclose(report.values, values, atol=1e-13)
    assert_array_equal(report.neighbors, neighbors)
    assert report.clusters.tolist() == sorted(names)
    assert report.cluster_sizes.tolist() == list(map(len, by_cluster))
    assert_allclose(report.cluster_scores, list(map(np.mean, by_cluster)), atol=1e-13)
    assert report.macro_score == pytest.approx(report.cluster_scores.mean(), abs=1e-15)
    assert report.score == lm.silhouette_score(X, labels) == pytest.approx(values.mean(), abs=1e-13)
    assert report.coverage == 1
    assert report.cluster_negative_shares.tolist() == [np.mean(each < 0) for each in by_cluster]
    votes = [neighbors[labels == name].tolist() for name in sorted(names)]
    assert report.cluster_neighbors.tolist() == [max(sorted(each), key=each.count) for each in votes]


@pytest.mark.parametrize(
    ("metric", "form"),
    [
        *(
            (name, np.asarray)
            for name in ("euclidean", "manhattan", "chebyshev", "correlation", "seuclidean")
        ),
        *((name, sparse.csr_array) for name in ("euclidean", "cosine", "precomputed")),
        ("precomputed", np.asarray),
    ],
)
@pytest.mark.parametrize("noise", [-1, 4])
def test_noise_is_as_if_absent(metric, form, noise):
    X, labels = clustering("blobs", 700 if form is sparse.csr_array else 2000, 3, 12)
    labels -= 1
    kept = labels != noise
    data = definitions.distances(X) if metric == "precomputed" else X
    rest = data[np.ix_(kept, kept)] if metric == "precomputed" else data[kept]
    report = lm.silhouette_report(form(data), labels, metric=metric, noise_label=noise)
    expected = lm.silhouette_report(form(rest), labels[kept], metric=metric)
    assert_allclose(report.values[kept], expected.values, atol=1e-10)
    assert_array_equal(report.neighbors[kept], expected.neighbors)
    assert_array_equal(report.clusters, expected.clusters)
    assert_allclose([report.score, report.macro_score], [expected.score, expected.macro_score], atol=1e-10)
    assert np.isnan(report.values[~kept]).all()
    assert (report.neighbors[~kept] == noise).all()
    assert report.coverage == kept.mean()


def test_a_noise_label_that_is_absent_wrong_or_leaves_too_little():
    X = [[0], [1], [5], [6]]
    assert lm.silhouette_report(X, [0, 0, 1, 1], noise_label=-1).coverage == 1
    with pytest.raises(lm.InvalidParameterError, match="noise_label"):
        lm.silhouette_report(X, [0, 0, 1, 1], noise_label="noise")
    for labels, count in [([-1] * 4, 0), ([-1, -1, 0, 0], 1), ([-1, -1, 0, 1], 2)]:
        with pytest.raises(ValueError, match=f"Number of labels is {count}"):
            lm.silhouette_report(X, labels, noise_label=-1)


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "manhattan"])
def test_a_tie_between_neighbors_goes_to_the_lower_label(metric):
    X, labels = np.repeat([[0, 0], [1, 0], [-1, 0]], 700, axis=0), np.repeat([5, 9, 7], 700)
    assert (lm.silhouette_report(X, labels, metric=metric).neighbors[:700] == 7).all()


def test_the_table():
    report = lm.silhouette_report([[0], [1], [3], [5]], ["a", "a", "-", "b"], noise_label="-")
    assert str(report).splitlines() == [
        "cluster      size  silhouette  negative  neighbor",
        "      a         2      0.7750      0.0%  b",
        "      b         1      0.0000      0.0%  a",
        "    all         3      0.5167",
        "  macro                0.3875",
        "75.0% of the rows are scored; the rest are noise",
    ]


def test_frames_and_the_notebook_table():
    report = lm.silhouette_report([[0], [1], [3], [5], [0.5]], ["<b>", "<b>", "-", "c", "c"], noise_label="-")
    columns = report.to_pandas().to_dict("list")
    assert columns == report.to_polars().to_dict(as_series=False)
    assert columns == {
        "cluster": ["<b>", "c"],
        "size": [2, 2],
        "silhouette": report.cluster_scores.tolist(),
        "negative_share": [0, 0.5],
        "neighbor": ["c", "<b>"],
    }
    assert "<b>" not in report._repr_html_()
    assert "1 of 5 rows left out as noise" in report._repr_html_()


def test_the_plot_names_small_clusters_fills_its_width_and_tells_of_noise():
    sizes = [3000, *[4] * 14, 500]
    names = ["$", "$$", "a very long name " * 9, *"defghijklmno", "noise"]
    X = np.random.default_rng(0).standard_normal((sum(sizes), 40))
    report = lm.silhouette_report(X, np.repeat(names, sizes), noise_label="noise")
    ax = report.plot()
    ax.figure.canvas.draw()
    boxes = [tick.get_window_extent() for tick in ax.get_yticklabels()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 15
    assert ax.get_position().width > 0.55
    assert np.nanmax(report.values) < ax.get_xlim()[1] < 1.3 * np.nanmax(report.values) < 0.5
    assert "500 of 3,556 rows left out as noise" in ax.get_xlabel()


def test_a_long_table_is_cut_and_a_little_noise_still_shows():
    X, labels = clustering("blobs", 5000, 1, 100)
    labels[0] = -1
    lines = str(lm.silhouette_report(X, labels, noise_label=-1)).splitlines()
    assert len(lines) == 25
    assert "(80 more)" in lines[11]
    assert lines[-1].startswith("99.9%")


def test_each_blade_spans_its_cluster():
    X, labels = clustering("blobs", 90, 2, 4)
    report, ax = lm.silhouette_report(X, labels, noise_label=1), pyplot.subplots()[1]
    assert report.plot(ax) is ax
    for label, blade in zip(report.clusters, ax.collections[0].get_paths(), strict=True):
        assert set(blade.vertices[:, 0]) == {0, *report.values[labels == label]}
        assert np.ptp(blade.vertices[:, 1]) == pytest.approx((labels == label).sum())
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["0", "2", "3"]
    assert ax.lines[-1].get_xdata()[0] == report.score


def test_a_large_plot_stays_light_and_legible():
    ax = lm.silhouette_report(*clustering("blobs", 300_000, 2, 100), metric="sqeuclidean").plot()
    ax.figure.canvas.draw()
    assert sum(len(blade.vertices) for blade in ax.collections[0].get_paths()) < 100_000
    names = [tick.get_window_extent() for tick in ax.get_yticklabels()]
    assert len(names) > 10
    assert all(name.count_overlaps(names) == 1 for name in names)
    assert ax.get_legend().get_window_extent().y0 >= ax.get_window_extent().y1 - 1
