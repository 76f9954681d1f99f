//! The silhouette functions.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::input::Partition;
use crate::input::{Label, Matrix};
use crate::metrics::clustering::{
    Clusters, DATA_FIRST, Portion, Share, SilhouetteReport, Tally, tally_distance_rows,
};
use crate::numeric::check_room;
use crate::python::api::distances::distance;
use crate::python::host::{run, run_watched};
use crate::python::input::arguments::cluster_labels;
use crate::python::input::arrays::{Numbers, Table};
use crate::python::input::labels::label;
use crate::python::options::invalid;
use crate::python::output::{Object, Output};
use crate::runtime::error::Error;

/// X, the labels, the metric, a listener for progress, the label of noise, and the rows to measure.
///
/// A callable metric takes the rows to measure and all rows that count, and yields blocks of their
/// distances. In place of X and a metric, there may be the merged portions of Dask's workers.
#[derive(FromPyObject)]
pub struct Request<'py>(
    Bound<'py, PyAny>,
    Bound<'py, PyAny>,
    Bound<'py, PyAny>,
    Option<Bound<'py, PyAny>>,
    Option<Bound<'py, PyAny>>,
    Option<Vec<usize>>,
);

/// About how many steps measuring takes.
fn size(x: &Matrix<'_>) -> usize {
    x.shape().0.saturating_mul(x.shape().0).saturating_mul(x.shape().1) / 16
}

impl Request<'_> {
    fn noise(&self) -> PyResult<Option<Label>> {
        self.4
            .as_ref()
            .map(|noise| label(noise)?.ok_or_else(|| invalid("noise_label", "a label", noise)))
            .transpose()
    }

    /// `x` is checked against the labels if it is given.
    fn with_clusters<T>(
        &self,
        x: Option<&Matrix<'_>>,
        then: impl FnOnce(&Clusters<'_>, Option<&[u32]>) -> PyResult<T>,
    ) -> PyResult<T> {
        let (column, noise) = (cluster_labels(&self.1, DATA_FIRST)?, self.noise()?);
        let labels = column.labels();
        let clusters = run(self.1.py(), labels.len(), || match x {
            Some(x) => Clusters::new("X", x, &labels, noise.as_ref()),
            None => Clusters::of_labels("X", &labels, noise.as_ref()),
        })?;
        then(&clusters, self.5.as_ref().map(|rows| clusters.sample(rows)).transpose()?.as_deref())
    }

    fn table(&self) -> PyResult<Table<'_>> {
        // Swapped arguments are named as such, rather than by what is wrong with labels as X.
        Table::new(&self.0, "X").map_err(|error| cluster_labels(&self.1, DATA_FIRST).err().unwrap_or(error))
    }

    fn stream(
        &self,
        x: &Matrix<'_>,
        clusters: &Clusters<'_>,
        sample: Option<&[u32]>,
        share: Share,
    ) -> PyResult<Tally> {
        let (Self(_, _, metric, on_progress, ..), py) = (self, self.0.py());
        run(py, size(x), || check_finite(x))?;
        let members = clusters.members();
        let queries = sample.unwrap_or(&members);
        let (queries, mut done, mut parts) = (&queries[share.run(queries.len(), 0)], 0, vec![]);
        if queries.is_empty() {
            return Ok(Tally::default());
        }
        for block in metric
            .call1((PyArray1::from_slice(py, queries), PyArray1::from_slice(py, &members)))?
            .try_iter()?
        {
            let block = Numbers::new(&block?, "the metric's result")?;
            let values = block.values();
            let rows = queries
                .get(done..done + values.rows())
                .ok_or_else(|| Error::input("the metric", "gives too many rows"))?;
            parts.push(run(py, block.size(), || tally_distance_rows(clusters, values, rows))?);
            done += rows.len();
            on_progress
                .as_ref()
                .map(|callback| callback.call1((done as f64 / queries.len() as f64,)))
                .transpose()?;
        }
        Ok(Tally::concat(parts))
    }

    fn measure<T: Send>(&self, conclude: impl FnOnce(&Clusters<'_>, &Tally) -> T + Send) -> PyResult<T> {
        let Self(_, _, metric, on_progress, ..) = self;
        if let Ok(part) = metric.cast::<PyBytes>() {
            let tally = super::tasks::portion(part.as_bytes())?.measured();
            return self.with_clusters(None, |clusters, _| Ok(conclude(clusters, &tally)));
        }
        let table = self.table()?;
        let x = table.matrix();
        self.with_clusters(Some(&x), |clusters, sample| {
            if metric.is_callable() {
                return Ok(conclude(clusters, &self.stream(&x, clusters, sample, Share::ALL)?));
            }
            let distance = distance(metric)?;
            run_watched(metric.py(), size(&x), on_progress.as_ref(), || {
                Ok(conclude(clusters, &clusters.tally(&x, distance, sample)?))
            })
        })
    }

    pub(super) fn portion(&self, share: Share) -> PyResult<Portion> {
        let table = self.table()?;
        let x = table.matrix();
        self.with_clusters(Some(&x), |clusters, sample| {
            if self.2.is_callable() {
                return Ok(Portion::new(clusters, self.stream(&x, clusters, sample, share)?));
            }
            let distance = distance(&self.2)?;
            run(self.0.py(), size(&x), || clusters.portion(&x, distance, sample, share))
        })
    }

    pub(super) fn portion_of_rows(&self, first: usize) -> PyResult<Portion> {
        let table = self.table()?;
        let rows = table.matrix();
        self.with_clusters(None, |clusters, sample| {
            run(self.0.py(), rows.size(), || clusters.portion_of_rows(&rows, first, sample))
        })
    }

    fn report(&self) -> PyResult<SilhouetteReport> {
        self.measure(|clusters, tally| clusters.report(tally))
    }
}

#[pyfunction]
#[pyo3(signature = (request, /))]
pub fn silhouette_score(request: Request<'_>) -> PyResult<f64> {
    Ok(request.report()?.score)
}

#[pyfunction]
#[pyo3(signature = (request, /))]
pub fn silhouette_samples(request: Request<'_>) -> Object<'_> {
    request.report()?.values.into_python(request.0.py())
}

/// The estimate and its standard error.
#[pyfunction]
#[pyo3(signature = (request, /))]
pub fn silhouette_estimate(request: Request<'_>) -> PyResult<(f64, f64)> {
    let estimate = request.measure(|clusters, tally| clusters.estimate(tally))?;
    Ok((estimate.estimate, estimate.standard_error))
}

/// The report's fields. Clusters are given by index, and noise by the index after the last.
#[pyfunction]
#[pyo3(signature = (request, /))]
pub fn silhouette_report<'py>(request: Request<'py>) -> PyResult<Bound<'py, PyDict>> {
    let (report, noise, py) = (request.report()?, request.noise()?, request.0.py());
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
            crate::runtime::error::same_size("rows", ("labels", labels.len()), ("X", x.shape().0))?;
            check_finite(x)?;
        }
        Ok(Partition::new(&labels, "labels")?.to_vec())
    })?;
    Ok(PyArray1::from_vec(py, codes).into_any())
}
