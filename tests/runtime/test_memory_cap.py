"""A request that cannot fit in memory is a prompt MemoryError, and the interpreter lives on."""

import os
import sys

import pytest
from processes import python

SCRIPT = """
import resource, sys, numpy as np, lodestar_metrics as lm
from functools import partial
from scipy import sparse
lm.set_num_threads(2)
million, repeated = np.arange(10**6), np.broadcast_to
wide = sparse.csr_array(([1, 1], [0, 5], [0, 1, 2]), shape=(2, 4 * 10**9))
long, broad = repeated(0.5, 3 * 10**8), repeated(0.5, (2, 10**10))
f1_by_class = partial(lm.f1_score, average=None)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**30,) * 2)
for call in sys.argv[1:]:
    try:
        eval(call)
    except MemoryError:
        print(call, flush=True)
assert lm.accuracy_score(million, million) == 1
"""
REQUESTS = [
    "lm.confusion_matrix(million, million)",
    "lm.confusion_matrix([0, 1], [0, 1], labels=million, normalize='all')",
    "lm.contingency_matrix(million, million)",
    "lm.pairwise_distances(million[:, None])",
    "lm.calibration_curve([0, 1], [0, 1], n_bins=10**12)",
    "lm.consensus_score(*[(np.ones((10**5, 2)),) * 2] * 2)",
    "lm.consensus_score(*[(np.ones((9000, 2)),) * 2] * 2)",
    "lm.f1_score(wide, wide, average='micro')",
    "lm.f1_score(wide[:, :10**8], wide[:, :10**8], average='micro')",
    "lm.mutual_info_score(None, None, contingency=wide)",
    "lm.mean_squared_error(broad, broad, multioutput='raw_values')",
    "lm.r2_score(broad, broad, multioutput='raw_values')",
    "lm.Accumulator(lm.r2_score).update(broad, broad)",
    "lm.median_absolute_error(broad, broad)",
    "lm.median_absolute_error(long, long)",
    "lm.silhouette_score(long[:, None], repeated(0, long.shape))",
    "lm.silhouette_score(long[:, None], repeated(0, long.shape), sample_size=10)",
    "lm.rand_score(long, long)",
    "lm.coverage_error(repeated(1, broad.shape), broad)",
    "lm.ndcg_score(broad, broad)",
    "lm.hamming_loss(*[repeated(1, broad.shape)] * 2)",
    "lm.log_loss(repeated(1, broad.shape), broad)",
    "lm.roc_curve(repeated(1, long.shape), long)",
    "lm.evaluate(million, million, metrics='r2_score', n_resamples=10**9)",
    "lm.evaluate(million, million, metrics={'f1': f1_by_class}, by=million)",
    "lm.evaluate(million, million, metrics={'f1': f1_by_class}, n_resamples=10**6)",
    "lm.evaluate(million, dict.fromkeys(range(300), million), metrics='max_error', by=million)",
    "lm.evaluate(repeated(1, long.shape), y_score=long, metrics='roc_auc_score')",
    "lm.evaluate(broad, broad, metrics='r2_score', by=[0, 1])",
    "lm.evaluate_clusterings(long[:, None], {'a': repeated(0, long.shape)})",
    "lm.evaluate_clusterings(million[:, None], dict.fromkeys(range(3000), million % 3))",
    "lm.single_cell.bras(long[:, None], *[repeated(0, long.shape)] * 2)",
]


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")
def test_impossible_requests():
    assert python("-c", SCRIPT, *REQUESTS).splitlines() == REQUESTS


# Each cap gets a fork of one process, so that the data is made once and an abort is seen as a status.
SWEEP = """
import copy, os, pickle, resource, signal, sys, warnings, numpy as np, lodestar_metrics as lm
warnings.simplefilter("ignore")
rows, steps, call = int(sys.argv[1]), int(sys.argv[2]), compile(sys.argv[4], "call", "eval")
random = np.random.default_rng(0)
ids, others = random.integers(2**62, size=(2, rows))
small, real = random.permutation(rows), random.random(rows)
def filled(metric, *data, **options):
    total = lm.Accumulator(metric, **options)
    total.update(*data)
    return total
lm.set_num_threads(1)
exec(sys.argv[3])
lm.set_num_threads(2)

def status(room):
    if (child := os.fork()) == 0:
        signal.alarm(120)
        cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + room
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        try:
            eval(call)
        except MemoryError:
            os._exit(10 + (lm.accuracy_score([0, 1], [0, 1]) != 1))
        os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

room, seen = 1 << 20, set()
while 0 not in seen and room < 1 << 33:
    seen.add(status(room))
    room += max(room // steps, (16 << 20) // steps)
print(sorted(seen))
"""
WORDS = "words = ids.astype(str)"
POINTS = "X = random.random((rows, 2))"
TABLE = "total = filled('rand_score', ids, others)"
SWEPT = [
    ("", "lm.accuracy_score(ids, others)"),
    ("", "lm.precision_recall_fscore_support(small, 2 * small, sample_weight=real)"),
    ("", "lm.adjusted_mutual_info_score(ids, 2 * small)"),
    ("", "lm.cohen_kappa_score(ids, others, sample_weight=real)"),
    (WORDS, "lm.f1_score(words, words[::-1], average='macro')"),
    ("wide = np.tile(real, (2, 4))", "lm.r2_score(wide, wide, multioutput='raw_values')"),
    ("wide = np.tile(real, (2, 1))", "filled('r2_score', wide, wide).compute()"),
    (TABLE, "pickle.dumps(total)"),
    (TABLE + "; saved = pickle.dumps(total)", "pickle.loads(saved)"),
    (TABLE + "; more = filled('rand_score', others, ids)", "total.merge(more).compute()"),
    (WORDS + "; total = filled('accuracy_score', words, words)", "copy.deepcopy(total).merge(total)"),
    ("", "lm.evaluate(real, real[::-1], metrics=['r2_score', 'median_absolute_error'], by=ids)"),
    (WORDS, "lm.evaluate(small % 2, y_score=real, metrics='roc_auc_score', by=[words, small % 3])"),
    (
        "",
        "lm.evaluate(real, real[::-1], metrics='r2_score', by=small % 500, n_resamples=50, resample_by=ids)",
    ),
    ("", "lm.evaluate(real[:300], real[-300:], metrics='r2_score', n_resamples=rows // 3)"),
    ("", "lm.evaluate(small % 5000, others % 5000, metrics='balanced_accuracy_score', n_resamples=50)"),
    (POINTS, "lm.evaluate_clusterings(X, {'a': small % 3, 'b': small % 5}, tolerance=0.01)"),
    (POINTS, "lm.evaluate_clusterings(X, {'a': small % 3, 'b': small % 5}, metric='cosine', noise_label=0)"),
]


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")
@pytest.mark.parametrize(("setup", "call"), SWEPT)
def test_every_cap_gives_a_value_or_a_memory_error(setup, call):
    """LODESTAR_CAP_STEPS sets how many caps are tried in each doubling, and LODESTAR_CAP_ROWS the size."""
    steps, rows = os.environ.get("LODESTAR_CAP_STEPS", 1), os.environ.get("LODESTAR_CAP_ROWS", 600_000)
    # Without a fixed threshold, the C library would keep the setup's memory for the call.
    assert python("-c", SWEEP, rows, steps, setup, call, MALLOC_MMAP_THRESHOLD_="131072") == "[0, 10]"
