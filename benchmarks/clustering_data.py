"""Data and k-means labels for benchmarks/clusterings.py, kept under target/ once they are made.

The embeddings need the packages huggingface_hub and safetensors.
"""

from functools import wraps
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_sample_images
from sklearn.feature_extraction.image import extract_patches_2d

CACHE = Path(__file__).parents[1] / "target" / "clustering-data"
MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
#: k-means is fitted on at most this many rows, and labels all of them.
FITTED_ROWS = 60_000


def cached(make):
    @wraps(make)
    def load(*arguments):
        path = CACHE / ("-".join(map(str, [make.__name__, *arguments])) + ".npy")
        if not path.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            np.save(path.with_suffix(".part.npy"), make(*arguments))
            path.with_suffix(".part.npy").rename(path)
        return np.load(path)

    return load


@cached
def vocabulary():
    """The model's word embeddings, 250,037 x 384."""
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    with safe_open(hf_hub_download(MODEL, "model.safetensors"), "numpy") as weights:
        return weights.get_tensor("embeddings.word_embeddings.weight").astype(np.float32)


def tokens(rows):
    """Beyond the vocabulary, its rows come again with noise of a tenth of their spread."""
    X, random = vocabulary(), np.random.default_rng(0)
    if rows <= len(X):
        return X[np.sort(random.permutation(len(X))[:rows])]
    more = random.standard_normal((rows, X.shape[1]), np.float32)
    more *= 0.1 * X[::50].std()
    for start in range(0, rows, len(X)):
        more[start : start + len(X)] += X[: rows - start]
    return more


def unit_tokens(rows):
    X = tokens(rows)
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def patches(rows, side):
    """Squares of scikit-learn's two photos."""
    photos = load_sample_images().images
    parts = [
        extract_patches_2d(photo, (side, side), max_patches=rows // 2, random_state=0) for photo in photos
    ]
    squares = np.concatenate(parts).reshape(-1, 3 * side * side).astype(np.float32)
    # The photos have fewer places than a million, so some come twice. Dither makes those rows distinct.
    squares = np.resize(squares, (rows, squares.shape[1]))
    return (squares + np.random.default_rng(0).random(squares.shape, np.float32)) / 256


def pixels():
    return np.concatenate(load_sample_images().images).reshape(-1, 3).astype(np.float32) / 255


@cached
def gaussians(rows, dims=50, count=30):
    """Overlapping clusters whose spread falls off over the axes, as principal components do."""
    random = np.random.default_rng(0)
    centres = random.standard_normal((count, dims), np.float32)
    X = random.standard_normal((rows, dims), np.float32)
    X += centres[random.integers(count, size=rows)]
    X /= np.sqrt(1 + np.arange(dims, dtype=np.float32))
    return X


def cells(rows=30_000, dims=50, types=15, batches=8):
    """Cell types of uneven sizes, shifted by batch. The two rarest occur in two batches only."""
    random = np.random.default_rng(0)
    shares = 1 / np.arange(3, 3 + types)
    labels, batch = random.choice(types, rows, p=shares / shares.sum()), random.integers(batches, size=rows)
    batch[labels >= types - 2] %= 2
    X = random.standard_normal((rows, dims)) + random.standard_normal((types, dims))[labels]
    X += 0.3 * random.standard_normal((batches, dims))[batch]
    return X.astype(np.float32), labels, batch


def clustered(make, *arguments, counts):
    """The data, and its k-means labels for each of `counts`."""
    X = make(*arguments)

    @cached
    def labels(*key):
        fitted = X[np.random.default_rng(0).permutation(len(X))[:FITTED_ROWS]]
        return KMeans(key[-1], max_iter=50, random_state=0).fit(fitted).predict(X).astype(np.int32)

    return X, {count: labels(make.__name__, *arguments, count) for count in counts}
