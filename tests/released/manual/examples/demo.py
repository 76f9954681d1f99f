"""Choose k on the digits and score a multi-output regression, beside scikit-learn."""

from time import perf_counter

import lodestar_metrics
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split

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
    """Print one row of the table, and return our score."""
    ours, our_time = timed(getattr(lodestar_metrics, name), *args, **options)
    theirs, their_time = timed(getattr(metrics, name), *args, **options)
    print(f"  {title:<42}{ours:>10.5f}{theirs:>10.5f}{our_time:>13.3f}{their_time:>12.3f}")
    return ours


def choose_k(X):
    labelings = {k: KMeans(k, n_init=3, random_state=0).fit_predict(X) for k in range(6, 14)}
    heading(f"Silhouette of k-means on {len(X):,} digits")
    scores = {k: compare(f"k = {k}", "silhouette_score", X, labels) for k, labels in labelings.items()}
    best = max(scores, key=scores.get)
    heading(f"The best is k = {best}")
    for name in ("calinski_harabasz_score", "davies_bouldin_score"):
        compare(name, name, X, labelings[best])
    print(f"\n{lodestar_metrics.silhouette_report(X, labelings[best])}")


def score_regression(X):
    top_train, top_test, bottom_train, bottom_test = train_test_split(X[:, :32], X[:, 32:], random_state=0)
    predicted = Ridge(alpha=100).fit(top_train, bottom_train).predict(top_test)
    heading("A digit's 32 lower pixels from its upper")
    for name in ("r2_score", "explained_variance_score"):
        for average in ("uniform_average", "variance_weighted"):
            title = f"{name.removesuffix('_score')}, {average}"
            compare(title, name, bottom_test, predicted, multioutput=average)


if __name__ == "__main__":
    digits = load_digits().data
    choose_k(digits)
    score_regression(digits)
