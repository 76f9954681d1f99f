//! The matrix of distances through packed panels.

use std::ops::Range;

use fearless_simd::prelude::*;
use ndarray::ArrayViewMut2;

use super::output::{Block, Blocks};
use super::{Packer, Points, Precision, Transform};
use crate::numeric::panels::{Float, PANEL, Panels, covering};
use crate::numeric::simd::{LANES, vectorised};
use crate::numeric::strip::{Square, Strip};
use crate::numeric::tiles::{Norm, PRODUCT_DIMS, TILE_POINTS, Tiler};
use crate::numeric::{grown, reserve};
use crate::runtime;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result};

/// Rows or columns of a block at most: with its mirror image it stays in the second-level cache.
const BLOCK: usize = 4 * TILE_POINTS;

/// The rows of `X`, and those of `Y` unless they are the same.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub x: Points<'a>,
    pub y: Points<'a>,
    pub same: bool,
}

impl<'a> Sides<'a> {
    pub fn distinct(&self) -> Vec<Points<'a>> {
        if self.same { vec![self.x] } else { vec![self.x, self.y] }
    }

    pub fn with(self, transform: Transform) -> Self {
        Self { x: Points { transform, ..self.x }, y: Points { transform, ..self.y }, ..self }
    }

    pub fn swapped(self) -> Self {
        Self { x: self.y, y: self.x, ..self }
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.x.values.rows(), self.y.values.rows())
    }

    /// The largest absolute value, once all are known to be finite.
    pub fn largest_magnitude(&self) -> Result<f64> {
        self.distinct()
            .iter()
            .try_fold(0.0, |largest, side| Ok(side.values.largest_magnitude(side.name)?.max(largest)))
    }

    /// The smallest absolute value other than zero.
    pub fn smallest_magnitude(&self) -> Result<f64> {
        self.distinct().iter().try_fold(f64::INFINITY, |smallest, Points { values, .. }| {
            let stored = if values.is_column_major() { values.transposed() } else { *values };
            let (rows, columns) = stored.shape();
            let scan = |rows: Range<usize>| {
                let parts = pieces(0..columns, 1 << 14)
                    .map(|columns| stored.smallest_magnitude(rows.clone(), columns));
                Ok(parts.fold(smallest, f64::min))
            };
            reduce(rows, task_rows(rows, columns, 1), scan, |a, b| *a = b.min(*a))
        })
    }

    /// Square blocks, enough for several threads, that hold each pair once.
    pub fn blocks<'o, O: Float>(&self, out: ArrayViewMut2<'o, O>) -> Blocks<'o, O> {
        let size = (out.nrows().max(out.ncols()) / 5).next_multiple_of(TILE_POINTS).clamp(TILE_POINTS, BLOCK);
        if self.same { Block::triangle(out, size) } else { Block::grid(out, (size, size), false) }
    }
}

/// Two factors that turn a norm of transformed rows into the distance; their product may not be a float.
pub fn unscaling(norm: Norm, transform: Transform) -> [f64; 2] {
    match (norm, transform) {
        (Norm::Formula(_), _) => [1.0, 1.0],
        (Norm::Squared, Transform::Scale(scale)) => [scale.recip(); 2],
        (_, Transform::Scale(scale)) => [scale.recip(), 1.0],
        _ => [0.5, 1.0],
    }
}

/// The numbers in `rows`, as panels take them.
pub fn numbered(rows: Range<usize>) -> Result<Vec<u32>> {
    let (mut numbers, end) = (vec![], u32::try_from(rows.end));
    reserve(&mut numbers, rows.len())?;
    numbers.extend(rows.start as u32..end.map_err(|_| Error::input("a matrix", "has 2^32 rows or more"))?);
    Ok(numbers)
}

/// Computes in float64: at any width and for any data, its rounding is far below that of a float32 result.
pub fn fill<O: Float>(sides: Sides<'_>, norm: Norm, out: ArrayViewMut2<'_, O>) -> Result<()> {
    let (norm, transform) = match (norm, sides.x.transform) {
        (Norm::Formula(_), transform) => (norm, transform.fitted(&sides.distinct())?),
        (_, Transform::Scale(_)) => {
            let (largest, mut ladder) = (sides.largest_magnitude()?, Precision::ladder(norm, false));
            let mut precision = ladder.next().expect("every norm has a rung");
            if precision.floor > 0.0 && !precision.resolves(largest, sides.smallest_magnitude()?) {
                precision = ladder.last().expect("the last rung has no floor");
            }
            (precision.norm, Transform::Scale(precision.scale(largest)))
        }
        (_, transform) => sides.largest_magnitude().map(|_| (norm, transform))?,
    };
    let (sides, (rows, columns)) = (sides.with(transform), sides.shape());
    let dims = sides.x.packed_dims();
    // Against a few rows, each block of the many is packed, used and dropped while it is in the cache.
    let streams = !sides.same && rows.min(columns) <= BLOCK;
    // Differences are symmetric as they are, and so few cost less than a mirrored write.
    let by_whole_rows = dims < PRODUCT_DIMS && norm.splits_by_coordinates();
    let flipped = streams && columns < rows;
    let sides = if flipped { sides.swapped() } else { sides };
    let blocks = match (streams, by_whole_rows) {
        (true, _) => Block::grid(out, (BLOCK, BLOCK / 2 * (1024 / dims).clamp(1, 32)), flipped),
        (_, true) => Block::grid(out, (rows.div_ceil(16).min(1024).next_multiple_of(PANEL), columns), false),
        _ => sides.blocks(out),
    };
    let pack = |points: &Points<'_>| points.pack_fitted::<f64>(&numbered(0..points.values.rows())?);
    let xs = pack(&sides.x)?;
    let ys = (!sides.same && !streams).then(|| pack(&sides.y)).transpose()?;
    let factors = unscaling(norm, transform);
    let scratch = || (Tiler::keeping_undefined(norm), Packer::default(), Panels::default(), vec![]);
    runtime::for_each(blocks, scratch, |(tiler, packer, streamed, squares), mut block| {
        if streams {
            streamed.reshape(block.columns.len(), dims)?;
            packer.pack(&sides.y, &numbered(block.columns.clone())?, streamed.lines_mut())?;
        }
        let (ys, first) =
            if streams { (&*streamed, block.columns.start) } else { (ys.as_ref().unwrap_or(&xs), 0) };
        // Whole rows are written while the pages that the system has just cleared are in the cache.
        for rows in pieces(block.rows.clone(), if by_whole_rows { PANEL } else { BLOCK }) {
            for columns in pieces(block.columns.clone(), BLOCK) {
                if columns.start % (1 << 16) < BLOCK {
                    runtime::checkpoint()?;
                }
                let panels = columns.start - first..columns.end - first;
                tiler.sweep(xs.span(rows.clone()), ys.span(panels.clone()), &mut |strip| {
                    let squares = grown(squares, covering(&panels).len());
                    vectorised!(simd => unscale(simd, strip, covering(&panels), factors, squares));
                    block.write(strip.rows(), columns.clone(), squares);
                })?;
            }
        }
        block.close();
        Ok(())
    })
}

#[inline(always)]
fn unscale<S: Simd, O: Float>(
    simd: S,
    strip: &Strip<'_, f64>,
    panels: Range<usize>,
    factors: [f64; 2],
    out: &mut [Square<O>],
) {
    for (square, panel) in out.iter_mut().zip(panels) {
        for row in strip.rows() {
            let norms = strip.line(row, panel);
            for lane in [0, LANES] {
                square[row % PANEL].set_eight(lane, norms.eight(simd, lane) * factors[0] * factors[1]);
            }
        }
    }
}
