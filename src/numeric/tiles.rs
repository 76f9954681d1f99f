//! Distances between two spans of points, computed in register tiles a strip at a time.

use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::prelude::*;

use super::formulas;
use super::grown;
pub use super::norm::Norm;
use super::norm::{ABSOLUTE, LARGEST, PRODUCT, SQUARE};
use super::panels::{DEEP, Float, PANEL, Slab, Span, covering};
use super::registers::{Centred, Rounding, StripJob};
use super::simd::{ACTIVE, LANES, vectorised};
use super::strip::{Square, Strip};
use super::transpose::transposed_square;
use crate::runtime::checkpoint;
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;

/// Three of the widest vectors.
pub const TILE_POINTS: usize = 3 * PANEL;
/// Dot products save a subtraction a coordinate but must be centred and checked.
pub const PRODUCT_DIMS: usize = 12;
/// Coordinates in a slab.
pub const SLAB: usize = 256;

/// Columns in a sweep: their strip stays in the first-level cache, and tiles divide them evenly.
pub fn block_points(dims: usize) -> usize {
    TILE_POINTS * if dims > DEEP { 4 } else { 8 }
}

/// The most coordinates for a single pass, and those in each slab of more.
fn pass_depths<T>() -> [usize; 2] {
    // AVX2's tiles load more for each multiply-add, and wait unless their slabs are in the first-level cache.
    if size_of::<T>() == size_of::<f64>() && ACTIVE.0 == "avx2" { [SLAB, SLAB / 2] } else { [DEEP, SLAB] }
}

/// Scratch space for sweeps on one thread.
pub struct Tiler<T> {
    norm: Norm,
    keeps_undefined: bool,
    origin: Vec<T>,
    rows: Centred<T>,
    columns: Centred<T>,
    squares: Vec<Square<T>>,
    /// The sums over the slabs so far.
    totals: Vec<Square<f64>>,
}

/// What one pass over some coordinates computes.
struct Pass {
    depth: Range<usize>,
    root: bool,
    /// Whether rows and columns are the same points, and each strip starts at the diagonal.
    upper: bool,
}

impl<T: Float> Tiler<T> {
    /// For sums of distances: rows whose distance is 0 / 0 are equal, and an infinite one is an error.
    pub fn new(norm: Norm) -> Self {
        let (rows, columns) = Default::default();
        Self { norm, keeps_undefined: false, origin: vec![], rows, columns, squares: vec![], totals: vec![] }
    }

    /// Gives NaN and infinity where a formula does.
    pub fn keeping_undefined(norm: Norm) -> Self {
        Self { keeps_undefined: true, ..Self::new(norm) }
    }

    /// Hands `sink` the distances from each panel of `rows` to all of `columns`.
    pub fn sweep(
        &mut self,
        rows: Span<'_, T>,
        columns: Span<'_, T>,
        sink: &mut dyn FnMut(&Strip<'_, T>),
    ) -> Result<()> {
        let dims = rows.panels.dims();
        let [most, slab] = pass_depths::<T>();
        if dims <= most || !self.norm.splits_by_coordinates() {
            let pass = Pass { depth: 0..dims, root: self.norm == Norm::Euclidean, upper: false };
            return self.pass(&rows, &columns, pass, sink);
        }
        pieces(covering(&rows.points), 8 * TILE_POINTS / PANEL).try_for_each(|panels| {
            let points = rows.points.start.max(panels.start * PANEL)..rows.points.end.min(panels.end * PANEL);
            self.sweep_by_slabs(&rows.panels.span(points), &columns, slab, sink)
        })
    }

    /// Slabs are added in float64, so that the error does not grow with their number.
    fn sweep_by_slabs(
        &mut self,
        rows: &Span<'_, T>,
        columns: &Span<'_, T>,
        slab: usize,
        sink: &mut dyn FnMut(&Strip<'_, T>),
    ) -> Result<()> {
        let (row_panels, column_panels, norm) =
            (covering(&rows.points), covering(&columns.points), self.norm);
        let upper = std::ptr::eq(rows.panels, columns.panels) && rows.points == columns.points;
        let (width, mut totals) = (column_panels.len(), std::mem::take(&mut self.totals));
        totals.clear();
        totals.resize(row_panels.len() * width, Zeroable::zeroed());
        for depth in pieces(0..rows.panels.dims(), slab) {
            checkpoint()?;
            self.pass(rows, columns, Pass { depth, root: false, upper }, &mut |strip| {
                let first =
                    (strip.first_row / PANEL - row_panels.start) * width + width - strip.squares.len();
                vectorised!(simd => for (totals, square) in totals[first..].iter_mut().zip(strip.squares) {
                    for row in strip.lanes.clone() {
                        totals[row].combine(simd, &square[row].widened(), norm == Norm::Chebyshev);
                    }
                });
            })?;
        }
        for (index, panel) in row_panels.enumerate() {
            let squares = &mut self.squares[..width];
            vectorised!(simd => for (column, square) in squares.iter_mut().enumerate() {
                let sums = match upper && column < index {
                    true => transposed_square(simd, &totals[column * width + index]),
                    false => totals[index * width + column],
                };
                for (out, sums) in square.iter_mut().zip(&sums) {
                    for lane in [0, LANES] {
                        let sums = sums.eight(simd, lane);
                        out.set_eight(lane, if norm == Norm::Euclidean { sums.sqrt() } else { sums });
                    }
                }
            });
            let first_column = column_panels.start * PANEL;
            sink(&Strip { first_row: panel * PANEL, lanes: rows.lanes(panel), first_column, squares });
        }
        self.totals = totals;
        Ok(())
    }

    fn rounding(&self, dims: usize) -> Rounding {
        // Products are reported one by one, where distances are averaged. But very many coordinates
        // leave all distances much alike, and a score is then their small difference.
        if size_of::<T>() == size_of::<f32>() && (self.norm == Norm::Product || dims > 4 * DEEP) {
            Rounding { run: 16, is_compensated: true, trusted_share: 0.5 }
        } else {
            Rounding { run: 128, is_compensated: false, trusted_share: T::TRUSTED_SHARE }
        }
    }

    fn pass(
        &mut self,
        rows: &Span<'_, T>,
        columns: &Span<'_, T>,
        Pass { depth, root, upper }: Pass,
        sink: &mut dyn FnMut(&Strip<'_, T>),
    ) -> Result<()> {
        let (column_panels, rounding) = (covering(&columns.points), self.rounding(rows.panels.dims()));
        grown(&mut self.squares, column_panels.len());
        let mut by_products = matches!(self.norm, Norm::Euclidean | Norm::Squared)
            && depth.len() >= PRODUCT_DIMS
            && rows.points.len().min(columns.points.len()) >= TILE_POINTS;
        if by_products {
            // The middle panel lies wholly inside the span, whatever its ends share with neighbours.
            let middle = &columns.panels.panel(column_panels.start + column_panels.len() / 2)[depth.clone()];
            let (slab, origin) = (
                columns.panels.slab(column_panels.clone(), depth.clone()),
                grown(&mut self.origin, depth.len()),
            );
            vectorised!(simd => {
                for (origin, line) in origin.iter_mut().zip(middle) {
                    *origin = line.mean(simd);
                }
                self.columns.set(simd, slab, origin, T::from(1u8));
            });
        }
        let (mut tiles, mut redone) = (0, 0);
        for panel in covering(&rows.points) {
            let skipped = if upper { panel - column_panels.start } else { 0 };
            let row_slab: Slab<'_, T> = rows.panels.slab(panel..panel + 1, depth.clone());
            if by_products {
                vectorised!(simd => self.rows.set(simd, row_slab, &self.origin[..depth.len()], T::from(-2i8)));
            }
            let mut job = StripJob {
                rows: &row_slab.lines[..depth.len()],
                lanes: rows.lanes(panel),
                columns: columns.panels.slab(column_panels.start + skipped..column_panels.end, depth.clone()),
                centred: by_products.then_some((&self.rows, &self.columns, skipped)),
                rounding,
                root,
                out: &mut self.squares[skipped..column_panels.len()],
                tiles: 0,
                redone: 0,
            };
            match self.norm {
                Norm::Euclidean | Norm::Squared => vectorised!(simd => job.fill::<_, SQUARE>(simd)),
                Norm::Manhattan => vectorised!(simd => job.fill::<_, ABSOLUTE>(simd)),
                Norm::Product => vectorised!(simd => job.fill::<_, PRODUCT>(simd)),
                Norm::Chebyshev | Norm::Minkowski(_) => vectorised!(simd => job.fill::<_, LARGEST>(simd)),
                Norm::Formula(formula) => formulas::fill(formula, &mut job, self.keeps_undefined)?,
            }
            if let Norm::Minkowski(power) = self.norm {
                vectorised!(simd => job.largest_to_minkowski(simd, power))?;
            }
            // Where close pairs are common, trying products first only adds to the work.
            (tiles, redone) = (tiles + job.tiles, redone + job.redone);
            by_products &= 4 * redone <= tiles + 8;
            let first_column = (column_panels.start + skipped) * PANEL;
            sink(&Strip { first_row: panel * PANEL, lanes: job.lanes, first_column, squares: job.out });
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::panels::Panels;

    fn check<T: Float>(tolerance: f64) {
        let mut random = fastrand::Rng::with_seed(2);
        for (len, dims) in
            [(1, 1), (17, 3), (53, 11), (101, 13), (131, 129), (67, 301), (99, 1100), (50, 4200)]
        {
            // Two islands far apart, and duplicates, both of which defeat plain dot products.
            let mut points: Vec<Vec<f64>> = (0..len)
                .map(|i| (0..dims).map(|_| f64::from(random.f32() + (i / 70 * 1000) as f32)).collect())
                .collect();
            points[len / 2] = points[0].clone();
            let panels = Panels::<T>::of_rows(&points.concat(), dims).unwrap();
            use Norm::*;
            for norm in [Euclidean, Squared, Manhattan, Chebyshev, Minkowski(3.0), Minkowski(0.7), Product] {
                if dims > DEEP && matches!(norm, Minkowski(_)) {
                    continue;
                }
                // From the first row, a deep sweep mirrors half of its pairs.
                let (mut seen, first) = (0, if norm == Squared { 0 } else { len / 7 });
                Tiler::new(norm)
                    .sweep(panels.span(first..len), panels.all(), &mut |strip| {
                        for (row, column) in
                            strip.rows().flat_map(|row| (0..len).map(move |column| (row, column)))
                        {
                            let expected = norm.naive(&points[row], &points[column]);
                            let found: f64 = strip.line(row, column / PANEL)[column % PANEL].into();
                            assert!(
                                (found - expected).abs() <= tolerance * expected,
                                "{norm:?} {found} {expected}"
                            );
                            seen += 1;
                        }
                    })
                    .unwrap();
                assert_eq!(seen, (len - first) * len);
            }
        }
    }

    #[test]
    fn a_slow_sweep_can_be_stopped_between_strips() {
        struct Stop;
        impl crate::Host for Stop {
            fn proceed(&self, _: Option<f64>) -> bool {
                false
            }
        }
        let (panels, mut tiler) =
            (Panels::<f64>::of_rows(&[1.0; 64], 1).unwrap(), Tiler::new(Norm::Minkowski(1.5)));
        let sweep = || tiler.sweep(panels.all(), panels.all(), &mut |_| panic!("stopped too late"));
        assert_eq!(crate::with_host(std::rc::Rc::new(Stop), sweep), Err(crate::Error::Interrupted));
    }

    #[test]
    fn tiles_equal_the_naive_distances() {
        check::<f32>(5e-6);
        check::<f64>(1e-11);
    }
}
