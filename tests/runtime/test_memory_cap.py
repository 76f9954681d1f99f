"""A request that cannot fit in memory is a prompt MemoryError, and the interpreter lives on."""

import sys

import pytest
from processes import python

SCRIPT = """
import resource, sys, numpy as np, lodestar_metrics as lm
from scipy import sparse
lm.set_num_threads(2)
million, repeated = np.arange(10**6), np.broadcast_to
wide = sparse.csr_array(([1, 1], [0, 5], [0, 1, 2]), shape=(2, 4 * 10**9))
long, broad = repeated(0.5, 3 * 10**8), repeated(0.5, (2, 10**10))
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
    "lm.mean_squared_error(broad, broad)",
    "lm.r2_score(broad, broad)",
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
]


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS and /proc")
def test_impossible_requests():
    assert python("-c", SCRIPT, *REQUESTS).splitlines() == REQUESTS
