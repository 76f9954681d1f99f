//! Results as Python objects.

use numpy::{PyArray, PyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::evaluation::Value;
use crate::input::Label;
use crate::metrics::classification::{Counts, ReportRow};

pub type Object<'py> = PyResult<Bound<'py, PyAny>>;

pub fn value(py: Python<'_>, value: Value) -> Object<'_> {
    match value {
        Value::Number(number) => number.into_bound_py_any(py),
        Value::Each(numbers) => Ok(PyArray1::from_vec(py, numbers).into_any()),
        Value::None => Ok(py.None().into_bound(py)),
        Value::Fields(fields) => {
            let fields = fields.into_iter().map(|(_, field)| self::value(py, field));
            Ok(PyTuple::new(py, fields.collect::<PyResult<Vec<_>>>()?)?.into_any())
        }
        Value::Counts(counts) => Ok(match *counts {
            Counts::Whole(counts) => PyArray::from_owned_array(py, counts).into_any(),
            Counts::Real(sums) => PyArray::from_owned_array(py, sums).into_any(),
        }),
        Value::PairCounts(counts) => {
            match counts.as_flattened().iter().map(|&count| i64::try_from(count)).collect() {
                Ok(narrow) => Ok(PyArray::from_owned_array(
                    py,
                    ndarray::Array2::from_shape_vec((2, 2), narrow).expect("four counts"),
                )
                .into_any()),
                // Python integers hold the pairs of more than three billion samples.
                Err(_) => py.import("numpy")?.call_method1("array", (*counts, "object")),
            }
        }
        Value::Sparse(table) => Table(*table).into_bound_py_any(py),
        Value::Report(report) => Report(*report).into_bound_py_any(py),
    }
}

/// A contingency table, for the facade to present as its options say.
#[pyclass(frozen, module = "lodestar_metrics._core")]
pub struct Table(crate::metrics::agreement::SparseCounts);

#[pymethods]
impl Table {
    fn dense<'py>(&self, py: Python<'py>) -> Object<'py> {
        Ok(PyArray::from_owned_array(py, self.0.to_dense()?).into_any())
    }

    /// The arguments of scipy's compressed rows.
    fn compressed<'py>(&self, py: Python<'py>) -> Object<'py> {
        let Self(table) = self;
        let parts = (
            PyArray1::from_slice(py, &table.counts),
            PyArray1::from_slice(py, &table.columns),
            PyArray1::from_slice(py, &table.starts),
        );
        (parts, table.shape).into_bound_py_any(py)
    }
}

/// A classification report, for the facade to present as its options say.
#[pyclass(frozen, module = "lodestar_metrics._core")]
pub struct Report(crate::metrics::classification::Report);

#[pymethods]
impl Report {
    fn text(&self) -> String {
        self.0.to_string()
    }

    /// The name and the figures of each class, and of each average.
    fn rows<'py>(&self, py: Python<'py>) -> Object<'py> {
        let entry = |row: &ReportRow| {
            let figures = [
                ("precision", row.precision),
                ("recall", row.recall),
                ("f1-score", row.f1_score),
                ("support", row.support),
            ];
            (&row.name, pyo3::types::IntoPyDict::into_py_dict(figures, py)?).into_bound_py_any(py)
        };
        let accuracy = self.0.accuracy.map(|accuracy| ("accuracy", accuracy).into_bound_py_any(py));
        let averages =
            accuracy.into_iter().chain(self.0.averages.iter().map(entry)).collect::<PyResult<Vec<_>>>()?;
        (self.0.classes.iter().map(entry).collect::<PyResult<Vec<_>>>()?, averages).into_bound_py_any(py)
    }
}

/// Labels as an array of the type that they came in, with `None` for a missing one.
pub fn labels<'py, 'a>(
    py: Python<'py>,
    labels: impl Iterator<Item = Option<&'a Label>> + Clone,
) -> Object<'py> {
    let narrow = |label: Option<&Label>| {
        if let Label::Integer(integer) = *label? { i64::try_from(integer).ok() } else { None }
    };
    if let Some(integers) = labels.clone().map(narrow).collect() {
        return Ok(PyArray1::from_vec(py, integers).into_any());
    }
    let plain = |label: Option<&Label>| match label {
        None => Ok(py.None().into_bound(py)),
        Some(Label::Bool(flag)) => flag.into_bound_py_any(py),
        Some(Label::Integer(integer)) => integer.into_bound_py_any(py),
        Some(Label::Real(real)) => real.into_bound_py_any(py),
        Some(Label::Text(text)) => text.into_bound_py_any(py),
        Some(time @ (Label::Time(ticks) | Label::ZonedTime(ticks) | Label::Duration(ticks))) => {
            (time.kind(), *ticks).into_bound_py_any(py)
        }
        Some(label @ Label::Span(span)) => {
            (label.kind(), self::labels(py, span.ends().iter().map(Some).collect::<Vec<_>>().into_iter())?)
                .into_bound_py_any(py)
        }
    };
    py.import("lodestar_metrics._labels")?
        .call_method1("label_array", (labels.map(plain).collect::<PyResult<Vec<_>>>()?,))
}
