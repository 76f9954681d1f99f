"""The ordinary functions on Dask collections, on a real cluster of two processes."""

import os
from functools import partial
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import lodestar_metrics as lm
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from catalogue import CATALOGUE, points, targets
from distributed import Client, LocalCluster
from estimate_cases import overlapping
from lodestar_metrics._clusterings import evaluate_clusterings
from outcomes import assert_same


@pytest.fixture(scope="module")
def client():
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**settings) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture
def cluster(client):
    with client.as_current(), dask.config.set(scheduler="dask.distributed"):
        yield client


@pytest.fixture(params=[1, 3, 11])
def shares(request, monkeypatch):
    """Many shares in this process, which is quicker than as many workers."""
    monkeypatch.setattr("lodestar_metrics._dask.silhouette._thread_count", lambda: request.param)
    with dask.config.set(scheduler="threads"):
        yield


def lazy(array, rows):
    return da.from_array(array, chunks=(rows, *[2] * (array.ndim - 1)))


@pytest.mark.filterwarnings("ignore::lodestar_metrics.UndefinedMetricWarning")
@pytest.mark.parametrize("record", CATALOGUE, ids=lambda record: record.name)
def test_every_metric_takes_mismatched_chunks(record, cluster, random):
    for make, options in dict(reversed(record.cases)).items():
        first, second = make(random, 200)
        weights = {"sample_weight": random.random(200)} if record.takes_weights else {}
        lazy_weights = {name: lazy(value, 150) for name, value in weights.items()}
        found = record.function(lazy(first, 70), lazy(second, 99), **lazy_weights, **options)
        assert_same(found, record.function(first, second, **weights, **options))


def test_frame_columns_of_strings_and_categories(cluster, random):
    names = np.array(["ash", "elm", "oak"])
    frame = pd.DataFrame({"t": np.sort(random.choice(names, 300)), "p": random.choice(names, 300)})
    frame = frame.assign(c=frame.p.astype("category"), w=random.random(300))
    spread, other = dd.from_pandas(frame, npartitions=5), dd.from_pandas(frame, npartitions=3)
    expected = lm.f1_score(frame.t, frame.p, average=None, sample_weight=frame.w)
    for predicted, weights in [(spread.p, spread.w), (spread.c, other.w), (frame.p, frame.w.to_list())]:
        assert_same(lm.f1_score(spread.t, predicted, average=None, sample_weight=weights), expected)
    kept, local = spread[spread.t != "ash"], frame[frame.t != "ash"]
    assert_same(lm.accuracy_score(kept.t, kept.c), lm.accuracy_score(local.t, local.c))
    assert_same(lm.silhouette_score(kept[["w"]], kept.t), lm.silhouette_score(local[["w"]], local.t))


@pytest.mark.parametrize(
    "mix",
    [lambda frame: frame.map_partitions(lambda part: part.sample(frac=1)), lambda frame: frame.shuffle("k")],
)
def test_columns_of_a_shuffled_frame_stay_in_line(mix, shares, random):
    X, labels = points(random, 400)
    frame = pd.DataFrame({"t": X[:, 0], "p": X[:, 0] + X[:, 1] / 9, "k": labels})
    mixed = mix(dd.from_pandas(frame, npartitions=8))
    assert_same(lm.r2_score(mixed.t, mixed.p), lm.r2_score(frame.t, frame.p))
    for score in (
        lm.davies_bouldin_score,
        lm.silhouette_score,
        partial(lm.silhouette_score, sample_size=400),
    ):
        assert_same(score(mixed[["t", "p"]], mixed.k), score(frame[["t", "p"]], frame.k))


def test_only_true_dask_collections_are_lazy():
    class Wrapper:
        def __dask_graph__(self):
            return None

        def __array__(self, dtype=None, copy=None):
            return np.arange(3.0)

    assert lm.r2_score(Wrapper(), [0, 1, 2]) == 1


def test_local_labels_beside_a_lazy_sample_are_checked():
    with pytest.raises(ValueError, match="mixes numbers and strings"):
        lm.silhouette_score(lazy(np.eye(4), 2), [1, "1", 2, 2], sample_size=4)


def test_unknown_chunks_that_differ_are_aligned(cluster, random):
    truth, predicted = targets(random, 100)
    padded = [np.append(truth, [-1] * 20), np.append([-1] * 20, predicted)]
    first, second = (array[array > 0] for array in (lazy(each, 40) for each in padded))
    assert_same(lm.r2_score(first, second), lm.r2_score(truth, predicted))
    with pytest.raises(ValueError, match="y_pred has 120 rows, but y_true has 100"):
        lm.r2_score(first, lazy(padded[1], 40))


def test_errors_and_warnings_reach_the_caller(cluster):
    values = np.arange(100.0)
    with pytest.raises(ValueError, match=r"y_pred contains NaN .* position 7, in the chunk from row 50"):
        lm.r2_score(values, lazy(np.where(values == 57, np.nan, values), 25))
    with pytest.raises(ValueError, match="empty"):
        lm.r2_score(lazy(values, 25)[:0], [])
    with pytest.raises(lm.InvalidParameterError):
        lm.r2_score(lazy(values, 25), values, multioutput="mean")
    with pytest.warns(lm.UndefinedMetricWarning, match="precision"):
        assert lm.precision_score(lazy(values % 2, 25), np.zeros(100)) == 0


def test_the_client_never_reads_the_input(cluster, random):
    here = os.getpid()

    def elsewhere(block):
        assert os.getpid() != here
        return block

    X, labels = (lazy(each, 50).map_blocks(elsewhere, meta=each[:0]) for each in points(random, 200))
    scores = (lm.calinski_harabasz_score, lm.davies_bouldin_score, lm.silhouette_score)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(da.Array, "compute", lambda *_, **__: pytest.fail("the input was gathered"))
        assert all(score(X, labels) > 0 for score in scores)


def test_an_accumulator_takes_a_lazy_batch(cluster, random):
    truth, predicted = targets(random, 100)
    accumulator = lm.Accumulator(lm.r2_score)
    accumulator.update(truth[:30], predicted[:30])
    accumulator.update(lazy(truth[30:], 20), predicted[30:])
    assert_same(accumulator.compute(), lm.r2_score(truth, predicted))


def test_davies_bouldin_refines_centroids_that_nearly_coincide(cluster):
    X = np.array([[-1.0], [1.0], [-3.0 + 2**-30], [3.0 + 2**-30]])
    assert lm.davies_bouldin_score(lazy(X, 1), [0, 0, 1, 1]) == pytest.approx(2**32, rel=1e-10)


@pytest.mark.parametrize(
    ("rows", "count", "separation"), [(3000, 2, 0), (3000, 7, 0), (6000, 12, 9), (900, 400, 1)]
)
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chebyshev"])
def test_silhouette_shares_add_up(rows, count, separation, metric, shares, random):
    labels = random.integers(-1, count, size=rows)
    X = random.standard_normal((rows, 5)) + separation * random.standard_normal((count + 1, 5))[labels]
    options = {"metric": metric, "noise_label": -1}
    found, expected = (lm.silhouette_report(each, labels, **options) for each in (lazy(X, 1000), X))
    assert_same(found.values, expected.values)
    np.testing.assert_array_equal(found.neighbors, expected.neighbors)


def test_silhouette_of_every_other_kind(shares, random):
    X, labels = points(random, 300)
    sparse = scipy.sparse.csr_matrix(X * (X > 0))
    calls = [
        (lm.silhouette_samples, X, {"metric": "canberra"}),
        (lm.silhouette_samples, lm.pairwise_distances(X), {"metric": "precomputed"}),
        (lm.silhouette_score, X, {"sample_size": 50, "random_state": 1}),
        (
            lm.silhouette_score,
            lm.pairwise_distances(X),
            {"metric": "precomputed", "sample_size": 50, "random_state": 1},
        ),
        (lm.silhouette_estimate, X, {"sample_size": 50, "random_state": 1}),
        (lm.silhouette_estimate, X, {"sample_size": 50, "random_state": 1, "noise_label": 0}),
        (lm.silhouette_score, X, {"sample_size": 50, "random_state": 1, "noise_label": 0}),
        (lm.silhouette_samples, X, {"noise_label": 0}),
        (
            lm.silhouette_score,
            np.where(np.eye(300)[::-1], -1e-16, lm.pairwise_distances(X)),
            {"metric": "precomputed"},
        ),
    ]
    for function, data, options in calls:
        found = function(da.from_array(data, chunks=70), lazy(labels, 99), **options)
        assert_same(found, function(data, labels, **options))
    assert_same(lm.silhouette_samples(sparse, lazy(labels, 99)), lm.silhouette_samples(sparse, labels))


@pytest.mark.parametrize(
    ("metric", "form"),
    [
        *(
            (name, np.asarray)
            for name in ("euclidean", "cosine", "sqeuclidean", "chebyshev", "canberra", "seuclidean")
        ),
        ("euclidean", scipy.sparse.csr_matrix),
        ("precomputed", lm.pairwise_distances),
    ],
)
def test_an_estimate_draws_the_same_rows_in_chunks(metric, form, random):
    X, labels = points(random, 600)
    X[5] = 0
    options = {"metric": metric, "sample_size": 100, "random_state": 1, "noise_label": 0}
    chunks = da.from_array(form(X), chunks=((200, 0, 399, 1), -1), asarray=False)
    assert_same(
        lm.silhouette_estimate(chunks, labels, **options), lm.silhouette_estimate(form(X), labels, **options)
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "chebyshev"])
def test_an_estimate_joins_no_more_rows_than_its_sample(metric, monkeypatch):
    X, labels = overlapping(12_000)
    joined, join = [], np.concatenate

    def watched(blocks, *options):
        joined.append(sum(len(block) for block in blocks if np.ndim(block) == 2))
        return join(blocks, *options)

    monkeypatch.setattr(np, "concatenate", watched)
    with dask.config.set(scheduler="synchronous"):
        estimate, error = lm.silhouette_estimate(
            lazy(X, 2500), lazy(labels, 999), metric=metric, tolerance=4e-3
        )
    assert max(joined) < 3000
    assert error <= 4e-3
    assert abs(estimate - lm.silhouette_score(X, labels, metric=metric)) <= 6 * error + 1e-12


def test_an_estimate_on_a_cluster_of_frames(cluster):
    X, labels = overlapping(9000)
    frame = dd.from_pandas(pd.DataFrame(X).assign(label=labels.astype(str)), npartitions=3)
    found = lm.silhouette_estimate(frame[list(range(8))], frame["label"], random_state=0)
    assert_same(found, lm.silhouette_estimate(X, labels, random_state=0))
    table = evaluate_clusterings(frame[list(range(8))], frame[["label"]])
    assert_same(table["silhouette"][0], lm.silhouette_score(X, labels))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "chebyshev"])
def test_passes_over_chunks_whose_order_changes(metric):
    X, labels = overlapping(3000)
    random = np.random.default_rng(0)
    rows = da.from_array(np.c_[X, labels], chunks=(1000, -1)).map_blocks(random.permutation, meta=X[:0])
    options = {"metric": metric, "noise_label": 2}
    score = lm.silhouette_score(X, labels, **options)
    with dask.config.set(scheduler="synchronous"):
        estimate, error = lm.silhouette_estimate(
            rows[:, :8], rows[:, 8], sample_size=900, random_state=0, **options
        )
        assert_same(lm.silhouette_score(rows[:, :8], rows[:, 8], sample_size=3000, **options), score)
    assert abs(estimate - score) <= 4 * error + 1e-12 < 0.04


def test_shards_of_repeated_rows(shares, random):
    X, labels = points(random, 4000)
    assert_same(lm.silhouette_samples(lazy(X.round(), 900), labels), lm.silhouette_samples(X.round(), labels))


def test_a_lazy_neighbour_graph_is_judged_whole(shares, random):
    X, labels = points(random, 100)
    matrix = lm.pairwise_distances(X)

    def score(absent_rows):
        matrix[:absent_rows] = 0
        chunks = da.from_array(matrix, chunks=(20, -1)).map_blocks(scipy.sparse.csr_matrix)
        return lm.silhouette_score(chunks, labels, metric="precomputed")

    assert_same(score(40), lm.silhouette_score(matrix, labels, metric="precomputed"))
    with pytest.raises(ValueError, match="neighbour graph"):
        score(60)


def test_silhouette_tries_again_when_float32_underflows(shares, random):
    X, labels = points(random, 2000)
    X = np.vstack([X * 1e-20, [[1e20] * 3] * 2]).astype(np.float32)
    labels = np.append(labels, [9, 9])
    assert_same(lm.silhouette_samples(lazy(X, 500), labels), lm.silhouette_samples(X.astype(float), labels))


def test_tasks_start_no_threads(cluster):
    def helper_threads():
        names = (path.read_text() for path in Path("/proc/self/task").glob("*/comm"))
        return [name for name in names if name.startswith("lodestar")]

    if not os.path.exists("/proc/self/task"):
        pytest.skip("threads are listed through /proc")
    cluster.run(lambda: lm.set_num_threads(4))
    values = da.arange(2_000_000, chunks=500_000, dtype=float)
    assert lm.r2_score(values, values) == 1
    assert list(cluster.run(helper_threads).values()) == [[], []]


def test_a_worker_that_stops_midway_changes_nothing(cluster, random, tmp_path):
    marker = tmp_path / "stopped"

    def stop_once(block, block_id=None):
        if block_id == (12,) and not marker.exists():
            marker.touch()
            os._exit(1)
        return block

    truth, predicted = targets(random, 2000)
    fragile = lazy(truth, 100).map_blocks(stop_once, meta=truth[:0])
    assert_same(lm.r2_score(fragile, lazy(predicted, 100)), lm.r2_score(truth, predicted))
    assert marker.exists()
    cluster.wait_for_workers(2, timeout=60)  # So that the cluster is not closed during a restart.
