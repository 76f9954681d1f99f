"""The speed targets, each beside its peers. Words on the command line select rows."""

from functools import partial

import catalogue
import kmedoids
import lodestar_metrics
import numpy as np
import pandas as pd
import polars as pl
import polars_ds
import rapidstats.metrics
import scipy.sparse
import scors
import sklearn.metrics
from harness import Contest, against_sklearn, run
from sklearn.cluster import KMeans
from sklearn.datasets import load_sample_image
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.metrics import pairwise_distances

MILLION = 1_000_000
f32, f64 = np.float32, np.float64


def random():
    return np.random.default_rng(0)


def noise(rows, dims, dtype, clusters):
    """Labels that ignore the data, so that no pair can be skipped."""
    generator = random()
    return generator.standard_normal((rows, dims), dtype), generator.integers(clusters, size=rows)


def on_noise(name, target, *shape, **options):
    return lambda: against_sklearn(name, target, *noise(*shape), **options)


def from_matrix():
    points, labels = noise(10_000, 8, f64, 10)
    matrix = pairwise_distances(points)
    contest = against_sklearn("silhouette_score", 5, matrix, labels, metric="precomputed")
    return contest.beside("kmedoids", 2, lambda: kmedoids.silhouette(matrix, labels)[0])


def photo(target, rows, side, dtype, clusters):
    image = load_sample_image("china.jpg")
    patches = extract_patches_2d(image, (side, side), max_patches=rows, random_state=0)
    points = (patches.reshape(rows, -1) / 255).astype(dtype)
    return against_sklearn(
        "silhouette_score", target, points, KMeans(clusters, random_state=0).fit_predict(points)
    )


def documents():
    matrix = scipy.sparse.random_array((20_000, 50_000), density=100 / 50_000, format="csr", rng=random())
    return against_sklearn(
        "silhouette_score", 50, matrix, random().integers(20, size=20_000), metric="cosine"
    )


def fit(shape, order="C"):
    return tuple(np.asarray(each, order=order) for each in catalogue.targets(random(), *np.atleast_1d(shape)))


def on_fit(name, target, shape, order="C", **options):
    return lambda: against_sklearn(name, target, *fit(shape, order), **options)


def beside_frames(name, target, frame_target, rapid, query):
    truth, predicted = fit(10 * MILLION)
    frame = pl.DataFrame({"t": truth, "p": predicted})
    calls = [lambda: frame.select(query("t", "p")).item()]
    if rapid:
        calls.append(lambda: rapid(frame["t"], frame["p"]))
    contest = against_sklearn(name, target, truth, predicted).beside(
        "rapidstats, polars-ds", frame_target, *calls
    )
    return contest.beside("np.dot, the floor", 1 / 1.5, lambda: np.dot(truth, predicted), same_value=False)


def on(make, name, target, *shape, **options):
    return lambda: against_sklearn(name, target, *make(random(), *shape), **options)


def with_strings(target, convert):
    names = np.array([f"class {number}" for number in range(10)])
    columns = (convert(names[labels]) for labels in catalogue.classes(random(), MILLION, 10))
    return against_sklearn("f1_score", target, *columns, average="macro")


def binary_log_loss():
    truth, scores = catalogue.scores(random(), MILLION)
    frame = pl.DataFrame({"t": truth, "p": scores})
    contest = against_sklearn("log_loss", 40, truth, scores)
    return contest.beside("polars-ds", 5, lambda: frame.select(polars_ds.query_log_loss("t", "p")).item())


def area(name, rapid, other):
    truth, scores = catalogue.scores(random(), MILLION)
    frame, flags = pl.DataFrame({"t": truth == 1, "p": scores}), truth.astype(np.uint8)
    calls = lambda: rapid(frame["t"], frame["p"]), lambda: other(flags, scores)
    return against_sklearn(name, 10, truth, scores).beside("rapidstats, scors", 3, *calls)


def small_update(name, make, **options):
    batch, accumulator = make(random(), 256), lodestar_metrics.Accumulator(name, **options)
    peer = partial(getattr(sklearn.metrics, name), *batch, **options)
    return Contest(lambda: accumulator.update(*batch)).beside("scikit-learn", 50, peer, same_value=False)


def streaming(name, make, **options):
    first, second = make(random(), 10 * MILLION)

    def stream():
        accumulator = lodestar_metrics.Accumulator(name, **options)
        for start in range(0, len(first), MILLION):
            accumulator.update(first[start : start + MILLION], second[start : start + MILLION])
        return accumulator.compute()

    return Contest(stream).beside(
        "our one call", 1 / 1.2, partial(getattr(lodestar_metrics, name), first, second, **options)
    )


STREAMED = [
    ("r2_score", catalogue.targets, {}),
    ("f1_score", catalogue.classes, {"average": "macro"}),
    ("log_loss", catalogue.scores, {}),
    ("roc_auc_score", catalogue.scores, {}),
]
ten_classes = partial(catalogue.classes, width=10)
silhouette = partial(on_noise, "silhouette_score")
CONTESTS = {
    "silhouette 20k x 2 float64, k=10": silhouette(18, 20_000, 2, f64, 10),
    "silhouette 20k x 16 float64, k=10": silhouette(10, 20_000, 16, f64, 10),
    "silhouette 20k x 50 float32, k=10": silhouette(18, 20_000, 50, f32, 10),
    "silhouette 20k x 128 float64, k=10": silhouette(3.5, 20_000, 128, f64, 10),
    "silhouette 10k x 768 float32, k=50": silhouette(3.5, 10_000, 768, f32, 50),
    "silhouette 20k x 16 float64, k=2": silhouette(10, 20_000, 16, f64, 2),
    "silhouette 20k x 16 float64, k=2,000": silhouette(6, 20_000, 16, f64, 2000),
    "silhouette from a 10k x 10k matrix": from_matrix,
    "silhouette of photo pixels, 20k x 3 float64, k=16": lambda: photo(60, 20_000, 1, f64, 16),
    "silhouette of photo patches, 20k x 48 float32, k=20": lambda: photo(50, 20_000, 4, f32, 20),
    "silhouette of photo patches, 10k x 768 float32, k=50": lambda: photo(8, 10_000, 16, f32, 50),
    "cosine silhouette 10k x 768 float32, k=50": silhouette(50, 10_000, 768, f32, 50, metric="cosine"),
    "Manhattan silhouette 10k x 16, k=10": silhouette(60, 10_000, 16, f64, 10, metric="manhattan"),
    "sparse cosine silhouette 20k x 50k, k=20": documents,
    "Calinski-Harabasz 1M x 32, k=10": on_noise("calinski_harabasz_score", 12, MILLION, 32, f64, 10),
    "Davies-Bouldin 1M x 32, k=10": on_noise("davies_bouldin_score", 9, MILLION, 32, f64, 10),
    "Calinski-Harabasz 100 x 4, k=3": on_noise("calinski_harabasz_score", 100, 100, 4, f64, 3),
    "R2 10M": lambda: beside_frames("r2_score", 11, 8, rapidstats.metrics.r2, polars_ds.query_r2),
    **{
        f"variance-weighted explained variance 2.5M x 4, {order} order": on_fit(
            "explained_variance_score", 30, (2_500_000, 4), order, multioutput="variance_weighted"
        )
        for order in "CF"
    },
    "R2 100": on_fit("r2_score", 100, 100),
    "explained variance 100": on_fit("explained_variance_score", 100, 100),
    "MSE 10M": lambda: beside_frames(
        "mean_squared_error", 5, 4, rapidstats.metrics.mean_squared_error, polars_ds.query_l2
    ),
    "MAE 10M": lambda: beside_frames("mean_absolute_error", 5, 4, None, polars_ds.query_l1),
    "median absolute error 10M": on_fit("median_absolute_error", 4, 10 * MILLION),
    "D2 absolute error 10M": on_fit("d2_absolute_error_score", 20, 10 * MILLION),
    "squared log error 10M": on_fit("mean_squared_log_error", 8, 10 * MILLION),
    "Poisson deviance 10M": on_fit("mean_poisson_deviance", 6, 10 * MILLION),
    "adjusted Rand 1M, k=10": on(ten_classes, "adjusted_rand_score", 50, MILLION),
    "adjusted mutual information 1M, k=10": on(ten_classes, "adjusted_mutual_info_score", 100, MILLION),
    "adjusted mutual information 100k, k=300": lambda: against_sklearn(
        "adjusted_mutual_info_score", 30, *random().integers(300, size=(2, 100_000))
    ),
    "accuracy 1M, k=10": on(ten_classes, "accuracy_score", 40, MILLION),
    "confusion matrix 1M, k=10": on(ten_classes, "confusion_matrix", 60, MILLION),
    "macro F1 1M, k=10": on(ten_classes, "f1_score", 100, MILLION, average="macro"),
    "classification report 1M, k=10": on(ten_classes, "classification_report", 150, MILLION),
    "macro F1 1M, numpy strings": lambda: with_strings(20, np.asarray),
    "macro F1 1M, pandas strings": lambda: with_strings(200, partial(pd.Series, dtype="str")),
    "macro F1 1M, categoricals": lambda: with_strings(2000, partial(pd.Series, dtype="category")),
    "binary log loss 1M": binary_log_loss,
    "ROC AUC 1M": lambda: area("roc_auc_score", rapidstats.metrics.roc_auc, scors.roc_auc),
    "average precision 1M": lambda: area(
        "average_precision_score", rapidstats.metrics.average_precision, scors.average_precision
    ),
    "weighted ROC AUC 1M": lambda: on(
        catalogue.scores, "roc_auc_score", 6, MILLION, sample_weight=random().random(MILLION)
    )(),
    "ROC curve 1M": on(catalogue.scores, "roc_curve", 6, MILLION),
    "precision-recall curve 1M": on(catalogue.scores, "precision_recall_curve", 6, MILLION),
    "one-vs-rest AUC 1M, k=10": on(
        catalogue.probabilities, "roc_auc_score", 6, MILLION, 10, multi_class="ovr"
    ),
    "NDCG 100k x 20": on(catalogue.graded, "ndcg_score", 100, 100_000, 20),
    "label-ranking loss 100k x 20": on(catalogue.multilabel_scores, "label_ranking_loss", 100, 100_000, 20),
    "label-ranking average precision 100k x 20": on(
        catalogue.multilabel_scores, "label_ranking_average_precision_score", 100, 100_000, 20
    ),
    "coverage error 100k x 20": on(catalogue.multilabel_scores, "coverage_error", 15, 100_000, 20),
    **{
        f"update of 256 rows, {name}": partial(small_update, name, make, **options)
        for name, make, options in STREAMED
    },
    **{
        f"ten batches of 1M, {name}": partial(streaming, name, make, **options)
        for name, make, options in STREAMED
    },
}

if __name__ == "__main__":
    run(CONTESTS)
