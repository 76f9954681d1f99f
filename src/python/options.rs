//! Python options as Rust values. Whatever does not fit is an `InvalidParameterError`.

use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::input::{Codes, Label};
use crate::python::input::labels::{LabelColumn, label};
use crate::runtime::error::Error;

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

    pub fn real(&mut self, name: &'static str) -> PyResult<f64> {
        real(name, &self.take()?)
    }

    pub fn count(&mut self, name: &'static str) -> PyResult<usize> {
        count(name, &self.take()?)
    }

    /// `None` for Python's, and otherwise what `read` makes of the option.
    pub fn optional<T>(&mut self, read: impl FnOnce(&mut Self) -> PyResult<T>) -> PyResult<Option<T>> {
        if self.values.get_borrowed_item(self.taken)?.is_none() {
            self.take().map(|_| None)
        } else {
            read(self).map(Some)
        }
    }

    pub fn label(&mut self, name: &'static str) -> PyResult<Label> {
        let value = self.take()?;
        label(&value)?.ok_or_else(|| invalid(name, "a number or a string", &value))
    }

    pub fn pos_label(&mut self) -> PyResult<Option<Label>> {
        self.optional(|next| next.label("pos_label"))
    }

    pub fn labels(&mut self) -> PyResult<Option<Vec<Label>>> {
        self.optional(|next| {
            let column = LabelColumn::new(&next.take()?, "labels")?;
            let labels = column.labels();
            let codes = Codes::new(&labels, "labels")?;
            Ok(codes.lend(0..codes.len, &mut vec![]).iter().map(|&slot| codes.label(slot as usize)).collect())
        })
    }
}
