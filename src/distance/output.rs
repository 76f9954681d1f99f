//! The result in blocks that threads write side by side, with their mirror images.

use std::ops::Range;

use fearless_simd::prelude::*;
use ndarray::{ArrayViewMut2, Axis};

use crate::numeric::panels::{Float, PANEL};
use crate::numeric::simd::vectorised;
use crate::numeric::strip::Square;
use crate::numeric::transpose::transposed_square;
use crate::runtime::chunks::pieces;

/// Cuts `view` into runs of `size` along `axis`.
pub fn cut<O: Send>(
    view: ArrayViewMut2<'_, O>,
    axis: usize,
    size: usize,
) -> impl ExactSizeIterator<Item = (Range<usize>, ArrayViewMut2<'_, O>)> + Send {
    let (len, mut rest) = (view.len_of(Axis(axis)), Some(view));
    pieces(0..len, size).map(move |run| {
        let (part, others) = rest.take().expect("put back each time").split_at(Axis(axis), run.len());
        rest = Some(others);
        (run, part)
    })
}

/// Where the distances from `rows` to `columns` go. Both start with a panel.
pub struct Block<'a, O> {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    direct: Option<ArrayViewMut2<'a, O>>,
    /// Has a row for each of `columns`.
    mirror: Option<ArrayViewMut2<'a, O>>,
    is_diagonal: bool,
}

pub type Blocks<'a, O> = Box<dyn Iterator<Item = Block<'a, O>> + Send + 'a>;

impl<'a, O: Float> Block<'a, O> {
    /// Blocks of `shape` over `out`, or over its transpose if it is `flipped`.
    /// Neighbours in this order lie in different pages, so that threads page the result in together.
    pub fn grid(out: ArrayViewMut2<'a, O>, shape: (usize, usize), flipped: bool) -> Blocks<'a, O> {
        let out = if flipped { out.reversed_axes() } else { out };
        Box::new(cut(out, 1, shape.1).flat_map(move |(columns, band)| {
            cut(band, 0, shape.0).map(move |(rows, view)| {
                let (direct, mirror) =
                    if flipped { (None, Some(view.reversed_axes())) } else { (Some(view), None) };
                Self { rows, columns: columns.clone(), direct, mirror, is_diagonal: false }
            })
        }))
    }

    /// The blocks on and above the diagonal, which between them write all of a symmetric `out`.
    pub fn triangle(out: ArrayViewMut2<'a, O>, size: usize) -> Blocks<'a, O> {
        let (len, mut rest) = (out.nrows(), Some(out));
        Box::new(pieces(0..len, size).flat_map(move |rows| {
            let (top, bottom) = rest.take().expect("put back each time").split_at(Axis(0), rows.len());
            let ((corner, right), (below, others)) =
                (top.split_at(Axis(1), rows.len()), bottom.split_at(Axis(1), rows.len()));
            rest = Some(others);
            let diagonal = Self {
                rows: rows.clone(),
                columns: rows.clone(),
                direct: Some(corner),
                mirror: None,
                is_diagonal: true,
            };
            let beside =
                cut(right, 1, size).zip(cut(below, 0, size)).map(move |((run, direct), (_, mirror))| Self {
                    rows: rows.clone(),
                    columns: rows.end + run.start..rows.end + run.end,
                    direct: Some(direct),
                    mirror: Some(mirror),
                    is_diagonal: false,
                });
            std::iter::once(diagonal).chain(beside)
        }))
    }

    /// Takes the distances from `rows`, which lie in one panel, to `columns`.
    pub fn write(&mut self, rows: Range<usize>, columns: Range<usize>, squares: &[Square<O>]) {
        let rows = rows.start - self.rows.start..rows.end - self.rows.start;
        let columns = columns.start - self.columns.start..columns.end - self.columns.start;
        if let Some(direct) = &mut self.direct {
            vectorised!(_ => for row in rows.clone() {
                let (whole, rest) = line(direct, row)[columns.clone()].as_chunks_mut::<PANEL>();
                for (out, square) in whole.iter_mut().zip(squares) {
                    *out = square[row % PANEL].0;
                }
                if !rest.is_empty() {
                    rest.copy_from_slice(&squares[whole.len()][row % PANEL][..rest.len()]);
                }
            });
        }
        if let Some(mirror) = &mut self.mirror {
            vectorised!(simd => write_mirrored(simd, mirror, rows, columns, squares));
        }
    }

    /// A block on the diagonal was measured both ways round, which need not round alike.
    pub fn close(self) {
        if let Some(mut corner) = self.direct.filter(|_| self.is_diagonal) {
            for row in 0..corner.nrows() {
                let (above, mut rest) = corner.view_mut().split_at(Axis(0), row);
                let (left, right) = line(&mut rest, 0).split_at_mut(row);
                let column = above.column(row);
                left.iter_mut().enumerate().for_each(|(at, out)| *out = column[at]);
                right[0] = O::default();
            }
        }
    }
}

#[inline(always)]
fn line<'b, O>(view: &'b mut ArrayViewMut2<'_, O>, row: usize) -> &'b mut [O] {
    view.row_mut(row).into_slice().expect("the result is row-major")
}

#[inline(always)]
fn write_mirrored<S: Simd, O: Float>(
    simd: S,
    mirror: &mut ArrayViewMut2<'_, O>,
    rows: Range<usize>,
    columns: Range<usize>,
    squares: &[Square<O>],
) {
    for (columns, square) in pieces(columns, PANEL).zip(squares) {
        if rows.len() == PANEL {
            for (column, values) in columns.zip(&transposed_square(simd, square)) {
                line(mirror, column)[rows.start..][..PANEL].copy_from_slice(&values.0);
            }
        } else {
            for (lane, column) in (0..PANEL).zip(columns) {
                for (out, values) in
                    line(mirror, column)[rows.clone()].iter_mut().zip(&square[rows.start % PANEL..])
                {
                    *out = values[lane];
                }
            }
        }
    }
}
