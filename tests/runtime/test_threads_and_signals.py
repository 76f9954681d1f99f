"""A good guest in the process: the GIL, Ctrl-C, threads, forks and memory."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import lodestar_metrics as lm
import numpy as np
import pyarrow as pa
import pytest
from definitions import clustering
from processes import python
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

X, LABELS = clustering("blobs", 60_000, 13, 12)
PRELUDE = """
import os, threading, time, numpy as np, lodestar_metrics as lm
X, labels = np.random.default_rng(0).random((3000, 4)), np.arange(3000) % 3
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
on_unix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def fingerprint():
    """The bytes of a result from every parallel path."""
    few, labels = X[:2500], LABELS[:2500]
    matrix = lm.pairwise_distances(few[:1000])
    results = [
        *(lm.silhouette_samples(few, labels, metric=name) for name in ("l2", "l1", "chebyshev", "cosine")),
        *(
            lm.silhouette_samples(sparse.csr_array(few[:500]), labels[:500], metric=name)
            for name in ("l2", "cosine")
        ),
        lm.silhouette_samples(few.astype("f4"), np.arange(2500) % 700),
        lm.silhouette_samples(matrix, labels[:1000], metric="precomputed"),
        lm.silhouette_estimate(X, LABELS, sample_size=300, random_state=0),
        lm.calinski_harabasz_score(X, LABELS),
        lm.davies_bouldin_score(X, LABELS),
        lm.calinski_harabasz_score(matrix.reshape(40, -1), np.arange(40) % 9),
        lm.davies_bouldin_score(matrix.reshape(40, -1), np.arange(40) % 9),
        lm.r2_score(X.ravel(), X.ravel()[::-1]),
        lm.explained_variance_score(X, X[::-1], sample_weight=LABELS, multioutput="raw_values"),
        matrix,
    ]
    return [np.asarray(result).tobytes() for result in results]


@pytest.mark.parametrize("threads", [2, 3, 8])
def test_any_number_of_threads_gives_the_same_bits(threads):
    lm.set_num_threads(1)
    alone = fingerprint()
    lm.set_num_threads(threads)
    assert fingerprint() == alone


def test_calls_from_several_python_threads():
    lm.set_num_threads(3)
    expected = fingerprint()
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: fingerprint() == expected, range(6)))


LONG_CALLS = {
    "all pairs": lambda X, labels: lm.silhouette_score(X, labels, metric="chebyshev"),
    "skipping": lm.silhouette_score,
    "documented": lambda X, labels: lm.Silhouette.score(labels, X, 13),
    "closed form": lambda X, _: lm.silhouette_score(X, np.arange(len(X)) // 8, metric="sqeuclidean"),
    "sparse": lambda X, labels: lm.silhouette_score(sparse.csr_array(X[:60_000]), labels[:60_000]),
    "precomputed": lambda X, labels: lm.Silhouette.score_from_distances(
        labels, np.broadcast_to(0.0, (len(X),) * 2)
    ),
    "centroids": lambda X, _: lm.davies_bouldin_score(X[:200_000], np.arange(200_000) // 2),
    "candidates": lambda X, labels: lm.evaluate_clusterings(X, {"a": labels, "b": labels % 2}),
    "estimated candidates": lambda X, labels: lm.evaluate_clusterings(
        X, {"a": labels % 3, "b": labels % 2}, metric="chebyshev", tolerance=1e-6
    ),
    "batches": lambda X, labels: lm.single_cell.silhouette_batch(X, labels % 2, np.arange(len(X)) % 3),
    "strings in short chunks": lambda X, labels: lm.accuracy_score(
        *[pa.chunked_array([pa.array(["a" * 50_000, "b" * 50_000] * 500)] * 5_000)] * 2
    ),
    "millions of slices": lambda X, _: lm.evaluate(
        X.ravel()[:3_000_000],
        X.ravel()[-3_000_000:],
        metrics=["r2_score", "median_absolute_error", "d2_absolute_error_score"],
        by=np.arange(3_000_000) * 7919 % 2**31,
    ),
    "many resamples": lambda X, labels: lm.evaluate(
        labels % 2, y_score=X[:, 0], metrics="roc_auc_score", n_resamples=10**6
    ),
    "many resamples of sums": lambda X, labels: lm.evaluate(
        X[:, 0], X[:, 1], metrics="r2_score", by=labels, n_resamples=10**6
    ),
    "many classes with resamples": lambda X, _: lm.evaluate(
        np.arange(len(X)) % 50_000, np.arange(len(X)) % 49_999, metrics="matthews_corrcoef", n_resamples=10**4
    ),
    "a resampled callable": lambda X, _: lm.evaluate(X[:, 0], X[:, 1], metrics=np.dot, n_resamples=10**4),
}


@pytest.fixture(scope="module")
def much_data():
    return clustering("blobs", 600_000, 13, 12)


@on_unix
@pytest.mark.parametrize("name", LONG_CALLS)
@pytest.mark.parametrize("threads", [1, 2])
def test_a_long_call_frees_the_gil_and_stops_at_ctrl_c(name, threads, much_data):
    """The signal comes from a Python thread, which could not run if the call held the GIL."""
    lm.set_num_threads(threads)
    # A job started in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer, start = threading.Timer(0.25, signal.raise_signal, [signal.SIGINT]), time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            LONG_CALLS[name](*much_data)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    # Generous, for a loaded machine; most of these calls would take minutes.
    assert time.monotonic() - start < 3
    assert lm.silhouette_score(X[:500], LABELS[:500]) > 0


@on_linux
def test_a_forked_child_computes_on_threads_of_its_own():
    script = """
import signal, warnings
warnings.simplefilter("ignore", DeprecationWarning)
lm.set_num_threads(3)
expected = lm.silhouette_score(X, labels)
if os.fork() == 0:
    signal.alarm(60)
    os._exit(int((lm.silhouette_score(X, labels), len(os.listdir("/proc/self/task"))) != (expected, 3)))
print(os.wait()[1], lm.silhouette_score(X, labels) == expected)
"""
    assert python("-c", PRELUDE + script) == "0 True"


def test_python_exits_cleanly_during_a_call_on_a_daemon_thread():
    script = """
class SlowExit:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)
slow_exit = SlowExit()
data = np.tile(X, (100, 1)), np.tile(labels, 100)
threading.Thread(target=lm.silhouette_score, args=data, daemon=True).start()
time.sleep(0.1)
print("leaving")
"""
    assert python("-c", PRELUDE + script) == "leaving"


@on_linux
@pytest.mark.parametrize(
    ("call", "environment", "started"),
    [
        ("lm.silhouette_score(X, labels)", {"OMP_NUM_THREADS": "1"}, 0),
        ("lm.silhouette_score(X, labels)", {"OMP_NUM_THREADS": "1,4"}, 0),
        ("lm.set_num_threads(1); lm.silhouette_score(X, labels)", {}, 0),
        ("lm.set_num_threads(4); lm.silhouette_score(X, labels)", {"OMP_NUM_THREADS": "1"}, 3),
        ("lm.set_num_threads(4); lm.r2_score(X[:100], X[:100])", {}, 0),
        ("import threadpoolctl; threadpoolctl.threadpool_limits(1); lm.silhouette_score(X, labels)", {}, 0),
    ],
)
def test_threads_started(call, environment, started):
    count = "len(os.listdir('/proc/self/task'))"
    script = f"{PRELUDE}before = {count}\n{call}\nprint({count} - before)"
    assert python("-c", script, **environment) == str(started)


def test_threadpoolctl_sees_one_library_and_restores_its_limit():
    lm.set_num_threads(3)
    assert [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "lodestar_metrics"] == [
        3
    ]
    with threadpool_limits(1):
        assert lm.get_num_threads() == 1
    assert lm.get_num_threads() == 3


@pytest.mark.parametrize("threads", [0, -1, 1.5, None, 10**6])
def test_a_thread_limit_out_of_range(threads):
    with pytest.raises(lm.InvalidParameterError, match="threads"):
        lm.set_num_threads(threads)


@on_linux
@pytest.mark.parametrize(
    ("data", "call", "megabytes"),
    [
        ("random((30_000, 8), 'f4'), np.arange(30_000) % 7", "silhouette_score", 20),
        ("random((30_000, 8), 'f4'), np.arange(30_000) % 9000", "silhouette_score", 20),
        ("random((2, 10**7), 'f4')", "r2_score", 5),
        ("random((2, 4, 10**6)).transpose(0, 2, 1)", "explained_variance_score", 5),
    ],
)
def test_memory_beyond_the_input(data, call, megabytes):
    script = f"""
def kilobytes(field):
    return int(open("/proc/self/status").read().split(field)[1].split()[0])
lm.set_num_threads(2)
random = np.random.default_rng(0).random
data = {data}
before = kilobytes("VmRSS:")
lm.{call}(*data)
print(kilobytes("VmHWM:") - before)
"""
    assert int(python("-c", PRELUDE + script)) < 1000 * megabytes
