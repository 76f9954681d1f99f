"""Every kernel against its definition, over lengths and widths that fill no vector evenly.

`test_simd_levels` runs this file again at each level that the CPU offers.
"""

import os

import definitions
import lodestar_metrics as lm
import numpy as np
import pytest
from definitions import TOLERANCE, clustering
from lodestar_metrics import _core
from numpy.testing import assert_allclose

SHAPES = [(5, 1), (17, 3), (49, 7), (33, 9), (331, 13), (251, 33), (149, 131)]
each_shape = pytest.mark.parametrize(("rows", "dims"), SHAPES)
each_dtype = pytest.mark.parametrize("dtype", TOLERANCE)
NORMS = [(name, {}) for name in ("euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine")]
NORMS += [("minkowski", {"p": p}) for p in (0.5, 1.7, 3)]


def test_the_level_asked_for_is_the_one_in_use():
    levels, wanted = _core.simd_levels(), os.environ.get("LODESTAR_SIMD")
    assert _core.simd_level() == (wanted if wanted in levels else levels[0])


@each_shape
@each_dtype
def test_distances_and_silhouettes(rows, dims, dtype):
    X, labels = clustering("blobs", rows, dims, 3, dtype)
    for metric, options in NORMS:
        matrix = definitions.distances(X, metric=metric, **options)
        expected = definitions.silhouette(matrix, labels)[0]
        for layout in (X, np.asfortranarray(X)):
            found = lm.pairwise_distances(layout, metric=metric, **options)
            assert_allclose(found, matrix, rtol=TOLERANCE[dtype], atol=1e-30, err_msg=metric)
            values = lm.silhouette_samples(layout, labels, metric=metric, **options)
            assert_allclose(values, expected, rtol=0, atol=TOLERANCE[dtype], err_msg=metric)
        assert_allclose(lm.Silhouette.per_sample_from_distances(labels, matrix), expected, rtol=0, atol=1e-13)


@each_dtype
def test_a_silhouette_large_enough_to_skip_and_to_sort(dtype):
    X, labels = clustering("blobs", 2003, 13, 9, dtype)
    for metric in ("euclidean", "manhattan"):
        expected = definitions.silhouette(definitions.distances(X, metric=metric), labels)[0]
        assert_allclose(
            lm.silhouette_samples(X, labels, metric=metric), expected, rtol=0, atol=TOLERANCE[dtype]
        )


@each_shape
@each_dtype
def test_centroid_scores(rows, dims, dtype):
    X, labels = clustering("blobs", min(rows, 2000 // dims), dims, 3, dtype)
    expected = definitions.centroid_scores(X, labels)
    for layout in (X, np.asfortranarray(X)):
        found = lm.calinski_harabasz_score(layout, labels), lm.davies_bouldin_score(layout, labels)
        assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize(("rows", "dims"), [*SHAPES, (1031, 1), (1031, 2), (70_001, 3)])
@each_dtype
def test_variance_scores(rows, dims, dtype, random):
    pair = random.normal(size=(2, rows, dims)).astype(dtype)
    truth, errors = pair[0].astype(float), np.subtract(*pair, dtype=float)
    for weights in (None, random.random(rows)):

        def square(values, centred, weights=weights):
            return np.average((values - centred * np.average(values, 0, weights)) ** 2, 0, weights)

        for function, centred in [(lm.r2_score, False), (lm.explained_variance_score, True)]:
            expected = 1 - square(errors, centred) / square(truth, True)
            for order in "CF":
                layout = [np.asarray(part, order=order) for part in pair]
                found = function(*layout, sample_weight=weights, multioutput="raw_values")
                assert_allclose(found, expected, rtol=1e-11, atol=1e-11)
