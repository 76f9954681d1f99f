//! Distances between rows.

use numpy::PyArray2;
use pyo3::prelude::*;

use crate::distance::{self, Distance, DistanceMatrix};
use crate::input::check_column_order;
use crate::python::host::run;
use crate::python::input::{Role, is_plain, read};
use crate::python::options::option;
use crate::python::output::Object;

/// A native distance by its canonical name, or Minkowski's by its power.
pub fn distance(metric: &Bound<'_, PyAny>) -> PyResult<Distance> {
    Ok(match metric.extract::<&str>() {
        Ok(name) => name.parse()?,
        Err(_) => Distance::Minkowski(option("p", metric)?),
    })
}

#[pyfunction]
pub fn pairwise_distances<'py>(
    x: &Bound<'py, PyAny>,
    y: Option<&Bound<'py, PyAny>>,
    metric: &Bound<'py, PyAny>,
) -> Object<'py> {
    let (py, distance) = (x.py(), distance(metric)?);
    let role = if is_plain(x) || y.is_none_or(is_plain) { Role::Features } else { Role::Numbers };
    let (x, y) = (read(x, "X", role)?, y.map(|y| read(y, "Y", role)).transpose()?);
    y.iter().try_for_each(|y| check_column_order(("Y", &y.column_names), ("X", &x.column_names)))?;
    let (x, y) = (x.matrix("X")?, y.as_ref().map(|y| y.matrix("Y")).transpose()?);
    let size = x.shape().0.saturating_mul(y.unwrap_or(x).shape().0).saturating_mul(x.shape().1.div_ceil(16));
    Ok(match run(py, size, || distance::pairwise_distances(x, y, distance))? {
        DistanceMatrix::F32(matrix) => PyArray2::from_owned_array(py, matrix).into_any(),
        DistanceMatrix::F64(matrix) => PyArray2::from_owned_array(py, matrix).into_any(),
    })
}
