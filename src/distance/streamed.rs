//! A few rows against any number, in one pass over the input as it is stored.
//!
//! Nothing is scaled or checked beforehand: a bad value or a sum out of range shows in the result,
//! and sends the call to the packed tiles.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Zip};

use super::normalisation::Normalisation;
use super::output::cut;
use super::tiled::{Sides, unscaling};
use super::{Points, Transform};
use crate::numeric::along::{self, TILE_ROWS};
use crate::numeric::norm::Formula;
use crate::numeric::panels::DEEP;
use crate::numeric::panels::{Float, PANEL};
use crate::numeric::simd::{LANES, all_within, vectorised};
use crate::numeric::tiles::Norm;
use crate::numeric::{aligned, grown, zeros};
use crate::runtime;
use crate::runtime::chunks::{pieces, reduce};
use crate::runtime::error::Result;

/// Up to so many rows, packed tiles would be mostly empty.
const FEW: usize = 8;
/// From so many rows on, categories are quicker to pack as bits than to compare.
const MANY_CATEGORIES: usize = 32;
/// Up to so many deep rows, a slab of each stays in the cache.
const FEW_DEEP: usize = 576;
/// Longer rows are read in parts.
const WHOLE_ROW: usize = 2 * DEEP;
/// Coordinates in such a part. An odd number of cache lines keeps the rows in different sets of the cache.
const ROW_PART: usize = 63 * LANES;

fn is_deep(rows: usize, dims: usize) -> bool {
    rows <= FEW_DEEP && dims > WHOLE_ROW.max(16 * rows)
}

/// All distances among a few deep rows, which take far less memory than a packed copy of the rows would.
/// `None` for other shapes, and for values that call for the packed tiles.
pub fn among_deep_rows(points: Points<'_>, norm: Norm) -> Result<Option<Array2<f64>>> {
    let (rows, dims) = points.values.shape();
    if !is_deep(rows, dims) || (0..rows).any(|row| points.lacks_direction(row)) {
        return Ok(None);
    }
    let mut out = Array2::zeros((rows, rows));
    Ok(fill(Sides { x: points, y: points, same: true }, norm, out.view_mut())?.then_some(out))
}

/// Returns false if the shape or the values call for the packed tiles.
pub fn fill<O: Float>(sides: Sides<'_>, norm: Norm, out: ArrayViewMut2<'_, O>) -> Result<bool> {
    let flipped = out.ncols() < out.nrows();
    let (sides, out) = if flipped { (sides.swapped(), out.reversed_axes()) } else { (sides, out) };
    let (few, dims) = (out.nrows(), sides.x.dims());
    // Each pair costs a sum over lanes, which only long rows repay, and the few must stay in the cache.
    let most = if dims < 2 * LANES { 2 } else { (dims / 3).min((1 << 16) / dims).clamp(FEW, 48) };
    if along::terms(norm).is_empty() || (few > most && !is_deep(few, dims)) {
        return Ok(false);
    }
    let has_many_categories = sides.x.transform == Transform::Categories && few >= MANY_CATEGORIES;
    if has_many_categories && Transform::of_whole_numbers(&sides.distinct())?.is_some() {
        return Ok(false);
    }
    // These would pass over a NaN, or hide an overflow.
    if matches!(norm, Norm::Chebyshev | Norm::Formula(_)) && sides.largest_magnitude()? > 1e300 {
        return Ok(false);
    }
    let sides = if matches!(norm, Norm::Formula(_)) { sides.with(Transform::Scale(1.0)) } else { sides };
    let failed = AtomicBool::new(false);
    let ours = Reader::new(sides.x, &failed)?;
    let most = if few > FEW && is_deep(few, dims) { FEW_DEEP } else { ((1 << 17) / dims).max(4 * PANEL) };
    let chunk = out.ncols().div_ceil(out.ncols().div_ceil(most));
    let tasks = cut(out, 1, chunk).take_while(|_| !failed.load(Relaxed));
    runtime::for_each(
        tasks,
        || (),
        |(), (rows, out)| {
            let part = Points { values: sides.y.values.of_rows(rows), ..sides.y };
            let theirs = (!sides.same).then(|| Reader::new(part, &failed)).transpose()?;
            let job = Job { ours: &ours, theirs: theirs.as_ref().unwrap_or(&ours), norm, same: sides.same };
            let mut sums = job.sums()?;
            let is_in_range = job.is_in_range(&sums)?;
            job.finish(&mut sums);
            failed.fetch_or(!is_in_range, Relaxed);
            let distances =
                ArrayView2::from_shape(out.dim(), &sums[..out.len()]).expect("allocated for this shape");
            Zip::from(out).and(distances).for_each(|out, &distance| *out = O::rounded(distance));
            Ok(())
        },
    )?;
    Ok(!failed.load(Relaxed))
}

/// Lends transformed blocks.
struct Reader<'a> {
    points: Points<'a>,
    /// For each row, if they are to be unit rows but are read in parts.
    normalisations: Vec<Normalisation>,
    /// Set on reading a row that has no correlation.
    failed: &'a AtomicBool,
}

impl<'a> Reader<'a> {
    fn new(points: Points<'a>, failed: &'a AtomicBool) -> Result<Self> {
        let mut normalisations = vec![];
        if points.transform.is_angular() && points.dims() > WHOLE_ROW {
            match Normalisation::of_long_rows(&points)? {
                Some(found) => normalisations = found,
                None => failed.store(true, Relaxed),
            }
        }
        Ok(Self { points, normalisations, failed })
    }

    fn len(&self) -> usize {
        self.points.values.rows()
    }

    fn lend<'b>(&'b self, rows: Range<usize>, depth: Range<usize>, scratch: &'b mut Vec<f64>) -> &'b [f64] {
        let (Points { values, transform, .. }, width) = (&self.points, depth.len());
        if !transform.is_angular() && values.is_plain() && (rows.len() == 1 || width == values.columns()) {
            return values.lend(rows, depth, scratch);
        }
        // A vector that straddles two cache lines takes twice as long to load.
        let out = &mut aligned(grown(scratch, rows.len() * width + LANES))[..rows.len() * width];
        values.copy_block(rows.clone(), depth, out, width);
        match self.normalisations.get(rows) {
            Some(each) => vectorised!(_ => for (part, each) in out.chunks_exact_mut(width).zip(each) {
                each.apply(part);
            }),
            None if transform.apply(out, width) => {}
            None => self.failed.store(true, Relaxed),
        }
        out
    }
}

/// The few rows against a run of the many. Sums have a table for each term, with a row for each of the few.
struct Job<'a> {
    ours: &'a Reader<'a>,
    theirs: &'a Reader<'a>,
    norm: Norm,
    same: bool,
}

impl Job<'_> {
    /// If this is the only job, threads share its coordinates.
    fn sums(&self) -> Result<Vec<f64>> {
        let (dims, width) = (self.ours.points.dims(), self.theirs.len());
        let part = (dims / 8).max(WHOLE_ROW).next_multiple_of(ROW_PART);
        let mut sums =
            reduce(dims, part, |depth| self.sums_over(depth), |whole, part| self.combine(whole, &part))?;
        for table in sums.chunks_exact_mut(width * width).filter(|_| self.same) {
            for row in 0..width {
                (0..row).for_each(|column| table[row * width + column] = table[column * width + row]);
            }
        }
        Ok(sums)
    }

    #[inline(always)]
    fn combine(&self, sums: &mut [f64], others: &[f64]) {
        let larger = self.norm == Norm::Chebyshev;
        for (sum, &other) in sums.iter_mut().zip(others) {
            *sum = if larger { sum.max(other) } else { *sum + other };
        }
    }

    /// If the rows are the same, what lies below the diagonal means nothing.
    fn sums_over(&self, depth: Range<usize>) -> Result<Vec<f64>> {
        let (few, width, values) = (self.ours.len(), self.theirs.len(), &self.theirs.points.values);
        let (terms, [mut our_scratch, mut their_scratch]) = (along::terms(self.norm), [vec![], vec![]]);
        let mut sums = zeros(terms.len() * few, width)?;
        let slab = if few > 2 && values.columns() > WHOLE_ROW { ROW_PART } else { WHOLE_ROW };
        // Rows are lent as they are stored, or converted a few at a time, or a few lines of each column.
        let block = match few {
            _ if values.is_column_major() || few > FEW => 4 * PANEL,
            ..=2 => (WHOLE_ROW / values.columns()).max(1),
            _ => (WHOLE_ROW / values.columns()).max(1).next_multiple_of(TILE_ROWS),
        };
        for depth in pieces(depth, slab) {
            let (len, ours) = (depth.len(), self.ours.lend(0..few, depth.clone(), &mut our_scratch));
            for rows in pieces(0..width, block) {
                if rows.start == 0 || few > FEW {
                    runtime::checkpoint()?;
                }
                let theirs = match self.same {
                    true => &ours[rows.start * len..rows.end * len],
                    false => self.theirs.lend(rows.clone(), depth.clone(), &mut their_scratch),
                };
                for (&term, table) in terms.iter().zip(sums.chunks_exact_mut(few * width)) {
                    let above = if self.same { rows.start } else { few };
                    along::add_table(
                        term,
                        [&ours[..above * len], theirs],
                        len,
                        &mut table[rows.start..],
                        width,
                    );
                    for top in pieces(above..if self.same { rows.end } else { few }, TILE_ROWS) {
                        let pair =
                            [&ours[top.start * len..top.end * len], &ours[top.start * len..rows.end * len]];
                        along::add_table(term, pair, len, &mut table[top.start * (width + 1)..], width);
                    }
                }
            }
        }
        Ok(sums)
    }

    /// Whether all sums are finite, no divisor is zero, and small ones cannot have lost squares to underflow.
    fn is_in_range(&self, sums: &[f64]) -> Result<bool> {
        let (x, y) = (self.ours.points, self.theirs.points);
        if !vectorised!(_ => all_within(sums, 0.0, f64::MAX)) {
            return Ok(false);
        }
        if self.norm == Norm::Formula(Formula::BrayCurtis) {
            return Ok(!sums[sums.len() / 2..].contains(&0.0));
        }
        let small = sums.iter().filter(|&&sum| sum < 1e-250).count();
        Ok(!matches!(self.norm, Norm::Euclidean | Norm::Squared)
            || x.transform.is_angular()
            || small <= if self.same { self.ours.len() } else { 0 }
            || Sides { x, y, same: self.same }.smallest_magnitude()? > 1e-100)
    }

    fn finish(&self, sums: &mut [f64]) {
        if self.norm == Norm::Formula(Formula::BrayCurtis) {
            let (gaps, totals) = sums.split_at_mut(sums.len() / 2);
            return gaps.iter_mut().zip(totals).for_each(|(gap, total)| *gap /= *total);
        }
        let (root, divisor) = match self.norm {
            Norm::Formula(Formula::Hamming(columns)) => (false, columns as f64),
            norm => (norm == Norm::Euclidean, unscaling(norm, self.ours.points.transform)[0].recip()),
        };
        vectorised!(_ => for sum in sums {
            *sum = if root { sum.sqrt() } else { *sum / divisor };
        });
    }
}
