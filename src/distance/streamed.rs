//! A few rows against any number, in one pass over the input as it is stored.
//!
//! Nothing is scaled or checked beforehand: a bad value or a sum out of range shows in the result,
//! and sends the call to the packed tiles.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Zip};

use super::output::cut;
use super::points::room;
use super::tiled::{Sides, unscaling};
use super::transform::{Normalisation, normalise};
use super::{Points, Transform};
use crate::numeric::norm::Formula;
use crate::numeric::panels::{Float, PANEL, Panels, covering, pack_rows};
use crate::numeric::simd::{all_within, vectorised};
use crate::numeric::tiles::{DEEP, Norm, SLAB, TILE_POINTS, Tiler};
use crate::numeric::{along, grown, zeros};
use crate::runtime;
use crate::runtime::chunks::{pieces, reduce};
use crate::runtime::error::Result;

/// Up to so many rows, tiles would be mostly empty.
const FEW: usize = 8;
/// Up to so many deep rows, a slab of each stays in the cache.
const FEW_DEEP: usize = 12 * TILE_POINTS;

fn is_deep(rows: usize, dims: usize) -> bool {
    dims > (2 * DEEP).max(16 * rows)
}

/// All distances among a few deep rows, which take far less memory than a packed copy of the rows would.
/// `None` for other shapes, and for values that call for the packed tiles.
pub fn among_deep_rows(points: Points<'_>, norm: Norm) -> Result<Option<Array2<f64>>> {
    let (rows, dims) = points.values.shape();
    if rows > FEW_DEEP || !is_deep(rows, dims) {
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
    let by_tiles = few > FEW && is_deep(few, dims) && norm.splits_by_coordinates();
    if !along::supports(norm) || dims < 24 || few > if by_tiles { FEW_DEEP } else { FEW } {
        return Ok(false);
    }
    // These would pass over a NaN, or hide an overflow.
    if matches!(norm, Norm::Chebyshev | Norm::Formula(_)) && sides.largest_magnitude()? > 1e300 {
        return Ok(false);
    }
    let sides = if matches!(norm, Norm::Formula(_)) { sides.with(Transform::Scale(1.0)) } else { sides };
    let failed = AtomicBool::new(false);
    let ours = Reader::new(sides.x, &failed)?;
    let most = if by_tiles { FEW_DEEP } else { ((1 << 17) / dims).max(4 * PANEL) };
    let chunk = out.ncols().div_ceil(out.ncols().div_ceil(most));
    let tasks = cut(out, 1, chunk).take_while(|_| !failed.load(Relaxed));
    runtime::for_each(
        tasks,
        || (),
        |(), (rows, out)| {
            let part = Points { values: sides.y.values.of_rows(rows), ..sides.y };
            let theirs = (!sides.same).then(|| Reader::new(part, &failed)).transpose()?;
            let job = Job { ours: &ours, theirs: theirs.as_ref().unwrap_or(&ours), norm, same: sides.same };
            let mut sums = job.sums(by_tiles)?;
            if !job.is_in_range(&sums)? {
                failed.store(true, Relaxed);
            }
            job.finish(&mut sums);
            let distances = ArrayView2::from_shape(out.dim(), &sums).expect("allocated for this shape");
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
        let ((rows, dims), centre) = (points.values.shape(), points.transform == Transform::CentredUnit);
        let in_parts = if points.transform.is_angular() && dims > 2 * DEEP { rows } else { 0 };
        let normalisations = runtime::map(0..in_parts, Vec::new, |scratch, row| {
            let values = room(scratch, dims)?;
            points.values.copy_block(row..row + 1, 0..dims, values, dims);
            let normalisation = vectorised!(simd => normalise(simd, values, centre));
            failed.fetch_or(centre && normalisation.factor == 0.0, Relaxed);
            Ok(normalisation)
        })?;
        Ok(Self { points, normalisations, failed })
    }

    fn len(&self) -> usize {
        self.points.values.rows()
    }

    fn lend<'b>(&'b self, rows: Range<usize>, depth: Range<usize>, scratch: &'b mut Vec<f64>) -> &'b [f64] {
        let (Points { values, transform, .. }, width) = (&self.points, depth.len());
        if !transform.is_angular() {
            return values.lend(rows, depth, scratch);
        }
        let out = grown(scratch, rows.len() * width);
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

    fn pack(&self, depth: Range<usize>, scratch: &mut Vec<f64>, panels: &mut Panels<f64>) -> Result<()> {
        panels.reshape(self.len(), depth.len())?;
        for (panel, rows) in panels.lines_mut().chunks_mut(depth.len()).zip(pieces(0..self.len(), PANEL)) {
            pack_rows(self.lend(rows, depth.clone(), scratch), depth.len(), 1.0, panel);
        }
        Ok(())
    }
}

/// The few rows against a run of the many. Sums have a row for each of the few.
struct Job<'a> {
    ours: &'a Reader<'a>,
    theirs: &'a Reader<'a>,
    norm: Norm,
    same: bool,
}

impl Job<'_> {
    /// If this is the only job, threads share its coordinates.
    fn sums(&self, by_tiles: bool) -> Result<Vec<f64>> {
        let (dims, width) = (self.ours.points.dims(), self.theirs.len());
        let of_part = |depth| {
            let mut sums = zeros(self.ours.len(), width)?;
            if by_tiles {
                self.add_by_tiles(depth, &mut sums)
            } else {
                self.add_along_rows(depth, &mut sums)
            }?;
            Ok(sums)
        };
        let part = (dims / 8).next_multiple_of(SLAB).max(2 * DEEP);
        let mut sums = reduce(dims, part, of_part, |whole, part| self.combine(whole, &part))?;
        for row in 0..if self.same { width } else { 0 } {
            (0..row).for_each(|column| sums[row * width + column] = sums[column * width + row]);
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

    fn add_along_rows(&self, depth: Range<usize>, sums: &mut [f64]) -> Result<()> {
        let (width, [mut our_scratch, mut their_scratch]) = (self.theirs.len(), [vec![], vec![]]);
        let values = &self.theirs.points.values;
        // Rows are lent as they are stored, or converted a few at a time, or a few lines of each column.
        let block = if values.is_column_major() { 4 * PANEL } else { (2 * DEEP / values.columns()).max(1) };
        for depth in pieces(depth, 2 * DEEP) {
            runtime::checkpoint()?;
            let ours = self.ours.lend(0..self.ours.len(), depth.clone(), &mut our_scratch);
            for rows in pieces(0..width, block) {
                let theirs = self.theirs.lend(rows.clone(), depth.clone(), &mut their_scratch);
                for (ours, sums) in ours.chunks_exact(depth.len()).zip(sums.chunks_exact_mut(width)) {
                    along::add_sums(self.norm, ours, theirs, &mut sums[rows.clone()]);
                }
            }
        }
        Ok(())
    }

    fn add_by_tiles(&self, depth: Range<usize>, sums: &mut [f64]) -> Result<()> {
        let mut tiler = Tiler::new(if self.norm == Norm::Euclidean { Norm::Squared } else { self.norm });
        let (width, mut scratch, [mut ours, mut theirs]) =
            (self.theirs.len(), vec![], <[Panels<f64>; 2]>::default());
        for depth in pieces(depth, 2 * SLAB) {
            runtime::checkpoint()?;
            self.ours.pack(depth.clone(), &mut scratch, &mut ours)?;
            if !self.same {
                self.theirs.pack(depth, &mut scratch, &mut theirs)?;
            }
            let theirs = if self.same { &ours } else { &theirs };
            for columns in pieces(0..width, 2 * TILE_POINTS) {
                let rows = 0..if self.same { columns.end } else { ours.len() };
                tiler.sweep(ours.span(rows), theirs.span(columns.clone()), &mut |strip| {
                    vectorised!(_ => for row in strip.rows() {
                        let sums = sums[row * width..][columns.clone()].chunks_mut(PANEL);
                        for (sums, panel) in sums.zip(covering(&columns)) {
                            self.combine(sums, &strip.line(row, panel).0);
                        }
                    });
                })?;
            }
        }
        Ok(())
    }

    /// Whether all sums are finite, and small ones cannot have lost squares to underflow.
    fn is_in_range(&self, sums: &[f64]) -> Result<bool> {
        let (x, y) = (self.ours.points, self.theirs.points);
        if !vectorised!(_ => all_within(sums, 0.0, f64::MAX)) {
            return Ok(false);
        }
        let small = sums.iter().filter(|&&sum| sum < 1e-250).count();
        Ok(!matches!(self.norm, Norm::Euclidean | Norm::Squared)
            || x.transform.is_angular()
            || small <= if self.same { self.ours.len() } else { 0 }
            || Sides { x, y, same: self.same }.smallest_magnitude()? > 1e-100)
    }

    fn finish(&self, sums: &mut [f64]) {
        let (root, divisor) = match self.norm {
            Norm::Formula(Formula::Hamming(columns)) => (false, columns as f64),
            norm => (norm == Norm::Euclidean, unscaling(norm, self.ours.points.transform)[0].recip()),
        };
        vectorised!(_ => for sum in sums {
            *sum = if root { sum.sqrt() } else { *sum / divisor };
        });
    }
}
