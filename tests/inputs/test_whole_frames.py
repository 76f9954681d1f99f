"""A frame or a categorical that is converted whole gives what its parts give one by one."""

import lodestar_metrics as lm
import numpy as np
import pandas as pd
import polars as pl
import pytest


@pytest.mark.parametrize(
    "dtypes", [("i8", "f8"), ("f4", "i2"), ("Int64", "Float64"), ("?", "u1"), ("category", "f8")]
)
def test_a_short_frame_of_several_dtypes(dtypes, random):
    values, guess = random.integers(2, size=(30, 6)), random.random((30, 6))
    frame = pd.DataFrame(values).astype({column: dtypes[column % 2] for column in range(6)})
    assert lm.r2_score(frame, guess) == pytest.approx(lm.r2_score(values, guess), 1e-14)
    assert lm.roc_auc_score(frame, guess) == lm.roc_auc_score(values, guess)


def test_a_null_among_several_dtypes_is_named():
    frame = pd.DataFrame({"a": [1.0, 2.0], "b": pd.array([1, None], "Int64")})
    with pytest.raises(ValueError, match="missing value at row 1, column 1"):
        lm.r2_score(frame, np.ones((2, 2)))


def test_large_integers_beside_floats_do_not_tie():
    scores = pd.DataFrame({"a": [2**60, 2**60 + 1], "b": [0.25, 0.5]})
    assert lm.roc_auc_score([[0, 0], [1, 1]], scores) == 1


def test_a_wide_frame_with_one_column_of_another_kind(random):
    values = random.random((3, 2_500))
    frame = pd.DataFrame(values.copy())
    frame[7] = frame[7].astype(str)
    np.testing.assert_array_equal(
        lm.pairwise_distances(frame), lm.pairwise_distances(np.asfortranarray(values))
    )
    with pytest.raises(ValueError, match="different order"):
        lm.pairwise_distances(frame, frame.iloc[:, ::-1])


@pytest.mark.parametrize("step", [1, -1])
def test_many_numbers_as_categories(step, random):
    values = random.permutation(600) % 300 * 2.0
    column = pd.Series(pd.Categorical(values, np.unique(values)[::step]))
    assert lm.mean_squared_error(column, values + 1) == 1
    assert lm.accuracy_score(column, values) == 1
    report = lm.silhouette_report(random.random((600, 2)), column)
    np.testing.assert_array_equal(report.clusters, column.cat.categories)
    column[9] = np.nan
    for metric in lm.mean_squared_error, lm.accuracy_score:
        with pytest.raises(ValueError, match="missing value at position 9"):
            metric(column, values)


@pytest.mark.parametrize("dtype", [pl.Int16, pl.Float32])
def test_a_short_and_wide_polars_frame(dtype, random):
    values = random.integers(9, size=(3, 40))
    frame = pl.DataFrame(values).cast(dtype)
    assert lm.mean_absolute_error(frame, values + 2) == 2
    with pytest.raises(ValueError, match="different order"):
        lm.mean_absolute_error(frame, frame[:, ::-1])
    frame[1, 5] = None
    with pytest.raises(ValueError, match="missing value at row 1, column 5"):
        lm.mean_absolute_error(frame, values)


@pytest.mark.parametrize("rows", [30, 30_000])
def test_a_frame_is_read_alike_however_pandas_stores_it(rows, random):
    values, guess = random.random((2, rows, 3))
    apart = pd.concat([pd.Series(column) for column in values.T], axis=1)
    for frame in pd.DataFrame(values), apart, pd.DataFrame(values[:, ::-1], columns=[2, 1, 0])[[0, 1, 2]]:
        found = lm.r2_score(frame, guess, multioutput="raw_values")
        np.testing.assert_allclose(found, lm.r2_score(values, guess, multioutput="raw_values"), 1e-13)


def test_pandas_data_on_a_memory_map(tmp_path):
    """That is how joblib hands large data to its workers."""
    np.save(tmp_path / "y.npy", [1.0, 2.0, 3.0])
    mapped = np.load(tmp_path / "y.npy", mmap_mode="r")
    columns = pd.Series(mapped, copy=False), pd.Index(mapped, copy=False)
    for column in *columns, pd.DataFrame(mapped[:, None], copy=False):
        assert lm.max_error(column, [1, 2, 5]) == 2
    assert lm.mean_absolute_error(pd.DataFrame(mapped[None], copy=False), [[1, 2, 6]]) == 1
