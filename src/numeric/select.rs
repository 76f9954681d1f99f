//! Quantiles by selection. A sample brackets the answer, so one pass keeps only the values near it.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::simd::{LANES, first_lanes, load, vectorised};
use super::sort::{sort_in_steps, spread_evenly};
use super::{collected, grown, reserve, two_sum};
use crate::runtime::checkpoint;
use crate::runtime::chunks::{TASK_VALUES, pieces, reduce, task_rows};
use crate::runtime::error::Result;

/// Values, with or without weights, that can be read a block at a time.
pub trait Column: Sync {
    fn len(&self) -> usize;
    /// One row's value and weight.
    fn get(&self, row: usize) -> (f64, f64);
    fn lend<'a>(
        &'a self,
        rows: Range<usize>,
        scratch: &'a mut [Vec<f64>; 4],
    ) -> (&'a [f64], Option<&'a [f64]>);
    /// Called if a value, a weight or the `total` weight is not finite.
    fn check(&self, total: f64) -> Result<()>;
}

/// A sum in twice float64's precision, so that equal weights tie as they do in exact arithmetic.
#[derive(Clone, Copy, Default)]
struct Mass(f64, f64);

impl Mass {
    fn plus(self, other: Self) -> Self {
        let (sum, lost) = two_sum(self.0, other.0);
        Self(sum, self.1 + other.1 + lost)
    }

    fn of(weights: impl Iterator<Item = f64>) -> Self {
        weights.fold(Self::default(), |mass, weight| mass.plus(Self(weight, 0.0)))
    }

    fn minus(self, other: Self) -> f64 {
        (self.0 - other.0) + (self.1 - other.1)
    }
}

/// The values inside a bracket, and the weight on either side of it.
#[derive(Default)]
struct Bracketed {
    values: Vec<f64>,
    /// Empty if all weights are 1.
    weights: Vec<f64>,
    below: Mass,
    total: Mass,
    negative_weights: bool,
    suspect: bool,
}

/// The least value at which the weight so far reaches `level` of the total; the midpoint to the
/// next value if it reaches it exactly. `None` if the weights sum to zero.
pub fn quantile(column: &impl Column, level: f64) -> Result<Option<f64>> {
    let everything = [f64::NEG_INFINITY, f64::INFINITY];
    for bracket in [guess(column, level).unwrap_or(everything), everything] {
        let (scan, mut room) = (|rows| scan(column, rows, bracket), Ok(()));
        let mut found = reduce(column.len(), task_rows(column.len(), 1, 1), scan, |whole, part| {
            if let Err(error) = whole.reserve(part.values.len(), part.weights.len()) {
                return room = Err(error);
            }
            whole.values.extend(part.values);
            whole.weights.extend(part.weights);
            (whole.below, whole.total) = (whole.below.plus(part.below), whole.total.plus(part.total));
            whole.negative_weights |= part.negative_weights;
            whole.suspect |= part.suspect;
        })?;
        room?;
        let total = found.total.minus(Mass::default());
        if found.suspect || !total.is_finite() {
            column.check(total)?;
        }
        if total == 0.0 {
            return Ok(None);
        }
        // With negative weights the level can be crossed many times, and only a full scan finds the first.
        let usable = !found.negative_weights || bracket == everything;
        if usable && let Some(value) = found.select(level, bracket.map(f64::is_finite))? {
            return Ok(Some(value));
        }
    }
    Ok(None)
}

/// The [`quantile`] of many short runs of finite values, which share their weights.
pub struct ShortRuns<'a> {
    weights: Option<&'a [f64]>,
    kept: Bracketed,
}

impl<'a> ShortRuns<'a> {
    /// `None` unless the weights have a finite sum other than zero.
    pub fn new(len: usize, weights: Option<&'a [f64]>) -> Option<Self> {
        let kept: Vec<f64> =
            weights.unwrap_or_default().iter().copied().filter(|&weight| weight != 0.0).collect();
        let total = weights.map_or(Mass(len as f64, 0.0), |_| Mass::of(kept.iter().copied()));
        let (sum, negative_weights) = (total.minus(Mass::default()), kept.iter().any(|&weight| weight < 0.0));
        let kept = Bracketed { weights: kept, total, negative_weights, ..Bracketed::default() };
        (sum.is_finite() && sum != 0.0).then_some(Self { weights, kept })
    }

    pub fn quantile(&mut self, values: impl Iterator<Item = f64>, level: f64) -> Result<Option<f64>> {
        self.kept.values.clear();
        match self.weights {
            None => self.kept.values.extend(values),
            Some(weights) => {
                self.kept.values.extend(values.zip(weights).filter(|pair| *pair.1 != 0.0).map(|pair| pair.0))
            }
        }
        self.kept.select(level, [false; 2])
    }
}

/// Four standard errors either side of a sample's quantile.
fn guess(column: &impl Column, level: f64) -> Option<[f64; 2]> {
    let len = column.len();
    let count = (len >= 1 << 13).then(|| (len as f64).sqrt() as usize * 3)?;
    let mut sample: Vec<(f64, f64)> = (0..count).map(|index| column.get(spread_evenly(index, len))).collect();
    sample.sort_unstable_by_key(|entry| super::sort::key(entry.0));
    let total: f64 = sample.iter().map(|entry| entry.1).sum();
    let margin = 2.0 * sample.iter().map(|entry| (entry.1 / total).powi(2)).sum::<f64>().sqrt();
    let at = |level: f64| {
        let mut seen = 0.0;
        let reached = |entry: &&(f64, f64)| {
            seen += entry.1;
            seen >= level * total
        };
        sample.iter().find(reached).filter(|_| level > 0.0).map(|entry| entry.0)
    };
    Some([at(level - margin).unwrap_or(f64::NEG_INFINITY), at(level + margin).unwrap_or(f64::INFINITY)])
}

fn scan(column: &impl Column, rows: Range<usize>, bracket: [f64; 2]) -> Result<Bracketed> {
    let (mut found, mut scratch, mut kept) = (Bracketed::default(), Default::default(), Default::default());
    for rows in pieces(rows, 1024) {
        let block = column.lend(rows, &mut scratch);
        found.reserve(block.0.len(), block.1.map_or(0, <[f64]>::len))?;
        match block {
            (values, None) => {
                vectorised!(simd => found.add::<_, false>(simd, values, values, bracket, &mut kept))
            }
            (values, Some(weights)) => {
                vectorised!(simd => found.add::<_, true>(simd, values, weights, bracket, &mut kept))
            }
        }
    }
    Ok(found)
}

impl Bracketed {
    /// Ties can put every value inside the bracket.
    fn reserve(&mut self, values: usize, weights: usize) -> Result<()> {
        reserve(&mut self.values, values).and(reserve(&mut self.weights, weights))
    }

    #[inline(always)]
    fn add<S: Simd, const WEIGHTED: bool>(
        &mut self,
        simd: S,
        values: &[f64],
        weights: &[f64],
        [low, high]: [f64; 2],
        [kept_values, kept_weights]: &mut [Vec<f64>; 2],
    ) {
        let zero = f64x8::splat(simd, 0.0);
        let kept_values = grown(kept_values, values.len() + LANES);
        let kept_weights = grown(kept_weights, if WEIGHTED { values.len() + LANES } else { 0 });
        let (mut count, mut poison, mut least, mut masses) = (0, zero, zero, [[zero; 2]; 2]);
        for (values, weights) in values.chunks(LANES).zip(weights.chunks(LANES)) {
            let weights = if WEIGHTED {
                load(simd, weights)
            } else {
                first_lanes(simd, values.len()).select(zero + 1.0, zero)
            };
            let values = load(simd, values);
            poison += values * 0.0 + weights * 0.0;
            least = least.min(weights);
            for ([sum, lost], term) in
                masses.iter_mut().zip([values.simd_lt(low).select(weights, zero), weights])
            {
                let next = *sum + term;
                if WEIGHTED {
                    *lost += (*sum - (next - (next - *sum))) + (term - (next - *sum));
                }
                *sum = next;
            }
            let inside = values.simd_ge(low) & values.simd_le(high) & weights.simd_ne(0.0);
            values.compress(inside).store_slice(&mut kept_values[count..count + LANES]);
            if WEIGHTED {
                weights.compress(inside).store_slice(&mut kept_weights[count..count + LANES]);
            }
            count += inside.to_bitmask().count_ones() as usize;
        }
        self.values.extend_from_slice(&kept_values[..count]);
        self.weights.extend_from_slice(&kept_weights[..if WEIGHTED { count } else { 0 }]);
        for (mass, [sum, lost]) in [&mut self.below, &mut self.total].into_iter().zip(masses) {
            *mass = mass.plus(Mass::of(sum.to_array().into_iter())).plus(Mass(0.0, lost.reduce_sum()));
        }
        self.negative_weights |= least.reduce_min() < 0.0;
        self.suspect |= poison.reduce_sum().is_nan();
    }

    /// `None` if the answer may lie beyond a side on which the bracket is `closed`.
    fn select(&mut self, level: f64, closed: [bool; 2]) -> Result<Option<f64>> {
        let target = Mass(self.total.0 * level, self.total.1 * level);
        if closed[0] && self.below.minus(target) >= 0.0 {
            return Ok(None);
        }
        let found = if self.weights.is_empty() {
            let rank = target.minus(self.below);
            let index = (rank.ceil() as usize).max(1) - 1;
            (index < self.values.len()).then(|| {
                let (_, &mut value, above) = self.values.select_nth_unstable_by(index, f64::total_cmp);
                let tied = rank == (index + 1) as f64;
                (value, tied, tied.then(|| above.iter().copied().reduce(f64::min)).flatten())
            })
        } else {
            self.select_weighted(target, closed[1])?
        };
        Ok(found.and_then(|(value, tied, next)| match (tied, next) {
            (true, Some(next)) => Some(value.midpoint(next)),
            (true, None) if closed[1] => None,
            _ => Some(value),
        }))
    }

    /// The value that reaches `target`, whether it does so exactly, and the next value.
    fn select_weighted(&self, target: Mass, closed_above: bool) -> Result<Option<(f64, bool, Option<f64>)>> {
        let by_value = |a: &(f64, f64), b: &(f64, f64)| a.0.total_cmp(&b.0);
        let mut pairs =
            collected(self.values.len(), self.values.iter().copied().zip(self.weights.iter().copied()))?;
        let (mut part, mut seen, mut after) = (pairs.as_mut_slice(), self.below, None);
        // Weights such as 0.1 + 0.2 against 0.3 are meant to tie.
        let slack = self.total.0.abs() * f64::EPSILON;
        while part.len() > 16 && !self.negative_weights {
            if part.len() > TASK_VALUES {
                checkpoint()?;
            }
            let middle = part.len() / 2;
            let pivot = *part.select_nth_unstable_by(middle, by_value).1;
            let (left, right) = part.split_at_mut(middle);
            let through_left = seen.plus(Mass::of(left.iter().map(|pair| pair.1)));
            if through_left.minus(target) >= -slack.min(pivot.1 / 4.0) {
                (part, after) = (left, Some(pivot));
            } else {
                (part, seen) = (right, through_left);
            }
        }
        sort_in_steps(part, &|a, b| by_value(a, b).then(a.1.total_cmp(&b.1)))?;
        for (index, &(value, weight)) in part.iter().enumerate() {
            seen = seen.plus(Mass(weight, 0.0));
            let next = part.get(index + 1).copied().or(after);
            let excess = seen.minus(target) * self.total.0.signum();
            let slack = slack.min(next.map_or(f64::INFINITY, |next| next.1.abs() / 4.0));
            if excess >= -slack || (next.is_none() && !closed_above) {
                return Ok(Some((value, excess <= slack.min(weight.abs() / 4.0), next.map(|next| next.0))));
            }
        }
        Ok(None)
    }
}
