"""The speed targets, each beside its peers. Words on the command line select rows."""

from functools import partial

import kmedoids
import lodestar_metrics
import numpy as np
import polars as pl
import polars_ds
import rapidstats.metrics
import scipy.sparse
from harness import against_sklearn, run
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
    """Positive targets and predictions that are near them."""
    generator = random()
    truth = generator.gamma(2.0, size=shape) + 0.1
    return tuple(np.asarray(a, order=order) for a in (truth, truth * generator.lognormal(0, 0.3, shape)))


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
    return contest.beside("np.dot, the floor", 1 / 1.5, lambda: np.dot(truth, predicted))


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
}

if __name__ == "__main__":
    print(f"{lodestar_metrics.get_num_threads()} threads, {lodestar_metrics._core.simd_level()}\n")
    run(CONTESTS)
