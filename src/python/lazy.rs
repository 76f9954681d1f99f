//! Tells Dask collections from data that is here.

use pyo3::prelude::*;

use super::arrays::is_plain;

/// Whether the object is a Dask collection.
#[pyfunction]
#[pyo3(signature = (data, /))]
pub fn is_lazy(data: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(!is_plain(data) && data.get_type().hasattr(pyo3::intern!(data.py(), "__dask_graph__"))?)
}

/// The module that spreads a call over Dask's workers, if any argument calls for it.
pub fn scheduler<'py>(arguments: &[&Bound<'py, PyAny>]) -> PyResult<Option<Bound<'py, PyModule>>> {
    for argument in arguments {
        if is_lazy(argument)? {
            return argument.py().import("lodestar_metrics._dask").map(Some);
        }
    }
    Ok(None)
}
