"""Times a call beside its peers in one run, checks that they agree, and prints Markdown."""

import math
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field

import lodestar_metrics
import numpy as np
from catalogue import Record


@dataclass
class Contest:
    """Our call, and each peer's call with the ratio that we aim for."""

    ours: Callable
    peers: dict[str, tuple[list[Callable], float]] = field(default_factory=dict)

    #: Peers that compute something else, and only give a time to compare with.
    unlike: set[str] = field(default_factory=set)

    def beside(self, name, target, *calls, same_value=True):
        """Add a peer; of several calls, the fastest counts."""
        self.unlike |= set() if same_value else {name}
        self.peers[name] = (list(calls), target)
        return self


def against_sklearn(name, target, *args, **options):
    ours, theirs = getattr(lodestar_metrics, name), Record(name, []).peer
    return Contest(lambda: ours(*args, **options)).beside(
        "scikit-learn", target, lambda: theirs(*args, **options)
    )


def best_time(call, seconds=0.6, rest=0.15):
    """The result, and the best time of the batches of calls that fit in `seconds`."""
    time.sleep(rest)  # BLAS and OpenMP threads spin for a while after their last call.
    start = time.perf_counter()
    result = call()
    best = time.perf_counter() - start
    rounds = 1
    while (elapsed := time.perf_counter() - start) < seconds or (rounds < 3 and elapsed < 10 * seconds):
        repeats, begun = math.ceil(1e-3 / best), time.perf_counter()
        for _ in range(repeats):
            call()
        best, rounds = min(best, (time.perf_counter() - begun) / repeats), rounds + 1
    return result, best


def agree(ours, theirs, tolerance=2e-5):
    """The tolerance allows for peers that sum in float32."""
    if isinstance(ours, str):
        return ours == theirs
    if isinstance(ours, tuple):
        return all(agree(a, b, tolerance) for a, b in zip(ours, theirs, strict=True))
    if isinstance(ours, dict):
        return agree(tuple(ours.values()), tuple(theirs.values()), tolerance)
    if ours is None:
        return theirs is None
    return np.shape(ours) == np.shape(theirs) and np.allclose(
        ours, theirs, rtol=tolerance, atol=tolerance, equal_nan=True
    )


def duration(seconds):
    unit, scale = next(((u, s) for u, s in [("s", 1), ("ms", 1e-3)] if seconds >= s), ("µs", 1e-6))
    return f"{seconds / scale:.3g} {unit}"


def run(contests):
    """Print a row for each peer of each contest whose name has a word from the command line."""
    warnings.simplefilter("ignore")
    print(f"{lodestar_metrics.get_num_threads()} threads, {lodestar_metrics._core.simd_level()}\n")
    print("| work | ours | peer | its time | ratio | target |\n|---|--:|---|--:|--:|--:|")
    for name, build in contests.items():
        if sys.argv[1:] and not any(word in name for word in sys.argv[1:]):
            continue
        contest = build()
        value, ours = best_time(contest.ours)
        for peer, (calls, target) in contest.peers.items():
            results = [best_time(call) for call in calls]
            if peer not in contest.unlike and not all(agree(value, theirs) for theirs, _ in results):
                raise SystemExit(f"{name}: we give {value}, {peer} gives {[theirs for theirs, _ in results]}")
            theirs = min(seconds for _, seconds in results)
            verdict = f"{target:.4g}x" + ("" if theirs / ours >= target else " **missed**")
            ratio = f"{theirs / ours:.0f}" if theirs > 100 * ours else f"{theirs / ours:.3g}"
            print(
                f"| {name} | {duration(ours)} | {peer} | {duration(theirs)} | {ratio}x | {verdict} |",
                flush=True,
            )
