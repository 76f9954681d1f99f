"""Lopsided shapes, unusual containers and streams of short batches, beside scikit-learn.

A stream is timed with the loop that slices it, against one call on all of its rows.
"""

from functools import partial

import lodestar_metrics as lm
import numpy as np
import pandas as pd
import pyarrow as pa
from catalogue import Record
from harness import Contest, against_sklearn, run
from scipy import sparse

random = np.random.default_rng(0)


def silhouette(X, target=2, **options):
    return against_sklearn("silhouette_score", target, X, np.arange(X.shape[0]) % 8, **options)


def davies_bouldin(X, clusters):
    return against_sklearn("davies_bouldin_score", 2, X, np.arange(len(X)) % clusters)


def distances(X, Y=None, **options):
    return against_sklearn("pairwise_distances", 2, X, Y, **options)


def words(rows, columns, density):
    return sparse.random_array((rows, columns), density=density, format="csr", rng=random)


def with_years(X):
    return sparse.hstack([X, 2000.0 + random.integers(20, size=(X.shape[0], 1))], "csr")


def with_product(contest, X):
    """BLAS's product of the rows with themselves, which any method must equal in arithmetic."""
    return contest.beside("the matrix product alone", 0.7, lambda: X @ X.T, same_value=False)


def wide_silhouette():
    X = random.normal(size=(500, 200_000))
    return with_product(silhouette(X), X)


def single_cosines():
    X = random.standard_normal((4000, 768), dtype="f4")
    return with_product(distances(X, metric="cosine"), X)


def twice(name, data):
    return against_sklearn(name, 2, data, data)


def stream(name, size, truth, guess, **options):
    def batches():
        return ((truth[at : at + size], guess[at : at + size]) for at in range(0, len(truth), size))

    def accumulate():
        total = lm.Accumulator(name, **options)
        for batch in batches():
            total.update(*batch)
        return total.compute()

    contest = Contest(accumulate).beside(
        "scikit-learn", 2, partial(Record(name, []).peer, truth, guess, **options)
    )
    if size < 100 and guess.ndim == 1:
        contest.beside("the slicing alone", 0.1, lambda: sum(1 for _ in batches()), same_value=False)
    return contest


def class_scores(order=np.asarray):
    scores = random.random((20_000, 1000))
    return order(random.permutation(20_000) % 1000), scores / scores.sum(axis=1, keepdims=True)


def sweep(metric):
    truth, scores = random.integers(2, size=1_000_000), random.random(1_000_000)
    contest = Contest(partial(lm.metric_at_thresholds, truth, scores, metric))
    return contest.beside("our roc_curve", 1 / 5, partial(lm.roc_curve, truth, scores), same_value=False)


def ids(count):
    return np.char.add("id", np.arange(count).astype(str))


CONTESTS = {
    "Jaccard silhouette, 4k x 1,024 bits": lambda: silhouette(
        random.random((4000, 1024)) < 0.1, 20, metric="jaccard"
    ),
    "Hamming silhouette, 6k x 64 of 5 categories": lambda: silhouette(
        random.integers(5, size=(6000, 64)), 20, metric="hamming"
    ),
    "Hamming silhouette, 6k x 64 of 1,000 categories": lambda: silhouette(
        random.integers(1000, size=(6000, 64)), 20, metric="hamming"
    ),
    "haversine silhouette, 6k places": lambda: silhouette(
        random.uniform(-1, 1, (6000, 2)), 20, metric="haversine"
    ),
    "sparse silhouette with a column of years, 6k x 2,001": lambda: silhouette(
        with_years(words(6000, 2000, 0.01))
    ),
    "silhouette, 500 x 200,000": wide_silhouette,
    "cosine silhouette of a frame, 60 x 50,000": lambda: silhouette(
        pd.DataFrame(random.random((60, 50_000))), metric="cosine"
    ),
    "Davies-Bouldin, 20 x 500,000 in Fortran order, k=3": lambda: davies_bouldin(
        random.normal(size=(500_000, 20)).T, 3
    ),
    "Davies-Bouldin, 10k x 768, k=1,000": lambda: davies_bouldin(random.normal(size=(10_000, 768)), 1000),
    "float32 cosine distances, 4k x 768": single_cosines,
    "distances from 1 row to 1M x 16": lambda: distances(
        random.random((1, 16)), random.random((1_000_000, 16))
    ),
    "distances from 100 rows to 200k x 384": lambda: distances(
        random.random((100, 384)), random.random((200_000, 384))
    ),
    "sparse cosine distances from 1 row to 200k": lambda: distances(
        words(1, 50_000, 0.001), words(200_000, 50_000, 0.001), metric="cosine"
    ),
    "sparse distances among 40 x 100,000": lambda: distances(words(40, 100_000, 0.02)),
    "R2, 2 x 5M": lambda: against_sklearn("r2_score", 2, *random.random((2, 2, 5_000_000))),
    "accuracy, a list of 1M np.float32": lambda: twice(
        "accuracy_score", list(random.integers(8, size=1_000_000).astype("f4"))
    ),
    "accuracy, 1,000 rows of 300,000 categories": lambda: twice(
        "accuracy_score", pd.Categorical.from_codes(random.integers(300_000, size=1000), ids(300_000))
    ),
    "accuracy, 300,000 ids in 500 Arrow chunks": lambda: twice(
        "accuracy_score", pa.chunked_array(np.array_split(random.choice(ids(300_000), 300_000), 500))
    ),
    "adjusted Rand of 1,000 classes in batches of 256": lambda: stream(
        "adjusted_rand_score", 256, *random.integers(1000, size=(2, 500_000))
    ),
    "macro F1 of 100,000 classes in batches of 256": lambda: stream(
        "f1_score", 256, *random.integers(100_000, size=(2, 500_000)), average="macro"
    ),
    "log loss of 1,000 classes in batches of 256": lambda: stream("log_loss", 256, *class_scores()),
    "the same, sorted by class": lambda: stream("log_loss", 256, *class_scores(np.sort)),
    "R2 of 50,000 outputs in batches of 32": lambda: stream("r2_score", 32, *random.random((2, 256, 50_000))),
    "R2 of 50,000 outputs in batches of 2": lambda: stream("r2_score", 2, *random.random((2, 256, 50_000))),
    "MSE of 1M rows in batches of 32": lambda: stream(
        "mean_squared_error", 32, *random.random((2, 1_000_000))
    ),
    "F1 at each of 1M thresholds": lambda: sweep(lm.f1_score),
    "MCC at each of 1M thresholds": lambda: sweep(lm.matthews_corrcoef),
    "kappa at each of 1M thresholds": lambda: sweep(lm.cohen_kappa_score),
}

if __name__ == "__main__":
    run(CONTESTS)
