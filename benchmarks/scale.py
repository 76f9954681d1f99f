"""The million-point silhouette, memory beyond the input, growth with size, and the cost of importing.

Memory is read from Linux's /proc. Words on the command line select parts.
"""

import compileall
import ctypes
import re
import subprocess
import sys
import time
import warnings
from functools import partial
from pathlib import Path

import catalogue
import lodestar_metrics as lm
import numpy as np
import sklearn.metrics
from harness import best_time, duration
from sklearn.cluster import KMeans

MILLION = 1_000_000
random = np.random.default_rng(0)


def measured(call):
    """The result, the seconds, and the peak megabytes beyond what was resident."""

    def megabytes(field):
        return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, start = megabytes("VmRSS"), time.perf_counter()
    return call(), time.perf_counter() - start, megabytes("VmHWM") - before


def overlapping_clusters(rows, dims=50, count=30):
    """Gaussians whose spread falls off over the axes, as principal components do, labelled by k-means."""
    spread = (1 / np.sqrt(1 + np.arange(dims))).astype(np.float32)
    X = random.standard_normal((rows, dims), np.float32)
    X += random.standard_normal((count, dims), np.float32)[random.integers(count, size=rows)]
    X *= spread
    return X, KMeans(count, random_state=0).fit(X[:100_000]).predict(X)


def million():
    X, labels = overlapping_clusters(MILLION)
    expected, theirs = best_time(partial(sklearn.metrics.silhouette_score, X[:20_000], labels[:20_000]))
    assert abs(lm.silhouette_score(X[:20_000], labels[:20_000]) - expected) < 1e-6
    theirs *= (MILLION / 20_000) ** 2
    score, seconds, peak = measured(partial(lm.silhouette_score, X, labels))
    print(f"1M x 50 float32, k=30: score {score:.4f} in {seconds:.1f} s and {peak:.0f} MB (target 600)")
    print(f"scikit-learn, extrapolated from 20k rows: {theirs:.0f} s, {theirs / seconds:.0f}x (target 100x)")


def unskippable():
    """What it costs to find out that no cluster can be skipped."""
    X, labels = random.standard_normal((20_000, 16)), random.integers(10, size=20_000)
    # Two clusters of equal size leave nothing to gain, so that no trial is made.
    tried, untried = (best_time(partial(lm.silhouette_score, X, each), 2)[1] for each in (labels, labels % 2))
    print(f"random labels take {tried / untried:.2f} of the time of all pairs (target 1.1)")


def memory():
    X = random.standard_normal((100_000, 8), np.float32)
    t, p = catalogue.targets(random, 10 * MILLION)
    wide = [np.asfortranarray(each.reshape(-1, 4), np.float32) for each in (t, p)]
    calls = {
        f"silhouette 100k x 8, k={k}": (60, partial(lm.silhouette_score, X, random.integers(k, size=len(X))))
        for k in (7, 30_000)
    }
    for function in (
        lm.r2_score,
        lm.explained_variance_score,
        lm.mean_squared_error,
        lm.mean_squared_log_error,
    ):
        calls[f"{function.__name__} 10M"] = 5, partial(function, t, p)
        calls[f"{function.__name__} 2.5M x 4, float32, Fortran, weighted"] = (
            5,
            partial(function, *wide, sample_weight=t[::4]),
        )
    calls["macro F1 10M, k=100,000"] = (
        "O(k)",
        partial(lm.f1_score, *catalogue.classes(random, 10 * MILLION, 100_000), average="macro"),
    )
    for name, (target, call) in calls.items():
        print(f"{name}: {measured(call)[2]:.1f} MB (target {target})")


def growth():
    """From 2M rows, which no longer fit in cache, to 20M, where time should be linear or n log n."""
    results, cosine = [], catalogue.Record("silhouette_score", [(catalogue.points, {"metric": "cosine"})])
    records = [cosine, *(record for record in catalogue.CATALOGUE if "silhouette" not in record.name)]
    for make in dict.fromkeys(record.cases[0][0] for record in records):
        data = [make(random, rows) for rows in (2 * MILLION, 20 * MILLION)]
        for record in (record for record in records if record.cases[0][0] is make):
            calls = [partial(record.function, *each, **record.cases[0][1]) for each in data]
            small, large = (best_time(call, 0.1, 0)[1] for call in calls)
            results.append((large / small, record.name, large, *(measured(call)[2] for call in calls)))
    results.sort(reverse=True)
    print(f"ten times the rows take {results[len(results) // 2][0]:.1f} times as long at the median")
    for ratio, name, seconds, small, large in results[:5] + sorted(results, key=lambda each: -each[4])[:5]:
        print(f"{name}: {ratio:.1f} times as long, {duration(seconds)}; {small:.0f} MB, then {large:.0f} MB")


def importing():
    compileall.compile_dir(Path(lm.__file__).parent, quiet=1)  # As pip does.
    code = (
        "import numpy, time; t = time.perf_counter(); import lodestar_metrics; print(time.perf_counter() - t)"
    )
    seconds = min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(10))
    print(f"importing takes {duration(seconds)} beyond numpy (target 20 ms)")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (importing, memory, unskippable, growth, million):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
