//! Reads lists and object arrays of plain numbers, flat or of equal rows, several times faster than numpy does.

use std::cell::Cell;

use numpy::{
    PyArrayDescr, PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyList, PyString};

use super::arrays::{values, with_element};
use crate::input::{Argument, Element, Values};
use crate::numeric::zeros;
use crate::runtime::error::Result;

/// A list, a tuple or an array of objects that stays alive and unchanged while it is read.
#[derive(Clone, Copy)]
struct Sequence {
    len: usize,
    home: Home,
}

#[derive(Clone, Copy)]
enum Home {
    List(*mut ffi::PyObject),
    Tuple(*mut ffi::PyObject),
    /// The first item, the bytes to the next, and for a matrix the length and the stride of a row.
    Array(*const u8, isize, Option<(usize, isize)>),
}

// Counting a reference to each item would take longer than reading it. Borrowing them is sound because
// the GIL is held throughout and nothing here runs Python code, so no list can change.
impl Sequence {
    /// # Safety
    /// `object` must be alive, as the comment above says.
    #[inline]
    unsafe fn new(object: *mut ffi::PyObject) -> Option<Self> {
        // SAFETY: lists and tuples keep their length in the header of a variable-sized object.
        unsafe {
            let is_list = ffi::PyList_CheckExact(object) != 0;
            let home = if is_list { Home::List(object) } else { Home::Tuple(object) };
            (is_list || ffi::PyTuple_CheckExact(object) != 0)
                .then(|| Self { len: ffi::Py_SIZE(object) as usize, home })
        }
    }

    /// `None` unless it has an item. To be dropped before any Python code runs.
    fn of(object: &Bound<'_, PyAny>) -> Option<Self> {
        let Ok(array) = object.cast_exact::<PyUntypedArray>() else {
            // SAFETY: `object` is alive.
            return unsafe { Self::new(object.as_ptr()) }.filter(|own| own.len > 0);
        };
        let row = match (array.shape(), array.strides()) {
            _ if array.dtype().kind() != b'O' || array.is_empty() => return None,
            ([_] | [_, 1], _) => None,
            (&[_, width], &[_, stride]) => Some((width, stride)),
            _ => return None,
        };
        let first = array.cast::<PyArrayDyn<Py<PyAny>>>().ok()?.data().cast();
        Some(Self { len: array.shape()[0], home: Home::Array(first, array.strides()[0], row) })
    }

    #[inline(always)]
    fn item(self, index: usize) -> *mut ffi::PyObject {
        assert!(index < self.len);
        // SAFETY: the index is in range, and the object has the type that the function takes. numpy lets a
        // null pointer stand for None.
        unsafe {
            match self.home {
                Home::List(list) => ffi::PyList_GetItem(list, index as isize),
                Home::Tuple(tuple) => ffi::PyTuple_GetItem(tuple, index as isize),
                Home::Array(first, stride, _) => {
                    let item =
                        first.offset(index as isize * stride).cast::<*mut ffi::PyObject>().read_unaligned();
                    if item.is_null() { ffi::Py_None() } else { item }
                }
            }
        }
    }

    #[inline(always)]
    fn row(self, index: usize) -> Option<Self> {
        match self.home {
            Home::Array(first, stride, Some((len, step))) => Some(Self {
                len,
                home: Home::Array(first.wrapping_offset(index as isize * stride), step, None),
            }),
            // SAFETY: this sequence keeps its items alive.
            _ => unsafe { Self::new(self.item(index)) }.filter(|row| row.len > 0),
        }
    }

    #[inline(always)]
    fn fill<T>(self, out: &mut [T], read: impl Fn(*mut ffi::PyObject) -> Option<T>) -> Option<()> {
        for at in 0..self.len {
            out[at] = read(self.item(at))?;
        }
        Some(())
    }

    /// All items of rows of `width`, or of a flat sequence, if `read` takes each.
    fn read<T: Element>(
        self,
        width: Option<usize>,
        read: impl Fn(*mut ffi::PyObject) -> Option<T>,
    ) -> Result<Option<Argument<'static>>> {
        let mut values = zeros(self.len, width.unwrap_or(1))?;
        let fill = |row: Self, out: &mut [T]| match row.home {
            // The same call twice, so that the loop over a list is compiled without asking what it is.
            Home::List(list) => Self { home: Home::List(list), ..row }.fill(out, &read),
            _ => row.fill(out, &read),
        };
        let filled = match width {
            None => fill(self, &mut values),
            Some(width) => (values.chunks_mut(width).enumerate())
                .try_for_each(|(at, out)| fill(self.row(at).filter(|row| row.len == width)?, out)),
        };
        Ok(filled.map(|()| shaped(values, width)))
    }
}

fn shaped<T: Element>(values: Vec<T>, width: Option<usize>) -> Argument<'static> {
    match width {
        None => Argument::of_numbers(values),
        Some(width) => Argument::of_numbers(
            ndarray::Array2::from_shape_vec((values.len() / width, width), values).expect("whole rows"),
        ),
    }
}

/// Whether a float is the header of an object and then its value, which the stable ABI does not promise.
fn are_floats_plain(py: Python<'_>) -> PyResult<bool> {
    static SIZE: PyOnceLock<usize> = PyOnceLock::new();
    let size = SIZE.get_or_try_init(py, || py.get_type::<PyFloat>().getattr("__basicsize__")?.extract())?;
    Ok(*size == size_of::<ffi::PyObject>() + size_of::<f64>())
}

/// `None` for anything but numbers, flat or in equal rows, and for numbers that a common type would round.
pub fn numbers(object: &Bound<'_, PyAny>) -> PyResult<Option<Argument<'static>>> {
    let Some(outer) = Sequence::of(object) else { return Ok(None) };
    // SAFETY: `object` keeps its items alive.
    let first = unsafe { Bound::from_borrowed_ptr(object.py(), outer.row(0).unwrap_or(outer).item(0)) };
    if let (Ok(rows), Some(row)) = (object.cast::<PyList>(), values(&first)) {
        return Ok(stacked(rows, row)?);
    }
    let is_builtin = first.is_exact_instance_of::<PyFloat>()
        || first.is_instance_of::<PyInt>()
        || first.is_instance_of::<PyString>();
    let dtype = (!is_builtin).then(|| PyArrayDescr::new(object.py(), first.get_type()).ok()).flatten();
    let are_floats_plain = are_floats_plain(object.py())?;
    // The Python code above could have changed the list, so its shape is taken only now.
    let Some(outer) = Sequence::of(object) else { return Ok(None) };
    let (width, kind) = (outer.row(0).map(|row| row.len), first.get_type_ptr());
    // SAFETY: every pointer is an item that `object` holds, and each is read as the exact type that it was checked to be.
    unsafe {
        if let Some(dtype) = dtype.filter(|dtype| dtype.typeobj().as_type_ptr() == kind) {
            // A numpy scalar is the header of an object, and then its value.
            let payload = |item: *mut ffi::PyObject| (ffi::Py_TYPE(item) == kind).then(|| item.add(1));
            let read = with_element!(dtype, T => outer.read(width, |item| payload(item).map(|at| at.cast::<T>().read()))?);
            if let Some(Some(numbers)) = read {
                return Ok(Some(numbers));
            }
        }
        // Labels are a few objects over and over, and Python's conversion branches on each one's size.
        let recent = [const { Cell::new((std::ptr::null_mut(), 0)) }; 32];
        let integer = |item: *mut ffi::PyObject| {
            let (slot, mut overflow) = (&recent[(item.addr() >> 5) % recent.len()], 0);
            if slot.get().0 != item {
                let whole = (ffi::PyLong_CheckExact(item) != 0)
                    .then(|| ffi::PyLong_AsLongLongAndOverflow(item, &mut overflow));
                slot.set((item, whole.filter(|_| overflow == 0)?));
            }
            Some(slot.get().1)
        };
        // numpy's float64 is a subclass. Remembering the last type saves searching its bases for each item.
        let known = Cell::new(&raw mut ffi::PyFloat_Type);
        let float = |item| {
            if ffi::Py_TYPE(item) != known.get() {
                if ffi::PyFloat_Check(item) == 0 {
                    return integer(item)
                        .filter(|whole| whole.unsigned_abs() < 1 << 53)
                        .map(|whole| whole as f64);
                }
                known.set(ffi::Py_TYPE(item));
            }
            are_floats_plain.then(|| item.add(1).cast::<f64>().read())
        };
        let (yes, no, first) = (ffi::Py_True(), ffi::Py_False(), first.as_ptr());
        let flag = |item| (item == yes || item == no).then_some(item == yes);
        Ok(if flag(first).is_some() {
            outer.read(width, flag)?
        } else if let Some(Some(integers)) = integer(first).map(|_| outer.read(width, integer)).transpose()? {
            Some(integers)
        } else {
            float(first).map(|_| outer.read(width, float)).transpose()?.flatten()
        })
    }
}

/// A copy of a list of float64 or float32 vectors that are all `like` the first.
fn stacked(rows: &Bound<'_, PyList>, like: Values<'_>) -> Result<Option<Argument<'static>>> {
    let width = like.rows();
    if !like.is_vector || !like.is_float() || width == 0 {
        return Ok(None);
    }
    let mut all = zeros::<f64>(rows.len(), width)?;
    for (out, row) in all.chunks_mut(width).zip(rows) {
        match values(&row) {
            Some(row)
                if row.is_vector && row.rows() == width && row.is_float() && row.epsilon == like.epsilon =>
            {
                row.copy_block(0..width, 0..1, out, 1)
            }
            _ => return Ok(None),
        }
    }
    if !like.is_single_precision() {
        return Ok(Some(shaped(all, Some(width))));
    }
    let mut narrow = zeros::<f32>(all.len(), 1)?;
    narrow.iter_mut().zip(all).for_each(|(narrow, wide)| *narrow = wide as f32);
    Ok(Some(shaped(narrow, Some(width))))
}
