//! Borrows numpy arrays. Anything else is first turned into one by `lodestar_metrics._input`.

use ndarray::{Array2, ArrayView, Dimension, Ix1, Ix2, ShapeBuilder};
use numpy::{PyArray1, PyArray2, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyList, PyTuple};

use crate::input::{Element, Flag, Matrix, SparseRows, Values};
use crate::numeric::zeros;
use crate::python::input::lists::{self, Listed};
use crate::runtime::error::{Error, Result};

pub fn converters(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("lodestar_metrics._input").map(Bound::unbind))?.bind(py))
}

/// The array inside a pandas or polars column, so that it skips every later conversion; else the object.
pub fn unwrapped<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    if is_plain(object) {
        return Ok(object.clone());
    }
    converters(object.py())?.call_method1(pyo3::intern!(object.py(), "unwrapped"), (object,))
}

/// Whether the object is None, a list or an array: no frame, sparse matrix or lazy collection.
pub fn is_plain(object: &Bound<'_, PyAny>) -> bool {
    object.is_exact_instance_of::<PyUntypedArray>()
        || object.is_none()
        || object.is_exact_instance_of::<PyList>()
}

/// A numpy array, kept alive for as long as its values are borrowed.
pub struct Numbers<'py> {
    /// Really borrowed from `_owner`; [`Self::values`] restores the true lifetime.
    values: Values<'static>,
    _owner: Bound<'py, PyUntypedArray>,
}

/// A view of the array's memory, unless it is misaligned, as a field of a packed record is.
///
/// # Safety
/// The array must have `D` axes and elements that are valid as `T`, and must outlive the view.
pub unsafe fn view<T, D: Dimension>(array: &Bound<'_, PyUntypedArray>) -> Option<ArrayView<'static, T, D>> {
    let (mut shape, mut strides) = (D::zeros(array.ndim()), D::zeros(array.ndim()));
    // SAFETY: the array is alive, and its `data` field is plain to read.
    let mut first = unsafe { (*numpy::npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data }
        .cast::<T>()
        .cast_const();
    if array.is_empty() {
        // An empty array may point anywhere, as an unpickled one does.
        first = std::ptr::dangling();
    }
    let mut aligned = first.is_aligned();
    for (axis, (&len, &stride)) in array.shape().iter().zip(array.strides()).enumerate() {
        shape[axis] = len;
        if len > 1 && !array.is_empty() {
            aligned &= stride % size_of::<T>() as isize == 0;
            strides[axis] = stride.unsigned_abs() / size_of::<T>();
            first = first.wrapping_byte_offset(stride.min(0) * (len as isize - 1));
        }
    }
    aligned.then(|| {
        // SAFETY: `first` is the lowest address of the array, and the strides are its own made positive.
        // As with any numpy function, a caller who writes to the array meanwhile gets no defined value.
        let mut view = unsafe { ArrayView::from_shape_ptr(shape.strides(strides), first) };
        (0..array.ndim())
            .filter(|&axis| array.strides()[axis] < 0)
            .for_each(|axis| view.invert_axis(ndarray::Axis(axis)));
        view
    })
}

impl<'py> Numbers<'py> {
    /// The object itself, if it is a plain array of native numbers with one or two axes.
    pub fn borrow(object: &Bound<'py, PyAny>) -> Option<Self> {
        fn typed<T: Element + 'static>(array: &Bound<'_, PyUntypedArray>) -> Option<Values<'static>> {
            // SAFETY: the caller matched `T` to the dtype, and keeps the array beside the view.
            unsafe {
                match array.ndim() {
                    1 => view::<T, Ix1>(array).map(Values::from),
                    2 => view::<T, Ix2>(array).map(Values::from),
                    _ => None,
                }
            }
        }
        // Subclasses are left out, since a masked array is one.
        let array = object.cast_exact::<PyUntypedArray>().ok()?;
        let dtype = array.dtype();
        let values = match (dtype.kind(), dtype.itemsize()) {
            _ if dtype.is_native_byteorder() == Some(false) => None,
            (b'f', 8) => typed::<f64>(array),
            (b'f', 4) => typed::<f32>(array),
            (b'i', 8) => typed::<i64>(array),
            (b'i', 4) => typed::<i32>(array),
            (b'i', 2) => typed::<i16>(array),
            (b'i', 1) => typed::<i8>(array),
            (b'u', 8) => typed::<u64>(array),
            (b'u', 4) => typed::<u32>(array),
            (b'u', 2) => typed::<u16>(array),
            (b'u', 1) => typed::<u8>(array),
            (b'b', 1) => typed::<Flag>(array),
            _ => None,
        }?;
        Some(Self { values, _owner: array.clone() })
    }

    pub fn owned<T: numpy::Element>(py: Python<'py>, values: Vec<T>) -> Self {
        Self::borrow(&PyArray1::from_vec(py, values)).expect("a fresh array of numbers")
    }

    /// [`borrow`](Self::borrow), or a copy of a list of plain numbers.
    pub fn direct(object: &Bound<'py, PyAny>) -> Option<Self> {
        fn shaped<'py, T: numpy::Element>(
            py: Python<'py>,
            values: Vec<T>,
            width: Option<usize>,
        ) -> Option<Numbers<'py>> {
            let Some(width) = width else { return Some(Numbers::owned(py, values)) };
            Numbers::borrow(&PyArray2::from_owned_array(
                py,
                Array2::from_shape_vec((values.len() / width, width), values).ok()?,
            ))
        }
        Self::borrow(object)
            .or_else(|| match lists::numbers(object)? {
                (Listed::Integers(values), width) => shaped(object.py(), values, width),
                (Listed::Floats(values), width) => shaped(object.py(), values, width),
                (Listed::Flags(values), width) => shaped(object.py(), values, width),
            })
            .or_else(|| Self::stacked(object.cast_exact().ok()?))
    }

    /// A copy of a list of float vectors that are all alike.
    fn stacked(rows: &Bound<'py, PyList>) -> Option<Self> {
        fn stack<'py, T: numpy::Element + bytemuck::Pod>(rows: &Bound<'py, PyList>) -> Option<Numbers<'py>> {
            let width = rows.get_item(0).ok()?.cast::<PyArray1<T>>().ok()?.len();
            let mut values =
                Array2::from_shape_vec((rows.len(), width), zeros::<T>(rows.len(), width).ok()?).ok()?;
            for (mut out, row) in values.rows_mut().into_iter().zip(rows) {
                row.cast_exact::<PyUntypedArray>().ok()?;
                let row = row.cast::<PyArray1<T>>().ok().filter(|row| row.len() == width)?;
                // SAFETY: the cast checked the dtype and the axes, and the view ends before `row` does.
                out.assign(&unsafe { view::<T, Ix1>(row.as_untyped()) }?);
            }
            Numbers::borrow(&PyArray2::from_owned_array(rows.py(), values))
        }
        stack::<f64>(rows).or_else(|| stack::<f32>(rows))
    }

    pub fn new(object: &Bound<'py, PyAny>, name: &'static str) -> PyResult<Self> {
        if let Some(numbers) = Self::direct(object) {
            return Ok(numbers);
        }
        let converted =
            converters(object.py())?.call_method1(pyo3::intern!(object.py(), "numbers"), (object, name))?;
        let (array, epsilon): (Bound<'py, PyAny>, f64) = converted.extract()?;
        let mut numbers =
            Self::borrow(&array).ok_or_else(|| Error::input(name, "cannot be read as numbers"))?;
        numbers.values.epsilon = epsilon;
        Ok(numbers)
    }

    pub fn optional(object: &Bound<'py, PyAny>, name: &'static str) -> PyResult<Option<Self>> {
        (!object.is_none()).then(|| Self::new(object, name)).transpose()
    }

    pub fn values(&self) -> Values<'_> {
        self.values
    }

    pub fn size(&self) -> usize {
        self.values.rows() * self.values.columns()
    }

    /// A short list of options, such as output weights.
    pub fn to_vec(&self, name: &'static str) -> Result<Vec<f64>> {
        self.values.check_one_column(name)?;
        Ok(self.values.lend_rows(0..self.values.rows(), &mut vec![]).to_vec())
    }
}

/// An argument that may be a scipy sparse matrix.
pub enum Table<'py> {
    Dense(Numbers<'py>),
    /// The rows are really borrowed from the arrays in the tuple.
    Sparse(SparseRows<'static>, #[expect(dead_code, reason = "keeps the arrays alive")] Bound<'py, PyTuple>),
}

impl<'py> Table<'py> {
    pub fn new(object: &Bound<'py, PyAny>, name: &'static str) -> PyResult<Self> {
        match Numbers::borrow(object) {
            Some(numbers) => Ok(Self::Dense(numbers)),
            None => {
                Self::sparse(object, name)?.map_or_else(|| Numbers::new(object, name).map(Self::Dense), Ok)
            }
        }
    }

    /// `None` unless the object is sparse.
    pub fn sparse(object: &Bound<'py, PyAny>, name: &'static str) -> PyResult<Option<Self>> {
        fn slice<T: numpy::Element>(array: Bound<'_, PyAny>) -> PyResult<&'static [T]> {
            // SAFETY: the cast checks the dtype and the axes, and the tuple of arrays is kept beside the slice.
            let view = unsafe { view::<T, Ix1>(array.cast::<PyArray1<T>>()?.cast()?) };
            Ok(view
                .and_then(|view| view.to_slice())
                .ok_or_else(|| Error::input("a sparse matrix", "is misaligned"))?)
        }
        if is_plain(object) {
            return Ok(None);
        }
        let parts = converters(object.py())?
            .call_method1(pyo3::intern!(object.py(), "sparse_parts"), (object, name))?;
        let Ok(parts) = parts.cast_into::<PyTuple>() else { return Ok(None) };
        let part = |index| parts.get_item(index);
        let mut rows =
            SparseRows::unchecked(slice(part(0)?)?, slice(part(1)?)?, slice(part(2)?)?, part(3)?.extract()?);
        rows.epsilon = part(4)?.extract()?;
        Ok(Some(Self::Sparse(
            crate::python::host::run(object.py(), rows.stored_len(), || rows.checked(name))?,
            parts,
        )))
    }

    pub fn matrix(&self) -> Matrix<'_> {
        match self {
            Self::Dense(numbers) => Matrix::Dense(numbers.values()),
            Self::Sparse(rows, _) => Matrix::Sparse(*rows),
        }
    }
}
