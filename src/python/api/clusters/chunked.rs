//! The steps of an estimate on Dask. Codes number the clusters from 0, and give noise the number after the last.

use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::request::{merged, packed, unpacked};
use crate::input::Matrix;
use crate::metrics::clustering::Sampling;
use crate::metrics::clustering::chunked::{
    ClusterShapes, ClusterSums, Prediction, RowChunk, Sampler, SamplerStep,
};
use crate::python::api::distances::distance;
use crate::python::host::run;
use crate::python::input::{Role, read};
use crate::python::output::Object;

pub struct Codes(Vec<u32>);

impl FromPyObject<'_, '_> for Codes {
    type Error = PyErr;

    fn extract(codes: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(
            read(&codes, "codes", Role::Numbers)?
                .numbers("codes")?
                .to_vec()?
                .into_iter()
                .map(|code| code as u32)
                .collect(),
        ))
    }
}

/// Runs the pass that is named on a chunk. None if the metric or the data has no predictor.
#[pyfunction]
#[pyo3(signature = (name, x, codes, clusters, metric, shapes, /))]
pub fn predictor_pass(
    name: &str,
    x: &Bound<'_, PyAny>,
    codes: Codes,
    clusters: usize,
    metric: &Bound<'_, PyAny>,
    shapes: &[u8],
) -> PyResult<Option<Vec<u8>>> {
    let (table, codes, distance) = (read(x, "X", Role::Numbers)?, &codes.0, distance(metric)?);
    let Matrix::Dense(values) = table.matrix("X")? else { return Ok(None) };
    run(x.py(), table.size(), || {
        let pass = |chunk: RowChunk<'_>| match name {
            "centroids" => packed(&chunk.centroids()?),
            "spreads" => packed(&chunk.spreads(&unpacked(shapes)?)?),
            _ => packed(&chunk.predict(&unpacked(shapes)?)?),
        };
        RowChunk::new(values, codes, clusters, distance)?.map(pass).transpose()
    })
}

#[pyfunction]
#[pyo3(signature = (first, /, *rest))]
pub fn merge_shapes(py: Python<'_>, first: &[u8], rest: Vec<Bound<'_, PyBytes>>) -> PyResult<Vec<u8>> {
    merged(py, first, &rest, |whole: &mut ClusterShapes, part| whole.merge(&part))
}

#[pyfunction]
#[pyo3(signature = (first, /, *rest))]
pub fn merge_sums(py: Python<'_>, first: &[u8], rest: Vec<Bound<'_, PyBytes>>) -> PyResult<Vec<u8>> {
    merged(py, first, &rest, |whole: &mut ClusterSums, part| whole.merge(&part))
}

/// Sums `blocks`, which yields the distances from some rows to a chunk. `own_columns` are their places in it.
#[pyfunction]
#[pyo3(signature = (blocks, codes, clusters, own_columns, /))]
pub fn cluster_sums(
    blocks: &Bound<'_, PyAny>,
    codes: Codes,
    clusters: usize,
    own_columns: Vec<Option<usize>>,
) -> PyResult<Vec<u8>> {
    let (mut sums, codes, mut done) = (ClusterSums::new(own_columns.len(), clusters)?, &codes.0, 0);
    for block in blocks.try_iter()? {
        let block = read(&block?, "the metric's result", Role::Numbers)?;
        let values = block.numbers("the metric's result")?;
        let own = own_columns.get(done..done + values.rows()).unwrap_or_default();
        run(blocks.py(), block.size(), || sums.add(done, values, codes, own))?;
        done += own.len();
    }
    Ok(packed(&sums)?)
}

#[pyfunction]
#[pyo3(signature = (sums, codes, sizes, /))]
pub fn values_of_sums(sums: &[u8], codes: Codes, sizes: Vec<usize>) -> PyResult<Vec<f64>> {
    Ok(unpacked::<ClusterSums>(sums)?.values(&codes.0, &sizes)?)
}

#[pyclass(module = "lodestar_metrics._core")]
pub struct SilhouetteSampler(Sampler);

#[pymethods]
impl SilhouetteSampler {
    /// `predictions` are those of the chunks in order, or empty if there is no predictor.
    #[new]
    fn new(
        py: Python<'_>,
        predictions: Vec<Bound<'_, PyBytes>>,
        codes: Codes,
        sizes: Vec<usize>,
        sampling: Sampling,
        seed: u64,
    ) -> PyResult<Self> {
        let codes = &codes.0;
        let parts: Vec<&[u8]> = predictions.iter().map(|part| part.as_bytes()).collect();
        run(py, codes.len(), || {
            crate::metrics::clustering::check_cluster_count(&sizes)?;
            let mut whole =
                parts.first().map_or_else(|| Prediction::absent(codes, &sizes), |first| unpacked(first))?;
            parts.iter().skip(1).try_for_each(|part| whole.append(unpacked(part)?))?;
            Sampler::new(vec![whole], sampling, seed).map(Self)
        })
    }

    /// The rows to measure, None if all should be scored, or the estimate and its standard error.
    fn step<'py>(&mut self, py: Python<'py>) -> Object<'py> {
        match self.0.step()? {
            SamplerStep::Measure(rows) => Ok(PyArray1::from_vec(py, rows).into_any()),
            SamplerStep::ScoreAll => Ok(py.None().into_bound(py)),
            SamplerStep::Done(found) => (found[0].estimate, found[0].standard_error).into_bound_py_any(py),
        }
    }

    fn record(&mut self, values: Vec<f64>) -> PyResult<()> {
        Ok(self.0.record(&[values])?)
    }
}
