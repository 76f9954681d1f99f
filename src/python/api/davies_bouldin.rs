//! Davies-Bouldin, which needs two passes.

use std::any::Any;

use pyo3::prelude::*;
use pyo3::types::PyBytes;

use super::state::State;
use crate::metrics::clustering::{CentroidSums, ClusterMoments, Clustering};
use crate::python::host::run;
use crate::python::input::arguments::Batch;
use crate::runtime::error::{Error, Result};

#[pyfunction]
#[pyo3(signature = (x, labels, /))]
pub fn davies_bouldin(x: &Bound<'_, PyAny>, labels: &Bound<'_, PyAny>) -> PyResult<f64> {
    if let Some(scheduler) = crate::python::input::lazy::scheduler(&[x, labels])? {
        return scheduler.call_method1("davies_bouldin", (x, labels))?.extract();
    }
    let held = Clustering::hold([x, labels, &x.py().None().into_bound(x.py())])?;
    let (data, size) = Clustering::lend(&held);
    // There can be nearly as many centroids to compare as rows.
    run(x.py(), size.saturating_mul(data.labels.len() / 64 + 1), || data.davies_bouldin())
}

fn foreign() -> Error {
    Error::BadState { reason: "workers run different versions of lodestar-metrics".into() }
}

fn moments(state: &State) -> Result<&ClusterMoments> {
    (&*state.summary as &dyn Any).downcast_ref().ok_or_else(foreign)
}

/// A batch's sums about the centroids of all batches.
#[pyfunction]
#[pyo3(signature = (state, x, labels, refine, /))]
pub fn centroid_sums<'py>(
    state: &State,
    x: &Bound<'py, PyAny>,
    labels: &Bound<'py, PyAny>,
    refine: bool,
) -> PyResult<Bound<'py, PyBytes>> {
    let (py, moments) = (x.py(), moments(state)?);
    let held = Clustering::hold([x, labels, &py.None().into_bound(py)])?;
    let (batch, size) = Clustering::lend(&held);
    let sums = run(py, size, || moments.sums_about(&batch, refine))?;
    Ok(PyBytes::new(py, &postcard::to_allocvec(&sums).expect("writing to memory")))
}

/// `None` if the sums must be taken again with `refine`.
#[pyfunction]
#[pyo3(signature = (state, parts, /))]
pub fn davies_bouldin_of_sums(py: Python<'_>, state: &State, parts: Vec<Vec<u8>>) -> PyResult<Option<f64>> {
    let mut parts =
        parts.iter().map(|part| postcard::from_bytes::<CentroidSums>(part).map_err(|_| foreign()));
    let (moments, mut sums) = (moments(state)?, parts.next().ok_or_else(foreign)??);
    parts.try_for_each(|part| part.map(|part| sums.add(part)))?;
    run(py, usize::MAX, || moments.davies_bouldin(sums))
}
