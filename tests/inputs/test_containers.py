"""Nulls, tensors, rows, wide integers and Arrow data, as each library holds them."""

import array
from collections import deque
from decimal import Decimal
from itertools import product

import lodestar_metrics as lm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import scipy.sparse
from batches import fed
from catalogue import LABEL_ARGUMENTS, graded, multilabel, multilabel_scores, probabilities, scores
from outcomes import assert_close, assert_same, each_kind, takes_weights, value


class Tensor:
    """Behaves as PyTorch's does: numpy cannot read it while it needs a gradient or holds bfloat16."""

    def __init__(self, values, dtype="torch.float64", requires_grad=True):
        self.values, self.dtype, self.requires_grad = np.asarray(values), dtype, requires_grad

    def detach(self):
        return Tensor(self.values, self.dtype, False)

    def cpu(self):
        return self

    def float(self):
        return Tensor(self.values.astype("f4"), "torch.float32", self.requires_grad)

    def __array__(self, dtype=None, copy=None):
        if self.requires_grad or "bfloat16" in self.dtype:
            raise TypeError("numpy cannot read this tensor")
        return self.values


class Stream:
    def __init__(self, data):
        self.__arrow_c_stream__ = data.__arrow_c_stream__


class Capsule:
    def __init__(self, data):
        self.__arrow_c_array__ = data.__arrow_c_array__


def table(values):
    return pa.table({f"c{at}": column for at, column in enumerate(values.reshape(len(values), -1).T)})


def sliced(values, kind=None):
    return pa.array([*values[-3:].tolist(), *values.tolist(), None], kind)[3:-1]


ANY_SHAPE = {
    "tensor": Tensor,
    "list of tensors": lambda values: list(map(Tensor, values)),
    "list of arrays": lambda values: list(map(np.array, values)),
    "tuple of arrays": lambda values: tuple(map(np.array, values)),
    "deque": lambda values: deque(values.tolist()),
    "column of objects": lambda values: pd.Series(list(values), dtype=object),
    "frame of objects": lambda values: pd.DataFrame(values).astype(object),
    "sparse pandas": lambda values: pd.DataFrame(values).astype(pd.SparseDtype(values.dtype, 0)),
    "polars lists": lambda values: pl.Series(values.tolist()),
    "polars arrays": pl.Series,
    "frame of polars arrays": lambda values: pl.Series(values).to_frame(),
    "polars struct": lambda values: pl.DataFrame(table(values)).to_struct(),
    "polars Int128": lambda values: pl.DataFrame(table(values)).cast({pl.Int64: pl.Int128}),
    "sliced": sliced,
    "chunk a row": lambda values: pa.chunked_array(
        [sliced(values)[at : at + 1] for at in range(len(values))]
    ),
    "sliced struct": lambda values: table(np.r_[values, values]).to_struct_array()[len(values) :],
    "stream": lambda values: Stream(table(values)),
    "reader": lambda values: table(values).to_reader(5),
    "capsule": lambda values: Capsule(sliced(values)),
    "capsule of a batch": lambda values: Capsule(table(values).to_batches()[0]),
    "run ends": lambda values: pa.table(
        [pc.run_end_encode(c) for c in table(values)], table(values).column_names
    ),
}
ROWS = {
    "series": pd.Series,
    "polars series": pl.Series,
    "arrow": pa.array,
    "tuple": tuple,
    "array.array": lambda row: array.array("d", row),
    "0-d tensors": lambda row: list(map(Tensor, row)),
}


@each_kind()
def test_every_metric_takes_every_container(record, data, variants, random):
    arguments, options = data(random, 20), variants[0]
    weights = random.integers(1, 4, 20) if takes_weights(record, options) else None
    weighted = lambda convert: {} if weights is None else {"sample_weight": convert(weights)}  # noqa: E731
    expected = value(record.function, *arguments, **options, **weighted(np.asarray))
    for name, convert in ANY_SHAPE.items():
        found = value(record.function, *map(convert, arguments), **options, **weighted(convert))
        assert_close(found, expected, name)
    for name, convert in ROWS.items():
        listed = [list(map(convert, part)) if part.ndim == 2 else part for part in arguments]
        assert_close(value(record.function, *listed, **options, **weighted(np.asarray)), expected, name)


def test_rows_of_mixed_types():
    rows = [range(3), (0, 1, 2), np.arange(3), pd.Series([0, 1, 2]), [0, np.float32(1), Decimal(2)]]
    assert lm.mean_absolute_error(rows, np.zeros((5, 3))) == 1
    with pytest.raises(ValueError, match="y_true is not rectangular"):
        lm.mean_absolute_error([range(3), range(2)], np.zeros((2, 3)))
    with pytest.raises(ValueError, match=r"y_true is not rectangular.* position 2"):
        lm.mean_absolute_error(pa.chunked_array([[[1, 2]], [[1, 2], [1]]]), np.zeros((3, 2)))


def test_bfloat16_keeps_its_precision():
    """The second row sums to 1 only as nearly as bfloat16 can, which is no cause for a warning."""
    odds = np.array([[0, 1], [0.30078125, 0.703125]])
    expected = -(np.log(2.0**-23) + np.log(0.703125)) / 2
    tensors = Tensor(odds, "torch.bfloat16"), [Tensor(row, "torch.bfloat16") for row in odds]
    assert [lm.log_loss([0, 1], each) for each in tensors] == pytest.approx([expected] * 2)
    narrow = odds.astype(pytest.importorskip("ml_dtypes").bfloat16)
    for each in narrow, list(narrow), list(map(list, narrow)):
        assert lm.log_loss([0, 1], each) == pytest.approx(expected)


HOLED = [1, 0, None, 1]
ARROW_TYPES = [pa.int8(), pa.uint64(), pa.float32(), pa.bool_(), pa.string(), pa.decimal128(22, 2)]


def holed_columns():
    for plain in (pa.array(HOLED).cast(kind) for kind in ARROW_TYPES):
        coded = plain.dictionary_encode()
        for column in plain, coded, plain.dictionary_encode(null_encoding="encode"):
            yield from (column, pa.chunked_array([column[:1], column[1:]]), Capsule(column))
            yield from (
                pa.concat_arrays([column, column])[4:],
                pd.Series(pd.arrays.ArrowExtensionArray(column)),
            )
        yield from (pl.Series(plain), pl.concat([pl.Series(plain[:3]), pl.Series(plain[3:])], rechunk=False))
    yield from (
        pd.Series(HOLED, dtype=dtype) for dtype in ("Int8", "UInt64", "Float32", "boolean", "category")
    )
    yield from (pd.Series(HOLED, dtype=dtype) for dtype in (object, "string", "Sparse[float]"))
    yield pd.Series(pd.arrays.SparseArray([1, 0, np.nan, 1], dtype=pd.SparseDtype(int, np.nan)))
    yield from (pl.Series(HOLED).cast(pl.String).cast(kind) for kind in (pl.Categorical, pl.Enum(["0", "1"])))
    yield from (pl.Series(HOLED, dtype=kind) for kind in (pl.Int128, pl.Object))
    yield from (pc.run_end_encode(pa.array(HOLED)), np.ma.array([1, 0, 0, 1], mask=[0, 0, 1, 0]))
    yield pa.StructArray.from_arrays([[1, 0, 0, 1]], ["a"], mask=pa.array([False, False, True, False]))


def test_a_null_is_never_a_number():
    whole = [1, 0, 0, 1]
    calls = {
        "y_true": lambda column: lm.mean_squared_error(column, whole),
        "y_score": lambda column: lm.roc_auc_score(whole, column),
        "labels_pred": lambda column: lm.rand_score(whole, column),
        "labels": lambda column: lm.silhouette_score(np.eye(4), column),
        "sample_weight": lambda column: lm.accuracy_score(whole, whole, sample_weight=column),
        "y_pred": lambda column: lm.Accumulator("r2_score").update(whole, column),
    }
    for column, (name, call) in product(holed_columns(), calls.items()):
        with pytest.raises(ValueError, match=f"{name} .* position 2"):
            call(column)


def test_a_null_in_a_frame_is_never_a_number():
    makers = {pd.Series: pd.DataFrame, pl.Series: pl.DataFrame, pa.Array: pa.table, pa.ChunkedArray: pa.table}
    frames = [
        make({"a": [1, 0, 0, 1], "b": column})
        for column, (kind, make) in product(holed_columns(), makers.items())
        if isinstance(column, kind)
    ]
    rows = [[1, each] for each in HOLED]
    frames += [
        pa.array(rows),
        pl.Series(rows, dtype=pl.Array(pl.Int8, 2)),
        pl.Series(rows, dtype=pl.List(pl.Int128)),
    ]
    for frame in frames:
        for function in lm.mean_absolute_error, lm.hamming_loss:
            with pytest.raises(ValueError, match=r"y_pred .* row 2, column 1"):
                function(np.ones((4, 2)), frame)
        with pytest.raises(ValueError, match=r"X .* row 2, column 1"):
            lm.davies_bouldin_score(frame, [0, 0, 1, 1])


def test_nulls_outside_a_slice_do_not_count():
    for column in holed_columns():
        if not isinstance(column, Capsule):
            assert lm.mean_absolute_error(column[:2], [1, 2]) == 1, column


def ranks_only(record, data):
    words = "auc", "roc_curve", "precision", "det_curve", "thresholds", "top_k", "dcg", "rank", "coverage"
    is_scored = data in (scores, probabilities, multilabel_scores, graded)
    needs_probabilities = (record.name, data) == ("roc_auc_score", probabilities)
    return is_scored and not needs_probabilities and any(word in record.name for word in words)


@each_kind(ranks_only)
def test_large_integer_scores_rank_exactly(record, data, variants, random):
    truth, reals = data(random, 30)
    small = np.unique(reals.round(2), return_inverse=True)[1].reshape(reals.shape) + 2
    # The last part of a curve is its thresholds.
    compared = lambda result: result[:-1] if isinstance(result, tuple) else result  # noqa: E731
    forms = [np.asarray, np.ndarray.tolist, list, pd.DataFrame, table, lambda values: values.astype(object)]
    forms += [
        lambda values: pd.DataFrame(values).convert_dtypes(),
        lambda values: pl.DataFrame(table(values)),
    ]
    forms += [lambda values: pd.DataFrame(values).astype("category"), pl.Series]
    forms += [lambda values: pl.DataFrame(table(values)).cast(pl.Int128)]
    for options, large in product(variants, [small + 2**60, small.astype("u8") + np.uint64(2**63)]):
        expected = compared(value(record.function, truth, small, **options))
        for at, convert in enumerate(forms):
            assert_same(compared(value(record.function, truth, convert(large), **options)), expected, at)
        batches = [(truth[rows], large[rows]) for rows in np.split(np.arange(30), 3)]
        assert_same(compared(value(fed(record.function, *batches, **options).compute)), expected)


@pytest.mark.parametrize("metric", [lm.accuracy_score, lambda *pair: lm.accuracy_score(*pair)])
def test_large_integer_scores_each_have_a_threshold(metric):
    found = lm.metric_at_thresholds([0, 0, 1, 1], 2**60 + np.arange(4), metric)[0]
    assert found.tolist() == [0.75, 1, 0.75, 0.5]


def reads_indicators(record, data):
    """The reciprocal rank reads grades, of which all but 0 are relevant."""
    return data in (multilabel, multilabel_scores) and record.name != "mean_reciprocal_rank"


@each_kind(reads_indicators)
def test_indicators_of_other_values(record, data, variants, random):
    truth, second = data(random, 20)
    forms = [lambda flags: (255 * flags).astype("u1"), lambda flags: 2 * flags - 1]
    forms += [lambda flags: pd.DataFrame(255.0 * flags), lambda flags: table(2 * flags - 1)]
    forms += [lambda flags: scipy.sparse.csr_array(255 * flags)] if data is multilabel else []
    for options, convert in product(variants, forms):
        pair = convert(truth), convert(second) if data is multilabel else second
        expected = value(record.function, truth, second, **options)
        assert_same(value(record.function, *pair, **options), expected, forms.index(convert))
        assert_same(value(fed(record.function, pair, **options).compute), expected)


@pytest.mark.parametrize(
    "function", [lm.log_loss, lm.brier_score_loss, lm.d2_log_loss_score, lm.d2_brier_score]
)
def test_one_hot_truth_of_other_values(function, random):
    truth, odds = probabilities(random, 20)
    for one_hot in 255 * np.eye(4)[truth], 2 * np.eye(4)[truth] - 1:
        assert function(one_hot, odds) == pytest.approx(function(truth, odds))


@each_kind()
def test_columns_of_numerals(record, data, variants, random):
    arguments, options = data(random, 20), variants[0]
    expected = value(record.function, *arguments, **options)
    forms = [np.asarray, np.ndarray.tolist, pd.DataFrame, table, lambda text: pl.DataFrame(table(text))]
    for convert in [*forms, lambda text: text.astype(object), lambda text: text.astype("S")]:
        spelled = [
            part if at in LABEL_ARGUMENTS.get(data, ()) else convert(part.astype(str))
            for at, part in enumerate(arguments)
        ]
        assert_close(value(record.function, *spelled, **options), expected)


def test_text_that_is_no_numeral_is_named():
    with pytest.raises(ValueError, match=r"y_true must hold numbers.*'n/a' at position 1"):
        lm.mean_squared_error(pd.Series(["1", "n/a"]), [1, 2])


@pytest.mark.parametrize("ordered", [False, True])
def test_few_rows_of_many_categories(ordered, random):
    names, codes = np.char.add("id", np.arange(3000).astype(str)), random.integers(2990, 3000, (2, 40))
    expected = lm.confusion_matrix(*names[codes])
    columns = [pd.Categorical.from_codes(each, names, ordered) for each in codes]
    for convert in pd.Series, pa.array, lambda column: pl.Series(pa.array(column)):
        assert (lm.confusion_matrix(*map(convert, columns)) == expected).all()


def test_messages_name_the_cause():
    for scalar in np.array(1.0), Tensor(1.0), np.float32(1):
        with pytest.raises(lm.InvalidParameterError, match=r"y_true .* 0-d array"):
            lm.Accumulator(lm.r2_score).update(scalar, scalar)
    for logits in np.array([[0.3, -1.2], [2.5, 0.1]]), [0.3, -1.2]:
        for function in lm.accuracy_score, lm.f1_score, lm.confusion_matrix:
            with pytest.raises(ValueError, match=r"y_pred.*(argmax|threshold)"):
                function([0, 1], logits)


@pytest.mark.parametrize("names", [[10, 20], np.array([10, 20]), range(10, 30, 10), pd.Series([10, 20])])
def test_integer_target_names_stay_keys(names):
    options = {"target_names": names, "output_dict": True}
    report = lm.classification_report([0, 1], [0, 1], **options)
    assert list(report)[:2] == [10, 20]
    assert fed(lm.classification_report, ([0, 1], [0, 1]), **options).compute() == report


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_float32_beside_wide_integers_is_read_as_float64(frame):
    distances = lm.pairwise_distances(frame({"share": np.float32([0.5, 0.5]), "id": [0, 2**24 + 1]}))
    assert distances[0].tolist() == [0, 2**24 + 1]


def test_groups_are_refused_by_name():
    groups = pd.DataFrame({"label": [0, 1, 1], "site": [1, 1, 2]}).groupby("site").label
    with pytest.raises(ValueError, match="y_pred is a SeriesGroupBy, which is not one array"):
        lm.accuracy_score([0, 1, 1], groups)
