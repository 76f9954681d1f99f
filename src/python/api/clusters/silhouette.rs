//! The silhouette functions.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::request::{Request, cluster_labels};
use crate::input::Label;
use crate::metrics::clustering::{PartialResult, Sampling, cluster_memberships};
use crate::python::host::run;
use crate::python::input::{Role, read_optional};
use crate::python::options::option;
use crate::python::output::{self, Any, Object, array};

#[pyfunction]
pub fn silhouette_score(request: Request<'_>) -> PyResult<f64> {
    request.run(|request| request.score())
}

#[pyfunction]
pub fn silhouette_samples(request: Request<'_>) -> Object<'_> {
    Ok(PyArray1::from_vec(request.x.py(), request.run(|request| request.values())?).into_any())
}

/// The estimate and its standard error.
#[pyfunction]
pub fn silhouette_estimate(request: Request<'_>, sampling: Sampling, seed: u64) -> PyResult<(f64, f64)> {
    let found = request.run(|request| request.estimate(sampling, seed))?;
    Ok((found.estimate, found.standard_error))
}

/// An integer is a sample's size, and a float a tolerance.
impl FromPyObject<'_, '_> for Sampling {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        value.extract().map(Self::Rows).or_else(|_| value.extract().map(Self::Tolerance))
    }
}

/// The report's fields. `_memberships` gives clusters by index, and noise the index after the last.
#[pyfunction]
pub fn silhouette_report<'py>(request: Request<'py>) -> PyResult<Bound<'py, PyDict>> {
    let (report, py) = (request.run(|request| request.report())?, request.x.py());
    let (fields, count) = (PyDict::new(py), report.clusters.len() as u32);
    let indices = |clusters: &[Option<u32>]| array(py, clusters.iter().map(|index| index.unwrap_or(count)));
    let noise = request.noise()?.filter(|_| report.coverage < 1.0);
    let names = output::labels(py, report.clusters.iter().chain(&noise).map(Some))?;
    fields.set_item("_table", report.to_string())?;
    fields.set_item("_memberships", indices(&report.memberships)?)?;
    fields.set_item("score", report.score)?;
    fields.set_item("macro_score", report.macro_score)?;
    fields.set_item("coverage", report.coverage)?;
    fields.set_item("values", PyArray1::from_vec(py, report.values))?;
    fields.set_item("neighbors", names.get_item(indices(&report.neighbors)?)?)?;
    fields.set_item("clusters", output::labels(py, report.clusters.iter().map(Some))?)?;
    fields.set_item("cluster_sizes", array(py, report.cluster_sizes.iter().map(|&size| size as i64))?)?;
    fields.set_item("cluster_scores", PyArray1::from_vec(py, report.cluster_scores))?;
    fields.set_item("cluster_negative_shares", PyArray1::from_vec(py, report.cluster_negative_shares))?;
    fields.set_item("cluster_neighbors", names.get_item(indices(&report.cluster_neighbors)?)?)?;
    Ok(fields)
}

#[pyfunction]
pub fn silhouette_shard(request: Request<'_>) -> PyResult<Vec<u8>> {
    request.run(|request| request.measure_shard()?.to_bytes())
}

/// Checks all of `labels` and, unless it is None, of `x`. Numbers the clusters, and gives noise -1.
#[pyfunction]
pub fn cluster_codes<'py>(x: &Any<'py>, labels: &Any<'_>, noise_label: &Any<'_>) -> Object<'py> {
    let (column, noise) = (cluster_labels(labels)?, option::<Option<Label>>("noise_label", noise_label)?);
    let (py, table) = (x.py(), read_optional(x, "X", Role::Features)?);
    let (x, labels) = (table.as_ref().map(|table| table.matrix("X")).transpose()?, column.labels("labels")?);
    let size = x.map_or(labels.len(), |x| x.size());
    let clusters = run(py, size, || cluster_memberships(x, labels, noise.as_ref()))?;
    array(py, clusters.into_iter().map(|cluster| cluster.map_or(-1, i64::from)))
}
