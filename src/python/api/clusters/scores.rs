//! Candidate clusterings, and the single-cell scores.

use pyo3::prelude::*;

use super::request::{Request, check_data, noise, size};
use crate::metrics::clustering::{
    self, ClusteringOptions, DATA_FIRST, DistanceSource, OtherClusters, single_cell,
};
use crate::python::api::distances::distance;
use crate::python::host::run;
use crate::python::input::arguments::cluster_labels;
use crate::python::input::arrays::{Numbers, Table};
use crate::python::input::labels::LabelColumn;
use crate::runtime::error::Error;

/// Clusters, then coverage, silhouette, its error, Calinski-Harabasz, Davies-Bouldin and inertia.
type Scores = (usize, f64, f64, f64, f64, f64, f64);

/// The request's labels are pairs of a name and a labeling. Returns each one's scores, and the best.
#[pyfunction]
#[pyo3(signature = (request, tolerance, seed, /))]
pub fn evaluate_clusterings(
    request: Request<'_>,
    tolerance: Option<f64>,
    seed: u64,
) -> PyResult<(Vec<Scores>, Option<usize>)> {
    let (py, table) = (request.x.py(), Table::new(&request.x, "X")?);
    let read = |(name, labels): (String, Bound<'_, PyAny>)| {
        let noted =
            |error: PyErr| error.add_note(py, format!("in the labeling {name:?}")).err().unwrap_or(error);
        Ok((name.clone(), cluster_labels(&labels.unbind().into_bound(py), DATA_FIRST).map_err(noted)?))
    };
    let columns = request.labels.extract::<Vec<_>>()?.into_iter().map(read).collect::<PyResult<Vec<_>>>()?;
    let labelings: Vec<_> = columns.iter().map(|(name, column)| (name, column.labels())).collect();
    let (x, distance, noise) = (table.matrix(), request.distance()?, noise(&request.noise_label)?);
    let found = request.run_on_source(x, |source| {
        let mut options = ClusteringOptions { distance, noise, tolerance, seed, blocks: None };
        if let DistanceSource::Blocks(blocks) = source {
            check_data(&x, x.shape().0)?;
            options.blocks = Some(blocks);
        }
        clustering::evaluate_clusterings(x, &labelings, &options)
    })?;
    let rows = found.scores.iter().map(|s| {
        (
            s.n_clusters,
            s.coverage,
            s.silhouette,
            s.standard_error,
            s.calinski_harabasz,
            s.davies_bouldin,
            s.inertia,
        )
    });
    Ok((rows.collect(), found.best))
}

#[pyfunction]
#[pyo3(signature = (x, labels, rescale, metric, /))]
pub fn silhouette_label(
    x: &Bound<'_, PyAny>,
    labels: &Bound<'_, PyAny>,
    rescale: bool,
    metric: &Bound<'_, PyAny>,
) -> PyResult<f64> {
    let (column, table, distance) =
        (cluster_labels(labels, DATA_FIRST)?, Table::new(x, "X")?, distance(metric)?);
    let (points, labels) = (table.matrix(), column.labels());
    run(x.py(), size(&points), || single_cell::silhouette_label(points, labels, rescale, distance))
}

#[pyfunction]
#[pyo3(signature = (x, labels, batch, rescale, metric, others, /))]
pub fn silhouette_batch(
    x: &Bound<'_, PyAny>,
    labels: &Bound<'_, PyAny>,
    batch: &Bound<'_, PyAny>,
    rescale: bool,
    metric: &Bound<'_, PyAny>,
    others: &str,
) -> PyResult<f64> {
    let others = match others {
        "nearest" => OtherClusters::Nearest,
        "mean_other" => OtherClusters::PooledMean,
        "furthest" => OtherClusters::Furthest,
        _ => Err(Error::parameter(
            "between_cluster_distances",
            "'nearest', 'mean_other' or 'furthest'",
            others,
        ))?,
    };
    let columns = [cluster_labels(labels, DATA_FIRST)?, LabelColumn::new(batch, "batch")?];
    let (numbers, distance, [labels, batch]) =
        (Numbers::new(x, "X")?, distance(metric)?, columns.each_ref().map(LabelColumn::labels));
    let points = numbers.values();
    run(x.py(), size(&points.into()), || {
        single_cell::silhouette_batch(points, labels, batch, rescale, distance, others)
    })
}

#[pyfunction]
#[pyo3(signature = (x, labels, batch, rescale, iso_threshold, /))]
pub fn isolated_labels(
    x: &Bound<'_, PyAny>,
    labels: &Bound<'_, PyAny>,
    batch: &Bound<'_, PyAny>,
    rescale: bool,
    iso_threshold: Option<usize>,
) -> PyResult<f64> {
    let (columns, table) =
        ([cluster_labels(labels, DATA_FIRST)?, LabelColumn::new(batch, "batch")?], Table::new(x, "X")?);
    let (points, [labels, batch]) = (table.matrix(), columns.each_ref().map(LabelColumn::labels));
    run(x.py(), size(&points), || single_cell::isolated_labels(points, labels, batch, rescale, iso_threshold))
}
