//! Davies-Bouldin, which needs two passes.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::state::State;
use crate::input::{Batch, Clustering};
use crate::metrics::clustering::{CentroidSums, PartialResult};
use crate::python::host::run;
use crate::python::input::{Role, read};
use crate::python::output::Any;
use crate::runtime::error::Result;

fn with_clustering<T: Send>(
    x: &Any<'_>,
    labels: &Any<'_>,
    call: impl FnOnce(&Clustering<'_>) -> Result<T> + Send,
) -> PyResult<T> {
    let (py, labels, x) = (x.py(), read(labels, "labels", Role::Labels)?, read(x, "X", Role::Features)?);
    // There can be nearly as many centroids to compare as rows.
    let size = x.size().saturating_mul(labels.rows() / 64 + 1);
    run(py, size, || Batch::new(&x, &labels).read(["X", "labels"], call))
}

#[pyfunction]
pub fn davies_bouldin(x: &Any<'_>, labels: &Any<'_>) -> PyResult<f64> {
    with_clustering(x, labels, |data| data.davies_bouldin())
}

/// A batch's sums about the centroids in `state`, which is that of Calinski-Harabasz over all batches.
#[pyfunction]
pub fn centroid_sums(state: &State, x: &Any<'_>, labels: &Any<'_>, refine: bool) -> PyResult<Vec<u8>> {
    let first_pass = state.accumulator.summary().first()?;
    with_clustering(x, labels, |data| CentroidSums::of(first_pass, data, refine)?.to_bytes())
}

/// `None` if the sums must be taken again with `refine`.
#[pyfunction(signature = (state, *parts))]
pub fn davies_bouldin_of_sums(
    py: Python<'_>,
    state: &State,
    parts: Vec<PyBackedBytes>,
) -> PyResult<Option<f64>> {
    let first_pass = state.accumulator.summary().first()?;
    run(py, usize::MAX, || CentroidSums::from_parts(&parts)?.davies_bouldin(first_pass))
}
