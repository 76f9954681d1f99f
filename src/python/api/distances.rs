//! Distances between rows.

use numpy::PyArray2;
use pyo3::prelude::*;

use crate::distance::{self, Distance, DistanceMatrix};
use crate::python::host::run;
use crate::python::input::arguments::check_columns;
use crate::python::input::arrays::Table;
use crate::python::options::{real, text};
use crate::python::output::Object;

/// A native distance by its canonical name, or Minkowski's by its power.
pub fn distance(metric: &Bound<'_, PyAny>) -> PyResult<Distance> {
    Ok(match text(metric) {
        Some("euclidean") => Distance::Euclidean,
        Some("sqeuclidean") => Distance::SquaredEuclidean,
        Some("manhattan") => Distance::Manhattan,
        Some("chebyshev") => Distance::Chebyshev,
        Some("cosine") => Distance::Cosine,
        Some("correlation") => Distance::Correlation,
        Some("precomputed") => Distance::Precomputed,
        Some("canberra") => Distance::Canberra,
        Some("braycurtis") => Distance::BrayCurtis,
        Some("haversine") => Distance::Haversine,
        Some("hamming") => Distance::Hamming,
        Some("jaccard") => Distance::Jaccard,
        Some("dice") => Distance::Dice,
        Some("rogerstanimoto") => Distance::RogersTanimoto,
        Some("sokalsneath") => Distance::SokalSneath,
        Some("yule") => Distance::Yule,
        _ => Distance::Minkowski(real("p", metric)?),
    })
}

#[pyfunction]
#[pyo3(signature = (x, y, metric, /))]
pub fn pairwise_distances<'py>(
    x: &Bound<'py, PyAny>,
    y: Option<&Bound<'py, PyAny>>,
    metric: &Bound<'py, PyAny>,
) -> Object<'py> {
    let (py, distance) = (x.py(), distance(metric)?);
    y.map(|y| check_columns(x, y, ("X", "Y"))).transpose()?;
    let (x, y) = (Table::new(x, "X")?, y.map(|y| Table::new(y, "Y")).transpose()?);
    let (x, y) = (x.matrix(), y.as_ref().map(Table::matrix));
    let size = x.shape().0.saturating_mul(y.unwrap_or(x).shape().0).saturating_mul(x.shape().1.div_ceil(16));
    Ok(match run(py, size, || distance::pairwise_distances(x, y, distance))? {
        DistanceMatrix::F32(matrix) => PyArray2::from_owned_array(py, matrix).into_any(),
        DistanceMatrix::F64(matrix) => PyArray2::from_owned_array(py, matrix).into_any(),
    })
}
