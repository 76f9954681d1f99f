//! Davies-Bouldin, which needs two passes.

use pyo3::prelude::*;

use super::clusters::{packed, unpacked};
use super::state::State;
use crate::input::{Batch, Clustering};
use crate::metrics::clustering::CentroidSums;
use crate::python::host::run;
use crate::python::input::{Role, read};
use crate::runtime::error::{Error, Result};

fn with_clustering<T: Send>(
    x: &Bound<'_, PyAny>,
    labels: &Bound<'_, PyAny>,
    call: impl FnOnce(&Clustering<'_>) -> Result<T> + Send,
) -> PyResult<T> {
    let (py, labels, x) = (x.py(), read(labels, "labels", Role::Labels)?, read(x, "X", Role::Numbers)?);
    // There can be nearly as many centroids to compare as rows.
    run(py, x.size().saturating_mul(labels.rows() / 64 + 1), || {
        Batch::new(&x, &labels).read(["X", "labels"], call)
    })
}

#[pyfunction]
#[pyo3(signature = (x, labels, /))]
pub fn davies_bouldin(x: &Bound<'_, PyAny>, labels: &Bound<'_, PyAny>) -> PyResult<f64> {
    with_clustering(x, labels, |data| data.davies_bouldin())
}

/// A batch's sums about the centroids in `state`, which is that of Calinski-Harabasz over all batches.
#[pyfunction]
#[pyo3(signature = (state, x, labels, refine, /))]
pub fn centroid_sums(
    state: &State,
    x: &Bound<'_, PyAny>,
    labels: &Bound<'_, PyAny>,
    refine: bool,
) -> PyResult<Vec<u8>> {
    let first_pass = state.accumulator.summary().first()?;
    with_clustering(x, labels, |data| packed(&CentroidSums::of(first_pass, data, refine)?))
}

/// `None` if the sums must be taken again with `refine`.
#[pyfunction]
#[pyo3(signature = (state, parts, /))]
pub fn davies_bouldin_of_sums(py: Python<'_>, state: &State, parts: Vec<Vec<u8>>) -> PyResult<Option<f64>> {
    let first_pass = state.accumulator.summary().first()?;
    run(py, usize::MAX, || {
        let mut parts = parts.iter().map(|part| unpacked::<CentroidSums>(part));
        let mut sums = parts.next().ok_or(Error::Empty { argument: "X" })??;
        parts.try_for_each(|part| part.map(|part| sums.add(part)))?;
        sums.davies_bouldin(first_pass)
    })
}
