//! Results as Python objects.

use ndarray::arr2;
use numpy::{Element, IntoPyArray, PyArray, PyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyString, PyTuple};

use crate::evaluation::Value;
use crate::input::Label;
use crate::metrics::agreement::SparseCounts;
use crate::metrics::classification::{Counts, ReportRow};
use crate::numeric::{check_room, collected};
use crate::python::host::run;

pub type Any<'py> = Bound<'py, PyAny>;
pub type Object<'py> = PyResult<Any<'py>>;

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
        // Python integers hold the pairs of more than three billion samples.
        Value::PairCounts(counts) if counts.as_flattened().iter().any(|&count| count > i64::MAX as u128) => {
            py.import("numpy")?.call_method1("array", (*counts, "object"))
        }
        Value::PairCounts(counts) => {
            Ok(arr2(&*counts).mapv(|count| count as i64).into_pyarray(py).into_any())
        }
        Value::Sparse(table) => Table(*table).into_bound_py_any(py),
        Value::Report(report) => Report(*report).into_bound_py_any(py),
    }
}

pub fn array<T: Element>(py: Python<'_>, values: impl ExactSizeIterator<Item = T>) -> Object<'_> {
    Ok(PyArray1::from_vec(py, collected(values.len(), values)?).into_any())
}

/// A contingency table, for the facade to present as its options say.
#[pyclass(frozen, module = "lodestar_metrics._core")]
pub struct Table(SparseCounts);

#[pymethods]
impl Table {
    fn dense<'py>(&self, py: Python<'py>) -> Object<'py> {
        Ok(PyArray::from_owned_array(py, self.0.to_dense()?).into_any())
    }

    /// The arguments of scipy's compressed rows.
    fn compressed<'py>(&self, py: Python<'py>) -> Object<'py> {
        let SparseCounts { counts, columns, starts, shape } = &self.0;
        let indices = (array(py, columns.iter().copied())?, array(py, starts.iter().copied())?);
        ((array(py, counts.iter().copied())?, indices.0, indices.1), shape).into_bound_py_any(py)
    }
}

/// A classification report, for the facade to present as its options say.
#[pyclass(frozen, module = "lodestar_metrics._core")]
pub struct Report(crate::metrics::classification::Report);

#[pymethods]
impl Report {
    fn text<'py>(&self, py: Python<'py>) -> Object<'py> {
        let text = run(py, self.0.classes.len(), || self.0.try_to_string())?;
        Ok(PyString::from_bytes(py, text.as_bytes())?.into_any())
    }

    /// The figures of each class and average, under its name. Classes take their `keys` instead, if there are any.
    fn dict<'py>(&self, py: Python<'py>, keys: Option<Any<'py>>) -> Object<'py> {
        // pyo3 panics if Python cannot allocate a number or a string.
        check_room(self.0.classes.len(), 1024)?;
        let (rows, headings) =
            (PyDict::new(py), ReportRow::HEADINGS.map(|heading| PyString::intern(py, heading)));
        let figures =
            |row: &ReportRow| py.check_signals().and(headings.iter().zip(row.figures()).into_py_dict(py));
        let mut keys = keys.map(|keys| keys.try_iter()).transpose()?.into_iter().flatten();
        for row in &self.0.classes {
            rows.set_item(keys.next().unwrap_or_else(|| (&row.name).into_bound_py_any(py))?, figures(row)?)?;
        }
        self.0.accuracy.iter().try_for_each(|accuracy| rows.set_item("accuracy", accuracy))?;
        self.0.averages.iter().try_for_each(|row| rows.set_item(&row.name, figures(row)?))?;
        Ok(rows.into_any())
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
    let objects = labels.map(|label| py.check_signals().and_then(|()| plain(label)));
    py.import("lodestar_metrics._labels")?
        .call_method1("label_array", (objects.collect::<PyResult<Vec<_>>>()?,))
}
