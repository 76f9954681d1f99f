//! The facade's description of a silhouette, as the crate's request.

use std::sync::Mutex;

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::distance::Distance;
use crate::input::{Argument, Label, Matrix, Values};
use crate::metrics::clustering::{DATA_FIRST, DistanceBlocks, DistanceSource, Shard, SilhouetteRequest};
use crate::python::api::distances::distance;
use crate::python::host::{run, run_watched};
use crate::python::input::{Role, read};
use crate::python::options::option;
use crate::runtime::error::{Error, Result, same_size};
use crate::runtime::lock;

/// `_request.Request`, which documents the fields.
#[derive(FromPyObject)]
pub struct Request<'py> {
    pub x: Bound<'py, PyAny>,
    pub labels: Bound<'py, PyAny>,
    metric: Bound<'py, PyAny>,
    blocks: Option<Py<PyAny>>,
    pub noise_label: Option<Bound<'py, PyAny>>,
    rows: Option<Vec<usize>>,
    shard: (usize, usize),
    first_row: Option<usize>,
    merged: Option<Bound<'py, PyBytes>>,
    on_progress: Option<Py<PyAny>>,
}

pub fn noise(given: &Option<Bound<'_, PyAny>>) -> PyResult<Option<Label>> {
    given.as_ref().map(|noise| option("noise_label", noise)).transpose()
}

/// Labels are read before their data, so that swapped arguments are named as such.
pub fn cluster_labels(labels: &Bound<'_, PyAny>) -> PyResult<Argument<'static>> {
    let column = read(labels, "labels", Role::Labels)?;
    column.labels("labels")?.check_order(DATA_FIRST)?;
    Ok(column)
}

/// Checks X where the crate will not read all of it.
pub fn check_data(x: &Matrix<'_>, labelled: usize) -> Result<()> {
    same_size("rows", ("labels", labelled), ("X", x.shape().0))?;
    let Matrix::Dense(values) = x else { return Ok(()) };
    values.check_matrix("X")?;
    values.largest_magnitude("X").map(drop)
}

/// About how many steps measuring every pair takes.
pub fn size(x: &Matrix<'_>) -> usize {
    x.shape().0.saturating_mul(x.shape().0).saturating_mul(x.shape().1) / 16
}

/// Results travel between Dask's workers as bytes.
pub fn packed(value: &impl Serialize) -> Result<Vec<u8>> {
    let len = postcard::experimental::serialized_size(value).expect("plain data");
    let mut bytes = crate::numeric::zeros(len, 1)?;
    postcard::to_slice(value, &mut bytes).expect("the size was measured");
    Ok(bytes)
}

pub fn unpacked<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    crate::numeric::check_room(bytes.len(), 8)?;
    postcard::from_bytes(bytes)
        .map_err(|_| Error::BadState { reason: "workers run different versions of lodestar-metrics".into() })
}

/// Merges packed results in order.
pub fn merged<T: Serialize + DeserializeOwned>(
    py: Python<'_>,
    first: &[u8],
    rest: &[Bound<'_, PyBytes>],
    merge: fn(&mut T, T) -> Result<()>,
) -> PyResult<Vec<u8>> {
    let rest: Vec<&[u8]> = rest.iter().map(|part| part.as_bytes()).collect();
    run(py, first.len(), || {
        let mut whole = unpacked(first)?;
        rest.iter().try_for_each(|part| merge(&mut whole, unpacked(part)?))?;
        packed(&whole)
    })
}

/// A metric that Python computes.
struct PythonBlocks<'a> {
    blocks: &'a Py<PyAny>,
    on_progress: Option<&'a Py<PyAny>>,
    raised: &'a Mutex<Option<PyErr>>,
}

impl DistanceBlocks for PythonBlocks<'_> {
    fn visit(
        &self,
        rows: &[u32],
        members: &[u32],
        take: &mut (dyn FnMut(Values<'_>) -> Result<()> + Send),
    ) -> Result<()> {
        let visited = Python::try_attach(|py| -> PyResult<Result<()>> {
            let (chosen, mut done) = ((PyArray1::from_slice(py, rows), PyArray1::from_slice(py, members)), 0);
            for block in self.blocks.bind(py).call1(chosen)?.try_iter()? {
                let block = read(&block?, "the metric's result", Role::Numbers)?;
                let values = block.numbers("the metric's result")?;
                if let Err(error) = py.detach(|| take(values)) {
                    return Ok(Err(error));
                }
                done += values.rows();
                self.on_progress
                    .map(|report| report.call1(py, (done as f64 / rows.len() as f64,)))
                    .transpose()?;
            }
            Ok(Ok(()))
        });
        visited.ok_or(Error::Interrupted)?.map_err(|error| {
            *lock(self.raised) = Some(error);
            Error::Interrupted
        })?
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
        let Some(blocks) = &self.blocks else {
            let (source, size) = match self.first_row {
                Some(first) => (DistanceSource::MatrixRows { rows: x, first }, x.size() + x.shape().1),
                None => (DistanceSource::Rows(x, self.distance()?), size(&x)),
            };
            return run_watched(py, size, on_progress.map(|report| report.bind(py)), || call(source));
        };
        let raised = Mutex::new(None);
        let metric = PythonBlocks { blocks, on_progress, raised: &raised };
        let result = run_watched(py, size(&x), None, || call(DistanceSource::Blocks(&metric)));
        lock(&raised).take().map_or(result, Err)
    }

    /// The native distance; any if Python computes the metric.
    pub fn distance(&self) -> PyResult<Distance> {
        if self.blocks.is_some() { Ok(Distance::default()) } else { distance(&self.metric) }
    }

    pub fn run<T: Send>(&self, call: impl FnOnce(&SilhouetteRequest<'_>) -> Result<T> + Send) -> PyResult<T> {
        let (column, table) = (cluster_labels(&self.labels)?, read(&self.x, "X", Role::Numbers)?);
        let (x, labels, noise) = (table.matrix("X")?, column.labels("labels")?, noise(&self.noise_label)?);
        let (rows, (index, count)) = (self.rows.as_deref(), self.shard);
        let merged = self.merged.as_ref().map(|bytes| bytes.as_bytes());
        self.run_on_source(x, |source| {
            if matches!(source, DistanceSource::Blocks(_)) {
                check_data(&x, labels.len())?;
            }
            let merged = merged.map(unpacked).transpose()?;
            let mut request = SilhouetteRequest::from_source(source, labels);
            (request.noise, request.rows) = (noise, rows);
            (request.shard, request.merged) = (Shard { index, count }, merged.as_ref());
            call(&request)
        })
    }
}
