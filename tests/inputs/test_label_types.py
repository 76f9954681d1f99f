"""Enum members, times, intervals and periods as labels, in every container."""

import datetime as dt
import enum
import pickle
from inspect import signature
from itertools import product

import lodestar_metrics as lm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from batches import fed
from catalogue import LABEL_ARGUMENTS, scores, two_classes
from outcomes import assert_close, each_kind, value

# Their names sort against their values.
Word = enum.Enum("Word", dict(zip("HGFEDCBA", "abcdefgh", strict=True)), type=str)
Number = enum.IntEnum("Number", dict(zip("HGFEDCBA", range(8), strict=True)))
Plain = enum.Enum("Plain", dict(zip("HGFEDCBA", range(8), strict=True)))
Pair = enum.Enum("Pair", {name: (-at, at) for at, name in enumerate("ABCDEFGH")})

STAMPS = pd.date_range("2020-01-01", periods=8)
#: Eight labels of each type, in order. As text, the intervals and the durations would sort otherwise.
TYPES = {
    "str enum": list(Word),
    "int enum": list(Number),
    "plain enum": list(Plain),
    "enum of tuples": list(Pair),
    "dates": list(STAMPS.date),
    "timestamps": list(STAMPS + pd.Timedelta(1, "ns")),
    "numpy dates": list(STAMPS.to_numpy().astype("M8[D]")),
    "zoned times": list(STAMPS.tz_localize("Asia/Tokyo")),
    "durations": [dt.timedelta(days=4 * at - 5) for at in range(8)],
    "intervals": list(pd.interval_range(0, 40, 8)),
    "intervals of dates": list(pd.interval_range(STAMPS[0], periods=8)),
    "periods": list(pd.period_range("2020-09", periods=8, freq="M")),
}
HOLDERS = [
    list,
    tuple,
    lambda items: np.array(items, object),
    lambda items: np.array(items, object)[:, None],
    lambda items: pd.Series(items, dtype=object),
    lambda items: pd.Categorical(items, list(dict.fromkeys(items))),
    lambda items: pd.DataFrame({"label": pd.Series(items, dtype=object)}).infer_objects(),
]


@each_kind(lambda record, data: data in LABEL_ARGUMENTS)
def test_every_metric_takes_every_type(record, data, variants, random):
    arguments, options = data(random, 24), variants[-1]
    if data in (scores, two_classes) and "pos_label" in signature(record.function).parameters:
        options = {"pos_label": 1} | options
    expected = value(record.function, *arguments, **options)
    for (kind, names), holder in product(TYPES.items(), HOLDERS):
        renamed = [
            holder([names[code] for code in part]) if at in LABEL_ARGUMENTS[data] else part
            for at, part in enumerate(arguments)
        ]
        named = {"pos_label": names[options["pos_label"]]} if "pos_label" in options else {}
        named |= {"labels": holder([names[at] for at in options["labels"]])} if "labels" in options else {}
        found = value(record.function, *renamed, **options | named)
        assert_close(found, expected, (kind, HOLDERS.index(holder)))


@pytest.mark.parametrize("members", [Word, Number, Plain])
def test_members_equal_their_values(members):
    values = [member.value for member in members]
    for holder in [*HOLDERS, pd.Series, pd.Index]:
        assert lm.accuracy_score(holder(list(members)), values) == 1
    report = lm.classification_report(list(members), values, output_dict=True)
    assert list(report)[:8] == list(map(str, values))


def columns_of(series):
    """A pandas column in each container that can hold its type."""
    items, arrow = series.tolist(), pa.array(series)
    yield from (series, pd.Index(series), series.array, series.to_frame(), series.astype("category"))
    yield from (items, series.to_numpy(), series.astype(object), [[item] for item in items])
    yield from (arrow, pa.chunked_array([arrow[:1], arrow[1:]]), pa.table({"label": arrow}))
    if not isinstance(arrow.type, pa.ExtensionType):
        yield from (arrow.dictionary_encode(), pd.arrays.ArrowExtensionArray(arrow), list(arrow))
        yield from (pl.Series(arrow), pl.DataFrame({"label": arrow}), pl.Series(arrow).to_list())


def dates():
    days = STAMPS[:3]
    yield from columns_of(pd.Series(days))
    yield from (days.to_numpy().astype(unit) for unit in ("M8[D]", "M8[h]", ">M8[s]", "M8[ns]"))
    yield from (
        list(days.date),
        pa.array(days.date),
        pa.array(days.date, pa.date64()),
        pl.Series(list(days.date)),
    )
    yield [np.datetime64("2020-01-01"), np.datetime64("2020-01-02T00:00:00"), dt.date(2020, 1, 3)]


def zoned_times():
    for zone in "UTC", "Asia/Tokyo":
        yield from columns_of(pd.Series(STAMPS[:3].tz_localize("UTC").tz_convert(zone)))


def durations():
    yield from columns_of(pd.Series(pd.to_timedelta([-1, 2, 10], "D")))
    yield np.array([-1, 2, 10], "m8[D]")


#: Three labels in many containers, and their keys in a report.
SAME_LABELS = {
    "dates": (dates, ["2020-01-01", "2020-01-02", "2020-01-03"]),
    "zoned times": (zoned_times, [f"2020-01-0{day} 00:00:00+00:00" for day in (1, 2, 3)]),
    "durations": (durations, ["-1 days", "2 days", "10 days"]),
    "intervals": (lambda: columns_of(pd.Series(TYPES["intervals"][:3])), ["(0, 5]", "(5, 10]", "(10, 15]"]),
    "periods": (lambda: columns_of(pd.Series(TYPES["periods"][:3])), ["2020-09", "2020-10", "2020-11"]),
}


@pytest.mark.parametrize("kind", SAME_LABELS)
def test_a_label_is_the_same_in_every_container(kind):
    make, keys = SAME_LABELS[kind]
    columns = list(make())
    first, total = columns[0], lm.Accumulator(lm.confusion_matrix)
    for column in columns:
        assert list(lm.classification_report(column, first, output_dict=True))[:3] == keys, column
        assert lm.confusion_matrix(first, first[[0, 0, 2]], labels=column).tolist() == [
            [1, 0, 0],
            [1, 0, 0],
            [0, 0, 1],
        ]
        total.merge(pickle.loads(pickle.dumps(fed(lm.confusion_matrix, (column, column)))))
        lm.Accumulator(lm.confusion_matrix, labels=first).merge(
            lm.Accumulator("confusion_matrix", labels=column)
        )
    assert (total.compute() == len(columns) * np.eye(3)).all()


@pytest.mark.parametrize("kind", [kind for kind in TYPES if "enum" not in kind])
def test_clusters_come_back_as_they_were_given(kind):
    names = TYPES[kind][:3]
    for holder in HOLDERS:
        report = lm.silhouette_report(np.arange(6.0)[:, None], holder([name for name in names for _ in "ab"]))
        assert pd.Series(report.clusters).tolist() == [
            pd.Timestamp(name) if "date" in type(name).__name__ else name for name in names
        ]


@pytest.mark.parametrize(
    ("first", "second"),
    [("dates", "zoned times"), ("dates", "durations"), ("dates", "int enum"), ("periods", "intervals")],
)
def test_types_that_cannot_be_equal_are_not_compared(first, second):
    with pytest.raises(ValueError):
        lm.accuracy_score(TYPES[first], TYPES[second])
    with pytest.raises(ValueError):
        fed(lm.confusion_matrix, [TYPES[first]] * 2, [TYPES[second]] * 2)


@pytest.mark.parametrize("kind", ["timestamps", "zoned times", "durations", "intervals", "periods"])
def test_a_missing_one_is_located(kind):
    for column in columns_of(pd.Series([TYPES[kind][0], None, TYPES[kind][1]])):
        with pytest.raises(ValueError, match=r"labels_pred .* position 1"):
            lm.rand_score([0, 1, 2], column)


def test_far_dates_do_not_wrap_around():
    days = [np.datetime64("3000-01-01"), np.datetime64(1, "ns")]
    assert list(lm.classification_report(days, days, output_dict=True))[1] == "3000-01-01"


@pytest.mark.parametrize("function", [lm.roc_curve, lm.brier_score_loss, lm.calibration_curve, lm.f1_score])
@pytest.mark.parametrize("spelled", ["2020-01-02", STAMPS[1].value])
def test_a_positive_date_must_be_given_as_a_date(function, spelled):
    second = STAMPS[:2] if function is lm.f1_score else [0.2, 0.7]
    with pytest.raises(ValueError, match="pos_label"):
        function(STAMPS[:2], second, pos_label=spelled)


@pytest.mark.parametrize("width", [1, 15, 16, 17])
@pytest.mark.parametrize("last", ["b", "é", "š"])
def test_numpy_strings_of_any_width_and_alphabet(width, last, random):
    """The low byte of "š" is that of "a"."""
    names = np.array(["", "a" * width, "a" * (width - 1) + last, "c"])
    codes = np.r_[random.choice([0, 1, 3], 40_000), 2]
    report = lm.classification_report(names[codes], names[codes].tolist(), output_dict=True)
    assert [report[name]["support"] for name in names] == np.bincount(codes).tolist()
    assert report["accuracy"] == 1
