"""Rows of a Dask frame come as `.compute()` gives them, and pair with the right rows of anything else."""

import dask
import dask.array as da
import dask.dataframe as dd
import lodestar_metrics as lm
import numpy as np
import pandas as pd
import pytest
from dask.dataframe.io.parquet.arrow import ArrowDatasetEngine
from distributed import Client, LocalCluster
from lodestar_metrics._dask.rows import by_block, by_row
from numpy.testing import assert_allclose, assert_array_equal

KEYS = pd.DataFrame({"key": np.arange(50), "extra": np.arange(50.0)})
REPEATABLE = {
    "plain": lambda frame: frame,
    "filter": lambda frame: frame[frame.key > 9],
    "groupby": lambda frame: frame.groupby("key").mean(),
    "set_index": lambda frame: frame.set_index("id"),
    "sort": lambda frame: frame.sort_values("id"),
    "task_shuffle": lambda frame: frame.shuffle("key", shuffle_method="tasks"),
}
UNREPEATABLE = {
    "shuffle": lambda frame: frame.shuffle("key"),
    "merge": lambda frame: frame.merge(dd.from_pandas(KEYS, npartitions=3), on="key", broadcast=False),
    "tied_index": lambda frame: frame.set_index("key"),
}
STEPS = REPEATABLE | UNREPEATABLE
FORMS = {
    "array": lambda column: column.to_dask_array(),
    "sized_array": lambda column: column.to_dask_array().compute_chunk_sizes(),
    "computed": lambda column: column.compute(),
    "numpy": lambda column: column.compute().to_numpy(),
    "persisted": lambda column: column.persist(),
}


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """`t` equals `p`. One column is read three files at a time, and five columns two at a time."""
    random, path = np.random.default_rng(0), tmp_path_factory.mktemp("wide")
    frame = pd.DataFrame(random.normal(size=(360, 5)), columns=list("tabcd"))
    frame = frame.assign(p=frame.t, key=random.integers(50, size=360), id=random.permutation(360), e=0.0)
    frame.index += 1000
    dd.from_pandas(frame, npartitions=9).to_parquet(path)
    return dd.read_parquet(path)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("step", REPEATABLE)
def test_a_column_beside_another_form_of_its_sibling(step, form, wide):
    frame = STEPS[step](wide)
    assert lm.max_error(frame.t, FORMS[form](frame.p)) == 0


@pytest.mark.parametrize("step", STEPS)
def test_siblings_and_their_arrays(step, wide):
    frame = STEPS[step](wide)
    assert lm.max_error(frame.t, frame.p) == 0
    assert lm.max_error(frame.t * 2, frame.p + frame.t) == 0
    if step != "tied_index":  # Dask draws other partition boundaries for each array.
        assert lm.max_error(frame.p.values, frame.t) == 0
        assert lm.max_error(frame.t.values, frame.p.values) == 0


def test_a_random_step_runs_once_for_columns_of_different_plans(wide):
    frame = wide.map_partitions(lambda part: part.sample(frac=1))
    assert lm.max_error(frame.t, frame.p.ffill()) == 0
    assert lm.max_error(frame.t, frame.p.repartition(npartitions=2)) == 0


@pytest.mark.parametrize("step", ["groupby", "shuffle"])
@pytest.mark.parametrize("method", ["compute", "persist"])
def test_an_index_pairs_rows_whose_order_dask_chose(step, method, wide):
    frame = STEPS[step](wide)
    other = getattr(frame, method)().p
    assert lm.max_error(frame.t, other) + lm.max_error(other, frame.t) < 1e-14


def test_an_index_is_ignored_where_the_order_is_the_users():
    column = pd.Series([1.0, 2, 3, 4], index=pd.Index([5, 6, 7, 8], name="id"))
    assert lm.max_error(dd.from_pandas(column, npartitions=1), column[::-1]) == 3


@pytest.mark.parametrize(
    ("step", "form"),
    [("shuffle", "numpy"), ("merge", "computed"), ("merge", "persisted"), ("tied_index", "computed")],
)
def test_an_order_that_changes_between_runs_is_refused(step, form, wide):
    frame = STEPS[step](wide)
    with pytest.raises(ValueError, match="y_true and y_pred: Dask's disk shuffle"):
        lm.max_error(frame.t, FORMS[form](frame.p))


def test_groups_with_other_keys_are_refused(wide):
    means = wide.groupby("key").mean()
    with pytest.raises(ValueError, match=r"different values of the index \['key'\]"):
        lm.max_error(means.t, means.p.compute().rename(lambda key: key + 1))


@pytest.mark.parametrize("step", ["groupby", "task_shuffle", "sort"])
def test_results_for_each_row_follow_the_first_argument(step, wide):
    frame = STEPS[step](wide)
    first, second = frame[["t", "a"]] > 0, frame[["b", "c"]] > frame.d.mean()
    local = first.compute()
    assert_array_equal(
        lm.multilabel_confusion_matrix(first, second, samplewise=True),
        lm.multilabel_confusion_matrix(local, second.compute().loc[local.index], samplewise=True),
    )


@pytest.mark.parametrize("step", ["groupby", "task_shuffle", "sort"])
def test_silhouettes_follow_x(step, wide):
    frame = STEPS[step](wide)
    X, labels = frame[["t"]], frame.p + frame.a + frame.b + frame.c > 0
    local = X.compute()
    known = labels.compute().loc[local.index]
    for given in (labels, known, known.to_numpy()):
        assert_allclose(lm.silhouette_samples(X, given), lm.silhouette_samples(local, known), atol=1e-12)


@pytest.mark.parametrize("step", ["plain", "filter", "groupby", "shuffle", "merge"])
def test_siblings_read_each_file_once_and_only_their_columns(step, wide, monkeypatch):
    frame, read, seen = STEPS[step](wide), ArrowDatasetEngine.read_partition, []

    def spy(fs, pieces, columns, *arguments, **options):
        seen.append(set(columns))
        return read(fs, pieces, columns, *arguments, **options)

    monkeypatch.setattr(ArrowDatasetEngine, "read_partition", spy)
    assert lm.r2_score(frame.t, frame.p, sample_weight=frame.a.abs()) == 1
    assert len(seen) == 9
    assert set().union(*seen) <= {"t", "p", "a", "key", "__null_dask_index__"}


def test_any_number_of_columns(wide):
    frame = wide.shuffle("key")
    columns = [frame.t, None, frame.a, frame.key, frame[["b", "c"]], frame.p]
    for batches in (by_block(columns), by_row(columns, list("uvwxyz"))):
        pieces = dask.compute(*(batch.pieces for batch in batches), optimize_graph=False)
        assert sum(len(each[0]) for each in pieces) == 360
        assert all(each[1] is None and (each[0] == each[5]).all() for each in pieces)


@pytest.mark.parametrize("declared", [(3, 5), (4, 3), (4, 0)])
@pytest.mark.parametrize("score", [lm.r2_score, lm.silhouette_score, lm.davies_bouldin_score])
def test_misdeclared_chunks(declared, score):
    array = da.arange(8.0, chunks=4)[:, None].map_blocks(lambda block: block, chunks=(declared, (1,)))
    with pytest.raises(ValueError, match="has 4 rows, but its chunks declare"):
        score(array, np.arange(sum(declared)) % 2)


def test_a_cluster_shuffles_repeatably(wide):
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**settings) as cluster, Client(cluster):
        for step in ("groupby", "shuffle", "merge"):
            frame = STEPS[step](wide)
            assert lm.max_error(frame.t, frame.p) == 0
            for form in ("array", "numpy", "persisted"):
                assert lm.max_error(frame.t, FORMS[form](frame.p)) == 0
