"""Any split, merge order and pickle round trip gives the one-shot value."""

import os
import pickle
from functools import partial
from inspect import signature
from itertools import product

import numpy as np
from batches import each_metric, fed, outcome
from catalogue import LABEL_ARGUMENTS, outputs, points, scores, targets, two_classes
from outcomes import assert_same, takes_weights

ROWS = 24
SEEDS = int(os.environ.get("LODESTAR_SPLIT_SEEDS", 1))
#: Ordered as the numbers that they replace.
NAMES = np.array([f"class {number}" for number in range(8)])


def variants(record, kind, data, options):
    """The data as it is, with other labels, and far from zero."""
    yield data, options
    if kind in (targets, outputs, points):
        yield [part + 1e9 if part.dtype == float else part for part in data], options
    if kind in LABEL_ARGUMENTS:
        if kind in (scores, two_classes) and "pos_label" in signature(record.function).parameters:
            options = {"pos_label": 1} | options
        for names in (NAMES, np.arange(8) * 10**15 - 5):
            renamed = {key: names[options[key]].tolist() for key in {"labels", "pos_label"} & options.keys()}
            labelled = [names[part] if at in LABEL_ARGUMENTS[kind] else part for at, part in enumerate(data)]
            yield labelled, options | renamed


def splits(random, truth):
    """The rows of each batch."""
    rows, key = np.arange(ROWS), truth.reshape(ROWS, -1)[:, 0]
    yield np.split(rows, ROWS)
    yield np.split(random.permutation(rows), np.sort(random.integers(ROWS + 1, size=5)))
    # Each brings a new label, which sorts before the earlier ones.
    yield np.split(np.argsort(key)[::-1], 4)


def weighings(random, record, options, split):
    """The weights of each batch: none at all, then a mixture of none, zeros, integers and reals."""
    yield [None] * len(split)
    if takes_weights(record, options):
        kinds = [np.zeros, lambda _: None, partial(random.integers, 0, 4), partial(random.uniform, 0.1, 3)]
        for mixed in (kinds, kinds[1:3]):
            first = random.integers(len(mixed))
            yield [mixed[(first + at) % len(mixed)](len(rows)) for at, rows in enumerate(split)]


def pooled(data, split, weights):
    """The arguments of the one-shot call."""
    given = [(len(rows), each) for rows, each in zip(split, weights, strict=True) if len(rows)]
    whole = [part[np.concatenate(split)] for part in data]
    if all(each is None for _, each in given):
        return whole, {}
    filled = [np.ones(rows, int) if each is None else each for rows, each in given]
    return whole, {"sample_weight": np.concatenate(filled)}


def accumulated(random, feed, batches):
    """Groups neighbours in a random tree, which keeps the order of the rows for results that have one."""
    if len(batches) < 2 or random.random() < 0.3:
        accumulator = feed(*batches)
    else:
        cut = random.integers(1, len(batches))
        accumulator = accumulated(random, feed, batches[:cut])
        accumulator.merge(accumulated(random, feed, batches[cut:]))
    return pickle.loads(pickle.dumps(accumulator)) if random.random() < 0.3 else accumulator


@each_metric
def test_batches_give_the_one_shot_value(record):
    for seed, (kind, plain) in product(range(SEEDS), record.cases):
        random = np.random.default_rng([seed, *record.name.encode(), *repr(plain).encode()])
        rows = kind(random, ROWS)
        assert not isinstance(outcome(record.function, *rows, **plain)[0], type)
        for data, options in variants(record, kind, rows, plain):
            for split in splits(random, data[kind is points]):
                for weights in weighings(random, record, options, split):
                    whole, weighted = pooled(data, split, weights)
                    batches = [(data[0][at], data[1][at], w) for at, w in zip(split, weights, strict=True)]
                    for empty in ([], []), (data[0][:0], data[1][:0]):
                        batches.insert(random.integers(len(batches) + 1), empty)
                    accumulator = accumulated(random, partial(fed, record.function, **options), batches)
                    expected = outcome(record.function, *whole, **weighted, **options)
                    where = f"{accumulator} on {kind.__name__} like {data[0][0]}, seed {seed}"
                    assert_same(outcome(accumulator.compute), expected, where)
