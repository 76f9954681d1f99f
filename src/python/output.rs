//! Results as Python objects.

use ndarray::{Array2, Dimension};
use numpy::{PyArray, PyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::input::Label;
use crate::metrics::agreement::SparseCounts;
use crate::metrics::classification::{Counts, Report, ReportRow};
use crate::metrics::score::Score;
use crate::python::host::run;
use crate::python::input::arrays::converters;

pub type Object<'py> = PyResult<Bound<'py, PyAny>>;

pub trait Output: Send {
    fn into_python(self, py: Python<'_>) -> Object<'_>;
}

impl Output for f64 {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        self.into_bound_py_any(py)
    }
}

impl Output for Vec<f64> {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        Ok(PyArray1::from_vec(py, self).into_any())
    }
}

impl Output for Score {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        match self {
            Self::One(value) => value.into_python(py),
            Self::Each(values) => values.into_python(py),
        }
    }
}

impl Output for Label {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        match self {
            Self::Bool(flag) => flag.into_bound_py_any(py),
            Self::Integer(integer) => integer.into_bound_py_any(py),
            Self::Real(real) => real.into_bound_py_any(py),
            Self::Text(text) => text.into_bound_py_any(py),
        }
    }
}

impl Output for Vec<Label> {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        let labels = self.into_iter().map(|label| label.into_python(py)).collect::<PyResult<Vec<_>>>()?;
        converters(py)?.call_method1("label_array", (labels,))
    }
}

impl<T: Output> Output for Option<T> {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        self.map_or_else(|| Ok(py.None().into_bound(py)), |value| value.into_python(py))
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*)),*) => {$(
        impl<$($type: Output),*> Output for ($($type,)*) {
            fn into_python(self, py: Python<'_>) -> Object<'_> {
                ($(self.$index.into_python(py)?,)*).into_bound_py_any(py)
            }
        }
    )*};
}

tuples!((A 0, B 1), (A 0, B 1, C 2), (A 0, B 1, C 2, D 3));

impl<const N: usize> Output for [Vec<f64>; N] {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        Ok(PyTuple::new(py, self.map(|column| PyArray1::from_vec(py, column)))?.into_any())
    }
}

impl<D: Dimension> Output for Counts<D> {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        Ok(match self {
            Self::Whole(counts) => PyArray::from_owned_array(py, counts).into_any(),
            Self::Real(sums) => PyArray::from_owned_array(py, sums).into_any(),
        })
    }
}

impl Output for [[u128; 2]; 2] {
    /// Python integers hold the pairs of more than three billion samples.
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        if self.as_flattened().iter().all(|&count| i64::try_from(count).is_ok()) {
            return Counts::Whole(Array2::from_shape_fn((2, 2), |(row, column)| self[row][column] as i64))
                .into_python(py);
        }
        py.import("numpy")?.call_method1("array", (self, "object"))
    }
}

impl Output for Report {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        self.to_string().into_bound_py_any(py)
    }
}

pub fn report_as_dict(report: Report, py: Python<'_>) -> Object<'_> {
    let dict = PyDict::new(py);
    let add = |row: &ReportRow| {
        let entry = PyDict::new(py);
        let values = row.scores.into_iter().chain([row.support]);
        ["precision", "recall", "f1-score", "support"]
            .into_iter()
            .zip(values)
            .try_for_each(|(key, value)| entry.set_item(key, value))?;
        dict.set_item(&row.name, entry)
    };
    report.classes.iter().try_for_each(add)?;
    report.accuracy.map(|accuracy| dict.set_item("accuracy", accuracy)).transpose()?;
    report.averages.iter().try_for_each(add)?;
    Ok(dict.into_any())
}

/// Counts as a sparse matrix, or as a dense one plus `eps`.
pub fn contingency_matrix<'py>(
    counts: SparseCounts,
    eps: Option<f64>,
    sparse: bool,
    dtype: &Bound<'py, PyAny>,
) -> Object<'py> {
    let py = dtype.py();
    if sparse {
        let parts = (
            PyArray1::from_vec(py, counts.counts),
            PyArray1::from_vec(py, counts.columns),
            PyArray1::from_vec(py, counts.starts),
        );
        return converters(py)?.call_method1("sparse_rows", (parts, counts.shape, dtype));
    }
    let dense = Counts::Whole(run(py, counts.counts.len(), || counts.to_dense())?).into_python(py)?;
    let dense = dense.call_method1("astype", (dtype, "K", "unsafe", true, false))?;
    eps.map_or(Ok(dense.clone()), |eps| dense.add(eps))
}
