//! Borrows numpy arrays, and scipy's compressed rows.

use ndarray::{ArrayView2, Axis, ShapeBuilder};
use numpy::{PyArray1, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::input::{SparseRows, SparseStorage, Storage, Values};
use crate::python::host::run;
use crate::runtime::error::Error;

/// Evaluates `$body` with `$T` bound to the element type of a dtype's kind and size; `None` if it has none.
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_element!($dtype, $T => $body; b'f' f64, b'f' f32, b'i' i64, b'i' i32, b'i' i16, b'i' i8, b'u' u64,
            b'u' u32, b'u' u16, b'u' u8, b'b' crate::input::element::Flag)
    };
    ($dtype:expr, $T:ident => $body:expr; $($kind:literal $type:ty),*) => {
        match ($dtype.kind(), $dtype.itemsize()) {
            $(($kind, size) if size == size_of::<$type>() => {
                type $T = $type;
                Some($body)
            })*
            _ => None,
        }
    };
}
pub(super) use with_element;

/// An array's [`values`], and the reference that keeps them alive.
pub struct Borrowed {
    /// Lives only as long as the array, which is what [`Storage::values`] lends it for.
    values: Values<'static>,
    _array: Py<PyAny>,
}

/// The address of an array's first element.
fn data(array: &Bound<'_, PyUntypedArray>) -> *const u8 {
    // SAFETY: the array is alive, and its `data` field is plain to read.
    let first = unsafe { (*numpy::npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data };
    // An empty array may point anywhere, as an unpickled one does.
    if array.is_empty() { std::ptr::dangling::<u64>().cast() } else { first.cast() }
}

/// The numbers of a native, aligned array with one or two axes. Subclasses are left out, since a masked array is one.
#[inline(always)]
pub fn values<'a>(object: &'a Bound<'_, PyAny>) -> Option<Values<'a>> {
    // SAFETY: the reference keeps the array alive.
    unsafe { unbounded_values(object) }
}

/// # Safety
/// The array must outlive `'a`.
#[inline]
unsafe fn unbounded_values<'a>(object: &Bound<'_, PyAny>) -> Option<Values<'a>> {
    let array = object.cast_exact::<PyUntypedArray>().ok().filter(|array| matches!(array.ndim(), 1 | 2))?;
    let dtype = Some(array.dtype()).filter(|dtype| dtype.is_native_byteorder() != Some(false))?;
    let (mut shape, mut strides, mut start) = ([1; 2], [0; 2], data(array));
    for (axis, (&len, &stride)) in array.shape().iter().zip(array.strides()).enumerate() {
        (shape[axis], strides[axis]) = (len, if len > 1 && !array.is_empty() { stride } else { 0 });
        start = start.wrapping_offset(strides[axis].min(0) * (len as isize - 1));
    }
    let mut values = with_element!(dtype, T => {
        // A field of a packed record is misaligned. Sizes are powers of two.
        if (start.addr() | strides[0] as usize | strides[1] as usize) & (size_of::<T>() - 1) != 0 {
            return None;
        }
        let steps = strides.map(|stride| stride.unsigned_abs() / size_of::<T>());
        // SAFETY: `start` is the lowest address of an aligned array of `T`, which the caller keeps alive.
        // As with any numpy function, a caller who writes to it meanwhile gets no defined value.
        let mut view = unsafe { ArrayView2::from_shape_ptr(shape.strides(steps), start.cast::<T>()) };
        (0..2).filter(|&axis| strides[axis] < 0).for_each(|axis| view.invert_axis(Axis(axis)));
        Values::from(view)
    })?;
    values.is_vector = array.ndim() == 1;
    Some(values)
}

impl Borrowed {
    /// `None` unless the object has [`values`].
    pub fn new(object: &Bound<'_, PyAny>) -> Option<Self> {
        // SAFETY: the array is kept beside its values.
        Some(Self { values: unsafe { unbounded_values(object)? }, _array: object.clone().unbind() })
    }

    /// [`new`](Self::new), of a copy if it is the byte order or the alignment that stands in the way.
    pub fn native(object: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        match (Self::new(object), object.cast_exact::<PyUntypedArray>()) {
            (None, Ok(array))
                if with_element!(array.dtype(), T => size_of::<T>()).is_some() && array.ndim() <= 2 =>
            {
                let dtype = array.dtype().call_method1("newbyteorder", ("=",))?;
                Ok(Self::new(&array.call_method1("astype", (dtype,))?))
            }
            (borrowed, _) => Ok(borrowed),
        }
    }
}

/// The code points of a contiguous vector of numpy's strings, and how many each string has.
pub fn code_points<'a>(array: &'a Bound<'_, PyUntypedArray>) -> Option<(&'a [u32], usize)> {
    let (dtype, start) = (array.dtype(), data(array).cast::<u32>());
    let is_text = dtype.kind() == b'U' && dtype.itemsize() > 0 && dtype.is_native_byteorder() != Some(false);
    let width = dtype.itemsize() / size_of::<u32>();
    // SAFETY: the type, the layout and the alignment are checked, and the reference keeps the array alive.
    (is_text && array.ndim() == 1 && array.is_c_contiguous() && start.is_aligned())
        .then(|| (unsafe { std::slice::from_raw_parts(start, array.len() * width) }, width))
}

impl Storage for Borrowed {
    fn values(&self) -> Values<'_> {
        self.values
    }
}

/// A contiguous array of one axis.
pub struct Contiguous<T: 'static> {
    /// Lives only as long as the array.
    items: &'static [T],
    _array: Borrowed,
}

impl<T: numpy::Element> Contiguous<T> {
    pub fn new(object: &Bound<'_, PyAny>) -> Option<Self> {
        let array = object.cast::<PyArray1<T>>().ok().filter(|array| array.is_contiguous())?.as_untyped();
        let _array = Borrowed::new(object)?;
        // SAFETY: the type, the layout and the alignment are checked, and the array is kept beside the slice.
        Some(Self { items: unsafe { std::slice::from_raw_parts(data(array).cast(), array.len()) }, _array })
    }

    pub fn as_slice(&self) -> &[T] {
        self.items
    }
}

/// Row starts, column indices and values, whose structure has been checked.
pub struct Sparse(Contiguous<usize>, Contiguous<u32>, Contiguous<f64>, usize, f64);

impl Sparse {
    pub fn new(parts: &Bound<'_, PyTuple>, epsilon: f64, name: &'static str) -> PyResult<Self> {
        let refusal = || Error::input(name, "is a misaligned sparse matrix");
        let starts = Contiguous::new(&parts.get_item(0)?).ok_or_else(refusal)?;
        let indices = Contiguous::new(&parts.get_item(1)?).ok_or_else(refusal)?;
        let values = Contiguous::new(&parts.get_item(2)?).ok_or_else(refusal)?;
        let sparse = Self(starts, indices, values, parts.get_item(3)?.extract()?, epsilon);
        run(parts.py(), sparse.2.as_slice().len(), || sparse.rows().checked(name).map(drop)).map(|()| sparse)
    }
}

impl SparseStorage for Sparse {
    fn rows(&self) -> SparseRows<'_> {
        let mut rows = SparseRows::unchecked(self.0.as_slice(), self.1.as_slice(), self.2.as_slice(), self.3);
        rows.epsilon = self.4;
        rows
    }
}
