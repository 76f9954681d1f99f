//! Davies-Bouldin, which needs two passes, and distances between rows.

use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;

use super::arguments::{Batch, check_columns, cluster_labels};
use super::arrays::Table;
use super::host::run;
use super::options::{real, text};
use super::output::Object;
use crate::clustering::{Clustering, DATA_FIRST};
use crate::distance::{self, Distance, DistanceMatrix};
use crate::input::{Matrix, Partition};
use crate::numeric::check_room;

#[pyfunction]
#[pyo3(signature = (x, labels, /))]
pub fn davies_bouldin(x: &Bound<'_, PyAny>, labels: &Bound<'_, PyAny>) -> PyResult<f64> {
    if let Some(scheduler) = super::lazy::scheduler(&[x, labels])? {
        return scheduler.call_method1("davies_bouldin", (x, labels))?.extract();
    }
    let held = Clustering::hold([x, labels, &x.py().None().into_bound(x.py())])?;
    let (data, size) = Clustering::lend(&held);
    // There can be nearly as many centroids to compare as rows.
    run(x.py(), size.saturating_mul(data.labels.len() / 64 + 1), || data.davies_bouldin())
}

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
        _ => Distance::Minkowski(real("p", metric)?),
    })
}

pub fn check_finite(x: &Matrix<'_>) -> crate::Result<()> {
    if let Matrix::Dense(values) = x { values.largest_magnitude("X").map(drop) } else { Ok(()) }
}

/// Checks all of `labels` and, unless it is None, of `x`, and numbers the clusters.
#[pyfunction]
#[pyo3(signature = (x, labels, /))]
pub fn cluster_codes<'py>(x: &Bound<'py, PyAny>, labels: &Bound<'py, PyAny>) -> Object<'py> {
    let (py, labels) = (x.py(), cluster_labels(labels, DATA_FIRST)?);
    let table = (!x.is_none()).then(|| Table::new(x, "X")).transpose()?;
    let (x, labels) = (table.as_ref().map(Table::matrix), labels.labels());
    let codes = run(py, x.map_or(labels.len(), |x| x.size()), || {
        check_room(labels.len(), size_of::<u32>())?;
        if let Some(x) = &x {
            crate::error::same_size("rows", ("labels", labels.len()), ("X", x.shape().0))?;
            check_finite(x)?;
        }
        Ok(Partition::new(&labels, "labels")?.to_vec())
    })?;
    Ok(PyArray1::from_vec(py, codes).into_any())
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
