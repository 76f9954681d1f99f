"""Any container, layout and dtype gives the result of a clean array."""

import numpy as np
from catalogue import points, probabilities
from forms import CONTAINERS, LAYOUTS, exact_dtypes
from outcomes import assert_close, each_kind, takes_weights, value


def scored(record, options, first, second, weights):
    weighted = {"sample_weight": weights} if takes_weights(record, options) else {}
    return value(record.function, first, second, **options, **weighted)


def coarse(data, random):
    """Two arguments and weights, in values that narrow dtypes hold."""
    first, second = (
        np.ceil(part * 16).clip(-99, 15 if part.max() < 1 else 999) / 16 if part.dtype == float else part
        for part in data(random, 24)
    )
    if data is probabilities:
        second = random.multinomial(12, np.full(4, 0.25), 24) / 16 + 1 / 16
    return first, second, random.integers(1, 4, 24)


@each_kind()
def test_containers_and_layouts(record, data, variants, random):
    arguments = coarse(data, random)
    expected = scored(record, variants[0], *arguments)
    for name, convert in (LAYOUTS | CONTAINERS).items():
        assert_close(scored(record, variants[0], *map(convert, arguments)), expected, name)


@each_kind()
def test_dtypes(record, data, variants, random):
    arguments = coarse(data, random)
    expected = scored(record, variants[0], *arguments)
    for at, part in enumerate(arguments):
        for dtype in exact_dtypes(part):
            changed = [*arguments[:at], part.astype(dtype), *arguments[at + 1 :]]
            tolerance = 1e-5 if data is points else 1e-10
            assert_close(scored(record, variants[0], *changed), expected, (at, dtype), tolerance)


@each_kind()
def test_broadcast_views(record, data, variants, random):
    arguments = coarse(data, random)
    at = 0 if data is points else 1
    views = list(arguments)
    views[at], views[2] = np.broadcast_to(arguments[at][0], arguments[at].shape), np.broadcast_to(2.0, 24)
    assert_close(scored(record, variants[0], *views), scored(record, variants[0], *map(np.array, views)))
