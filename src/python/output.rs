//! Results as Python objects.

use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::arrays::converters;
use crate::input::Label;
use crate::regression::Score;

pub type Object<'py> = PyResult<Bound<'py, PyAny>>;

pub trait Output: Send {
    fn into_python(self, py: Python<'_>) -> Object<'_>;
}

impl Output for f64 {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        self.into_bound_py_any(py)
    }
}

impl Output for Vec<f64> {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        Ok(PyArray1::from_vec(py, self).into_any())
    }
}

impl Output for Score {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        match self {
            Self::One(value) => value.into_python(py),
            Self::Each(values) => values.into_python(py),
        }
    }
}

impl Output for Label {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        match self {
            Self::Bool(flag) => flag.into_bound_py_any(py),
            Self::Integer(integer) => integer.into_bound_py_any(py),
            Self::Real(real) => real.into_bound_py_any(py),
            Self::Text(text) => text.into_bound_py_any(py),
        }
    }
}

impl Output for Vec<Label> {
    fn into_python(self, py: Python<'_>) -> Object<'_> {
        let labels = self.into_iter().map(|label| label.into_python(py)).collect::<PyResult<Vec<_>>>()?;
        converters(py)?.call_method1("label_array", (labels,))
    }
}
