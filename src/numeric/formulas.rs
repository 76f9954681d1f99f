//! The tiles of the distances that are no norm of a difference.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2, PI};
use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{f64x8, prelude::*};

use super::bits::WORD;
use super::norm::{ABSOLUTE, ABSOLUTE_SUM, Boolean, COMMON_BITS, Formula, RELATIVE, UNEQUAL, step};
use super::panels::{DEEP, Float, Line, PANEL};
use super::real::{INTEGER_IN_LOW_BITS, Real};
use super::registers::StripJob;
use super::simd::{LANES, vectorised};
use super::strip::Square;
use crate::runtime::checkpoint;
use crate::runtime::error::{Error, Result};

/// Fills the strip of `job`. Unless it `keeps_undefined`, 0 / 0 is 0 and infinity is an error.
pub fn fill<T: Float>(formula: Formula, job: &mut StripJob<'_, T>, keeps_undefined: bool) -> Result<()> {
    assert_eq!(size_of::<T>(), size_of::<f64>(), "formulas have no float32 rung");
    for (out, panel) in cast_slice_mut(job.out).iter_mut().zip(job.columns.panels()) {
        if panel.len() > DEEP {
            checkpoint()?;
        }
        let pair = Pair { rows: cast_slice(job.rows), lanes: job.lanes.clone(), columns: cast_slice(panel) };
        if pair.fill(formula, if keeps_undefined { f64::NAN } else { 0.0 }, out) && !keeps_undefined {
            return Err(Error::input("X", "has two opposite rows, whose Bray-Curtis distance is infinite"));
        }
    }
    Ok(())
}

/// A panel of rows and a panel of columns.
struct Pair<'a> {
    rows: &'a [Line<f64>],
    lanes: Range<usize>,
    columns: &'a [Line<f64>],
}

impl Pair<'_> {
    /// Writes `undefined` for 0 / 0, and returns whether a distance is infinite.
    fn fill(&self, formula: Formula, undefined: f64, out: &mut Square<f64>) -> bool {
        let dims = self.rows.len();
        match formula {
            Formula::Canberra => vectorised!(simd => self.sums::<_, RELATIVE>(simd, dims, 0.0, out)),
            Formula::BrayCurtis => return vectorised!(simd => self.bray_curtis(simd, undefined, out)),
            Formula::Haversine => vectorised!(simd => self.haversine(simd, out)),
            Formula::Hamming(columns) if dims != columns && dims == columns.div_ceil(WORD) + 1 => {
                return self.fill(Formula::Boolean(Boolean::Hamming, columns), undefined, out);
            }
            Formula::Hamming(columns) => vectorised!(simd => self.hamming(simd, columns, out)),
            Formula::Boolean(kind, columns) => {
                vectorised!(simd => self.boolean(simd, kind, columns as f64, undefined, out));
            }
        }
        false
    }

    /// Each pair's sum over the first `dims` coordinates.
    #[inline(always)]
    fn sums<S: Simd, const STEP: u8>(&self, simd: S, dims: usize, start: f64, out: &mut Square<f64>) {
        self.sums_by(
            simd,
            dims,
            start,
            out,
            #[inline(always)]
            |sum, ours, theirs| step::<S, _, STEP>(sum, ours, theirs),
        );
    }

    #[inline(always)]
    fn sums_by<S: Simd>(
        &self,
        simd: S,
        dims: usize,
        start: f64,
        out: &mut Square<f64>,
        step: impl Fn(f64x8<S>, f64x8<S>, f64x8<S>) -> f64x8<S>,
    ) {
        // As many sums as the registers hold.
        let count = if const { S::f64s::LEN == LANES } { 8 } else { 4 };
        for tile in self.lanes.start / count..self.lanes.end.div_ceil(count) {
            let first = tile * count % PANEL;
            for lane in [0, LANES] {
                let mut sums = [f64x8::splat(simd, start); 8];
                for (ours, theirs) in self.rows[..dims].iter().zip(self.columns) {
                    let theirs = theirs.eight(simd, lane);
                    for row in 0..count {
                        sums[row] = step(sums[row], f64x8::splat(simd, ours[first + row]), theirs);
                    }
                }
                for row in 0..count {
                    sums[row].store_slice(&mut out[first + row][lane..lane + LANES]);
                }
            }
        }
    }

    #[inline(always)]
    fn hamming<S: Simd>(&self, simd: S, columns: usize, out: &mut Square<f64>) {
        let dims = self.rows.len();
        let start = if dims == columns { 0.0 } else { INTEGER_IN_LOW_BITS };
        if dims == columns {
            self.sums::<S, UNEQUAL>(simd, dims, start, out);
        } else {
            // Adding ones to a field that is not zero carries into its spare bit.
            let ones = self.rows[dims - 1].eight(simd, 0).to_bits();
            self.sums_by(
                simd,
                dims - 2,
                start,
                out,
                #[inline(always)]
                |sum, ours, theirs| {
                    let carries = ((ours.to_bits() ^ theirs.to_bits()) + ones) & !ones;
                    f64x8::from_bits(sum.to_bits() + carries.count_ones())
                },
            );
        }
        for count in cast_slice_mut::<_, f64>(&mut out[self.lanes.clone()]) {
            *count = (*count - start) / columns as f64;
        }
    }

    #[inline(always)]
    fn bray_curtis<S: Simd>(&self, simd: S, undefined: f64, out: &mut Square<f64>) -> bool {
        let (mut totals, mut infinite) = (*out, false);
        self.sums::<S, ABSOLUTE>(simd, self.rows.len(), 0.0, out);
        self.sums::<S, ABSOLUTE_SUM>(simd, self.rows.len(), 0.0, &mut totals);
        for row in self.lanes.clone() {
            for lane in [0, LANES] {
                let distances = ratio(out[row].eight(simd, lane), totals[row].eight(simd, lane), undefined);
                infinite |= distances.is_infinite().any_true();
                distances.store_slice(&mut out[row][lane..lane + LANES]);
            }
        }
        infinite
    }

    #[inline(always)]
    fn boolean<S: Simd>(&self, simd: S, kind: Boolean, columns: f64, undefined: f64, out: &mut Square<f64>) {
        let words = self.rows.len() - 1;
        self.sums::<S, COMMON_BITS>(simd, words, INTEGER_IN_LOW_BITS, out);
        for row in self.lanes.clone() {
            for lane in [0, LANES] {
                let both = out[row].eight(simd, lane) - INTEGER_IN_LOW_BITS;
                let (ours, theirs) =
                    (-both + self.rows[words][row], self.columns[words].eight(simd, lane) - both);
                let unequal = ours + theirs;
                let distances = match kind {
                    Boolean::Hamming => unequal / columns,
                    Boolean::Jaccard => ratio(unequal, both + unequal, 0.0),
                    Boolean::Dice => ratio(unequal, both * 2.0 + unequal, undefined),
                    Boolean::RogersTanimoto => unequal * 2.0 / (unequal + columns),
                    Boolean::SokalSneath => ratio(unequal * 2.0, both + unequal * 2.0, undefined),
                    Boolean::Yule => {
                        ratio(ours * theirs * 2.0, both * (-both - unequal + columns) + ours * theirs, 0.0)
                    }
                };
                distances.store_slice(&mut out[row][lane..lane + LANES]);
            }
        }
    }

    /// From differences of angles, which keeps the digits of neighbours that unit vectors would lose.
    #[inline(always)]
    fn haversine<S: Simd>(&self, simd: S, out: &mut Square<f64>) {
        let (ours, theirs) = (&self.rows[..3], &self.columns[..3]);
        // Two short loops let the processor overlap more of their long chains than one would.
        for row in self.lanes.clone() {
            for lane in [0, LANES] {
                let (north, east) =
                    (theirs[0].eight(simd, lane) - ours[0][row], theirs[1].eight(simd, lane) - ours[1][row]);
                let cosines = theirs[2].eight(simd, lane) * ours[2][row];
                cosines
                    .mul_add(squared_sine(east), squared_sine(north))
                    .store_slice(&mut out[row][lane..lane + LANES]);
            }
        }
        for row in self.lanes.clone() {
            for lane in [0, LANES] {
                let haversine = out[row].eight(simd, lane);
                let mut rest = -haversine + 1.0;
                if rest.simd_lt(1e-6).any_true() {
                    // Near the antipode that cancels; it is also the haversine of the way to the antipode.
                    let north = theirs[0].eight(simd, lane) + ours[0][row];
                    let east = theirs[1].eight(simd, lane) - ours[1][row] + FRAC_PI_2;
                    let cosines = theirs[2].eight(simd, lane) * ours[2][row];
                    rest = rest
                        .simd_lt(1e-6)
                        .select(cosines.mul_add(squared_sine(east), squared_sine(north)), rest);
                }
                central_angle(haversine, rest).store_slice(&mut out[row][lane..lane + LANES]);
            }
        }
    }
}

#[inline(always)]
fn ratio<S: Simd>(above: f64x8<S>, below: f64x8<S>, undefined: f64) -> f64x8<S> {
    (above + below).simd_eq(0.0).select(above.constant(undefined), above / below)
}

/// `sin(x) / x` as a series in `x^2`; `|x| <= pi / 2` leaves an error under 1e-18.
const SINE: [f64; 11] = {
    let (mut series, mut term) = ([1.0; 11], 1);
    while term < series.len() {
        series[term] = -series[term - 1] / (2 * term * (2 * term + 1)) as f64;
        term += 1;
    }
    series
};

/// `asin(x) / x` as a series in `x^2`; `|x| <= 1 / 2` leaves an error under 5e-17.
const ARCSINE: [f64; 23] = {
    let (mut series, mut term) = ([1.0; 23], 1);
    while term < series.len() {
        series[term] =
            series[term - 1] * ((2 * term - 1) * (2 * term - 1)) as f64 / (2 * term * (2 * term + 1)) as f64;
        term += 1;
    }
    series
};

/// Pi in two parts, of which the first multiplies exactly by a number of turns.
const PI_HIGH: f64 = f64::from_bits(PI.to_bits() & !0xffff_ffff);
const PI_LOW: f64 = (PI - PI_HIGH) + 1.224_646_799_147_353_2e-16;

#[inline(always)]
fn squared_sine<S: Simd>(angle: f64x8<S>) -> f64x8<S> {
    let turns = angle.mul_add(FRAC_1_PI, INTEGER_IN_LOW_BITS) - INTEGER_IN_LOW_BITS;
    let reduced = turns.mul_add(-PI_LOW, turns.mul_add(-PI_HIGH, angle));
    let sine = reduced * (reduced * reduced).polynomial(&SINE);
    sine * sine
}

/// `2 asin(sqrt(haversine))`, measured from the nearest of 0, pi / 2 and pi. `rest` is `1 - haversine`.
#[inline(always)]
fn central_angle<S: Simd>(haversine: f64x8<S>, rest: f64x8<S>) -> f64x8<S> {
    let nearer = haversine.min(rest).max(0.0);
    let is_middle = nearer.simd_gt(0.25);
    let sine = is_middle.select(haversine - rest, nearer.sqrt());
    let angle = sine * (sine * sine).polynomial(&ARCSINE);
    is_middle.select(angle + FRAC_PI_2, haversine.simd_lt(rest).select(angle * 2.0, angle.mul_add(-2.0, PI)))
}
