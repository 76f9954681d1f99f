//! A borrowed matrix of numbers of any type and layout, read as float64 a block at a time.

use std::ops::Range;

use ndarray::{ArrayBase, ArrayView1, ArrayView2, Axis, Data, Ix1, Ix2, s};

use super::element::{Buffer, Element, with_view};
use crate::numeric::simd::vectorised;
use crate::numeric::transpose::copy_rows;
use crate::numeric::{grown, zeros};
use crate::runtime::chunks::{TASK_VALUES, pieces, walk};
use crate::runtime::error::{Error, Result};

/// Values converted at a time, so that a few blocks share the first-level cache.
pub(crate) const BLOCK_VALUES: usize = 1024;

/// Some rows of some columns that are each kept on their own.
#[derive(Debug, Clone, Copy)]
pub(super) struct Columns<'a> {
    columns: &'a [Stored<'a>],
    rows: (usize, usize),
    /// Whether the stored columns are read as rows.
    is_transposed: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Layout<'a> {
    Strided(Buffer<'a>),
    Columns(Columns<'a>),
}

impl<'a> Columns<'a> {
    /// One stored column, whichever way it is read.
    fn line(&self, index: usize) -> Values<'a> {
        self.columns[index].values().of_rows(self.rows.0..self.rows.1)
    }

    fn lines(&self) -> impl Iterator<Item = Values<'a>> {
        self.columns.iter().map(Storage::values)
    }
}

/// Borrowed numbers, one row a sample. A slice or a 1-D array is one column.
///
/// Made with `into()` from slices, arrays and ndarray views of any [`Element`] and any strides.
#[derive(Debug, Clone, Copy)]
pub struct Values<'a> {
    pub(super) layout: Layout<'a>,
    /// Whether the data came with one axis.
    pub(crate) is_vector: bool,
    /// The precision of the type in which the caller holds the data.
    pub(crate) epsilon: f64,
}

/// Whatever keeps numbers alive and can lend them: an array, or another library's buffer.
pub trait Storage: Send + Sync {
    /// The numbers.
    fn values(&self) -> Values<'_>;
}

pub type Stored<'a> = Box<dyn Storage + 'a>;

impl Storage for Stored<'_> {
    fn values(&self) -> Values<'_> {
        (**self).values()
    }
}

impl std::fmt::Debug for dyn Storage + '_ {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.values().fmt(f)
    }
}

impl<'a, T: Element> From<ArrayView2<'a, T>> for Values<'a> {
    #[inline]
    fn from(view: ArrayView2<'a, T>) -> Self {
        let buffer = T::wrap(view);
        let epsilon = if matches!(buffer, Buffer::F32(_)) { f32::EPSILON.into() } else { f64::EPSILON };
        Self { layout: Layout::Strided(buffer), is_vector: false, epsilon }
    }
}

impl<'a, T: Element> From<ArrayView1<'a, T>> for Values<'a> {
    #[inline]
    fn from(view: ArrayView1<'a, T>) -> Self {
        Self { is_vector: true, ..view.insert_axis(Axis(1)).into() }
    }
}

impl<'a, T: Element> From<&'a [T]> for Values<'a> {
    fn from(slice: &'a [T]) -> Self {
        ArrayView1::from(slice).into()
    }
}

impl<'a, T: Element, const N: usize> From<&'a [T; N]> for Values<'a> {
    fn from(array: &'a [T; N]) -> Self {
        array.as_slice().into()
    }
}

impl<'a, T: Element> From<&'a Vec<T>> for Values<'a> {
    fn from(vector: &'a Vec<T>) -> Self {
        vector.as_slice().into()
    }
}

impl<'a, S: Data<Elem: Element>> From<&'a ArrayBase<S, Ix1>> for Values<'a> {
    fn from(array: &'a ArrayBase<S, Ix1>) -> Self {
        array.view().into()
    }
}

impl<'a, S: Data<Elem: Element>> From<&'a ArrayBase<S, Ix2>> for Values<'a> {
    fn from(array: &'a ArrayBase<S, Ix2>) -> Self {
        array.view().into()
    }
}

/// Cuts a flat view into rows without copying it, whatever its stride.
fn as_rows<T>(flat: ArrayView1<'_, T>, width: usize) -> Option<ArrayView2<'_, T>> {
    use ndarray::ShapeBuilder;
    let (shape, stride) = ((flat.len() / width, width), flat.strides()[0]);
    if stride < 0 && flat.len() > 1 {
        return Some(as_rows(flat.slice_move(s![..;-1]), width)?.slice_move(s![..;-1, ..;-1]));
    }
    let strides = (stride.unsigned_abs() * width, stride.unsigned_abs());
    // SAFETY: element (i, j) is element `i * width + j` of `flat`, and the strides are not negative.
    flat.len()
        .is_multiple_of(width)
        .then(|| unsafe { ArrayView2::from_shape_ptr(shape.strides(strides), flat.as_ptr()) })
}

impl<'a> Values<'a> {
    /// Equally long single columns, at least one, as a matrix of the given precision.
    pub(super) fn of_columns(columns: &'a [Stored<'a>], epsilon: f64) -> Self {
        let frame = Columns { columns, rows: (0, columns[0].values().rows()), is_transposed: false };
        Self { layout: Layout::Columns(frame), is_vector: false, epsilon }
    }

    /// Rows and columns.
    #[inline]
    pub fn shape(&self) -> (usize, usize) {
        match &self.layout {
            Layout::Strided(buffer) => with_view!(buffer, view => view.dim()),
            Layout::Columns(Columns { columns, rows, is_transposed: false }) => {
                (rows.1 - rows.0, columns.len())
            }
            Layout::Columns(Columns { columns, rows, .. }) => (columns.len(), rows.1 - rows.0),
        }
    }

    #[inline]
    pub(crate) fn rows(&self) -> usize {
        self.shape().0
    }

    #[inline]
    pub(crate) fn columns(&self) -> usize {
        self.shape().1
    }

    /// Whether whole rows can be lent as they are stored.
    pub(crate) fn is_plain(&self) -> bool {
        matches!(self.layout, Layout::Strided(Buffer::F64(view)) if view.is_standard_layout())
    }

    pub(crate) fn is_float(&self) -> bool {
        match &self.layout {
            Layout::Strided(buffer) => matches!(buffer, Buffer::F64(_) | Buffer::F32(_)),
            Layout::Columns(frame) => frame.lines().any(|line| line.is_float()),
        }
    }

    pub(crate) fn is_single_precision(&self) -> bool {
        match &self.layout {
            Layout::Strided(buffer) => matches!(buffer, Buffer::F32(_)),
            Layout::Columns(frame) => frame.lines().all(|line| line.is_single_precision()),
        }
    }

    /// Whether every value is stored as a `bool`.
    pub fn is_boolean(&self) -> bool {
        match &self.layout {
            Layout::Strided(buffer) => matches!(buffer, Buffer::Bool(_)),
            Layout::Columns(frame) => frame.lines().all(|line| line.is_boolean()),
        }
    }

    /// Whether neighbours in memory are in the same column.
    pub(crate) fn is_column_major(&self) -> bool {
        match &self.layout {
            Layout::Strided(buffer) => {
                with_view!(buffer, view => view.strides()[0].abs() < view.strides()[1].abs())
            }
            Layout::Columns(frame) => !frame.is_transposed,
        }
    }

    #[inline]
    pub(crate) fn get(&self, row: usize, column: usize) -> f64 {
        match &self.layout {
            Layout::Strided(buffer) => with_view!(buffer, view => view[(row, column)].real()),
            Layout::Columns(frame) if frame.is_transposed => frame.line(row).get(column, 0),
            Layout::Columns(frame) => frame.line(column).get(row, 0),
        }
    }

    #[inline]
    pub(crate) fn of_rows(self, rows: Range<usize>) -> Self {
        let layout = match self.layout {
            Layout::Strided(buffer) => {
                Layout::Strided(with_view!(buffer, view => Element::wrap(block(view, rows, 0..view.ncols()))))
            }
            Layout::Columns(frame) if frame.is_transposed => {
                Layout::Columns(Columns { columns: &frame.columns[rows], ..frame })
            }
            Layout::Columns(frame @ Columns { rows: (first, _), .. }) => {
                Layout::Columns(Columns { rows: (first + rows.start, first + rows.end), ..frame })
            }
        };
        Self { layout, ..self }
    }

    /// Consecutive columns.
    pub(crate) fn strip(self, columns: Range<usize>) -> Self {
        self.transposed().of_rows(columns).transposed()
    }

    /// One column, in the type that it is stored in.
    pub(crate) fn column(self, column: usize) -> Self {
        match self.layout {
            Layout::Columns(frame) if !frame.is_transposed => frame.line(column),
            _ => self.strip(column..column + 1),
        }
    }

    /// The typed view of data that has one column.
    pub(super) fn only_column(self) -> Buffer<'a> {
        match self.layout {
            Layout::Strided(buffer) => buffer,
            Layout::Columns(frame) => frame.line(0).only_column(),
        }
    }

    pub(crate) fn transposed(self) -> Self {
        let layout = match self.layout {
            Layout::Strided(buffer) => {
                Layout::Strided(with_view!(buffer, view => Element::wrap(view.reversed_axes())))
            }
            Layout::Columns(frame) => {
                Layout::Columns(Columns { is_transposed: !frame.is_transposed, ..frame })
            }
        };
        Self { layout, ..self }
    }

    /// Reads flat row-major data, or a matrix that already has that width, as `width` columns.
    pub(crate) fn with_width(
        self,
        argument: &'static str,
        (count, width): (&'static str, usize),
    ) -> Result<Self> {
        if width == 0 {
            return Err(Error::parameter(count, "at least 1", 0));
        }
        let (rows, columns) = self.shape();
        if rows == 0 {
            return Err(Error::Empty { argument });
        }
        if !self.is_vector {
            crate::runtime::error::same_size("columns", (argument, columns), (count, width))?;
            return Ok(self);
        }
        let buffer = (width <= rows)
            .then(|| with_view!(self.only_column(), view => as_rows(view.remove_axis(Axis(1)), width).map(Element::wrap)))
            .flatten()
            .ok_or_else(|| Error::input(argument, format!("has {rows} values, not a multiple of {count} = {width}")))?;
        Ok(Self { layout: Layout::Strided(buffer), is_vector: false, ..self })
    }

    /// Writes a block's rows `stride` apart.
    pub(crate) fn copy_block(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        out: &mut [f64],
        stride: usize,
    ) {
        match self.layout {
            Layout::Strided(buffer) => {
                with_view!(buffer, view => copy_rows(block(view, rows, columns), Element::real, out, stride))
            }
            Layout::Columns(frame) if frame.is_transposed => {
                for (at, row) in rows.enumerate() {
                    frame.line(row).copy_block(columns.clone(), 0..1, &mut out[at * stride..], 1);
                }
            }
            Layout::Columns(frame) => {
                for (at, column) in columns.enumerate().filter(|_| !rows.is_empty()) {
                    frame.line(column).copy_block(rows.clone(), 0..1, &mut out[at..], stride);
                }
            }
        }
    }

    /// All values in row-major order, or an error if they do not fit in memory.
    pub(crate) fn to_vec(self) -> Result<Vec<f64>> {
        let (rows, columns) = self.shape();
        let mut copy = zeros(rows, columns)?;
        let step = (16 * TASK_VALUES / columns.max(1)).max(self.block_rows());
        walk(pieces(0..rows, step), TASK_VALUES, |rows| {
            self.copy_block(rows.clone(), 0..columns, &mut copy[rows.start * columns..], columns);
        })?;
        Ok(copy)
    }

    /// Writes the chosen rows one after another.
    pub(crate) fn gather_rows(&self, rows: &[u32], out: &mut [f64]) {
        let columns = self.columns();
        let Layout::Strided(buffer) = self.layout else {
            for column in 0..columns {
                let (line, out) = (self.column(column), out.iter_mut().skip(column).step_by(columns));
                out.zip(rows).for_each(|(out, &row)| *out = line.get(row as usize, 0));
            }
            return;
        };
        with_view!(buffer, view => match view.to_slice() {
            Some(flat) => vectorised!(_ => for (out, &row) in out.chunks_exact_mut(columns).zip(rows) {
                for (out, value) in out.iter_mut().zip(&flat[row as usize * columns..][..columns]) {
                    *out = value.real();
                }
            }),
            None => for column in 0..columns {
                for (index, &row) in rows.iter().enumerate() {
                    out[index * columns + column] = view[(row as usize, column)].real();
                }
            },
        });
    }

    #[inline]
    fn contiguous(&self, rows: Range<usize>, columns: Range<usize>) -> Option<&'a [f64]> {
        match self.layout {
            Layout::Strided(Buffer::F64(view)) => block(view, rows, columns).to_slice(),
            Layout::Strided(_) => None,
            Layout::Columns(frame) => {
                let (lines, along) = if frame.is_transposed { (rows, columns) } else { (columns, rows) };
                (lines.len() == 1).then(|| frame.line(lines.start).contiguous(along, 0..1))?
            }
        }
    }

    /// A block in row-major order: borrowed if it is stored so, else converted into `scratch`.
    #[inline]
    pub(crate) fn lend<'b>(
        &'b self,
        rows: Range<usize>,
        columns: Range<usize>,
        scratch: &'b mut Vec<f64>,
    ) -> &'b [f64] {
        if let Some(slice) = self.contiguous(rows.clone(), columns.clone()) {
            return slice;
        }
        let out = grown(scratch, rows.len() * columns.len());
        self.copy_block(rows, columns.clone(), out, columns.len());
        out
    }

    /// [`lend`](Self::lend) for whole rows.
    #[inline]
    pub(crate) fn lend_rows<'b>(&'b self, rows: Range<usize>, scratch: &'b mut Vec<f64>) -> &'b [f64] {
        self.lend(rows, 0..self.columns(), scratch)
    }

    /// Rows to lend at a time. Columns stored apart need a few cache lines of each.
    pub(crate) fn block_rows(&self) -> usize {
        let most = match self.layout {
            // Finding a column costs as much as copying dozens of its values.
            Layout::Columns(Columns { is_transposed: false, .. }) => 256,
            _ if self.is_column_major() => 64,
            _ => 1,
        };
        let least = ((1 << 17) / self.columns().max(1)).clamp(1, most);
        (BLOCK_VALUES / self.columns().max(1)).max(least)
    }
}

/// `view[rows, columns]`, without the cost of general slicing.
#[inline]
pub(super) fn block<T>(
    view: ArrayView2<'_, T>,
    rows: Range<usize>,
    columns: Range<usize>,
) -> ArrayView2<'_, T> {
    let view = view.split_at(Axis(0), rows.end).0.split_at(Axis(0), rows.start).1;
    view.split_at(Axis(1), columns.end).0.split_at(Axis(1), columns.start).1
}
