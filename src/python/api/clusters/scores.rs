//! Candidate clusterings, and the single-cell scores.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::request::{Request, cluster_labels, size};
use crate::input::{Argument, Labels};
use crate::metrics::clustering::{self, ClusteringOptions, ClusteringScores, DistanceSource, single_cell};
use crate::python::api::distances::distance;
use crate::python::host::run;
use crate::python::input::{Role, read};
use crate::python::options::option;
use crate::python::output::{Any, array};
use crate::runtime::error::Result;

/// The request's labels are pairs of a name and a labeling. Returns the columns of scores, and the best row.
#[pyfunction]
pub fn evaluate_clusterings(
    request: Request<'_>,
    tolerance: Option<f64>,
    seed: u64,
) -> PyResult<(Bound<'_, PyDict>, Option<usize>)> {
    let (py, table) = (request.x.py(), read(&request.x, "X", Role::Features)?);
    let given: Vec<(String, Any<'_>)> = request.labels.extract()?;
    let (mut columns, mut labelings) = (vec![], vec![]);
    for (name, labels) in &given {
        let noted =
            |error: PyErr| error.add_note(py, format!("in the labeling {name:?}")).err().unwrap_or(error);
        columns.push((cluster_labels(labels).map_err(noted)?, name));
    }
    for (column, name) in &columns {
        labelings.push((name, column.labels("labels")?));
    }
    let (x, distance, noise) = (table.matrix("X")?, request.distance()?, request.noise()?);
    let found = request.run_on_source(x, |source| {
        let blocks = if let DistanceSource::Blocks(blocks) = source { Some(blocks) } else { None };
        let options = ClusteringOptions { distance, noise, tolerance, seed, blocks };
        clustering::evaluate_clusterings(x, &labelings, &options)
    })?;
    let column = |figure: fn(&ClusteringScores) -> f64| array(py, found.scores.iter().map(figure));
    let scores = PyDict::new(py);
    scores.set_item("n_clusters", array(py, found.scores.iter().map(|each| each.n_clusters as i64))?)?;
    scores.set_item("coverage", column(|each| each.coverage)?)?;
    scores.set_item("silhouette", column(|each| each.silhouette)?)?;
    scores.set_item("standard_error", column(|each| each.standard_error)?)?;
    scores.set_item("calinski_harabasz", column(|each| each.calinski_harabasz)?)?;
    scores.set_item("davies_bouldin", column(|each| each.davies_bouldin)?)?;
    scores.set_item("inertia", column(|each| each.inertia)?)?;
    Ok((scores, found.best))
}

#[pyfunction]
pub fn silhouette_label(cells: [Any<'_>; 2], rescale: bool, metric: &Any<'_>) -> PyResult<f64> {
    let (column, table) = (cluster_labels(&cells[1])?, read(&cells[0], "X", Role::Features)?);
    let (distance, x, labels) = (distance(metric)?, table.matrix("X")?, column.labels("labels")?);
    run(metric.py(), size(&x), || single_cell::silhouette_label(x, labels, rescale, distance))
}

fn with_batches(
    [x, labels, batch]: [Any<'_>; 3],
    call: impl FnOnce(&Argument<'_>, Labels<'_>, Labels<'_>) -> Result<f64> + Send,
) -> PyResult<f64> {
    let (labels, batch) = (cluster_labels(&labels)?, read(&batch, "batch", Role::Labels)?);
    let (py, x) = (x.py(), read(&x, "X", Role::Features)?);
    run(py, size(&x.matrix("X")?), || call(&x, labels.labels("labels")?, batch.labels("batch")?))
}

#[pyfunction]
pub fn silhouette_batch(
    cells: [Any<'_>; 3],
    rescale: bool,
    metric: &Any<'_>,
    others: &Any<'_>,
) -> PyResult<f64> {
    let (others, distance) = (option("between_cluster_distances", others)?, distance(metric)?);
    with_batches(cells, |x, labels, batch| {
        single_cell::silhouette_batch(x.numbers("X")?, labels, batch, rescale, distance, others)
    })
}

#[pyfunction]
pub fn isolated_labels(cells: [Any<'_>; 3], rescale: bool, iso_threshold: Option<usize>) -> PyResult<f64> {
    with_batches(cells, |x, labels, batch| {
        single_cell::isolated_labels(x.matrix("X")?, labels, batch, rescale, iso_threshold)
    })
}
