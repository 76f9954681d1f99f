"""The silhouette on embeddings, its estimate, many labelings, repeated rows and the single-cell scores.

Words on the command line select rows. `coverage` and `memory` run those checks instead.
The single-cell rows need scib-metrics.
"""

import sys
from functools import partial

import clustering_data as data
import estimate_cases
import lodestar_metrics as lm
import numpy as np
import sklearn.metrics
from harness import Contest, against_sklearn, run
from lodestar_metrics import single_cell

MILLION = 1_000_000
CANDIDATES = range(2, 21)


def clustered(make, *arguments, count=30):
    X, labels = data.clustered(make, *arguments, counts=[count])
    return X, labels[count]


def estimating(X, labels):
    def estimate():
        found = lm.silhouette_estimate(X, labels, tolerance=1e-4, random_state=0)
        assert found.standard_error <= 1e-4
        return found.estimate

    return estimate


def estimate_against_exact(X, labels):
    estimate = estimating(X, labels)
    value = estimate()

    def exact():
        assert abs(lm.silhouette_score(X, labels) - value) < 4e-4

    return Contest(estimate).beside("our exact score", 10, exact, same_value=False)


def million_embeddings(rows=20_000):
    """Time grows with the square of the rows, so the target is scaled to those that the peer is given."""
    X, labels = clustered(data.tokens, MILLION)
    step, name = MILLION // rows, f"scikit-learn on {rows:,} rows; 2,000x at 1M is"
    theirs = partial(sklearn.metrics.silhouette_score, X[::step].copy(), labels[::step])
    return Contest(estimating(X, labels)).beside(name, 2000 / step**2, theirs, same_value=False)


def ten_million():
    smaller = estimating(*clustered(data.gaussians, MILLION))
    larger = estimating(*clustered(data.gaussians, 10 * MILLION))
    return Contest(larger).beside("the same at 1M", 1 / 12, smaller, same_value=False)


def exact_candidates():
    X, labelings = data.clustered(data.gaussians, 60_000, counts=CANDIDATES)
    return Contest(lambda: lm.evaluate_clusterings(X, labelings)["silhouette"]).beside(
        "19 separate calls", 4, lambda: [lm.silhouette_score(X, labels) for labels in labelings.values()]
    )


def estimated_candidates():
    X, labelings = data.clustered(data.patches, MILLION, 4, counts=[*CANDIDATES, 30])
    exact = partial(lm.silhouette_score, X, labelings.pop(30))
    ours = partial(lm.evaluate_clusterings, X, labelings, tolerance=1e-3)
    return Contest(ours).beside("one exact score, k=30", 5, exact, same_value=False)


def pixels():
    X, labels = clustered(data.pixels, count=8)
    distinct = X + np.random.default_rng(0).uniform(-2e-5, 2e-5, X.shape).astype(np.float32)
    ours, jittered = (partial(lm.silhouette_score, points, labels) for points in (X, distinct))
    return Contest(ours).beside("the same with jitter", 8, jittered)


def against_scib(name, target, **options):
    import scib_metrics

    arguments = data.cells()[: 2 if name == "silhouette_label" else 3]
    ours, theirs = (
        partial(getattr(module, name), *arguments, **options) for module in (single_cell, scib_metrics)
    )
    theirs()  # JAX compiles in the first call.
    return Contest(ours).beside("scib-metrics", target, theirs)


def exact(target, *arguments, count):
    return against_sklearn("silhouette_score", target, *clustered(*arguments, count=count))


CONTESTS = {
    "exact, 60k x 384 unit embeddings, k=30": lambda: exact(40, data.unit_tokens, 60_000, count=30),
    "exact, 60k x 384 unit embeddings, k=100": lambda: exact(40, data.unit_tokens, 60_000, count=100),
    "exact, 10k 16x16 patches, k=50": lambda: exact(10, data.patches, 10_000, 16, count=50),
    "tolerance 1e-4, 1M 4x4 patches": lambda: estimate_against_exact(*clustered(data.patches, MILLION, 4)),
    "tolerance 1e-4, 250k x 384 embeddings": lambda: estimate_against_exact(*clustered(data.tokens, 250_000)),
    "tolerance 1e-4, 1M x 384": million_embeddings,
    "tolerance 1e-4, 10M x 50": ten_million,
    "candidates, exact, 60k x 50, k=2 to 20": exact_candidates,
    "candidates, tolerance 1e-3, 1M x 48, k=2 to 20": estimated_candidates,
    "repeats, 546,560 pixels, k=8": pixels,
    "cells, silhouette_label": lambda: against_scib("silhouette_label", 50),
    "cells, silhouette_batch": lambda: against_scib("silhouette_batch", 20),
    "cells, bras": lambda: against_scib("bras", 25),
    "cells, bras, furthest": lambda: against_scib("bras", 25, between_cluster_distances="furthest"),
    "cells, isolated_labels": lambda: against_scib("isolated_labels", 300),
}


def memory():
    from scale import measured

    X, labels = clustered(data.gaussians, 10 * MILLION)
    peak = measured(estimating(X, labels))[2]
    print(f"tolerance 1e-4, 10M x 50: {peak:.0f} MB beyond X (target: under its {X.nbytes / 1e6:.0f} MB)")


def coverage(rows=20_000, seeds=200):
    """A sound error gives a share of 95%, give or take 3 points over 200 seeds."""
    cases = {name: partial(make, rows) for name, make in estimate_cases.CASES.items()}
    cases["real embeddings"] = partial(clustered, data.unit_tokens, rows)
    cases["photo patches"] = partial(clustered, data.patches, rows, 4)
    print("| data | standard error | covered by two | bias, in errors | spread over error |")
    print("|---|--:|--:|--:|--:|")
    for name, make in cases.items():
        found = estimate_cases.coverage(*make(), seeds)
        verdict = "" if 0.92 <= found.covered <= 0.98 else " **missed**"
        figures = f"{found.covered:.1%}{verdict} | {found.bias:+.2f} | {found.error_ratio:.2f}"
        print(f"| {name} | {found.standard_error:.1e} | {figures} |", flush=True)


if __name__ == "__main__":
    checks = [check for check in (coverage, memory) if check.__name__ in sys.argv[1:]]
    for check in checks or [partial(run, CONTESTS)]:
        check()
