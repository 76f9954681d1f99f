"""What must not kill or deafen the interpreter: its own exit, other threads, and huge label sets."""

import os
import sys
import threading
from contextlib import suppress

import numpy as np
import pytest
from catalogue import CATALOGUE
from dask.sizeof import sizeof
from lodestar_metrics import _core
from lodestar_metrics._dask.tasks import _Outcome
from outcomes import value
from processes import python

EXIT = """
import sys, threading, time, warnings, numpy as np, lodestar_metrics as lm
labels, has_begun = np.arange(100) % 2, threading.Event()

def linger(*_, **__):
    has_begun.set()
    while True:
        time.sleep(0.001)

class Lingering:
    __array__ = __len__ = __float__ = linger

class SlowExit:
    def __del__(self, sleep=time.sleep):
        sleep(0.1)

slow_exit, warnings.showwarning = SlowExit(), linger
threading.Thread(target=eval, args=(sys.argv[1], {**globals(), "slow_exit": None}), daemon=True).start()
has_begun.wait()
# The sleeping thread keeps this module's variables alive, but not those of another.
sys.slow_exit = slow_exit
del slow_exit
print("leaving")
"""


@pytest.mark.parametrize(
    "call",
    [
        "lm.accuracy_score(Lingering(), labels)",
        "lm.Accumulator(lm.r2_score).update(Lingering(), labels)",
        "lm.r2_score([1], [2])",
        "lm.metric_at_thresholds(labels, labels, linger)",
    ],
)
def test_python_exits_while_a_daemon_thread_runs_python_code_below_a_call(call):
    assert python("-c", EXIT, call) == "leaving"


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_call_on_millions_of_labels_can_be_stopped():
    """The call ends with the handler's exception: a deaf one would return, and only then be interrupted."""
    script = """
import signal, numpy as np, lodestar_metrics as lm
a, b = np.random.default_rng(0).integers(2**62, size=(2, 3_000_000))
total = lm.Accumulator(lm.rand_score)
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.01)
try:
    total.update(a, b)
except KeyboardInterrupt:
    print(total)
"""
    assert python("-c", script) == "Accumulator(rand_score, 0 rows)"


@pytest.mark.parametrize("record", CATALOGUE, ids=lambda record: record.name)
def test_arrays_that_another_thread_writes(record, capfd):
    """A panic is no `Exception`, so it would fail the test."""
    random, is_over = np.random.default_rng(0), threading.Event()
    data, options = record.cases[0]
    first = data(random, 1000 if record.name.startswith("silhouette") else 20_000)
    second = [
        part[::-1] * 3 + 1 if part.dtype.kind == "i" else np.where(part < np.median(part), np.nan, -part)
        for part in first
    ]
    shared = [part.copy() for part in first]

    def write():
        while not is_over.is_set():
            for source in (second, first):
                for part, values in zip(shared, source, strict=True):
                    np.copyto(part, values)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for _ in range(int(os.environ.get("LODESTAR_RACE_ROUNDS", "10"))):
            with suppress(ValueError, RuntimeError):
                value(record.function, *shared, **options)
    finally:
        is_over.set()
        writer.join()
    assert capfd.readouterr().err == ""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_long_option_is_read_within_the_thread_limit():
    script = """
import os, numpy as np, lodestar_metrics as lm
lm.set_num_threads(1)
before = len(os.listdir("/proc/self/task"))
lm.f1_score([0, 1], [0, 1], labels=np.arange(200_000), average="micro")
print(len(os.listdir("/proc/self/task")) - before)
"""
    assert python("-c", script) == "0"


ROWS = 20_000


@pytest.mark.parametrize(
    ("name", "data", "least_a_row"),
    [
        ("roc_auc_score", (np.arange(ROWS) % 2, np.arange(ROWS) / ROWS), 12),
        ("rand_score", (np.arange(ROWS), np.arange(ROWS)), 80),
        ("accuracy_score", (np.char.mod("%0100d", np.arange(ROWS)),) * 2, 156),
        ("r2_score", (np.ones((2, ROWS)),) * 2, 96),
    ],
)
def test_dask_can_tell_the_size_of_a_state(name, data, least_a_row):
    state = _core.State([(name, {})])
    assert sizeof(state) < 1000
    state.update(*data, None)
    for held in (state, _Outcome(state, frozenset())):
        assert least_a_row * ROWS <= sizeof(held) < 1.5 * least_a_row * ROWS
