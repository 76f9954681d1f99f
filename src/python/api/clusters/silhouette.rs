//! The silhouette functions.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use super::request::{Request, check_data, cluster_labels, merged, noise, packed};
use crate::metrics::clustering::{Clusters, PartialSilhouette, Sampling};
use crate::python::host::run;
use crate::python::input::{Role, read};
use crate::python::output::{self, Object};

#[pyfunction]
#[pyo3(signature = (request, /))]
pub fn silhouette_score(request: Request<'_>) -> PyResult<f64> {
    request.run(|request| request.score())
}

#[pyfunction]
#[pyo3(signature = (request, /))]
pub fn silhouette_samples(request: Request<'_>) -> Object<'_> {
    Ok(PyArray1::from_vec(request.x.py(), request.run(|request| request.values())?).into_any())
}

/// The estimate and its standard error.
#[pyfunction]
#[pyo3(signature = (request, sampling, seed, /))]
pub fn silhouette_estimate(request: Request<'_>, sampling: Sampling, seed: u64) -> PyResult<(f64, f64)> {
    request
        .run(|request| request.estimate(sampling, seed))
        .map(|found| (found.estimate, found.standard_error))
}

/// An integer is a sample's size, and a float a tolerance.
impl FromPyObject<'_, '_> for Sampling {
    type Error = PyErr;

    fn extract(value: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        value.extract().map(Self::Rows).or_else(|_| value.extract().map(Self::Tolerance))
    }
}

/// The report's fields. Clusters are given by index, and noise by the index after the last.
#[pyfunction]
#[pyo3(signature = (request, /))]
pub fn silhouette_report<'py>(request: Request<'py>) -> PyResult<Bound<'py, PyDict>> {
    let (report, py) = (request.run(|request| request.report())?, request.x.py());
    let (fields, count) = (PyDict::new(py), report.clusters.len());
    let indices = |clusters: &[Option<u32>]| {
        PyArray1::from_iter(py, clusters.iter().map(|index| index.unwrap_or(count as u32)))
    };
    fields.set_item("_table", report.to_string())?;
    fields.set_item("_memberships", indices(&report.memberships))?;
    let noise = noise(&request.noise_label)?.filter(|_| report.coverage < 1.0);
    let names = output::labels(py, report.clusters.iter().chain(&noise).map(Some))?;
    fields.set_item("neighbors", names.get_item(indices(&report.neighbors))?)?;
    fields.set_item("cluster_neighbors", names.get_item(indices(&report.cluster_neighbors))?)?;
    fields.set_item("cluster_negative_shares", PyArray1::from_vec(py, report.cluster_negative_shares))?;
    fields.set_item("score", report.score)?;
    fields.set_item("macro_score", report.macro_score)?;
    fields.set_item("coverage", report.coverage)?;
    fields.set_item("values", PyArray1::from_vec(py, report.values))?;
    fields.set_item("clusters", output::labels(py, report.clusters.iter().map(Some))?)?;
    let sizes = report.cluster_sizes.iter().map(|&size| size as i64);
    fields.set_item("cluster_sizes", PyArray1::from_iter(py, sizes))?;
    fields.set_item("cluster_scores", PyArray1::from_vec(py, report.cluster_scores))?;
    Ok(fields)
}

#[pyfunction]
#[pyo3(signature = (request, /))]
pub fn silhouette_shard(request: Request<'_>) -> PyResult<Vec<u8>> {
    request.run(|request| packed(&request.measure_shard()?))
}

#[pyfunction]
#[pyo3(signature = (first, /, *rest))]
pub fn merge_shards(py: Python<'_>, first: &[u8], rest: Vec<Bound<'_, PyBytes>>) -> PyResult<Vec<u8>> {
    merged(py, first, &rest, PartialSilhouette::merge)
}

/// Checks all of `labels` and, unless it is None, of `x`. Numbers the clusters, and gives noise -1.
#[pyfunction]
#[pyo3(signature = (x, labels, noise_label, /))]
pub fn cluster_codes<'py>(
    x: Option<Bound<'py, PyAny>>,
    labels: &Bound<'py, PyAny>,
    noise_label: Option<Bound<'py, PyAny>>,
) -> Object<'py> {
    let (py, column, noise) = (labels.py(), cluster_labels(labels)?, noise(&noise_label)?);
    let table = x.map(|x| read(&x, "X", Role::Numbers)).transpose()?;
    let (x, labels) = (table.as_ref().map(|table| table.matrix("X")).transpose()?, column.labels("labels")?);
    let codes = run(py, x.map_or(labels.len(), |x| x.size()), || {
        x.map(|x| check_data(&x, labels.len())).transpose()?;
        let clusters = Clusters::of_labels("X", &labels, noise.as_ref())?;
        let code = |&cluster: &u32| if (cluster as usize) < clusters.len() { i64::from(cluster) } else { -1 };
        Ok(clusters.of_row.iter().map(code).collect())
    })?;
    Ok(PyArray1::from_vec(py, codes).into_any())
}
