//! Results as Python objects.

use std::fmt::{self, Write};

use numpy::{PyArray, PyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::evaluation::Value;
use crate::input::Label;
use crate::metrics::classification::{Counts, ReportRow};
use crate::numeric::{check_room, collected};
use crate::python::host::run;
use crate::runtime::checkpoint;
use crate::runtime::error::Error;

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

fn copied<'py, T: numpy::Element + Copy>(py: Python<'py>, values: &[T]) -> Object<'py> {
    Ok(PyArray1::from_vec(py, collected(values.len(), values.iter().copied())?).into_any())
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
        let parts = (copied(py, &table.counts)?, copied(py, &table.columns)?, copied(py, &table.starts)?);
        (parts, table.shape).into_bound_py_any(py)
    }
}

/// Text whose writing can be interrupted.
#[derive(Default)]
struct HeardText(String);

impl Write for HeardText {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        if self.0.len() >> 16 != (self.0.len() + part.len()) >> 16 {
            checkpoint().map_err(|_| fmt::Error)?;
        }
        self.0.write_str(part)
    }
}

/// A classification report, for the facade to present as its options say.
#[pyclass(frozen, module = "lodestar_metrics._core")]
pub struct Report(crate::metrics::classification::Report);

#[pymethods]
impl Report {
    fn text<'py>(&self, py: Python<'py>) -> Object<'py> {
        // The text doubles as it grows, and is then copied.
        let widest = self.0.classes.iter().map(|row| row.name.len()).max().unwrap_or(0);
        check_room(self.0.classes.len(), 3 * (widest + 64))?;
        let text = run(py, self.0.classes.len(), || {
            let mut text = HeardText::default();
            write!(text, "{}", self.0).map(|()| text.0).map_err(|_| Error::Interrupted)
        })?;
        Ok(PyString::from_bytes(py, text.as_bytes())?.into_any())
    }

    /// The name and the figures of each class, and of each average.
    fn rows<'py>(&self, py: Python<'py>) -> Object<'py> {
        // pyo3 panics if Python cannot allocate a number or a string.
        check_room(self.0.classes.len(), 1024)?;
        let entry = |row: &ReportRow| {
            py.check_signals()?;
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
    let count = labels.clone().count();
    if labels.clone().all(|label| narrow(label).is_some()) {
        return Ok(PyArray1::from_vec(py, collected(count, labels.filter_map(narrow))?).into_any());
    }
    check_room(count, 128)?;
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
    py.import("lodestar_metrics._labels")?.call_method1(
        "label_array",
        (labels.map(|label| py.check_signals().and_then(|()| plain(label))).collect::<PyResult<Vec<_>>>()?,),
    )
}
