"""The scorers that need no true labels: their metric, their space, and noise."""

import pickle

import lodestar_metrics as lm
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn
from scipy.spatial.distance import cdist
from sklearn import cluster, metrics
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.datasets import make_blobs
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

NAMES = ["silhouette", "calinski_harabasz", "neg_davies_bouldin"]
X, TRUTH = make_blobs(60, centers=10 * np.eye(3), random_state=0)
ALL_ROWS = [(np.arange(60),) * 2]
silhouette = lm.get_scorer("silhouette")


class Given(BaseEstimator):
    def __init__(self, labels, metric="euclidean"):
        self.labels, self.metric = labels, metric

    def predict(self, X):
        return self.labels


class Stretch(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X * [1, 2, 1]


def kmeans():
    return cluster.KMeans(3, n_init=3, random_state=0)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (cluster.AgglomerativeClustering(3, metric="cosine", linkage="average"), {"metric": "cosine"}),
        (cluster.DBSCAN(6, metric="manhattan"), {"metric": "manhattan"}),
        (cluster.DBSCAN(4, metric="minkowski", p=3), {"metric": "minkowski", "p": 3}),
        (cluster.DBSCAN(4, metric="minkowski", metric_params={"p": 3}), {"metric": "minkowski", "p": 3}),
        (cluster.DBSCAN(4, p=1), {}),
        (cluster.OPTICS(p=1, cluster_method="dbscan", eps=7), {"metric": "manhattan"}),
        (
            cluster.DBSCAN(4, metric="seuclidean", metric_params={"V": np.array([1.0, 2, 1])}),
            {"metric": "seuclidean", "V": np.array([1.0, 2, 1])},
        ),
        (cluster.DBSCAN(4, metric=lambda a, b: abs(a - b).max()), {"metric": "chebyshev"}),
        (cluster.SpectralClustering(3, gamma=0.05, random_state=0), {}),
        (cluster.SpectralClustering(3, affinity="laplacian", gamma=0.2), {"metric": "manhattan"}),
    ],
)
def test_the_estimators_own_metric(model, options):
    assert silhouette(model.fit(X), X) == pytest.approx(metrics.silhouette_score(X, TRUTH, **options))


@pytest.mark.parametrize("model", [cluster.DBSCAN(4), cluster.HDBSCAN(copy=False)])
def test_precomputed_distances_are_read_and_left_alone(model):
    distances = cdist(X, X)
    model.set_params(metric="precomputed").fit(distances.copy())
    assert silhouette(model, distances) == pytest.approx(metrics.silhouette_score(X, TRUTH))
    assert (distances == cdist(X, X)).all()
    with pytest.raises(ValueError, match="held-out fold"):
        silhouette(model, distances[:20, 20:])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "model",
    [
        cluster.SpectralClustering(affinity="precomputed"),
        cluster.AffinityPropagation(affinity="precomputed"),
        SVC(kernel="precomputed"),
    ],
)
def test_similarities_are_refused(name, model):
    with pytest.raises(ValueError, match="no distance"):
        lm.get_scorer(name)(model, X @ X.T)


@pytest.mark.parametrize("name", NAMES[1:])
def test_centroid_scores_are_euclidean_only(name):
    for metric in ("cosine", "precomputed"):
        with pytest.raises(ValueError, match=f"Euclidean centroids.*{metric}"):
            lm.get_scorer(name)(Given(TRUTH, metric), X)
    assert lm.get_scorer(name)(Given(TRUTH, "minkowski"), X) == lm.get_scorer(name)(Given(TRUTH), X)


def test_wrappers_are_looked_through():
    inner = make_pipeline(make_pipeline(StandardScaler(), Stretch()), "passthrough", make_pipeline(kmeans()))
    search = GridSearchCV(inner, {}, scoring=silhouette, cv=ALL_ROWS, error_score="raise")
    expected = metrics.silhouette_score(Stretch().transform(StandardScaler().fit_transform(X)), TRUTH)
    for model in (inner.fit(X), search.fit(X), make_pipeline(None, search).fit(X), FrozenEstimator(inner)):
        assert silhouette(model, X) == pytest.approx(expected)
    with pytest.raises(ValueError, match="refit=False"):
        silhouette(GridSearchCV(inner, {}, scoring=silhouette, cv=ALL_ROWS, refit=False).fit(X), X)


@pytest.mark.filterwarnings("ignore:The scoring .* does not support sample_weight")
@pytest.mark.parametrize("routing", [False, True])
def test_in_a_dict_beside_weights(routing):
    scoring = pickle.loads(pickle.dumps({name: lm.get_scorer(name) for name in [*NAMES, "accuracy"]}))
    with sklearn.config_context(enable_metadata_routing=routing):
        model = kmeans()
        if routing:
            model.set_fit_request(sample_weight=True)
            scoring["accuracy"].set_score_request(sample_weight=True)
        search = GridSearchCV(model, {}, scoring=scoring, cv=ALL_ROWS, refit=False, error_score="raise")
        found = search.fit(X, TRUTH, sample_weight=np.arange(60) + 1.0).cv_results_
    for name in NAMES:
        assert found[f"mean_test_{name}"] == pytest.approx([scoring[name](Given(TRUTH), X)])


@pytest.mark.parametrize("form", [np.array, np.ndarray.tolist, pd.DataFrame, scipy.sparse.coo_array])
def test_noise_is_left_out_and_counts_against_the_score(form):
    labels, kept = np.where(np.arange(60) < 15, -1, TRUTH), (X[15:], TRUTH[15:])
    expected = metrics.silhouette_score(*kept) * 0.75
    assert silhouette(Given(labels), form(X)) == pytest.approx(expected)
    assert silhouette(Given(labels, "precomputed"), form(cdist(X, X))) == pytest.approx(expected)
    found = [lm.get_scorer(name)(Given(labels), X) for name in NAMES[1:]]
    assert found == pytest.approx(
        [metrics.calinski_harabasz_score(*kept) * 0.75, -metrics.davies_bouldin_score(*kept) / 0.75]
    )


def test_noise_makes_a_negative_silhouette_worse():
    labels = np.where(np.arange(60) < 15, -1, np.arange(60) % 5)
    plain = metrics.silhouette_score(X[15:], labels[15:])
    assert silhouette(Given(labels), X) == pytest.approx(plain / 0.75)
    assert plain < 0


@pytest.mark.parametrize("name", NAMES)
def test_neither_one_cluster_nor_mostly_noise_wins(name):
    twins = np.r_[X, X[:2] + 1e-9]
    truth, scorer = np.r_[TRUTH, TRUTH[:2]], lm.get_scorer(name)
    for labels in (np.where(truth == 0, -1, 0), np.r_[0, 1, [-1] * 58, 0, 1], np.full(62, -1)):
        assert -np.inf < scorer(Given(labels), twins) < scorer(Given(truth), twins)
    grid, everything = {"eps": [1e-6, 0.4, 4, 50]}, [(np.arange(62),) * 2]
    search = GridSearchCV(cluster.DBSCAN(min_samples=2), grid, scoring=scorer, cv=everything)
    assert search.fit(twins).best_params_ == {"eps": 4}


def test_a_classifiers_minus_one_is_a_class():
    assert silhouette(LogisticRegression().fit(X, TRUTH - 1), X) == pytest.approx(
        metrics.silhouette_score(X, TRUTH)
    )
