"""The Dask targets, on two local workers of one thread each. Peak memory is read from Linux."""

import resource
import time
from functools import partial

import dask.array as da
import dask_ml.metrics
import lodestar_metrics as lm
import numpy as np
from distributed import Client, LocalCluster, wait
from harness import Contest, run
from scale import overlapping_clusters


def fit(rows, chunk):
    random = da.random.default_rng(0)
    truth = random.random(rows, chunks=chunk)
    return truth, truth + 0.1 * random.random(rows, chunks=chunk)


def persisted(client, *arrays):
    arrays = client.persist(list(arrays))
    wait(arrays)
    return arrays


def larger_than_memory(client):
    truth, predicted = fit(2_000_000_000, 8_000_000)
    start = time.perf_counter()
    score = lm.r2_score(truth, predicted)
    seconds = time.perf_counter() - start
    peaks = client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
    size = (truth.nbytes + predicted.nbytes) / 1e9
    print(f"R2 {score:.4f} over {size:.0f} GB in {seconds:.0f} s")
    print(f"a worker peaks at {max(peaks.values()):.2f} GB (target 1.5)\n")


def in_memory(client):
    data = persisted(client, *fit(200_000_000, 8_000_000))
    return Contest(partial(lm.r2_score, *data)).beside("dask-ml", 2, partial(dask_ml.metrics.r2_score, *data))


def silhouette(client, shuffled):
    X, labels = overlapping_clusters(100_000)
    labels = np.random.default_rng(0).permutation(labels) if shuffled else labels
    spread = persisted(client, *(da.from_array(each, chunks=25_000) for each in (X, labels)))
    local = partial(lm.silhouette_score, X, labels)
    return Contest(partial(lm.silhouette_score, *spread)).beside("two local threads", 1 / 1.5, local)


if __name__ == "__main__":
    lm.set_num_threads(2)
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**settings) as cluster, Client(cluster) as client:
        larger_than_memory(client)
        run(
            {
                "R2 of 200M values held by the workers": partial(in_memory, client),
                "silhouette 100k x 50, k-means labels": partial(silhouette, client, False),
                "silhouette 100k x 50, random labels": partial(silhouette, client, True),
            }
        )
