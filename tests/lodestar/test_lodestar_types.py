"""The five documented types: signatures, worked examples and refusals."""

import inspect

import lodestar_metrics as lm
import numpy as np
import pytest
from lodestar_metrics import R2, CalinskiHarabasz, DaviesBouldin, ExplainedVariance, Silhouette
from numpy.testing import assert_allclose, assert_array_equal

POINTS, LABELS = [1, 2, 1.5, 1.8, 5, 8, 8, 8, 1, 0.6, 9, 11], [0, 0, 1, 1, 0, 1]
TRUTH, PREDICTED = [0.5, 1, -1, 1, 7, -6], [0, 2, -1, 2, 8, -5]
X = np.reshape(POINTS, (6, 2))
DISTANCES = lm.pairwise_distances(X)

FROM_FEATURES = {
    CalinskiHarabasz.score: lm.calinski_harabasz_score,
    DaviesBouldin.score: lm.davies_bouldin_score,
    Silhouette.score: lm.silhouette_score,
    Silhouette.per_sample: lm.silhouette_samples,
}
FROM_DISTANCES = {
    Silhouette.score_from_distances: lm.silhouette_score,
    Silhouette.per_sample_from_distances: lm.silhouette_samples,
}
VARIANCE_TYPES = {R2: lm.r2_score, ExplainedVariance: lm.explained_variance_score}
AVERAGES = {"score": "uniform_average", "per_output": "raw_values", "variance_weighted": "variance_weighted"}
from_features = pytest.mark.parametrize("member", FROM_FEATURES)
from_distances = pytest.mark.parametrize("member", FROM_DISTANCES)
from_targets = pytest.mark.parametrize(
    "member", [getattr(kind, name) for kind in VARIANCE_TYPES for name in AVERAGES]
)


def spoiled(values, bad):
    return [*values[:3], bad, *values[4:]]


def parameters(member):
    listed = inspect.signature(member).parameters.values()
    return ", ".join(str(parameter.replace(annotation=parameter.empty)) for parameter in listed)


def test_signatures():
    assert set(map(parameters, FROM_FEATURES)) == {"labels, features, feature_count"}
    assert set(map(parameters, FROM_DISTANCES)) == {"labels, distances"}
    for kind in VARIANCE_TYPES:
        assert [parameters(getattr(kind, name)) for name in AVERAGES] == [
            "y_true, y_pred, output_count=1, sample_weight=None, output_weights=None, force_finite=True",
            "y_true, y_pred, output_count=1, sample_weight=None, force_finite=True",
            "y_true, y_pred, output_count, sample_weight=None, force_finite=True",
        ]


def test_worked_examples():
    found = [
        CalinskiHarabasz.score(LABELS, POINTS, 2),
        CalinskiHarabasz.score([0, 1, 2, 0, 1, 2], POINTS, 2),
        Silhouette.score([0, 0, 1, 1, 1], [0, 0, 0.1, 0.1, 5, 5, 5.1, 5.2, 5, 4.9], 2),
        ExplainedVariance.variance_weighted(TRUTH, PREDICTED, 2),
    ]
    assert_allclose(found, [35.5865665415, 2.7478735787, 0.9738594604, 0.9830508475], rtol=0, atol=1e-10)
    assert set(map(type, found)) == {float}


@from_features
def test_features_in_any_form_give_the_bits_of_the_function(member):
    labels = [2**62 + 1 if label else -7 for label in LABELS]
    for features in (POINTS, X, np.repeat(POINTS, 2)[::2], np.array(POINTS[::-1])[::-1]):
        assert_array_equal(member(labels, features, 2), FROM_FEATURES[member](X, LABELS))


@from_distances
def test_distances_are_flat_or_square(member):
    for distances in (DISTANCES, DISTANCES.ravel()):
        assert_allclose(member(LABELS, distances), FROM_DISTANCES[member](X, LABELS), rtol=1e-14)


@pytest.mark.parametrize("kind", VARIANCE_TYPES)
@pytest.mark.parametrize("name", AVERAGES)
@pytest.mark.parametrize("force_finite", [True, False])
def test_targets_give_the_bits_of_the_function(kind, name, force_finite):
    options = {"sample_weight": [1, 2, 0], "force_finite": force_finite}
    square = np.reshape([TRUTH, PREDICTED], (2, 3, 2))
    expected = VARIANCE_TYPES[kind](*square, multioutput=AVERAGES[name], **options)
    for pair in ((TRUTH, PREDICTED), square):
        assert_array_equal(getattr(kind, name)(*pair, 2, **options), expected)


@pytest.mark.parametrize("kind", VARIANCE_TYPES)
def test_output_weights(kind):
    expected = np.average(kind.per_output(TRUTH, PREDICTED, 2), weights=[1, 3])
    assert kind.score(TRUTH, PREDICTED, 2, output_weights=[1, 3]) == pytest.approx(expected, abs=1e-15)
    assert kind.score(TRUTH, PREDICTED, output_weights=[5]) == kind.score(TRUTH, PREDICTED)
    for weights in ([1], [1, 2, 3], [1, -1], [1, np.nan]):
        with pytest.raises(ValueError, match="output_weights"):
            kind.score(TRUTH, PREDICTED, 2, output_weights=weights)


def test_clusters_without_spread():
    assert CalinskiHarabasz.score([0, 0, 0, 1, 1], [0.1, 0.1, 0.1, 0.7, 0.7], 1) == 1.0


@pytest.mark.parametrize(("labels", "count"), [([4] * 6, 1), ([0, 1, 2, 3, 4, 9], 6)])
def test_too_few_or_too_many_labels(labels, count):
    calls = [(member, (labels, POINTS, 2)) for member in FROM_FEATURES]
    calls += [(member, (labels, DISTANCES)) for member in FROM_DISTANCES]
    calls += [(function, (X, labels)) for function in FROM_FEATURES.values()]
    for function, args in calls:
        with pytest.raises(ValueError) as caught:
            function(*args)
        assert (
            str(caught.value)
            == f"Number of labels is {count}. Valid values are 2 to n_samples - 1 (inclusive)"
        )


@pytest.mark.parametrize("count", [0, -1, -(2**70), 2.0, "2", None])
def test_a_count_out_of_range(count):
    for member in FROM_FEATURES:
        with pytest.raises(lm.InvalidParameterError, match="feature_count"):
            member(LABELS, POINTS, count)
    for kind in VARIANCE_TYPES:
        for name in AVERAGES:
            with pytest.raises(lm.InvalidParameterError, match="output_count") as caught:
                getattr(kind, name)(TRUTH, PREDICTED, count)
            assert isinstance(caught.value, ValueError)
            assert isinstance(caught.value, TypeError)


@from_features
@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((LABELS, POINTS, 5), "not a multiple of feature_count"),
        ((LABELS, POINTS, 3), "labels has 6 rows, but features has 4"),
        ((LABELS, X, 3), "features has 2 columns"),
        (([], [], 2), "empty"),
        ((LABELS, spoiled(POINTS, np.nan), 2), "features contains NaN.* row 1, column 1"),
        ((LABELS, spoiled(POINTS, -np.inf), 2), "features contains infinity at row 1, column 1"),
        ((POINTS, LABELS, 2), "swapped"),
        ((X, LABELS, 2), "swapped"),
    ],
)
def test_bad_features(member, args, cause):
    with pytest.raises(ValueError, match=cause):
        member(*args)


@from_distances
@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((LABELS, DISTANCES.ravel()[1:]), "35 values"),
        ((LABELS, DISTANCES[1:]), "distances has 5"),
        (([], []), "empty"),
        ((LABELS, spoiled(DISTANCES.ravel(), np.nan)), "distances contains NaN.* row 0, column 3"),
        ((LABELS, spoiled(DISTANCES.ravel(), -1)), "non-negative.* row 0, column 3"),
        ((LABELS, DISTANCES + 1), "diagonal"),
        ((DISTANCES, LABELS), "swapped"),
    ],
)
def test_bad_distances(member, args, cause):
    with pytest.raises(ValueError, match=cause):
        member(*args)


@from_targets
@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ((TRUTH, PREDICTED, 4), "not a multiple of output_count"),
        ((TRUTH, PREDICTED[:4], 2), "y_pred"),
        ((X, X, 3), "y_true has 2 columns"),
        ((TRUTH, PREDICTED, 2, [1] * 6), "sample_weight"),
        ((TRUTH, PREDICTED, 2, [0] * 3), "sums to zero"),
        (([], [], 1), "empty"),
        ((spoiled(TRUTH, np.nan), PREDICTED, 2), "y_true contains NaN.* row 1, column 1"),
        ((TRUTH, spoiled(PREDICTED, np.inf), 1), "y_pred contains infinity at position 3"),
    ],
)
def test_bad_targets(member, args, cause):
    with pytest.raises(ValueError, match=cause):
        member(*args)
