//! Tells Dask collections from data that is here.

use pyo3::prelude::*;

use crate::python::input::arrays::is_plain;

/// Whether the object is a Dask collection. Wrappers such as xarray's have `__dask_graph__` even when they are not.
#[pyfunction]
#[pyo3(signature = (data, /))]
pub fn is_lazy(data: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(!is_plain(data) && data.get_type().hasattr(pyo3::intern!(data.py(), "to_delayed"))?)
}

/// The module that spreads a call over Dask's workers, if any argument calls for it.
pub fn scheduler<'py>(arguments: &[&Bound<'py, PyAny>]) -> PyResult<Option<Bound<'py, PyModule>>> {
    for argument in arguments {
        if is_lazy(argument)? {
            return argument.py().import("lodestar_metrics._dask.metrics").map(Some);
        }
    }
    Ok(None)
}
