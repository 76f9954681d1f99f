//! The one place where errors and warnings become Python's.

use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyNotImplementedError, PyValueError};
use pyo3::prelude::*;

use crate::runtime::Warning;
use crate::runtime::error::Error;

const MODULE: &str = "lodestar_metrics._errors";

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        let built_by = |function: &str| {
            Python::attach(|py| Ok(Self::from_value(py.import(MODULE)?.call_method1(function, (&message,))?)))
                .unwrap_or_else(|failure| failure)
        };
        match error {
            Error::InvalidParameter { .. } | Error::UnknownName(_) => built_by("invalid_parameter"),
            Error::ZeroWeight { .. } => built_by("ZeroWeightError"),
            Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
            Error::Unsupported { .. } => PyNotImplementedError::new_err(message),
            Error::Interrupted => PyKeyboardInterrupt::new_err(()),
            _ => PyValueError::new_err(message),
        }
    }
}

pub fn emit(py: Python<'_>, warning: &Warning) -> PyResult<()> {
    py.import(MODULE)?.call_method1("warn", (warning.to_string(), warning.is_undefined())).map(drop)
}
