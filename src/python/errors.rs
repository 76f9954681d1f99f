//! The one place where errors and warnings become Python's.

use std::any::Any;
use std::sync::Mutex;

use pyo3::exceptions::{
    PyKeyboardInterrupt, PyMemoryError, PyNotImplementedError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::runtime::error::{Error, Result};
use crate::runtime::{Warning, lock};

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

/// Keeps what Python raises in a callback, since the crate's errors cannot carry it.
#[derive(Default)]
pub struct Raised(Mutex<Option<PyErr>>);

impl Raised {
    /// Calls Python from any thread. An exception stops the computation.
    pub fn attach<T>(&self, call: impl FnOnce(Python<'_>) -> PyResult<Result<T>>) -> Result<T> {
        Python::try_attach(call).ok_or(Error::Interrupted)?.unwrap_or_else(|error| {
            *lock(&self.0) = Some(error);
            Err(Error::Interrupted)
        })
    }

    /// The exception, or else the computation's own result.
    pub fn or<T>(&self, result: PyResult<T>) -> PyResult<T> {
        lock(&self.0).take().map_or(result, Err)
    }
}

/// Where the last panic was, on whichever thread.
static PANIC_SITE: Mutex<String> = Mutex::new(String::new());

/// Every panic becomes an exception, so none need be printed. The hook is this library's own.
pub fn silence_panics() {
    std::panic::set_hook(Box::new(|panic| {
        *lock(&PANIC_SITE) = panic.location().map(ToString::to_string).unwrap_or_default();
    }));
}

/// Two passes over an array that another thread writes can disagree, and then an index is out of range.
#[cold]
pub fn of_panic(payload: Box<dyn Any + Send>) -> PyErr {
    let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    PyRuntimeError::new_err(format!(
        "an argument changed during the call, or else this is a bug in lodestar_metrics: {} at {}",
        cause.unwrap_or("a panic"),
        lock(&PANIC_SITE)
    ))
}

pub fn emit(py: Python<'_>, warning: &Warning) -> PyResult<()> {
    static WARN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    WARN.import(py, MODULE, "warn")?.call1((warning.to_string(), warning.is_undefined())).map(drop)
}
