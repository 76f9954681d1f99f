//! The steps of an estimate on Dask. Codes number the clusters from 0, and give noise the number after the last.

use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::input::Matrix;
use crate::metrics::clustering::chunked::{
    ClusterShapes, ClusterSums, PredictedValues, RowChunk, Sampler, SamplerStep,
};
use crate::metrics::clustering::{PartialResult, PartialSilhouette, Sampling, check_cluster_count};
use crate::python::api::distances::distance;
use crate::python::host::run;
use crate::python::input::{Role, read};
use crate::python::output::{Any, Object};

fn read_codes(codes: &Any<'_>) -> PyResult<Vec<u32>> {
    let codes = read(codes, "codes", Role::Numbers)?.numbers("codes")?.to_vec()?;
    Ok(codes.into_iter().map(|code| code as u32).collect())
}

/// Merges, in order, the "shards" of a silhouette, or the "shapes" or the "sums" of chunks.
#[pyfunction(signature = (kind, *parts))]
pub fn merge_parts(py: Python<'_>, kind: &str, parts: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    run(py, parts.iter().map(|part| part.len()).sum(), || match kind {
        "shards" => PartialSilhouette::from_parts(&parts)?.to_bytes(),
        "shapes" => ClusterShapes::from_parts(&parts)?.to_bytes(),
        _ => ClusterSums::from_parts(&parts)?.to_bytes(),
    })
}

/// Runs the pass that is named on a chunk. None if the metric or the data has no predictor.
#[pyfunction]
pub fn predictor_pass(
    name: &str,
    x: &Any<'_>,
    codes: &Any<'_>,
    clusters: usize,
    metric: &Any<'_>,
    shapes: &[u8],
) -> PyResult<Option<Vec<u8>>> {
    let (table, codes, distance) = (read(x, "X", Role::Features)?, read_codes(codes)?, distance(metric)?);
    let Matrix::Dense(values) = table.matrix("X")? else { return Ok(None) };
    run(x.py(), table.size(), || {
        let pass = |chunk: RowChunk<'_>| match name {
            "centroids" => chunk.centroids()?.to_bytes(),
            "spreads" => chunk.spreads(&ClusterShapes::from_bytes(shapes)?)?.to_bytes(),
            _ => chunk.predict(&ClusterShapes::from_bytes(shapes)?)?.to_bytes(),
        };
        RowChunk::new(values, &codes, clusters, distance)?.map(pass).transpose()
    })
}

/// Sums `blocks`, which yields the distances from some rows to a chunk. `own_columns` are their places in it.
#[pyfunction]
pub fn cluster_sums(
    blocks: &Any<'_>,
    codes: &Any<'_>,
    clusters: usize,
    own_columns: Vec<Option<usize>>,
) -> PyResult<Vec<u8>> {
    let (codes, mut sums, mut done) = (read_codes(codes)?, ClusterSums::new(own_columns.len(), clusters)?, 0);
    for block in blocks.try_iter()? {
        let block = block?;
        let block = read(&block, "the metric's result", Role::Numbers)?;
        let values = block.numbers("the metric's result")?;
        let own = own_columns.get(done..done + values.rows()).unwrap_or_default();
        run(blocks.py(), block.size(), || sums.add(done, values, &codes, own))?;
        done += own.len();
    }
    Ok(sums.to_bytes()?)
}

#[pyfunction]
pub fn values_of_sums(sums: &[u8], codes: &Any<'_>, sizes: Vec<usize>) -> PyResult<Vec<f64>> {
    Ok(ClusterSums::from_bytes(sums)?.values(&read_codes(codes)?, &sizes)?)
}

#[pyclass(module = "lodestar_metrics._core")]
pub struct SilhouetteSampler(Sampler);

#[pymethods]
impl SilhouetteSampler {
    /// `predictions` are those of the chunks in order, or empty if there is no predictor.
    #[new]
    fn new(
        predictions: Vec<PyBackedBytes>,
        codes: &Any<'_>,
        sizes: Vec<usize>,
        sampling: Sampling,
        seed: u64,
    ) -> PyResult<Self> {
        let (py, codes) = (codes.py(), read_codes(codes)?);
        run(py, codes.len(), || {
            check_cluster_count(&sizes)?;
            let whole = match predictions.as_slice() {
                [] => PredictedValues::absent(&codes, &sizes)?,
                parts => PredictedValues::from_parts(parts)?,
            };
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
