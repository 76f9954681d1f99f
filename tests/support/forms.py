"""The same values in every container, layout and dtype that holds them exactly."""

import tempfile
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "g", "O"]


def _read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def _mapped(array):
    with tempfile.TemporaryFile() as file:
        mapped = np.memmap(file, array.dtype, "w+", shape=array.shape)
    mapped[:] = array
    return mapped


def _packed(array):
    records = np.zeros(array.shape, [("pad", "u1"), ("field", array.dtype)])
    records["field"] = array
    return records["field"]


def _stepped(array):
    return np.repeat(np.repeat(array, 3, axis=0), 2, axis=-1)[::3][..., ::2]


def _pandas(array):
    return pd.Series(array, index=np.arange(len(array))[::-1]) if array.ndim == 1 else pd.DataFrame(array)


def _arrow(array):
    if array.ndim == 1:
        return pa.chunked_array([array[:3], array[3:]])
    return pa.table({str(index): column for index, column in enumerate(array.T)})


#: For any numpy array of numbers.
LAYOUTS = {
    "fortran": np.asfortranarray,
    "stepped": _stepped,
    "reversed": lambda array: np.flip(np.flip(array).copy()),
    "read-only": _read_only,
    "byte-swapped": lambda array: array.astype(array.dtype.newbyteorder()),
    "packed": _packed,
    "unmasked": np.ma.array,
}
CONTAINERS = {
    "list": np.ndarray.tolist,
    "tuple": lambda array: tuple(array.tolist()),
    "list of numpy items": list,
    "memory-mapped": _mapped,
    "column": lambda array: array.reshape(len(array), -1),
    "pandas": _pandas,
    "pandas frame": pd.DataFrame,
    "pandas nullable": lambda array: _pandas(array).convert_dtypes(),
    "pandas arrow": lambda array: _pandas(array).convert_dtypes(dtype_backend="pyarrow"),
    "pandas categorical": lambda array: _pandas(array).astype("category"),
    "polars": lambda array: pl.Series(array) if array.ndim == 1 else pl.DataFrame(array, orient="row"),
    "polars frame": lambda array: pl.DataFrame(array.reshape(len(array), -1), orient="row"),
    "pyarrow": _arrow,
    "pyarrow table": lambda array: _arrow(array.reshape(len(array), -1)),
}


def exact_dtypes(array):
    with np.errstate(all="ignore"):
        return [dtype for dtype in DTYPES if np.array_equal(array.astype(dtype), array)]


def _words(labels):
    return np.char.mod("é%03d", labels)


def _reversed_categories(labels):
    return ["unused", *np.unique(_words(labels))[::-1].tolist()]


#: New names for labels from 0, which keep their order.
RENAMINGS = {
    "spread": lambda labels: labels * 10**6 - 5,
    "whole floats": lambda labels: labels * 3.0 - 4,
    "huge floats": lambda labels: (labels + 1) * 2.0**70,
    "beyond 53 bits": lambda labels: labels + 2**62,
    "beyond 63 bits": lambda labels: labels.astype("u8") + np.uint64(2**63 - 1),
    "beyond 64 bits": lambda labels: [2**90 + int(label) for label in labels],
    "decimals": lambda labels: [Decimal(2**70 + int(label)) for label in labels],
    "UUIDs": lambda labels: [UUID(int=int(label) * 7) for label in labels],
    "dates": lambda labels: (labels * 20).astype("M8[D]").tolist(),
    "zoned times": lambda labels: pd.Series(pd.to_datetime(labels, unit="D", utc=True)),
    "strings": _words,
    "stepped strings": lambda labels: _stepped(_words(labels)),
    "byte-swapped strings": lambda labels: LAYOUTS["byte-swapped"](_words(labels)),
    "column of strings": lambda labels: _words(labels)[:, None],
    "bytes": lambda labels: np.char.encode(_words(labels), "latin-1"),
    "objects": lambda labels: _words(labels).astype(object),
    "list of strings": lambda labels: _words(labels).tolist(),
    "pandas strings": lambda labels: pd.Series(_words(labels), dtype="string"),
    "pandas index": lambda labels: pd.Index(_words(labels)),
    "pandas frame": lambda labels: pd.DataFrame({"label": _words(labels)}),
    "pandas categorical": lambda labels: pd.Categorical(_words(labels), _reversed_categories(labels)),
    "polars strings": lambda labels: pl.Series(_words(labels)),
    "polars categorical": lambda labels: pl.Series(_words(labels)).cast(pl.Categorical),
    "polars enum": lambda labels: pl.Series(_words(labels)).cast(pl.Enum(_reversed_categories(labels))),
    "pyarrow strings": lambda labels: _arrow(_words(labels)),
    "pyarrow dictionary": lambda labels: pa.array(_words(labels)).dictionary_encode(),
}
if hasattr(np.dtypes, "StringDType"):
    RENAMINGS["variable-width strings"] = lambda labels: _words(labels).astype(np.dtypes.StringDType())
