"""Python objects that change during a call, or outgrow a memory cap, give a value or an ordinary error."""

import sys

import pytest
from processes import python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs timers and address space limits")

CHANGING = """
import contextlib, itertools, signal, sys, threading
import numpy as np
import lodestar_metrics as lm

ROWS = 70_000
makers = [str, float, np.float32, lambda at: [at, 1.0], lambda at: np.ones(2)]
for make in makers:
    fresh = lambda: [make(at % 7) for at in range(ROWS)]
    items, objects, turns, done = fresh(), np.fromiter(fresh(), object), itertools.count(), threading.Event()

    def change(*_):
        turn = next(turns)
        objects[turn % 50 :: 50] = None if turn % 9 == 0 else turn
        if turn % 2:
            del items[ROWS // 3 :]
        else:
            items.extend(make(at) for at in range(ROWS - len(items)))

    def keep_changing():
        while not done.wait(0.002):
            change()

    def once(*_):
        items.clear()
        objects[:] = None

    writer = threading.Thread(target=keep_changing)
    writer.start()
    signal.signal(signal.SIGALRM, once)
    for function, data in itertools.product([lm.accuracy_score, lm.r2_score], [items, objects, items]):
        signal.setitimer(signal.ITIMER_REAL, 0.001)
        with contextlib.suppress(ValueError):
            function(data, data)
    done.set()
    writer.join()
print("alive")
"""

CAPPED = """
import resource, sys
import numpy as np, pandas as pd, pyarrow as pa
import lodestar_metrics as lm

lm.set_num_threads(1)
words = [f"{at:060}" for at in range(1_200_000)]
data = eval(sys.argv[1])
lm.accuracy_score(data[:2], data[:2])
refusals = 0
for megabytes in 2, 8, 16, 24, 32, 40, 48, 64, 80:
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (megabytes << 20), resource.RLIM_INFINITY))
    try:
        # The second argument is refused once the first has been read.
        lm.accuracy_score(data, None)
    except MemoryError:
        refusals += 1
    except lm.InvalidParameterError:
        pass
    resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
print(refusals)
"""


def test_lists_and_object_arrays_that_change():
    assert python("-c", CHANGING) == "alive"


@pytest.mark.parametrize(
    "data",
    [
        "words",
        "np.array(words)",
        "pa.array(words)",
        "pa.array(words).dictionary_encode()",
        "pd.Series(words, dtype=pd.CategoricalDtype(pd.Index(words, object)))",
        "np.arange(10**6).astype('M8[s]')",
    ],
)
def test_reading_labels_under_a_memory_cap(data):
    assert int(python("-c", CAPPED, data)) > 0
