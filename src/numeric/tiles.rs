//! Distances between two spans of points, computed in register tiles a strip at a time.

use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::{f64x8, prelude::*};

use super::grown;
use super::panels::{Float, Line, PANEL, Span, covering};
use super::real::Real;
use super::simd::{LANES, vectorised};
use super::strip::{Square, Strip};
use crate::runtime::checkpoint;
use crate::runtime::error::Result;

/// What a tile computes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Norm {
    Euclidean,
    Squared,
    Manhattan,
    Chebyshev,
    /// Slow, but scaled pair by pair, so that no power overflows or underflows.
    Minkowski(f64),
}

/// Columns in a sweep: their strip stays in the first-level cache, and tiles divide them evenly.
pub fn block_points(dims: usize) -> usize {
    ((1 << 19) / dims / TILE_POINTS).clamp(1, 8) * TILE_POINTS
}

/// Three of the widest vectors.
pub const TILE_POINTS: usize = 3 * PANEL;
/// Dot products save a subtraction a coordinate but must be centred and checked.
const PRODUCT_DIMS: usize = 12;
/// Coordinates summed in one run; longer runs would cost float32 its accuracy.
const RUN: usize = 128;

const PRODUCT: u8 = 0;
const SQUARE: u8 = 1;
const ABSOLUTE: u8 = 2;
const LARGEST: u8 = 3;

type Vector<T, S> = <T as SimdFloatElement>::Native<S>;

/// Panels moved to a nearby origin, where their dot products do not cancel.
#[derive(Default)]
struct Centred<T> {
    lines: Vec<Line<T>>,
    squared_lengths: Vec<Line<T>>,
}

impl<T: Float> Centred<T> {
    /// Stores `(point - origin) * factor`, and the squared lengths before the factor.
    #[inline(always)]
    fn set<S: Simd>(&mut self, simd: S, lines: &[Line<T>], origin: &[T], factor: T) {
        let (dims, width) = (origin.len(), Vector::<T, S>::LEN);
        let panels = grown(&mut self.lines, lines.len()).chunks_exact_mut(dims).zip(lines.chunks_exact(dims));
        for ((out, panel), length) in panels.zip(grown(&mut self.squared_lengths, lines.len() / dims)) {
            *length = Line::zeroed();
            for ((out, panel), origin) in out.chunks_mut(32).zip(panel.chunks(32)).zip(origin.chunks(32)) {
                for lane in (0..PANEL).step_by(width) {
                    let mut sum = Vector::<T, S>::splat(simd, T::default());
                    for ((out, line), &origin) in out.iter_mut().zip(panel).zip(origin) {
                        let moved = line.vector(simd, lane) - origin;
                        sum = moved.mul_add(moved, sum);
                        out.set_vector::<S>(lane, moved * factor);
                    }
                    length.set_vector::<S>(lane, length.vector(simd, lane) + sum);
                }
            }
        }
    }
}

/// Scratch space for sweeps on one thread.
pub struct Tiler<T> {
    norm: Norm,
    origin: Vec<T>,
    rows: Centred<T>,
    columns: Centred<T>,
    squares: Vec<Square<T>>,
}

impl<T: Float> Tiler<T> {
    pub fn new(norm: Norm) -> Self {
        Self { norm, origin: vec![], rows: Centred::default(), columns: Centred::default(), squares: vec![] }
    }

    /// Hands `sink` the distances from each panel of `rows` to all of `columns`.
    pub fn sweep(
        &mut self,
        rows: Span<'_, T>,
        columns: Span<'_, T>,
        sink: &mut dyn FnMut(&Strip<'_, T>),
    ) -> Result<()> {
        let dims = rows.panels.dims();
        let column_panels = covering(&columns.points);
        let column_lines = columns.panels.panels(column_panels.clone());
        grown(&mut self.squares, column_panels.len());
        let mut by_products = matches!(self.norm, Norm::Euclidean | Norm::Squared)
            && dims >= PRODUCT_DIMS
            && rows.points.len().min(columns.points.len()) >= TILE_POINTS;
        if by_products {
            // The middle panel lies wholly inside the span, whatever its ends share with neighbours.
            let middle = columns.panels.panel(column_panels.start + column_panels.len() / 2);
            self.origin.clear();
            self.origin
                .extend(middle.iter().map(|line| line.iter().copied().sum::<T>() / T::from(PANEL as u8)));
            vectorised!(simd => self.columns.set(simd, column_lines, &self.origin, T::from(1u8)));
        }
        let (mut tiles, mut redone) = (0, 0);
        for panel in covering(&rows.points) {
            let first = panel * PANEL;
            let lanes = rows.points.start.max(first) - first..rows.points.end.min(first + PANEL) - first;
            let row_lines = rows.panels.panel(panel);
            if by_products {
                vectorised!(simd => self.rows.set(simd, row_lines, &self.origin, T::from(-2i8)));
            }
            let mut job = StripJob {
                rows: row_lines,
                lanes: lanes.clone(),
                columns: column_lines,
                centred: by_products.then_some((&self.rows, &self.columns)),
                root: self.norm == Norm::Euclidean,
                out: &mut self.squares[..column_panels.len()],
                tiles: 0,
                redone: 0,
            };
            match self.norm {
                Norm::Euclidean | Norm::Squared => vectorised!(simd => job.fill::<_, SQUARE>(simd)),
                Norm::Manhattan => vectorised!(simd => job.fill::<_, ABSOLUTE>(simd)),
                Norm::Chebyshev | Norm::Minkowski(_) => vectorised!(simd => job.fill::<_, LARGEST>(simd)),
            }
            if let Norm::Minkowski(power) = self.norm {
                vectorised!(simd => job.largest_to_minkowski(simd, power));
                // With a power for every coordinate, a whole sweep can take a second.
                checkpoint()?;
            }
            // Where close pairs are common, trying products first only adds to the work.
            (tiles, redone) = (tiles + job.tiles, redone + job.redone);
            by_products &= 4 * redone <= tiles + 8;
            sink(&Strip {
                first_row: first,
                lanes,
                first_column: column_panels.start * PANEL,
                squares: &self.squares[..column_panels.len()],
            });
        }
        Ok(())
    }
}

/// One panel of rows against a run of column panels.
struct StripJob<'a, T> {
    rows: &'a [Line<T>],
    lanes: Range<usize>,
    columns: &'a [Line<T>],
    centred: Option<(&'a Centred<T>, &'a Centred<T>)>,
    root: bool,
    out: &'a mut [Square<T>],
    tiles: usize,
    redone: usize,
}

impl<T: Float> StripJob<'_, T> {
    #[inline(always)]
    fn fill<S: Simd, const STEP: u8>(&mut self, simd: S) {
        // 512-bit and Arm CPUs have 32 registers. With 16, a third column of sums would spill and halve the speed.
        if const { S::f32s::LEN == 16 } {
            self.fill_with::<S, STEP, 8, 3>(simd);
        } else if cfg!(target_arch = "aarch64") {
            self.fill_with::<S, STEP, 4, 3>(simd);
        } else {
            self.fill_with::<S, STEP, 4, 2>(simd);
        }
    }

    #[inline(always)]
    fn fill_with<S: Simd, const STEP: u8, const R: usize, const C: usize>(&mut self, simd: S) {
        let (width, end) = (Vector::<T, S>::LEN, self.out.len() * PANEL);
        let mut column = 0;
        while column < end {
            let full = column + C * width <= end;
            for row in self.lanes.start / R..self.lanes.end.div_ceil(R) {
                if full {
                    self.tile::<S, STEP, R, C>(simd, row * R, column);
                } else {
                    self.tile::<S, STEP, R, 1>(simd, row * R, column);
                }
            }
            column += if full { C * width } else { width };
        }
    }

    /// `R` rows from `row` against `C` vectors of points from `column`.
    #[inline(always)]
    fn tile<S: Simd, const STEP: u8, const R: usize, const C: usize>(
        &mut self,
        simd: S,
        row: usize,
        column: usize,
    ) {
        let row = row % PANEL / R * R;
        let mut places = [(0, 0); C];
        for c in 0..C {
            let column = column + c * Vector::<T, S>::LEN;
            places[c] = (column / PANEL, column % PANEL);
        }
        if let (SQUARE, Some((rows, columns))) = (STEP, self.centred) {
            let row_lines = &rows.lines[..self.rows.len()];
            let mut sums = self.accumulate::<S, PRODUCT, R, C>(simd, row_lines, &columns.lines, row, places);
            let mut margins = [Vector::<T, S>::splat(simd, T::default()); C];
            for c in 0..C {
                let column_lengths = columns.squared_lengths[places[c].0].vector(simd, places[c].1);
                for r in 0..R {
                    let lengths = column_lengths + rows.squared_lengths[0][row + r];
                    sums[c][r] += lengths;
                    margins[c] = margins[c].min(lengths.mul_add(T::rounded(-T::TRUSTED_SHARE), sums[c][r]));
                }
                margins[0] = margins[0].min(margins[c]);
            }
            self.tiles += 1;
            if !margins[0].simd_lt(T::default()).any_true() {
                return self.store::<S, R, C>(sums, row, places, self.root);
            }
            self.redone += 1;
        }
        let sums = self.accumulate::<S, STEP, R, C>(simd, self.rows, self.columns, row, places);
        self.store::<S, R, C>(sums, row, places, self.root);
    }

    #[inline(always)]
    fn accumulate<S: Simd, const STEP: u8, const R: usize, const C: usize>(
        &mut self,
        simd: S,
        rows: &[Line<T>],
        columns: &[Line<T>],
        row: usize,
        places: [(usize, usize); C],
    ) -> [[Vector<T, S>; R]; C] {
        let (dims, zero) = (rows.len(), Vector::<T, S>::splat(simd, T::default()));
        let mut start = 0;
        loop {
            let end = if STEP == LARGEST { dims } else { dims.min(start + RUN) };
            let run = &rows[start..end];
            let mut lines = [run; C];
            for c in 0..C {
                lines[c] = &columns[places[c].0 * dims + start..][..run.len()];
            }
            let mut sums = [[zero; R]; C];
            for dim in 0..run.len() {
                let mut theirs = [zero; C];
                for c in 0..C {
                    theirs[c] = lines[c][dim].vector(simd, places[c].1);
                }
                for r in 0..R {
                    let ours = Vector::<T, S>::splat(simd, run[dim][row + r]);
                    for c in 0..C {
                        sums[c][r] = match STEP {
                            PRODUCT => ours.mul_add(theirs[c], sums[c][r]),
                            SQUARE => (ours - theirs[c]).mul_add(ours - theirs[c], sums[c][r]),
                            ABSOLUTE => sums[c][r] + (ours - theirs[c]).abs(),
                            _ => sums[c][r].max((ours - theirs[c]).abs()),
                        };
                    }
                }
            }
            if start > 0 {
                for c in 0..C {
                    let earlier = &self.out[places[c].0];
                    for r in 0..R {
                        sums[c][r] += earlier[row + r].vector(simd, places[c].1);
                    }
                }
            }
            if end == dims {
                return sums;
            }
            self.store::<S, R, C>(sums, row, places, false);
            start = end;
        }
    }

    #[inline(always)]
    fn store<S: Simd, const R: usize, const C: usize>(
        &mut self,
        sums: [[Vector<T, S>; R]; C],
        row: usize,
        places: [(usize, usize); C],
        root: bool,
    ) {
        for c in 0..C {
            let square = &mut self.out[places[c].0];
            for r in 0..R {
                square[row + r]
                    .set_vector::<S>(places[c].1, if root { sums[c][r].sqrt() } else { sums[c][r] });
            }
        }
    }

    /// `m (sum (|x - y| / m)^p)^(1/p)`, where `m` is the largest difference, already in `out`.
    #[inline(always)]
    fn largest_to_minkowski<S: Simd>(&mut self, simd: S, power: f64) {
        for (square, panel) in self.out.iter_mut().zip(self.columns.chunks_exact(self.rows.len())) {
            for row in self.lanes.clone() {
                for lane in (0..PANEL).step_by(LANES) {
                    let largest = square[row].widened().eight(simd, lane);
                    let inverse = largest.at_least(f64::MIN_POSITIVE).recip();
                    let mut sum = f64x8::splat(simd, 0.0);
                    for (ours, theirs) in self.rows.iter().zip(panel) {
                        let difference = theirs.widened().eight(simd, lane) - Into::<f64>::into(ours[row]);
                        sum += raised(difference.abs() * inverse, power);
                    }
                    let distances = largest * raised(sum, power.recip());
                    for offset in 0..LANES {
                        square[row][lane + offset] = T::rounded(distances[offset]);
                    }
                }
            }
        }
    }
}

/// `base^power` for a positive power.
#[inline(always)]
fn raised<S: Simd>(base: f64x8<S>, power: f64) -> f64x8<S> {
    let whole = power as u8;
    if f64::from(whole) == power {
        let mut result = base;
        for bit in (0..whole.ilog2()).rev() {
            result = if whole >> bit & 1 == 1 { result * result * base } else { result * result };
        }
        return result;
    }
    let result = (base.at_least(2e-300).ln() * power).at_least(-699.0).exponential().0;
    base.simd_eq(0.0).select(base, result)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::panels::Panels;

    impl Norm {
        /// The definition, for every test of a kernel.
        pub fn naive(self, x: &[f64], y: &[f64]) -> f64 {
            let gaps = x.iter().zip(y).map(|(x, y)| (x - y).abs());
            match self {
                Norm::Euclidean => Norm::Squared.naive(x, y).sqrt(),
                Norm::Squared => gaps.map(|gap| gap * gap).sum(),
                Norm::Manhattan => gaps.sum(),
                Norm::Chebyshev => gaps.fold(0.0, f64::max),
                Norm::Minkowski(power) => gaps.map(|gap| gap.powf(power)).sum::<f64>().powf(1.0 / power),
            }
        }
    }

    fn check<T: Float>(tolerance: f64) {
        let mut random = fastrand::Rng::with_seed(2);
        for (len, dims) in [(1, 1), (17, 3), (53, 11), (101, 13), (131, 129), (67, 301)] {
            // Two islands far apart, and duplicates, both of which defeat plain dot products.
            let mut points: Vec<Vec<f64>> = (0..len)
                .map(|i| (0..dims).map(|_| f64::from(random.f32() + (i / 70 * 1000) as f32)).collect())
                .collect();
            points[len / 2] = points[0].clone();
            let panels = Panels::<T>::of_rows(&points.concat(), dims).unwrap();
            use Norm::*;
            for norm in [Euclidean, Squared, Manhattan, Chebyshev, Minkowski(3.0), Minkowski(0.7)] {
                let (mut seen, first) = (0, len / 7);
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
