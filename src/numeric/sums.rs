//! Small sums that several families share.

use fearless_simd::{f64x8, prelude::*};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::simd::{LANES, load, sum_by, vectorised};
use super::wide::{UNDERFLOW_RISK, Wide};

/// For each value, the sum of all the others. Subtracting it from the total would cancel.
pub fn sums_of_others(values: impl DoubleEndedIterator<Item = Wide> + Clone) -> SmallVec<Wide, 4> {
    let running = |sum: &mut Wide, value| Some(std::mem::replace(sum, *sum + value));
    let mut others: SmallVec<_, _> = values.clone().scan(Wide::ZERO, running).collect();
    others
        .iter_mut()
        .rev()
        .zip(values.rev().scan(Wide::ZERO, running))
        .for_each(|(before, after)| *before += after);
    others
}

/// Adds 1 to `counts[slot]` for each of `slots`.
pub fn count_slots(slots: &[u32], counts: &mut [u32]) {
    // Increments of a few counters would wait for each other.
    if counts.len() > 12 {
        return slots.iter().for_each(|&slot| counts[slot as usize] += 1);
    }
    vectorised!(_ => for (wanted, count) in (0..).zip(counts) {
        let mut found = 0;
        for &slot in slots {
            found += u32::from(slot == wanted);
        }
        *count += found;
    });
}

/// Adds each of `weights` to `sums[slot]`.
pub fn sum_slots(slots: &[u32], weights: &[f64], sums: &mut [f64]) {
    const FEW: usize = 16;
    let pairs = slots.iter().map(|&slot| slot as usize).zip(weights);
    if sums.len() > FEW {
        return pairs.for_each(|(slot, weight)| sums[slot] += weight);
    }
    // Additions to a few sums would wait for each other, so rows take turns among copies.
    let mut copies = [[0.0; FEW]; 4];
    pairs.enumerate().for_each(|(row, (slot, weight))| copies[row % 4][slot % FEW] += weight);
    for (slot, sum) in sums.iter_mut().enumerate() {
        *sum += copies.iter().map(|copy| copy[slot]).sum::<f64>();
    }
}

/// A sum of weighted values, and that of their weights.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct WeightedSum {
    pub sum: Wide,
    pub weight: Wide,
}

impl WeightedSum {
    /// Of one block. A value of weight zero has no effect, even if it is infinite.
    pub fn of(values: &[f64], weights: Option<&[f64]>) -> Self {
        let [sum, weight] = vectorised!(simd => match weights {
            None => [sum_by(simd, values, #[inline(always)] |value| value), values.len() as f64],
            Some(weights) => {
                let mut sums = [f64x8::splat(simd, 0.0); 2];
                for (values, weights) in values.chunks(LANES).zip(weights.chunks(LANES)) {
                    let weights = load(simd, weights);
                    sums = [load(simd, values).mul_add(weights, sums[0]), sums[1] + weights];
                }
                [sums[0].reduce_sum(), sums[1].reduce_sum()]
            }
        });
        let may_underflow = weights.is_some() && sum.abs() < UNDERFLOW_RISK;
        if sum.is_finite() && weight.is_finite() && !may_underflow {
            return Self { sum: sum.into(), weight: weight.into() };
        }
        let mut whole = Self::default();
        for (row, &value) in values.iter().enumerate() {
            let weight = Wide::from(weights.map_or(1.0, |weights| weights[row]));
            if !weight.is_zero() {
                whole.add(Self { sum: weight * value, weight });
            }
        }
        whole
    }

    pub fn add(&mut self, other: Self) {
        self.sum += other.sum;
        self.weight += other.weight;
    }
}
