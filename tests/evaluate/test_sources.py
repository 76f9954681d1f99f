"""Every kind of input gives what arrays in memory give, intervals included."""

from functools import partial

import dask.dataframe as dd
import lodestar_metrics as lm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from outcomes import value
from pyarrow import parquet


def frame(rows):
    """Sorted, so that classes and slices arrive late in a stream."""
    random = np.random.default_rng(0)
    grade = np.sort(random.integers(3, size=rows))[::-1]
    amount = grade + random.normal(size=rows)
    odds = np.exp(np.eye(3)[grade] + random.normal(size=(rows, 3)))
    names = np.array(["ant", "bee", "cat"])
    return pd.DataFrame(
        {
            "amount": amount,
            "old": amount + random.normal(size=rows),
            "new": amount + 0.9 * random.normal(size=rows),
            "gappy": np.where(random.random(rows) < 0.1, np.nan, amount + random.normal(size=rows)),
            "animal": names[grade],
            "guess": names[odds.argmax(axis=1)],
            "is_ant": grade == 0,
            **dict(zip(names.tolist(), (odds / odds.sum(axis=1, keepdims=True)).T, strict=True)),
            "site": np.array(["west", "east", None])[random.integers(1 + 3 * np.arange(rows) // rows)],
            "shift": random.integers(2, size=rows),
            "day": random.integers(40, size=rows),
            "weight": random.random(rows),
        }
    )


class CapsuleOnly:
    def __init__(self, table):
        self.reader = table.to_reader(max_chunksize=len(table) // 7)

    def __arrow_c_stream__(self, requested_schema=None):
        return self.reader.__arrow_c_stream__(requested_schema)


def parquet_batches(data, folder):
    parquet.write_table(pa.table(data), folder / "rows.parquet")
    file = parquet.ParquetFile(folder / "rows.parquet")
    return pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches(len(data) // 5))


def with_empty_batches(data, _):
    table = pa.table(data)
    first, *others = table.to_batches(len(data) // 3)
    return pa.RecordBatchReader.from_batches(
        table.schema, [first[:0], first[:1], first[1:], first[:0], *others]
    )


SOURCES = {
    "pandas": lambda data, _: data,
    "polars": lambda data, _: pl.from_pandas(data),
    "lazy polars": lambda data, _: pl.from_pandas(data).lazy(),
    "pyarrow": lambda data, _: pa.table(data),
    "parquet": parquet_batches,
    "empty batches": with_empty_batches,
    "duckdb": lambda data, _: pytest.importorskip("duckdb").from_arrow(pa.table(data)),
    "capsule": lambda data, _: CapsuleOnly(pa.table(data)),
    "dask": lambda data, _: dd.from_pandas(data, npartitions=4),
}
#: The arguments that name columns, and the others.
CALLS = {
    "values": (
        {"y_true": "amount", "y_pred": {"old": "old", "new": "new"}, "by": "site", "sample_weight": "weight"},
        {"metrics": ["r2_score", "mean_absolute_error", "median_absolute_error"], "baseline": "old"},
    ),
    "labels": (
        {"y_true": "animal", "y_pred": {"model": "guess"}, "by": {"site": "site", "shift": "shift"}},
        {"metrics": ["accuracy_score", partial(lm.f1_score, average=None), "adjusted_rand_score"]},
    ),
    "scores": (
        {"y_true": "is_ant", "y_score": {"model": "ant"}, "by": "shift", "resample_by": "day"},
        {"metrics": ["roc_auc_score", "log_loss", "average_precision_score"]},
    ),
    "columns of scores": (
        {"y_true": "animal", "y_score": ["ant", "bee", "cat"], "by": "site"},
        {"metrics": ["log_loss", "top_k_accuracy_score", "brier_score_loss"]},
    ),
    "omitted rows": (
        {"y_true": "amount", "y_pred": {"old": "old", "gappy": "gappy"}, "by": "shift"},
        {"metrics": ["root_mean_squared_error"], "missing": "omit", "baseline": "old"},
    ),
}


def arrays(data, names):
    if isinstance(names, dict):
        return {name: arrays(data, each) for name, each in names.items()}
    return data[names].to_numpy()


def assert_same_table(found, expected):
    assert len(found.columns) == len(expected.columns)
    for ours, theirs in zip(found.columns, expected.columns, strict=True):
        if expected[theirs].dtype.kind == "f":
            assert_allclose(found[ours], expected[theirs], 1e-6, 1e-12, err_msg=ours)
        else:
            assert_array_equal(found[ours], expected[theirs], err_msg=ours)


@pytest.mark.parametrize("rows", [600, 20_000])
@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("source", SOURCES)
def test_a_source_gives_the_result_of_arrays(source, call, rows, tmp_path):
    data, (columns, options) = frame(rows), CALLS[call]
    evaluate = partial(value, lm.evaluate, n_resamples=48, **options)
    expected = evaluate(**arrays(data, columns))
    found = evaluate(**columns, data=SOURCES[source](data, tmp_path))
    assert np.isfinite(expected.overall["low"]).all()
    assert_same_table(found, expected)
    assert_same_table(found.overall, expected.overall)
    if "baseline" in options:
        assert_same_table(found.differences, expected.differences)
        assert_same_table(found.overall.differences, expected.overall.differences)


@pytest.mark.parametrize("source", SOURCES)
def test_an_unknown_column_is_named(source, tmp_path):
    with pytest.raises((KeyError, ValueError), match="nwe"):
        lm.evaluate("amount", "nwe", data=SOURCES[source](frame(60), tmp_path), metrics=["r2_score"])


@pytest.mark.parametrize("source", SOURCES)
def test_a_missing_prediction_is_refused_unless_omitted(source, tmp_path):
    with pytest.raises(ValueError, match=r"NaN|missing"):
        lm.evaluate("amount", "gappy", data=SOURCES[source](frame(60), tmp_path), metrics=["r2_score"])


@pytest.mark.parametrize("source", SOURCES)
def test_a_callable_sees_the_same_rows_and_resamples(source, tmp_path):
    metrics = {
        "ours": "mean_absolute_error",
        "own": lambda truth, prediction: np.abs(truth - prediction).mean(),
    }
    data = SOURCES[source](frame(300), tmp_path)
    result = lm.evaluate("amount", "old", data=data, metrics=metrics, by="shift", n_resamples=48)
    for column in ("value", "low", "high"):
        assert_allclose(result[column][::2], result[column][1::2], 1e-7)


@pytest.mark.parametrize("source", [name for name in SOURCES if name != "duckdb"])
def test_categorical_keys_keep_their_order(source, tmp_path):
    data = frame(300)
    data["site"] = pd.Categorical(data["site"], ["west", "unused", "east"], ordered=True)
    data = SOURCES[source](data, tmp_path)
    if "polars" in source:
        data = data.with_columns(pl.col("site").cast(pl.String).cast(pl.Enum(["west", "unused", "east"])))
    result = lm.evaluate("amount", "old", data=data, metrics=["r2_score"], by="site")
    assert result["site"].tolist() == ["west", "east", None]


def test_a_stream_that_fails_raises_its_error():
    table = pa.table(frame(60))

    def batches():
        yield from table.to_batches()
        raise OSError("the disk is gone")

    stream = pa.RecordBatchReader.from_batches(table.schema, batches())
    with pytest.raises(Exception, match="the disk is gone"):
        lm.evaluate("amount", "old", data=stream, metrics=["r2_score"])


def test_a_bad_argument_is_refused_before_a_stream_is_read():
    table = pa.table(frame(60))
    stream = table.to_reader()
    with pytest.raises(ValueError, match="baseline"):
        lm.evaluate("amount", {"a": "old", "b": "new"}, data=stream, metrics=["r2_score"], baseline="c")
    assert stream.read_all().num_rows == 60
