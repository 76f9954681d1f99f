"""Saved states: old ones load, and damaged or forged ones do no harm.

Run as a script, it writes the samples of this format that are missing. Never rewrite a released one.
"""

import math
import os
import pickle
import pickletools
import re
import struct
import zlib
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
from batches import each_metric, fed, saved
from lodestar_metrics import Accumulator, cohen_kappa_score
from outcomes import assert_same, takes_weights

TESTS = Path(__file__).parent
FORMAT = 2
SOURCE = b"".join(file.read_bytes() for file in (TESTS.parents[1] / "src").rglob("*.rs"))
#: The name of each kind of summary, as it stands before its fields.
KINDS = [bytes([len(kind)]) + kind for kind in re.findall(rb'const KIND: &str = "(.+)";', SOURCE)]
#: Forged states for each metric.
ROUNDS = int(os.environ.get("LODESTAR_FUZZ_ROUNDS", 600))

REALS = ([1, 2, 4], [1.5, 2, 3], [1, 2, 0.5]), ([8, 3], [6, 4])
COLUMNS = ([[1, 10], [2, 30]], [[2, 10], [2, 20]]), ([[6, 20]], [[5, 25]], [2])
TEXT = (["b", "c", "c"], ["b", "b", "c"], [1, 2, 3]), (["a", "b"], ["a", "c"])
TAGS = ([[1, 0, 1], [0, 1, 1]], [[1, 0, 0], [0, 1, 1]], [0.5, 2]), ([[1, 1, 0]], [[0, 1, 1]])
ODDS = ([2, 2], [[0.2, 0.3, 0.5], [0.1, 0.1, 0.8]], [1, 3]), ([0, 1], [[0.6, 0.3, 0.1], [0.5, 0.25, 0.25]])
FLAGS = ([True, False, True], [0.9, 0.4, 0.3], [1, 2, 3]), ([False, True], [0.1, 0.6])
RANKS = ([[1, 0, 0], [0, 1, 1]], [[0.2, 0.5, 0.1], [0.3, 0.9, 0.1]]), ([[1, 1, 0]], [[0.8, 0.4, 0.6]], [2])
POINTS = ([[1, 2], [1.5, 1.8], [5, 8]], [0.5, 0.5, 1.5]), ([[8, 8], [1, 0.6], [9, 11]], [1.5, 0.5, 1.5])

#: The metric, its options, the saved batch and a later one, and scikit-learn's value for both.
SAMPLES = {
    "moments": ("r2_score", {"multioutput": "variance_weighted"}, COLUMNS, 0.306908267271),
    "loss_sums": ("mean_pinball_loss", {"alpha": 0.25}, REALS, 0.318181818182),
    "deviance_sums": ("d2_tweedie_score", {"power": 1.5}, REALS, 0.860520359635),
    "largest_error": ("max_error", {}, (([1, 9], [2, 4]), ([3], [1])), 5.0),
    "retained_targets": ("d2_absolute_error_score", {}, REALS, 0.555555555556),
    "contingency": ("cohen_kappa_score", {}, TEXT, 0.351351351351),
    "contingency_of_counts": (
        "adjusted_rand_score",
        {},
        (([0, 0, 1], [5, 5, -7]), ([1, 2], [-7, 5])),
        0.545454545455,
    ),
    "class_tallies": ("matthews_corrcoef", {}, TEXT, 0.361669674649),
    "class_tallies_by_sample": ("f1_score", {"average": "samples"}, TAGS, 0.809523809524),
    "class_losses": ("d2_log_loss_score", {}, ODDS, 0.373782852866),
    "top_k_hits": ("top_k_accuracy_score", {"k": 1}, FLAGS, 0.625),
    "retained_scores": ("roc_auc_score", {}, FLAGS, 0.6),
    "retained_scores_multilabel": ("average_precision_score", {}, RANKS, 0.666666666667),
    "row_mean": ("ndcg_score", {"k": 2}, RANKS, 0.617592832967),
    "cluster_moments": ("calinski_harabasz_score", {}, POINTS, 35.58656654151),
}
each_sample = pytest.mark.parametrize("sample", SAMPLES)


def path(sample, version=FORMAT):
    return TESTS / f"states_v{version}" / f"{sample}.pickle"


def stored(sample, version=FORMAT):
    return pickle.loads(path(sample, version).read_bytes())


def sealed(body):
    return bytes(body) + struct.pack("<I", zlib.crc32(body))


def loaded(like, state):
    accumulator = Accumulator.__new__(Accumulator)
    accumulator.__setstate__((*like.__getstate__()[:2], state))
    return accumulator


@each_sample
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_format_continues_to_a_known_value(sample, version):
    metric, options, (_, later), expected = SAMPLES[sample]
    assert b"LDSM" + bytes([version]) in path(sample, version).read_bytes()
    assert b"_accumulator" not in path(sample, version).read_bytes()
    updated = stored(sample, version)
    updated.update(*later)
    assert ("at least" in repr(updated)) == (version == 1)
    merged = [stored(sample, version).merge(fed(metric, later, **options))]
    merged += [fed(metric, later, **options).merge(stored(sample, version))]
    for accumulator in updated, *merged:
        assert_same(pickle.loads(pickle.dumps(accumulator)).compute(), expected)


def several():
    """What only format 2 holds: several metrics, typed labels, a scale and the names of columns."""
    days = pd.Categorical(pd.to_datetime(["2020-01-02", "2020-01-01"]), ordered=True)
    metrics = {"kappa": partial(cohen_kappa_score, weights="linear"), "loss": "log_loss"}
    accumulator = Accumulator(metrics)
    accumulator.update(days, days, y_score=pd.DataFrame({"a": [0.5, 0.25], "b": [0.5, 0.75]}))
    return accumulator


def test_a_state_of_several_metrics_continues():
    accumulator, days = stored("several"), np.array(["2020-01-01"], "M8[D]")
    with pytest.raises(ValueError, match="order"):
        accumulator.update(days, days, y_score=pd.DataFrame({"b": [0.5], "a": [0.5]}))
    assert_same(accumulator.merge(several()).compute(), {"kappa": 1.0, "loss": 1.5 * math.log(2)})


DAYS = pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-02"])
#: Format 1 saved `confusion_matrix` of these against themselves, as nanoseconds or as text.
TIMES = {
    "numpy_dates": DAYS.to_numpy().astype("M8[D]"),
    "python_dates": list(DAYS.date),
    "categorical_dates": pd.Categorical(DAYS),
    "zoned_times": pd.Series(DAYS.tz_localize("Asia/Tokyo")),
    "durations": (DAYS - DAYS[0]).to_numpy(),
}


@pytest.mark.parametrize("sample", TIMES)
def test_times_of_format_1_meet_new_ones(sample):
    old, times = partial(stored, sample, 1), pd.Series(TIMES[sample])
    updated = pickle.loads(pickle.dumps(old()))
    updated.update(times, times.tolist())
    new = partial(fed, "confusion_matrix", (times, times))
    for accumulator in updated, old().merge(new()), new().merge(old()):
        assert pickle.loads(pickle.dumps(accumulator.merge(old()))).compute().tolist() == [[3, 0], [0, 6]]


def test_every_kind_of_state_has_a_sample():
    samples = b"".join(path(sample).read_bytes() for sample in SAMPLES)
    assert KINDS
    assert [kind for kind in KINDS if kind not in samples] == []


def stored_state(sample, version):
    """The bytes as that version wrote them."""
    strings = (argument for _, argument, _ in pickletools.genops(path(sample, version).read_bytes()))
    return next(each for each in strings if isinstance(each, bytes) and each.startswith(b"LDSM"))


@each_sample
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_damage_is_named(sample, version):
    like, state = stored(sample), stored_state(sample, version)
    body = state[:-4]
    cases = [(state[:end], "truncated") for end in range(len(state))]
    cases += [
        (state[:at] + bytes([state[at] ^ 4]) + state[at + 1 :], "damaged") for at in range(5, len(state))
    ]
    cases += [(sealed(body[:end]), "inconsistent") for end in range(5, len(body))]
    cases += [(sealed(body + b"\0"), "inconsistent"), (sealed(b"LDSM\0" + body[5:]), "inconsistent")]
    cases += [(sealed(b"LDSM\3" + body[5:]), "format 3 is newer than 2; upgrade"), (None, "damaged")]
    # It keeps the same kind of summary as one of the samples.
    cases += [(saved(fed("mean_squared_error", REALS[0])), "it is of mean_squared_error, not")]
    for damaged, reason in cases:
        with pytest.raises(ValueError, match=f"cannot load the saved state: .*{reason}"):
            loaded(like, damaged)


def test_a_score_of_counts_refuses_a_table_of_weights():
    like = stored("contingency_of_counts")
    with pytest.raises(ValueError, match="inconsistent"):
        loaded(like, sealed(stored_state("contingency_of_counts", 1)[:-5] + b"\2"))


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


FLOATS = [struct.pack("<d", x) for x in (0, -0.0, -1, 0.5, 5e-324, 1e9, 2**53, 1e308, -1e308, np.inf, np.nan)]
INTEGERS = [varint(x) for x in (0, 1, 2, 3, 127, 2**20, 2**31, 2**32 - 2, 2**32 - 1, 2**47, 2**63, 2**64 - 1)]


def forged(random, states):
    """One of `states` with its fields changed, under a checksum that fits."""
    body = bytearray(random.choice(states)[:-4])
    fields = min(at + len(kind) for kind in KINDS if (at := body.find(kind)) > 0)
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        at, span, donor = random.randint(fields, len(body)), random.randint(1, 24), random.choice(states)[:-4]
        start = random.randrange(fields, len(donor))
        edits = [
            (1, random.randbytes(1)),
            (1, random.choice(INTEGERS)),
            (8, random.choice(FLOATS)),
            (span, b""),
            (0, donor[start : start + span]),
            (len(body), donor[start:]),
        ]
        length, replacement = random.choices(edits, [3, 3, 3, 1, 1, 1])[0]
        body[at : at + length] = replacement
    return sealed(body)


@each_metric
@pytest.mark.filterwarnings("ignore")
def test_forged_states_never_panic(record, random, record_property):
    """A panic is no ValueError, and nor is the MemoryError of a huge allocation."""
    choices, fates = Random(record.name), Counter()
    for kind, options in record.cases:
        batch = kind(random, 8)
        weighted = (*batch, random.random(8) if takes_weights(record, options) else None)
        batches = [batch, weighted, [part[:1] for part in batch], ([], [])]
        states = [saved(fed(record.function, each, **options)) for each in batches]
        sound = fed(record.function, batch, **options)
        for _ in range(ROUNDS // len(record.cases)):
            try:
                accumulator = loaded(sound, forged(choices, states))
            except ValueError:
                fates["refused"] += 1
                continue
            fates["loaded"] += 1
            other = loaded(sound, choices.choice(states))
            steps = [
                (other.merge, accumulator),
                (accumulator.merge, accumulator),
                (accumulator.update, *batch),
            ]
            with suppress(ValueError):
                accumulator.compute()
            for step, *arguments in steps:
                before = saved(step.__self__)
                try:
                    step(*arguments)
                except ValueError:
                    assert saved(step.__self__) == before
                with suppress(ValueError):
                    step.__self__.compute()
    record_property("states", dict(fates))
    assert fates["refused"]
    assert fates["loaded"]


if __name__ == "__main__":
    made = {name: fed(metric, batch, **options) for name, (metric, options, (batch, _), _) in SAMPLES.items()}
    for sample, accumulator in (made | {"several": several()}).items():
        if not path(sample).exists():
            path(sample).write_bytes(pickle.dumps(accumulator, protocol=4))
