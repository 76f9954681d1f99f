"""The scorers inside scikit-learn's model selection."""

import pickle
from functools import cache

import lodestar_metrics as lm
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from outcomes import value
from sklearn import datasets, metrics
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

LABEL_FREE = ["calinski_harabasz", "neg_davies_bouldin", "silhouette"]
X, THREE = datasets.make_blobs(90, centers=3, cluster_std=4, random_state=0)
TWO, WEIGHTS = THREE % 2, np.arange(90) % 4 + 0.5


@cache
def fitted():
    problems = [
        (LogisticRegression(), TWO),
        (LogisticRegression(), np.array(["no", "yes"])[TWO]),
        (LogisticRegression(), THREE),
        (OneVsRestClassifier(LogisticRegression()), np.c_[TWO, THREE > 0]),
        (PoissonRegressor(), THREE + 0.5),
    ]
    return [(model.fit(X, y), y) for model, y in problems]


def test_the_names():
    assert lm.get_scorer_names() == sorted(metrics.get_scorer_names() + LABEL_FREE)
    with pytest.raises(lm.InvalidParameterError, match="scoring"):
        lm.get_scorer("acuracy")
    assert (lm.get_scorer(None), lm.get_scorer(len)) == (None, len)


@pytest.mark.parametrize("name", metrics.get_scorer_names())
def test_a_pickled_scorer_gives_the_value_of_its_namesake(name):
    ours, compared = pickle.loads(pickle.dumps(lm.get_scorer(name))), 0
    for model, y in fitted():
        for options in ({}, {"sample_weight": WEIGHTS}):
            try:
                expected = value(metrics.get_scorer(name), model, X, y, **options)
            except ValueError, TypeError, AttributeError:
                continue
            assert_allclose(value(ours, model, X, y, **options), expected, rtol=1e-10, atol=1e-12)
            compared += 1
    assert compared


def test_scorers_in_worker_processes():
    names = ["f1_macro", "neg_log_loss", "roc_auc_ovr"]
    scoring = {name: lm.get_scorer(name) for name in [*names, "silhouette"]}
    found = cross_validate(LogisticRegression(), X, THREE, scoring=scoring, n_jobs=2, error_score="raise")
    expected = cross_validate(LogisticRegression(), X, THREE, scoring=names)
    for name in names:
        assert_allclose(found[f"test_{name}"], expected[f"test_{name}"], rtol=1e-10)
    assert (found["test_silhouette"] > 0).all()


@pytest.mark.parametrize("name", ["accuracy", "roc_auc", "neg_log_loss"])
def test_weights_are_routed(name):
    def scores(home):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        scorer = home.get_scorer(name).set_score_request(sample_weight=True)
        return cross_validate(model, X, TWO, scoring=scorer, params={"sample_weight": WEIGHTS})["test_score"]

    with sklearn.config_context(enable_metadata_routing=True):
        assert_allclose(scores(lm), scores(metrics), rtol=1e-10)


@pytest.mark.parametrize(
    "scorer",
    [
        lambda home: home.get_scorer("balanced_accuracy"),
        lambda home: home.get_scorer("f1"),
        lambda home: metrics.make_scorer(home.fbeta_score, beta=2, pos_label=0),
    ],
)
def test_tuning_a_threshold(scorer):
    ours, theirs = (
        TunedThresholdClassifierCV(LogisticRegression(), scoring=scorer(home), thresholds=15, cv=2).fit(
            X, TWO
        )
        for home in (lm, metrics)
    )
    assert_allclose([ours.best_threshold_, ours.best_score_], [theirs.best_threshold_, theirs.best_score_])


@pytest.mark.parametrize("name", LABEL_FREE)
@pytest.mark.parametrize("routing", [False, True])
def test_a_search_chooses_the_number_of_clusters(name, routing):
    blobs = datasets.make_blobs(150, centers=10 * np.eye(4), random_state=0)[0]
    scorer, kmeans = pickle.loads(pickle.dumps(lm.get_scorer(name))), KMeans(n_init=2, random_state=0)
    for model, parameter in [
        (kmeans, "n_clusters"),
        (AgglomerativeClustering(), "n_clusters"),
        (make_pipeline(StandardScaler(), kmeans), "kmeans__n_clusters"),
    ]:
        with sklearn.config_context(enable_metadata_routing=routing):
            search = GridSearchCV(model, {parameter: [2, 4, 6]}, scoring=scorer, cv=2).fit(blobs)
        assert search.best_params_ == {parameter: 4}
