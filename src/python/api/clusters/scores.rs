//! Candidate clusterings, and the single-cell scores.

use pyo3::prelude::*;

use super::request::{Request, check_data, cluster_labels, noise, size};
use crate::metrics::clustering::{self, ClusteringOptions, DistanceSource, OtherClusters, single_cell};
use crate::python::api::distances::distance;
use crate::python::host::run;
use crate::python::input::{Role, read};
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
    let (py, table) = (request.x.py(), read(&request.x, "X", Role::Numbers)?);
    let read_labeling = |(name, labels): (String, Bound<'_, PyAny>)| {
        let noted =
            |error: PyErr| error.add_note(py, format!("in the labeling {name:?}")).err().unwrap_or(error);
        Ok((name.clone(), cluster_labels(&labels.unbind().into_bound(py)).map_err(noted)?))
    };
    let columns =
        request.labels.extract::<Vec<_>>()?.into_iter().map(read_labeling).collect::<PyResult<Vec<_>>>()?;
    let labelings = columns
        .iter()
        .map(|(name, column)| Ok((name, column.labels("labels")?)))
        .collect::<PyResult<Vec<_>>>()?;
    let (x, distance, noise) = (table.matrix("X")?, request.distance()?, noise(&request.noise_label)?);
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
        (cluster_labels(labels)?, read(x, "X", Role::Numbers)?, distance(metric)?);
    let (points, labels) = (table.matrix("X")?, column.labels("labels")?);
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
    let columns = [cluster_labels(labels)?, read(batch, "batch", Role::Labels)?];
    let (numbers, distance, [labels, batch]) = (
        read(x, "X", Role::Numbers)?,
        distance(metric)?,
        [columns[0].labels("labels")?, columns[1].labels("batch")?],
    );
    let points = numbers.numbers("X")?;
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
        ([cluster_labels(labels)?, read(batch, "batch", Role::Labels)?], read(x, "X", Role::Numbers)?);
    let (points, [labels, batch]) =
        (table.matrix("X")?, [columns[0].labels("labels")?, columns[1].labels("batch")?]);
    run(x.py(), size(&points), || single_cell::isolated_labels(points, labels, batch, rescale, iso_threshold))
}
