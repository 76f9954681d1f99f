//! What Dask tasks run for the cluster scores that no single summary serves. Parts travel as bytes.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde::{Deserialize, Serialize};

use super::silhouette::Request;
use crate::metrics::clustering::{Portion, Share};
use crate::python::host::run;
use crate::runtime::error::{Error, Result};

#[derive(Serialize, Deserialize)]
enum Part {
    Silhouette(Portion),
}

impl Part {
    fn read(bytes: &[u8]) -> Result<Self> {
        postcard::from_bytes(bytes).map_err(|_| foreign())
    }

    fn write<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &postcard::to_allocvec(self).expect("writing to memory"))
    }
}

fn foreign() -> Error {
    Error::BadState { reason: "workers run different versions of lodestar-metrics".into() }
}

pub fn portion(bytes: &[u8]) -> Result<Portion> {
    Part::read(bytes).map(|Part::Silhouette(portion)| portion)
}

#[pyfunction]
#[pyo3(signature = (parts, /))]
pub fn merge_parts<'py>(py: Python<'py>, parts: Vec<Bound<'py, PyBytes>>) -> PyResult<Bound<'py, PyBytes>> {
    let parts: Vec<&[u8]> = parts.iter().map(|part| part.as_bytes()).collect();
    let merged = run(py, parts.iter().map(|part| part.len()).sum(), || {
        let (first, rest) = parts.split_first().ok_or_else(foreign)?;
        let mut whole = Part::read(first)?;
        for part in rest {
            match (&mut whole, Part::read(part)?) {
                (Part::Silhouette(ours), Part::Silhouette(theirs)) => ours.merge(theirs)?,
            }
        }
        Ok(whole)
    })?;
    Ok(merged.write(py))
}

/// One of `count` shares of the distances, at the precision of this `attempt`.
#[pyfunction]
#[pyo3(signature = (request, index, count, attempt, /))]
pub fn silhouette_share<'py>(
    py: Python<'py>,
    request: Request<'py>,
    index: usize,
    count: usize,
    attempt: usize,
) -> PyResult<Bound<'py, PyBytes>> {
    Ok(Part::Silhouette(request.portion(Share { index, count, attempt })?).write(py))
}

/// The share of the rows from `first_row` of a matrix of distances, which stand in the request for X.
#[pyfunction]
#[pyo3(signature = (request, first_row, /))]
pub fn silhouette_of_rows<'py>(
    py: Python<'py>,
    request: Request<'py>,
    first_row: usize,
) -> PyResult<Bound<'py, PyBytes>> {
    Ok(Part::Silhouette(request.portion_of_rows(first_row)?).write(py))
}

#[pyfunction]
#[pyo3(signature = (part, /))]
pub fn is_precise(part: &[u8]) -> PyResult<bool> {
    Ok(portion(part)?.is_precise())
}
