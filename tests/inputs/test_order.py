"""The order that data declares: of categories, of score columns and of bin edges."""

from itertools import product

import dask.dataframe as dd
import lodestar_metrics as lm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from batches import fed
from catalogue import points, probabilities
from outcomes import assert_same, each_kind, value
from sklearn import metrics

SCALE = ["none", "low", "medium", "high", "extreme"]
#: Nobody says "medium", which still lies between its neighbours.
FIRST, SECOND = [0, 1, 3, 4, 4, 1, 0, 3], [1, 1, 4, 3, 0, 3, 0, 3]
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]


def graded(codes, scale=SCALE):
    return pd.Categorical(words(codes), scale, ordered=True)


def words(codes):
    return [SCALE[code] for code in codes]


ORDERED = {
    "categorical": graded,
    "series": lambda codes: pd.Series(graded(codes)),
    "index": lambda codes: pd.Index(graded(codes)),
    "frame": lambda codes: pd.DataFrame({"grade": graded(codes)}),
    "pandas arrow": lambda codes: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(graded(codes)))),
    "arrow": lambda codes: pa.array(graded(codes)),
    "chunks": lambda codes: pa.chunked_array([pa.array(graded([code])) for code in codes]),
    "table": lambda codes: pa.table({"grade": graded(codes)}),
    "polars": lambda codes: pl.Series(words(codes), dtype=pl.Enum(SCALE)),
    "polars frame": lambda codes: pl.Series(words(codes), dtype=pl.Enum(SCALE)).to_frame(),
}
each_ordered = pytest.mark.parametrize("column", ORDERED.values(), ids=list(ORDERED))


def kappa(weights):
    return pytest.approx(metrics.cohen_kappa_score(FIRST, SECOND, labels=range(5), weights=weights))


@each_ordered
@pytest.mark.parametrize("weights", [None, "linear", "quadratic"])
def test_kappa_follows_the_scale(column, weights):
    for one, other in (column, column), (column, words), (words, column), (column, graded):
        assert lm.cohen_kappa_score(one(FIRST), other(SECOND), weights=weights) == kappa(weights)
        batches = [(one(FIRST[:2]), other(SECOND[:2])), (words(FIRST[2:]), words(SECOND[2:]))]
        for order in batches, batches[::-1]:
            assert fed(lm.cohen_kappa_score, *order, weights=weights).compute() == kappa(weights)


def test_kappa_follows_the_scale_on_dask():
    frame = dd.from_pandas(pd.DataFrame({"a": graded(FIRST), "b": graded(SECOND)}), npartitions=4)
    for second in frame.b, words(SECOND), ORDERED["polars"](SECOND):
        assert lm.cohen_kappa_score(frame.a, second, weights="linear") == kappa("linear")


@each_ordered
def test_scales_that_conflict_are_refused_unless_labels_decide(column):
    other = graded(SECOND, sorted(SCALE))
    with pytest.raises(ValueError, match="order"):
        lm.cohen_kappa_score(column(FIRST), other, weights="linear")
    with pytest.raises(ValueError, match="order"):
        fed(lm.cohen_kappa_score, [column(FIRST)] * 2, [other] * 2, weights="linear")
    with pytest.raises(ValueError, match="unheard"):
        lm.cohen_kappa_score(column(FIRST), ["unheard"] * 8, weights="linear")
    assert lm.cohen_kappa_score(column(FIRST), other, weights="linear", labels=SCALE) == kappa("linear")
    assert lm.cohen_kappa_score(column(FIRST), other) == kappa(None)


@each_ordered
def test_the_silhouette_report_follows_the_scale_and_a_confusion_matrix_does_not(column):
    assert lm.silhouette_report(np.eye(8), column(FIRST)).clusters.tolist() == words([0, 1, 3, 4])
    expected = metrics.confusion_matrix(words(FIRST), words(SECOND))
    assert (lm.confusion_matrix(column(FIRST), column(SECOND)) == expected).all()


@each_kind(lambda record, data: data is probabilities)
def test_score_columns_named_by_class(record, data, variants, random):
    codes, odds = data(random, 20)
    options, expected = variants[0], value(record.function, codes, odds, **variants[0])
    for classes, frame in product([np.array(list("abcd")), np.array([2, 5, 10, 11])], FRAMES):
        names = classes.tolist() if frame is pd.DataFrame else classes.astype(str).tolist()
        for harmless in names, ["z", "y", "x", "w"]:
            named = frame(dict(zip(harmless, odds.T, strict=True)))
            assert_same(value(record.function, classes[codes], named, **options), expected)
        turned = frame(dict(zip(names[::-1], odds.T[::-1], strict=True)))
        with pytest.raises(ValueError, match="order"):
            record.function(classes[codes], turned, **options)
        with pytest.raises(ValueError, match="order"):
            fed(record.function, (classes[codes][:1], turned[:1]), **options)


@each_kind(
    lambda record, data: (
        record.accumulable and data(np.random.default_rng(0), 4)[1 - (data is points)].ndim == 2
    )
)
def test_columns_that_change_order_between_batches(record, data, variants, random):
    batch, options = data(random, 20), variants[0]

    def framed(frame, step):
        columns = lambda part: {f"c{at}": column for at, column in list(enumerate(part.T))[::step]}  # noqa: E731
        return [frame(columns(part)) if part.ndim == 2 else part for part in batch]

    for first, second in product(FRAMES, FRAMES):
        total = fed(record.function, batch, framed(first, 1), framed(second, 1), **options)
        with pytest.raises(ValueError, match="order"):
            total.update(*framed(second, -1))
        with pytest.raises(ValueError, match="order"):
            total.merge(fed(record.function, framed(second, -1), **options))
        assert "60 rows" in repr(total)


@pytest.mark.parametrize("function", [lm.hinge_loss, lm.log_loss, lm.brier_score_loss])
def test_unsorted_labels_warn(function, random):
    batch = probabilities(random, 20)
    with pytest.warns(UserWarning, match="labels is not in increasing order"):
        assert function(*batch, labels=[3, 2, 1, 0]) == function(*batch)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_a_score_on_an_edge_is_in_the_bin_below(dtype):
    for bins in range(1, 60):
        steps = np.arange(1, bins + 1)
        for edges in (steps / bins).astype(dtype), np.linspace(0, 1, bins + 1)[1:].astype(dtype):
            assert len(lm.calibration_curve(steps % 2, edges, n_bins=bins)[1]) == bins
        # The lowest bin holds both of its edges, and every other its upper one.
        edges = (np.arange(bins + 1) / bins).astype(dtype)
        means = lm.calibration_curve(np.r_[0, steps % 2], edges, n_bins=bins, strategy="quantile")[1]
        assert means.tolist() == [edges[1] / 2, *edges[2:]]
