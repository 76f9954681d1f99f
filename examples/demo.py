"""Choose k and score a regression beside scikit-learn, then compare two models by slice."""

from time import perf_counter

import lodestar_metrics as lm
import numpy as np
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import load_diabetes, load_digits
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict, train_test_split
from sklearn.tree import DecisionTreeRegressor

REPEATS = 3


def timed(function, *args, **options):
    """The result, and the best time in milliseconds."""
    times = []
    for _ in range(REPEATS):
        start = perf_counter()
        result = function(*args, **options)
        times.append(1000 * (perf_counter() - start))
    return result, min(times)


def heading(title):
    print(f"\n{title:<44}{'lodestar':>10}{'sklearn':>10}{'lodestar ms':>13}{'sklearn ms':>12}")


def compare(title, name, *args, **options):
    """Print one row of the table."""
    ours, our_time = timed(getattr(lm, name), *args, **options)
    theirs, their_time = timed(getattr(metrics, name), *args, **options)
    print(f"  {title:<42}{ours:>10.5f}{theirs:>10.5f}{our_time:>13.3f}{their_time:>12.3f}")


def choose_k(X):
    labelings = {k: KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in range(6, 14)}
    heading(f"Silhouette of k-means on {len(X):,} digits")
    for k, labels in labelings.items():
        compare(f"k = {k}", "silhouette_score", X, labels)
    clusterings = lm.evaluate_clusterings(X, labelings)
    print(f"\n{clusterings}")
    best = clusterings.best
    heading(f"The best is k = {best}")
    for name in ("calinski_harabasz_score", "davies_bouldin_score"):
        compare(name, name, X, labelings[best])
    print(f"\n{lm.silhouette_report(X, labelings[best])}")


def score_regression(X):
    top_train, top_test, bottom_train, bottom_test = train_test_split(X[:, :32], X[:, 32:], random_state=0)
    predicted = Ridge(alpha=100).fit(top_train, bottom_train).predict(top_test)
    heading("A digit's 32 lower pixels from its upper")
    for name in ("r2_score", "explained_variance_score"):
        for average in ("uniform_average", "variance_weighted"):
            title = f"{name.removesuffix('_score')}, {average}"
            compare(title, name, bottom_test, predicted, multioutput=average)


def compare_models():
    X, progression = load_diabetes(return_X_y=True, scaled=False)
    models = {"linear": Ridge(), "tree": DecisionTreeRegressor(max_depth=3, random_state=0)}
    result = lm.evaluate(
        progression,
        {name: cross_val_predict(model, X, progression) for name, model in models.items()},
        metrics=["mean_absolute_error", "r2_score"],
        by={"age": np.array(["19-39", "40-49", "50-59", "60-79"])[np.digitize(X[:, 0], [40, 50, 60])]},
        n_resamples=1000,
        baseline="linear",
    )
    print(f"\nTwo models of the progression of diabetes in {len(X)} patients, by age\n{result}")
    print(f"\nIs the tree better or worse?\n{result.differences}\n\n{result.overall.differences}")


if __name__ == "__main__":
    digits = load_digits().data
    choose_k(digits)
    score_regression(digits)
    compare_models()
