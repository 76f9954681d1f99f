//! The cluster scores that need more than one pass, and the matrix of distances.

use numpy::{PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arguments::{Batch, check_columns, cluster_labels};
use super::arrays::{Numbers, Table};
use super::host::{run, run_watched};
use super::labels::{LabelColumn, label};
use super::options::{invalid, real, text};
use super::output::{Object, Output};
use crate::clustering::{Clustering, Clusters, DATA_FIRST, SilhouetteReport, Tally, tally_distance_rows};
use crate::distance::{self, Distance, DistanceMatrix};
use crate::error::Error;
use crate::input::{Label, Matrix, Partition};

#[pyfunction]
#[pyo3(signature = (x, labels, /))]
pub fn davies_bouldin(x: &Bound<'_, PyAny>, labels: &Bound<'_, PyAny>) -> PyResult<f64> {
    let held = Clustering::hold([x, labels, &x.py().None().into_bound(x.py())])?;
    let (data, size) = Clustering::lend(&held);
    // There can be nearly as many centroids to compare as rows.
    run(x.py(), size.saturating_mul(data.labels.len() / 64 + 1), || data.davies_bouldin())
}

/// A native distance by its canonical name, or Minkowski's by its power.
fn distance(metric: &Bound<'_, PyAny>) -> PyResult<Distance> {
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

fn check_finite(x: &Matrix<'_>) -> crate::Result<()> {
    if let Matrix::Dense(values) = x { values.largest_magnitude("X").map(drop) } else { Ok(()) }
}

/// Checks all of `x` and `labels`, and numbers the clusters.
#[pyfunction]
#[pyo3(signature = (x, labels, /))]
pub fn cluster_codes<'py>(x: &Bound<'py, PyAny>, labels: &Bound<'py, PyAny>) -> Object<'py> {
    let (py, labels) = (x.py(), cluster_labels(labels, DATA_FIRST)?);
    let table = Table::new(x, "X")?;
    let (x, labels) = (table.matrix(), labels.labels());
    let codes = run(py, x.shape().0.saturating_mul(x.shape().1), || {
        crate::error::same_size("rows", ("labels", labels.len()), ("X", x.shape().0))?;
        check_finite(&x)?;
        Ok(Partition::new(&labels, "labels")?.to_vec())
    })?;
    Ok(PyArray1::from_vec(py, codes).into_any())
}

/// The arguments that the silhouette functions share.
#[derive(FromPyObject)]
pub struct Request<'py>(Bound<'py, PyAny>, Bound<'py, PyAny>, Bound<'py, PyAny>, Option<Bound<'py, PyAny>>);

impl Request<'_> {
    /// A callable metric takes the rows to measure and all rows that count, and yields blocks of their distances.
    fn measure<T: Send>(
        &self,
        noise: Option<Label>,
        sample: Option<Vec<usize>>,
        conclude: impl FnOnce(&Clusters<'_>, &Tally) -> T + Send,
    ) -> PyResult<T> {
        let (Self(x, labels, metric, on_progress), py) = (self, self.0.py());
        let labels: LabelColumn<'_> = cluster_labels(labels, DATA_FIRST)?;
        let table = Table::new(x, "X")?;
        let (x, labels) = (table.matrix(), labels.labels());
        let clusters = run(py, labels.len(), || Clusters::new("X", &x, &labels, noise.as_ref()))?;
        let sample = sample.map(|rows| clusters.sample(&rows)).transpose()?;
        let size = labels.len().saturating_mul(labels.len()).saturating_mul(x.shape().1) / 16;
        if !metric.is_callable() {
            let distance = distance(metric)?;
            return run_watched(py, size, on_progress.as_ref(), || {
                Ok(conclude(&clusters, &clusters.tally(&x, distance, sample.as_deref())?))
            });
        }
        run(py, size, || check_finite(&x))?;
        let members = clusters.members();
        let (queries, mut done, mut parts) = (sample.as_ref().unwrap_or(&members), 0, vec![]);
        for block in metric
            .call1((PyArray1::from_slice(py, queries), PyArray1::from_slice(py, &members)))?
            .try_iter()?
        {
            let block = Numbers::new(&block?, "the metric's result")?;
            let values = block.values();
            let rows = queries
                .get(done..done + values.rows())
                .ok_or_else(|| Error::input("the metric", "gives too many rows"))?;
            parts.push(run(py, block.size(), || tally_distance_rows(&clusters, values, rows))?);
            done += rows.len();
            on_progress
                .as_ref()
                .map(|callback| callback.call1((done as f64 / queries.len() as f64,)))
                .transpose()?;
        }
        Ok(conclude(&clusters, &Tally::concat(parts)))
    }

    fn report(&self, noise: Option<Label>) -> PyResult<SilhouetteReport> {
        self.measure(noise, None, |clusters, tally| clusters.report(tally))
    }
}

#[pyfunction]
#[pyo3(signature = (request, /))]
pub fn silhouette_score(request: Request<'_>) -> PyResult<f64> {
    Ok(request.report(None)?.score)
}

#[pyfunction]
#[pyo3(signature = (request, /))]
pub fn silhouette_samples(request: Request<'_>) -> Object<'_> {
    request.report(None)?.values.into_python(request.0.py())
}

/// The estimate and its standard error.
#[pyfunction]
#[pyo3(signature = (request, rows, /))]
pub fn silhouette_estimate(request: Request<'_>, rows: Vec<usize>) -> PyResult<(f64, f64)> {
    let estimate = request.measure(None, Some(rows), |clusters, tally| clusters.estimate(tally))?;
    Ok((estimate.estimate, estimate.standard_error))
}

/// The report's fields. Clusters are given by index, and noise by the index after the last.
#[pyfunction]
#[pyo3(signature = (request, noise_label, /))]
pub fn silhouette_report<'py>(
    request: Request<'py>,
    noise_label: Option<Bound<'py, PyAny>>,
) -> PyResult<Bound<'py, PyDict>> {
    let noise = noise_label
        .map(|noise| label(&noise)?.ok_or_else(|| invalid("noise_label", "a label", &noise)))
        .transpose()?;
    let (report, py) = (request.report(noise.clone())?, request.0.py());
    let (fields, count) = (PyDict::new(py), report.clusters.len());
    let indices = |clusters: &[Option<u32>]| {
        PyArray1::from_iter(py, clusters.iter().map(|index| index.unwrap_or(count as u32)))
    };
    fields.set_item("_table", report.to_string())?;
    fields.set_item("_memberships", indices(&report.memberships))?;
    let names =
        report.clusters.iter().cloned().chain(noise.filter(|_| report.coverage < 1.0)).collect::<Vec<_>>();
    fields.set_item("neighbors", names.into_python(py)?.get_item(indices(&report.neighbors))?)?;
    fields.set_item("score", report.score)?;
    fields.set_item("macro_score", report.macro_score)?;
    fields.set_item("coverage", report.coverage)?;
    fields.set_item("values", report.values.into_python(py)?)?;
    fields.set_item("clusters", report.clusters.into_python(py)?)?;
    fields.set_item(
        "cluster_sizes",
        PyArray1::from_iter(py, report.cluster_sizes.iter().map(|&size| size as i64)),
    )?;
    fields.set_item("cluster_scores", report.cluster_scores.into_python(py)?)?;
    Ok(fields)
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
