//! Borrows numpy arrays, and scipy's compressed rows.

use ndarray::{ArrayView2, Axis, ShapeBuilder};
use numpy::{PyArray1, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::input::{Element, SparseRows, SparseStorage, Storage, Values};
use crate::python::host::run;
use crate::runtime::error::Error;

/// Evaluates `$body` with `$T` bound to the element type of a dtype's kind and size; `None` if it has none.
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_element!($dtype, $T => $body; b'f' f64, b'f' f32, b'i' i64, b'i' i32, b'i' i16, b'i' i8, b'u' u64,
            b'u' u32, b'u' u16, b'u' u8, b'b' crate::input::values::Flag)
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

/// An array of native, aligned numbers with one or two axes, and the reference that keeps it alive.
pub struct Borrowed {
    /// Its lowest address.
    start: *const u8,
    shape: [usize; 2],
    /// In bytes.
    strides: [isize; 2],
    is_vector: bool,
    /// [`Self::typed`] for the array's dtype.
    view: unsafe fn(&Self) -> Values<'_>,
    _array: Py<PyUntypedArray>,
}

// SAFETY: the memory is only read. As with any numpy function, a caller who writes to it meanwhile gets no defined value.
unsafe impl Send for Borrowed {}
// SAFETY: as above.
unsafe impl Sync for Borrowed {}

impl Borrowed {
    /// `None` for any other object. Subclasses are left out, since a masked array is one.
    pub fn new(object: &Bound<'_, PyAny>) -> Option<Self> {
        let array =
            object.cast_exact::<PyUntypedArray>().ok().filter(|array| matches!(array.ndim(), 1 | 2))?;
        let dtype = Some(array.dtype()).filter(|dtype| dtype.is_native_byteorder() != Some(false))?;
        let view = with_element!(dtype, T => Self::typed::<T> as unsafe fn(&Self) -> Values<'_>)?;
        let (mut shape, mut strides, size) = ([1; 2], [0; 2], dtype.itemsize());
        // SAFETY: the array is alive, and its `data` field is plain to read.
        let mut start = unsafe { (*numpy::npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data }
            .cast::<u8>()
            .cast_const();
        for (axis, (&len, &stride)) in array.shape().iter().zip(array.strides()).enumerate() {
            (shape[axis], strides[axis]) = (len, if len > 1 && !array.is_empty() { stride } else { 0 });
            start = start.wrapping_offset(strides[axis].min(0) * (len as isize - 1));
        }
        if array.is_empty() {
            // An empty array may point anywhere, as an unpickled one does.
            start = std::ptr::dangling::<u64>().cast();
        }
        // A field of a packed record is misaligned. Sizes are powers of two.
        ((start.addr() | strides[0] as usize | strides[1] as usize) & (size - 1) == 0).then(|| Self {
            start,
            shape,
            strides,
            is_vector: array.ndim() == 1,
            view,
            _array: array.clone().unbind(),
        })
    }

    /// # Safety
    /// `T` must be the array's element type.
    unsafe fn typed<T: Element>(&self) -> Values<'_> {
        let steps = self.strides.map(|stride| stride.unsigned_abs() / size_of::<T>());
        // SAFETY: `start` is the lowest address of an aligned array that outlives the view, and the steps are its own.
        let mut view =
            unsafe { ArrayView2::from_shape_ptr(self.shape.strides(steps), self.start.cast::<T>()) };
        (0..2).filter(|&axis| self.strides[axis] < 0).for_each(|axis| view.invert_axis(Axis(axis)));
        let mut values = Values::from(view);
        values.is_vector = self.is_vector;
        values
    }
}

impl Storage for Borrowed {
    fn values(&self) -> Values<'_> {
        // SAFETY: `new` chose the function by the array's dtype.
        unsafe { (self.view)(self) }
    }
}

/// A contiguous array of one axis.
pub struct Contiguous<T>(Borrowed, std::marker::PhantomData<T>);

impl<T: numpy::Element> Contiguous<T> {
    pub fn new(object: &Bound<'_, PyAny>) -> Option<Self> {
        object.cast::<PyArray1<T>>().ok().filter(|array| array.is_contiguous())?;
        Some(Self(Borrowed::new(object)?, std::marker::PhantomData))
    }

    pub fn as_slice(&self) -> &[T] {
        // SAFETY: `new` checked the type, the layout and the alignment, and `self` keeps the array alive.
        unsafe { std::slice::from_raw_parts(self.0.start.cast(), self.0.shape[0]) }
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
