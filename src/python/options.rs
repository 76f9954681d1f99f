//! Python options as Rust values. Whatever does not fit is an `InvalidParameterError`.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use super::arrays::Numbers;
use crate::error::Error;
use crate::regression::Multioutput;

pub fn invalid(name: &'static str, expected: &'static str, found: &Bound<'_, PyAny>) -> PyErr {
    found.repr().map_or_else(|failure| failure, |found| Error::parameter(name, expected, found).into())
}

/// An integer of at least 1.
pub fn count(name: &'static str, value: &Bound<'_, PyAny>) -> PyResult<usize> {
    value
        .extract()
        .ok()
        .filter(|&count| count >= 1)
        .ok_or_else(|| invalid(name, "an integer of at least 1", value))
}

pub fn flag(name: &'static str, value: &Bound<'_, PyAny>) -> PyResult<bool> {
    value.extract().map_err(|_| invalid(name, "True or False", value))
}

pub fn real(name: &'static str, value: &Bound<'_, PyAny>) -> PyResult<f64> {
    value.extract().map_err(|_| invalid(name, "a number", value))
}

pub fn text<'a>(value: &'a Bound<'_, PyAny>) -> Option<&'a str> {
    value.cast::<PyString>().ok()?.to_str().ok()
}

/// A metric's options, taken in the order of its signature.
pub struct Options<'a, 'py> {
    values: &'a Bound<'py, PyTuple>,
    taken: usize,
}

impl<'a, 'py> Options<'a, 'py> {
    pub fn new(values: &'a Bound<'py, PyTuple>) -> Self {
        Self { values, taken: 0 }
    }

    pub fn take(&mut self) -> PyResult<Bound<'py, PyAny>> {
        self.taken += 1;
        self.values.get_item(self.taken - 1)
    }

    pub fn flag(&mut self, name: &'static str) -> PyResult<bool> {
        flag(name, &self.take()?)
    }

    pub fn multioutput(&mut self) -> PyResult<Multioutput> {
        let value = self.take()?;
        Ok(match text(&value) {
            Some("uniform_average") => Multioutput::UniformAverage,
            Some("raw_values") => Multioutput::RawValues,
            Some("variance_weighted") => Multioutput::VarianceWeighted,
            None if value.is_none() => Multioutput::UniformAverage,
            None if value.len().is_ok() => {
                Multioutput::Weights(Numbers::new(&value, "multioutput")?.to_vec("multioutput")?)
            }
            _ => {
                return Err(invalid(
                    "multioutput",
                    "the name of an average, 'raw_values', or weights",
                    &value,
                ));
            }
        })
    }
}
