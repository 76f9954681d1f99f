//! Reads lists of plain numbers, flat or of equal rows, several times faster than numpy does.

use std::cell::Cell;

use pyo3::ffi;
use pyo3::prelude::*;

use crate::numeric::zeros;

/// Numbers in row-major order.
pub enum Listed {
    Integers(Vec<i64>),
    Floats(Vec<f64>),
    Flags(Vec<bool>),
}

/// A list or a tuple that stays alive and unchanged while it is read.
#[derive(Clone, Copy)]
struct Sequence {
    object: *mut ffi::PyObject,
    len: usize,
    is_list: bool,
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
            (is_list || ffi::PyTuple_CheckExact(object) != 0).then(|| Self {
                object,
                len: ffi::Py_SIZE(object) as usize,
                is_list,
            })
        }
    }

    #[inline]
    fn items(self) -> impl Iterator<Item = *mut ffi::PyObject> {
        // SAFETY: the index is in range, and the object has the type that the function takes.
        (0..self.len as isize).map(move |index| unsafe {
            if self.is_list {
                ffi::PyList_GetItem(self.object, index)
            } else {
                ffi::PyTuple_GetItem(self.object, index)
            }
        })
    }

    /// All items of `width` rows, or of a flat sequence, if `read` takes each.
    fn read<T: bytemuck::Zeroable>(
        self,
        width: Option<usize>,
        read: impl Fn(*mut ffi::PyObject) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut values = zeros(self.len, width.unwrap_or(1)).ok()?;
        let fill = |row: Self, out: &mut [T]| {
            out.iter_mut().zip(row.items()).try_for_each(|(out, item)| read(item).map(|value| *out = value))
        };
        match width {
            None => fill(self, &mut values)?,
            Some(width) => {
                for (row, out) in self.items().zip(values.chunks_mut(width)) {
                    // SAFETY: the outer sequence keeps its rows alive.
                    fill(unsafe { Self::new(row) }.filter(|row| row.len == width)?, out)?;
                }
            }
        }
        Some(values)
    }
}

/// The numbers and, if they stand in rows, the width. `None` for anything else, and for numbers that a common type would round.
pub fn numbers(object: &Bound<'_, PyAny>) -> Option<(Listed, Option<usize>)> {
    // SAFETY: every pointer is `object` or an item that it holds, and each is read as the exact type that it was checked to be.
    unsafe {
        let outer = Sequence::new(object.as_ptr())?;
        let width = Sequence::new(outer.items().next()?).map(|row| row.len);
        let integer = |item| {
            let mut overflow = 0;
            (ffi::PyLong_CheckExact(item) != 0)
                .then(|| ffi::PyLong_AsLongLongAndOverflow(item, &mut overflow))
                .filter(|_| overflow == 0)
        };
        // numpy's float64 is a subclass. Remembering the last type saves searching its bases for each item.
        let known = Cell::new(&raw mut ffi::PyFloat_Type);
        let float = |item| {
            if ffi::Py_TYPE(item) != known.get() && ffi::PyFloat_Check(item) == 0 {
                return integer(item)
                    .filter(|whole| whole.unsigned_abs() < 1 << 53)
                    .map(|whole| whole as f64);
            }
            known.set(ffi::Py_TYPE(item));
            Some(ffi::PyFloat_AsDouble(item))
        };
        let (yes, no) = (ffi::Py_True(), ffi::Py_False());
        let flag = |item| (item == yes || item == no).then_some(item == yes);
        let first = if width.is_some() {
            Sequence::new(outer.items().next()?)?.items().next()?
        } else {
            outer.items().next()?
        };
        let numbers = if flag(first).is_some() {
            Listed::Flags(outer.read(width, flag)?)
        } else if let Some(integers) = integer(first).and_then(|_| outer.read(width, integer)) {
            Listed::Integers(integers)
        } else {
            Listed::Floats(float(first).and_then(|_| outer.read(width, float))?)
        };
        Some((numbers, width))
    }
}
