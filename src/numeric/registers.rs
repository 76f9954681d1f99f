//! The register tiles of the Minkowski norms and of dot products.

use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::{f64x8, prelude::*};

use super::grown;
use super::norm::{LARGEST, PRODUCT, SQUARE, step};
use super::panels::{Float, Line, PANEL, Slab};
use super::real::Real;
use super::simd::LANES;
use super::strip::Square;
use crate::runtime::checkpoint;
use crate::runtime::error::Result;

type Vector<T, S> = <T as SimdFloatElement>::Native<S>;

/// How much speed a tile gives up for accuracy.
#[derive(Clone, Copy)]
pub struct Rounding {
    /// Coordinates summed in one run. Equal terms all round one way, so the error grows with it.
    pub run: usize,
    /// Whether runs are added without loss, which short ones are too many to do without.
    pub is_compensated: bool,
    /// As [`Float::TRUSTED_SHARE`].
    pub trusted_share: f64,
}

/// Panels moved to a nearby origin, where their dot products do not cancel.
#[derive(Default)]
pub struct Centred<T> {
    lines: Vec<Line<T>>,
    squared_lengths: Vec<Line<T>>,
}

impl<T: Float> Centred<T> {
    /// Stores `(point - origin) * factor`, and the squared lengths before the factor.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, slab: Slab<'_, T>, origin: &[T], factor: T) {
        let (dims, width) = (origin.len(), Vector::<T, S>::LEN);
        let panels = grown(&mut self.lines, slab.count * dims).chunks_exact_mut(dims).zip(slab.panels());
        for ((out, panel), length) in panels.zip(grown(&mut self.squared_lengths, slab.count)) {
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

/// One panel of rows against a run of column panels.
pub struct StripJob<'a, T> {
    pub rows: &'a [Line<T>],
    pub lanes: Range<usize>,
    pub columns: Slab<'a, T>,
    /// The rows, the columns, and how many panels of those come before `columns`.
    pub centred: Option<(&'a Centred<T>, &'a Centred<T>, usize)>,
    pub rounding: Rounding,
    pub root: bool,
    pub out: &'a mut [Square<T>],
    pub tiles: usize,
    pub redone: usize,
}

impl<T: Float> StripJob<'_, T> {
    #[inline(always)]
    pub fn fill<S: Simd, const STEP: u8>(&mut self, simd: S) {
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
        if let (SQUARE, Some((rows, columns, skipped))) = (STEP, self.centred) {
            let row_lines = &rows.lines[..self.rows.len()];
            let (depth, share) = (row_lines.len(), T::rounded(-self.rounding.trusted_share));
            let moved = Slab { lines: &columns.lines[skipped * depth..], stride: depth, ..self.columns };
            let mut sums = self.accumulate::<S, PRODUCT, R, C>(simd, row_lines, moved, row, places);
            let mut margins = [Vector::<T, S>::splat(simd, T::default()); C];
            for c in 0..C {
                let column_lengths = columns.squared_lengths[skipped + places[c].0].vector(simd, places[c].1);
                for r in 0..R {
                    let lengths = column_lengths + rows.squared_lengths[0][row + r];
                    sums[c][r] += lengths;
                    margins[c] = margins[c].min(lengths.mul_add(share, sums[c][r]));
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
        columns: Slab<'_, T>,
        row: usize,
        places: [(usize, usize); C],
    ) -> [[Vector<T, S>; R]; C] {
        let (dims, zero) = (rows.len(), Vector::<T, S>::splat(simd, T::default()));
        let (mut start, mut sums) = (0, [[zero; R]; C]);
        // Apart from the loop, whose bookkeeping would slow a tile of a few coordinates by a tenth.
        if STEP == LARGEST || dims <= self.rounding.run {
            return add_run::<S, T, STEP, R, C>(simd, sums, (rows, row), (columns, places), 0..dims);
        }
        loop {
            let end = dims.min(start + self.rounding.run);
            sums = add_run::<S, T, STEP, R, C>(simd, sums, (rows, row), (columns, places), start..end);
            let is_compensated = self.rounding.is_compensated && start > 0 && end < dims;
            if start > 0 && !is_compensated {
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
            if !is_compensated {
                self.store::<S, R, C>(sums, row, places, false);
                sums = [[zero; R]; C];
            } else {
                // Kahan's summation: the next run starts from what adding this one lost.
                for c in 0..C {
                    let totals = &mut self.out[places[c].0];
                    for r in 0..R {
                        let earlier = totals[row + r].vector(simd, places[c].1);
                        let total = earlier + sums[c][r];
                        sums[c][r] -= total - earlier;
                        totals[row + r].set_vector::<S>(places[c].1, total);
                    }
                }
            }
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
    pub fn largest_to_minkowski<S: Simd>(&mut self, simd: S, power: f64) -> Result<()> {
        for (square, panel) in self.out.iter_mut().zip(self.columns.panels()) {
            // With a power for every coordinate, a whole strip can take a second.
            checkpoint()?;
            for row in self.lanes.clone() {
                for lane in (0..PANEL).step_by(LANES) {
                    let largest = square[row].widened().eight(simd, lane);
                    let inverse = largest.at_least(f64::MIN_POSITIVE).recip();
                    let mut sum = f64x8::splat(simd, 0.0);
                    for (ours, theirs) in self.rows.iter().zip(panel) {
                        let difference = theirs.widened().eight(simd, lane) - Into::<f64>::into(ours[row]);
                        sum += raised(difference.abs() * inverse, power);
                    }
                    square[row].set_eight(lane, largest * raised(sum, power.recip()));
                }
            }
        }
        Ok(())
    }
}

/// Adds some coordinates to the `sums` of `R` rows from `row`, against the vectors of columns at `places`.
#[inline(always)]
fn add_run<S: Simd, T: Float, const STEP: u8, const R: usize, const C: usize>(
    simd: S,
    mut sums: [[Vector<T, S>; R]; C],
    (rows, row): (&[Line<T>], usize),
    (columns, places): (Slab<'_, T>, [(usize, usize); C]),
    depth: Range<usize>,
) -> [[Vector<T, S>; R]; C] {
    let run = &rows[depth.clone()];
    let mut lines = [run; C];
    for c in 0..C {
        lines[c] = &columns.lines[places[c].0 * columns.stride + depth.start..][..run.len()];
    }
    for dim in 0..run.len() {
        let mut theirs = [Vector::<T, S>::splat(simd, T::default()); C];
        for c in 0..C {
            theirs[c] = lines[c][dim].vector(simd, places[c].1);
        }
        for r in 0..R {
            let ours = Vector::<T, S>::splat(simd, run[dim][row + r]);
            for c in 0..C {
                sums[c][r] = step::<S, _, STEP>(sums[c][r], ours, theirs[c]);
            }
        }
    }
    sums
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
