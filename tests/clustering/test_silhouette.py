"""The silhouette of each row against its definition, for every metric and form of input."""

import sys

import definitions
import lodestar_metrics as lm
import numpy as np
import pytest
from definitions import KINDS, TOLERANCE, clustering
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics

NATIVE = ["euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "correlation"]
SPARSE = ["euclidean", "sqeuclidean", "manhattan", "cosine"]
X, LABELS = clustering("blobs", 150, 4, 5)


def assert_definition(X, labels, metric="euclidean", form=np.asarray, tolerance=1e-10, **options):
    expected = definitions.silhouette(definitions.distances(X, metric=metric, **options), labels)[0]
    found = lm.silhouette_samples(form(X), labels, metric=metric, **options)
    assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=metric)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("shape", [(301, 17, 2), (450, 4, 9), (300, 5, 149), (61, 3, 60)], ids=str)
def test_native_metrics(kind, dtype, shape):
    data = clustering(kind, *shape, dtype)
    for metric in NATIVE:
        # Unit rows are rounded, which shows in angles as narrow as those of an island.
        narrow = (kind, metric) == ("islands", "cosine")
        assert_definition(*data, metric, tolerance=1e-5 if narrow else TOLERANCE[dtype])
    assert_definition(*data, "minkowski", tolerance=TOLERANCE[dtype], p=2.5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("dims", [1, 3, 24])
def test_sizes_at_which_pairs_are_avoided(kind, dtype, dims):
    assert_definition(*clustering(kind, 2000, dims, 12, dtype), tolerance=TOLERANCE[dtype])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("clusters", [2, 11, 120])
def test_sparse_rows(kind, clusters, random):
    points, labels = clustering(kind, 121, 15, clusters)
    points *= random.random(points.shape) < 0.3
    points[:3] = 0
    for metric in SPARSE:
        narrow = (kind, metric) == ("islands", "cosine")
        assert_definition(points, labels, metric, sparse.csr_array, 1e-5 if narrow else 1e-10)


@pytest.mark.parametrize("kind", KINDS)
def test_precomputed_and_streamed_distances(kind):
    points, labels = clustering(kind, 301, 3, 7)
    matrix = definitions.distances(points) * np.linspace(1, 2, 301)
    expected = definitions.silhouette(matrix, labels)[0]
    for form in (np.asarray, np.asfortranarray, sparse.csr_array):
        assert_allclose(
            lm.silhouette_samples(form(matrix), labels, metric="precomputed"), expected, atol=1e-13
        )
    streamed = lm.silhouette_samples(points, labels, metric="canberra", working_memory=0.1)
    assert_allclose(
        streamed,
        definitions.silhouette(definitions.distances(points, metric="canberra"), labels)[0],
        atol=1e-13,
    )


@pytest.mark.parametrize("metric", NATIVE)
@pytest.mark.parametrize(
    ("scale", "dtype"), [(2.0**1018, "f8"), (2.0**-1000, "f8"), (2.0**120, "f4"), (2.0**-110, "f4")]
)
def test_scale_changes_nothing(metric, scale, dtype):
    points, labels = clustering("blobs", 2000, 3, 12, dtype)
    expected = lm.silhouette_samples(points, labels, metric=metric)
    assert_allclose(lm.silhouette_samples(points * scale, labels, metric=metric), expected, atol=1e-10)


@pytest.mark.parametrize(("outlier", "dtype"), [(1e300, "f8"), (1e38, "f4")])
def test_a_vast_outlier_does_not_flatten_the_rest(outlier, dtype):
    points, labels = clustering("blobs", 2000, 3, 12, dtype)
    found = lm.silhouette_samples(np.r_[points, np.full((1, 3), outlier, dtype)], np.r_[labels, -1])
    assert_allclose(found[:-1], lm.silhouette_samples(points, labels), atol=TOLERANCE[dtype])


def test_small_float32_input_is_measured_in_float64():
    points = X[:40].astype("f4")
    assert_definition(points, LABELS[:40], tolerance=1e-14)


@pytest.mark.parametrize("metric", SPARSE)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_identical_rows_score_zero(metric, form):
    for value in (0.0, 0.1):
        assert_allclose(
            lm.silhouette_samples(form(np.full_like(X, value)), LABELS, metric=metric), 0, atol=1e-14
        )


@pytest.mark.parametrize("clusters", [5, 149])
def test_rows_of_zeros_under_cosine_follow_scikit_learn(clusters):
    points, labels = X * (np.arange(150) % 7 > 0)[:, None], np.arange(150) % clusters
    expected = metrics.silhouette_samples(points, labels, metric="cosine")
    assert_allclose(lm.silhouette_samples(points, labels, metric="cosine"), expected, atol=1e-12)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_array])
def test_sparse_formats(form):
    assert_definition(X * (X > 0), LABELS, form=form)


@pytest.mark.parametrize("metric", SPARSE)
def test_sparse_rows_too_wide_to_densify(metric):
    def widened(points):
        rows = sparse.csr_array(points)
        return sparse.csr_array(
            (rows.data, rows.indices.astype(np.int64) * 10**9, rows.indptr), (150, 4 * 10**9)
        )

    assert_definition(X, LABELS, metric, widened)


def test_distances_missing_from_a_sparse_matrix_are_zero():
    matrix = definitions.distances(X)
    graph = sparse.csr_array(matrix * (matrix < np.quantile(matrix, 0.6)))
    expected = metrics.silhouette_samples(graph, LABELS, metric="precomputed")
    assert_allclose(lm.silhouette_samples(graph, LABELS, metric="precomputed"), expected, atol=1e-13)


@pytest.mark.parametrize(
    "options",
    [
        *(
            {"metric": name}
            for name in ("l1", "l2", "cityblock", "minkowski", "braycurtis", "hamming", "nan_euclidean")
        ),
        *({"metric": "minkowski", "p": p} for p in (1, np.float32(3), np.inf)),
        {"metric": "minkowski", "p": 3, "w": [1, 2, 3, 4]},
        {"metric": "seuclidean", "working_memory": 0.05},
        {"metric": "mahalanobis", "working_memory": 0.05},
        {"metric": lambda a, b, axis: abs(a[axis] - b[axis]), "axis": 2},
        {"n_jobs": 2, "working_memory": 1},
    ],
    ids=lambda options: str(getattr(options.get("metric"), "__name__", options)),
)
def test_names_and_options_mean_what_they_do_in_scikit_learn(options):
    theirs = {name: value for name, value in options.items() if name != "working_memory"}
    expected = metrics.silhouette_samples(X, LABELS, **theirs)
    assert_allclose(lm.silhouette_samples(X, LABELS, **options), expected, atol=1e-10)


def test_only_other_metrics_need_scikit_learn(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.metrics", None)
    for metric in NATIVE:
        assert_definition(X, LABELS, metric)
    with pytest.raises(lm.InvalidParameterError, match="needs scikit-learn"):
        lm.silhouette_score(X, LABELS, metric="russellrao")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
@pytest.mark.parametrize("size", [40, 1000])
def test_a_sample_is_the_one_that_scikit_learn_draws(form, metric, size):
    data = form(definitions.distances(X) if metric == "precomputed" else X)
    options = {"metric": metric, "sample_size": size}
    expected = metrics.silhouette_score(data, LABELS, random_state=7, **options)
    np.random.seed(7)
    for state in (None, 7, np.random.RandomState(7)):
        assert lm.silhouette_score(data, LABELS, random_state=state, **options) == pytest.approx(
            expected, abs=1e-12
        )


def test_a_hundred_thousand_rows():
    points, labels = clustering("blobs", 100_000, 2, 50, "f4")
    values, rows = lm.silhouette_samples(points, labels), np.arange(20)
    means = np.array([np.bincount(labels, row) / 2000 for row in definitions.distances(points[rows], points)])
    a = means[rows, labels[rows]] * 2000 / 1999
    means[rows, labels[rows]] = np.inf
    b = means.min(axis=1)
    assert_allclose(values[rows], (b - a) / np.maximum(a, b), atol=1e-5)


@pytest.mark.parametrize(
    "options",
    [
        *({"metric": metric} for metric in ("no such name", 3, None)),
        *({"metric": "minkowski", "p": p} for p in (0, -1, np.nan, "3", None, 1e-3)),
        *({"sample_size": size} for size in (0, -1, 2.5)),
        *({"sample_size": 50, "random_state": state} for state in (-1, "seed")),
    ],
    ids=str,
)
def test_options_out_of_range(options):
    with pytest.raises(lm.InvalidParameterError):
        lm.silhouette_score(X, LABELS, **options)


@pytest.mark.parametrize("metric", ["chebyshev", "correlation", "seuclidean", "mahalanobis"])
def test_metrics_without_a_sparse_form(metric):
    with pytest.raises(lm.InvalidParameterError, match="sparse"):
        lm.silhouette_score(sparse.csr_array(X), LABELS, metric=metric)


@pytest.mark.parametrize("function", [lm.silhouette_score, lm.silhouette_estimate])
@pytest.mark.parametrize("metric", [*NATIVE, "canberra"])
def test_a_bad_value_is_refused_even_outside_the_sample(function, metric):
    points = X.copy()
    points[77, 2] = np.inf
    with pytest.raises(ValueError, match="X contains infinity at row 77, column 2"):
        lm.silhouette_samples(points, LABELS, metric=metric)
    with pytest.raises(ValueError, match="X contains infinity at row 77, column 2"):
        function(points, LABELS, metric=metric, sample_size=9, random_state=0)


@pytest.mark.parametrize("size", [9, 150])
def test_a_constant_row_has_no_correlation(size):
    points = X.copy()
    points[77] = 0.1
    with pytest.raises(ValueError, match="constant in row 77"):
        lm.silhouette_estimate(points, LABELS, metric="correlation", sample_size=size, random_state=0)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rounding_on_the_diagonal_is_neither_counted_nor_blamed(form):
    matrix = definitions.distances(X)
    expected = lm.silhouette_samples(form(matrix), LABELS, metric="precomputed")
    np.fill_diagonal(matrix, -1e-15)
    assert_array_equal(lm.silhouette_samples(form(matrix), LABELS, metric="precomputed"), expected)
    matrix[140, 3] = -1
    with pytest.raises(ValueError, match="non-negative, but holds -1 at row 140, column 3"):
        lm.silhouette_score(form(matrix), LABELS, metric="precomputed")


@pytest.mark.parametrize("size", [None, 100])
def test_a_neighbour_graph_is_refused(size):
    matrix = definitions.distances(X)
    graph = sparse.csr_array(matrix * (matrix < np.quantile(matrix, 0.3)))
    with pytest.raises(ValueError, match=r"neighbour graph.*Pass the points"):
        lm.silhouette_score(graph, LABELS, metric="precomputed", sample_size=size, random_state=0)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize(("dtype", "scale"), [("f8", 1), ("f4", 1), ("f8", 1e9)])
@pytest.mark.parametrize("size", [None, 100])
def test_rounding_below_zero_counts_as_zero(form, dtype, scale, size):
    clean = (scale * definitions.distances(np.repeat(X[:30], 5, axis=0))).astype(dtype)
    rounded = np.where(clean == 0, -3 * scale * np.finfo(dtype).eps, clean).astype(dtype)
    np.fill_diagonal(rounded, 0)
    options = {"metric": "precomputed", "sample_size": size, "random_state": 0}
    expected = lm.silhouette_score(form(clean), LABELS, **options)
    assert lm.silhouette_score(form(rounded), LABELS, **options) == expected
    assert lm.Silhouette.score_from_distances(LABELS, rounded) == lm.Silhouette.score_from_distances(
        LABELS, clean
    )
    with pytest.raises(ValueError, match="non-negative"):
        lm.silhouette_score(form(np.where(rounded < 0, 1e4 * rounded, rounded)), LABELS, **options)


@pytest.mark.parametrize("metric", ["euclidean", "canberra", "precomputed"])
@pytest.mark.parametrize("function", [lm.silhouette_score, lm.silhouette_estimate])
@pytest.mark.parametrize("size", [60, 150])
def test_noise_is_as_if_absent(metric, function, size):
    kept = LABELS != 1
    data, rest = (definitions.distances(each) if metric == "precomputed" else each for each in (X, X[kept]))
    options = {"metric": metric, "sample_size": size, "random_state": 2}
    assert_allclose(
        function(data, LABELS, noise_label=1, **options), function(rest, LABELS[kept], **options), atol=1e-12
    )
    values = lm.silhouette_samples(data, LABELS, metric=metric, noise_label=1)
    assert_allclose(values[kept], lm.silhouette_samples(rest, LABELS[kept], metric=metric), atol=1e-12)
    assert np.isnan(values[~kept]).all()


@pytest.mark.parametrize("size", [None, 20])
def test_precomputed_distances_must_be_square(size):
    with pytest.raises(ValueError, match="square"):
        lm.silhouette_score(X, LABELS, metric="precomputed", sample_size=size)


def test_a_metric_without_a_value_names_two_distinct_rows():
    with pytest.raises(ValueError, match="no finite distance between rows 0 and 1"):
        lm.silhouette_score(X[:20], LABELS[:20], metric=lambda a, b: np.nan)
