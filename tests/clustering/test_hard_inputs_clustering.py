"""Inputs on which the silhouette and the centroid scores tend to go wrong."""

import lodestar_metrics as lm
import numpy as np
import pandas as pd
import pytest
from hard_cases import check, scrambled, squares

SILHOUETTE, CALINSKI, DAVIES = "silhouette_score", "calinski_harabasz_score", "davies_bouldin_score"
PLAIN = {SILHOUETTE: 0.765637260782611, CALINSKI: 212.0493445955998, DAVIES: 0.31252388186798014}
X, LABELS = squares()


@pytest.mark.parametrize("name", PLAIN)
@pytest.mark.parametrize("scale", [1e160, 1e-160, 1e-170])
def test_squares_beyond_the_range_of_float64(name, scale):
    check(name, squares(scale=scale), PLAIN[name])


@pytest.mark.parametrize("name", PLAIN)
def test_an_offset_like_epoch_seconds(name):
    check(name, squares(offset=1e9), PLAIN[name], 1e-10)


@pytest.mark.parametrize(
    ("name", "data", "expected", "rtol"),
    [
        (SILHOUETTE, {"scale": 0.7, "offset": 5e6}, 0.7656372608492933, 1e-10),
        (SILHOUETTE, {"offset": 1e4, "dtype": "f4"}, PLAIN[SILHOUETTE], 1e-6),
        (SILHOUETTE, {"scale": 1e20, "dtype": "f4"}, 0.7656372629299681, 1e-6),
        (SILHOUETTE, {"scale": 200, "dtype": "f2"}, 0.7656518835742089, 1e-6),
        (CALINSKI, {"n": 300, "offset": 1e13}, 2172.5489478004165, 1e-10),
        (CALINSKI, {"n": 3000, "offset": 1e4, "dtype": "f4"}, 22137.197999975244, 1e-6),
        (CALINSKI, {"scale": 200, "dtype": "f2"}, 212.03954727565332, 1e-6),
        (DAVIES, {"n": 3000, "offset": 1e4, "dtype": "f4"}, 0.33416080058785863, 1e-6),
    ],
    ids=str,
)
def test_offsets_and_narrow_floats(name, data, expected, rtol):
    check(name, squares(**data), expected, rtol)


def test_a_float32_frame_with_an_offset():
    points, labels = squares(3000, offset=1e4, dtype="f4")
    check(CALINSKI, (pd.DataFrame(points), labels), 22137.197999975244, 1e-6)


@pytest.mark.parametrize("name", PLAIN)
@pytest.mark.parametrize(
    ("labels", "cause"),
    [(LABELS * 0, "Number of labels is 1"), (np.where(np.arange(30) == 4, np.nan, LABELS), "NaN")],
)
def test_one_cluster_and_a_missing_label_are_refused(name, labels, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(lm, name)(X, labels)


@pytest.mark.parametrize("name", PLAIN)
def test_labels_with_gaps_or_an_unused_category(name):
    check(name, (X, np.array([-1, 7, 4_000_000_000])[LABELS]), PLAIN[name])
    check(name, (X, pd.Categorical.from_codes(LABELS, ["oak", "elm", "ash", "yew"])), PLAIN[name])


def test_clusters_of_repeated_rows():
    rows, labels = scrambled(9 * 37, 7).reshape(9, 37) / 1024 * 0.7 + 100.1, np.arange(27) % 9
    check(SILHOUETTE, (rows[labels], labels), 1.0)


def test_a_cluster_of_one_scores_zero():
    points = [[0.0, 1.0], [0.5, 1.0], [4.0, 4.0], [4.0, 5.0], [-9.0, 2.0]]
    expected = [0.9061636786439456, 0.8992427603255885, 0.7918785219447699, 0.8177166169999704, 0.0]
    check("silhouette_samples", (points, [2, 2, 5, 5, 9]), expected)


@pytest.mark.parametrize(("scale", "dtype"), [(1, "u1"), (256, "f2")])
def test_distances_whose_sums_overflow_their_dtype(scale, dtype):
    grid = squares(scale=16, dtype=np.int64)[0]
    distances = (scale * np.abs(grid[:, None] - grid).sum(axis=2)).astype(dtype)
    check(SILHOUETTE, (distances, LABELS), 0.7438505383664402, metric="precomputed")


@pytest.mark.parametrize(
    ("offset", "dtype", "expected"), [(1e8, "f8", 0.8866913865444936), (2e3, "f4", 0.8866128255640046)]
)
def test_cosine_of_nearly_parallel_rows(offset, dtype, expected):
    check(SILHOUETTE, squares(offset=offset, dtype=dtype), expected, 1e-6, metric="cosine")


def test_two_islands_that_no_global_centring_repairs():
    check(DAVIES, (np.r_[X, X + 1e9], np.r_[LABELS, LABELS + 3]), PLAIN[DAVIES], 1e-10)


def test_nearly_coincident_centroids_are_the_worst_case():
    check(DAVIES, ([[-1], [1], [-3 + 2**-30], [3 + 2**-30]], [0, 0, 1, 1]), 2.0**32, 1e-10)


def test_a_centroid_is_not_compared_with_itself():
    check(DAVIES, (squares(7)[0], [0, 0, 0, 1, 1, 1, 2]), 24.25463407700378)
