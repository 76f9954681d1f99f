//! The facade's description of a silhouette, as the crate's request.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::distance::Distance;
use crate::input::{Argument, Label, Matrix, Values};
use crate::metrics::clustering::{
    DATA_FIRST, DistanceBlocks, DistanceSource, PartialResult, Shard, SilhouetteRequest, check_points,
};
use crate::python::api::distances::distance;
use crate::python::errors::Raised;
use crate::python::host::run_watched;
use crate::python::input::{Role, read};
use crate::python::options::option;
use crate::python::output::Any;
use crate::runtime::error::Result;

/// `_request.Request`, which documents the fields.
#[derive(FromPyObject)]
pub struct Request<'py> {
    pub x: Any<'py>,
    pub labels: Any<'py>,
    native: Option<Any<'py>>,
    blocks: Py<PyAny>,
    noise_label: Any<'py>,
    rows: Option<Vec<usize>>,
    shard: (usize, usize),
    first_row: Option<usize>,
    merged: Option<PyBackedBytes>,
    on_progress: Option<Py<PyAny>>,
}

/// Labels are read before their data, so that swapped arguments are named as such.
pub fn cluster_labels<'a>(labels: &'a Any<'_>) -> PyResult<Argument<'a>> {
    let column = read(labels, "labels", Role::Labels)?;
    column.labels("labels")?.check_order(DATA_FIRST)?;
    Ok(column)
}

/// About how many steps measuring every pair takes.
pub fn size(x: &Matrix<'_>) -> usize {
    x.shape().0.saturating_mul(x.shape().0).saturating_mul(x.shape().1) / 16
}

/// A metric that Python computes.
struct PythonBlocks<'a> {
    blocks: &'a Py<PyAny>,
    on_progress: Option<&'a Py<PyAny>>,
    raised: Raised,
}

impl DistanceBlocks for PythonBlocks<'_> {
    fn visit(
        &self,
        rows: &[u32],
        members: &[u32],
        take: &mut (dyn FnMut(Values<'_>) -> Result<()> + Send),
    ) -> Result<()> {
        self.raised.attach(|py| {
            let (chosen, mut done) = ((PyArray1::from_slice(py, rows), PyArray1::from_slice(py, members)), 0);
            for block in self.blocks.bind(py).call1(chosen)?.try_iter()? {
                let block = block?;
                let block = read(&block, "the metric's result", Role::Numbers)?;
                let values = block.numbers("the metric's result")?;
                if let Err(error) = py.detach(|| take(values)) {
                    return Ok(Err(error));
                }
                done += values.rows();
                if let Some(report) = self.on_progress {
                    report.call1(py, (done as f64 / rows.len() as f64,))?;
                }
            }
            Ok(Ok(()))
        })
    }
}

impl Request<'_> {
    /// Runs `call` on the source of distances between the rows of `x`.
    pub fn run_on_source<T: Send>(
        &self,
        x: Matrix<'_>,
        call: impl FnOnce(DistanceSource<'_>) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (py, on_progress) = (self.x.py(), self.on_progress.as_ref());
        if self.native.is_some() {
            let (source, size) = match self.first_row {
                Some(first) => (DistanceSource::MatrixRows { rows: x, first }, x.size() + x.shape().1),
                None => (DistanceSource::Rows(x, self.distance()?), size(&x)),
            };
            return run_watched(py, size, on_progress.map(|report| report.bind(py)), || call(source));
        }
        let metric = PythonBlocks { blocks: &self.blocks, on_progress, raised: Raised::default() };
        metric.raised.or(run_watched(py, size(&x), None, || call(DistanceSource::Blocks(&metric))))
    }

    /// The native distance; any if Python computes the metric.
    pub fn distance(&self) -> PyResult<Distance> {
        self.native.as_ref().map_or(Ok(Distance::default()), distance)
    }

    pub fn noise(&self) -> PyResult<Option<Label>> {
        option("noise_label", &self.noise_label)
    }

    pub fn run<T: Send>(&self, call: impl FnOnce(&SilhouetteRequest<'_>) -> Result<T> + Send) -> PyResult<T> {
        let (column, table) = (cluster_labels(&self.labels)?, read(&self.x, "X", Role::Features)?);
        let (x, labels, noise) = (table.matrix("X")?, column.labels("labels")?, self.noise()?);
        let (rows, (index, count), merged) = (self.rows.as_deref(), self.shard, self.merged.as_deref());
        self.run_on_source(x, |source| {
            if matches!(source, DistanceSource::Blocks(_)) {
                check_points(&x, labels.len())?;
            }
            let merged = merged.map(PartialResult::from_bytes).transpose()?;
            let (usual, shard) = (SilhouetteRequest::from_source(source, labels), Shard { index, count });
            call(&SilhouetteRequest { noise, rows, shard, merged: merged.as_ref(), ..usual })
        })
    }
}
