//! Takes data from the Arrow PyCapsule interface.

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream};
use arrow_array::{ArrayReader, make_array};
use arrow_schema::{ArrowError, Field};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::role::Role;
use crate::input::Argument;
use crate::input::arrow::Chunked;
use crate::python::host::run;
use crate::runtime::error::Error;

/// An Arrow column or table.
#[pyclass(frozen, module = "lodestar_metrics._core", name = "ArrowColumn")]
pub struct Column(pub Chunked);

fn unreadable(name: &'static str) -> impl Fn(ArrowError) -> Error {
    move |error| Error::input(name, format!("cannot be read as Arrow data: {error}"))
}

pub fn open_stream(object: &Bound<'_, PyAny>, name: &'static str) -> PyResult<ArrayStreamReader> {
    let capsule =
        object.call_method0(pyo3::intern!(object.py(), "__arrow_c_stream__"))?.cast_into::<PyCapsule>()?;
    // SAFETY: a capsule of this name holds such a stream, which is moved out and marked as released.
    let stream = unsafe {
        FFI_ArrowArrayStream::from_raw(capsule.pointer_checked(Some(c"arrow_array_stream"))?.as_ptr().cast())
    };
    // A producer may need the GIL on another thread.
    Ok(object.py().detach(|| ArrayStreamReader::try_new(stream)).map_err(unreadable(name))?)
}

/// A table is read by column name, as a frame is.
#[pymethods]
impl Column {
    #[getter]
    fn column_names(&self) -> Option<Vec<String>> {
        Some(self.0.fields()?.map(|column| column.field.name().clone()).collect())
    }

    fn __len__(&self) -> usize {
        self.0.rows()
    }

    fn __getitem__(&self, name: String) -> PyResult<Self> {
        let found = self.0.fields().into_iter().flatten().find(|column| *column.field.name() == name);
        found.map(Self).ok_or_else(|| PyKeyError::new_err(name))
    }
}

impl Column {
    pub fn new(object: &Bound<'_, PyAny>, name: &'static str) -> PyResult<Self> {
        if object.hasattr(pyo3::intern!(object.py(), "__arrow_c_stream__"))? {
            let stream = open_stream(object, name)?;
            let field = stream.field().clone();
            let chunks = object.py().detach(|| stream.collect::<std::result::Result<_, _>>());
            return Ok(Self(Chunked { field, chunks: chunks.map_err(unreadable(name))? }));
        }
        let (schema, array): (Bound<'_, PyCapsule>, Bound<'_, PyCapsule>) =
            object.call_method0("__arrow_c_array__")?.extract()?;
        let (schema_at, array_at) =
            (schema.pointer_checked(Some(c"arrow_schema"))?, array.pointer_checked(Some(c"arrow_array"))?);
        // SAFETY: capsules of these names hold these structures. The schema is borrowed while its capsule lives.
        let (schema, data) = unsafe {
            let schema = schema_at.cast::<FFI_ArrowSchema>().as_ref();
            (Field::try_from(schema), from_ffi(FFI_ArrowArray::from_raw(array_at.as_ptr().cast()), schema))
        };
        let (field, data) = schema.and_then(|field| Ok((field, data?))).map_err(unreadable(name))?;
        Ok(Self(Chunked { field: field.into(), chunks: vec![make_array(data)] }))
    }

    pub fn read(&self, py: Python<'_>, name: &'static str, role: Role) -> PyResult<Argument<'static>> {
        run(py, self.0.rows(), || self.0.convert(name, role == Role::Scale))
    }
}
