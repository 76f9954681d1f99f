//! How unevenly the units bear on a value.
//!
//! A pool's influence is the covariance of its count with the replicates (Davison and Hinkley, 1997, section
//! 2.7.4), so it needs no formula of the metric. Unlike the moments of the replicates, those of the influences
//! have little noise, and a root or a ratio in the formula does not bend them.

use fearless_simd::{f64x8, prelude::*};

use crate::numeric::simd::{LANES, load, vectorised};
use crate::statistics::draws::{BLOCK, Resamples, VECTORS};

/// More would add time and no precision that matters.
const MOST_REPLICATES: usize = 32 * BLOCK;
/// The pools whose sums are kept at once.
const TILE: usize = 64;
/// The square of a skewness that matters. Moments that are noisier than this shrink to zero.
const SIGNAL: f64 = 0.1;

/// The moments of the value as a sum of the pools' influences.
#[derive(Debug, Clone, Copy)]
pub struct Influence {
    /// From -1 to 1, which it reaches if one pool bears all.
    pub skewness: f64,
    /// Beyond that of normal influences. From 0 to 1: about `1 / k` if `k` pools bear all.
    pub kurtosis: f64,
}

impl Influence {
    /// `deviates` are the replicates in standard errors from their mean, and not finite where there is none.
    pub fn of(deviates: impl Iterator<Item = f64>, pools: Resamples<'_>) -> Self {
        let mut deviates = Vec::from_iter(
            deviates.take(MOST_REPLICATES).map(|each| if each.is_finite() { each } else { 0.0 }),
        );
        let (count, total) = (deviates.len() as f64, deviates.iter().sum::<f64>());
        deviates.resize(deviates.len().next_multiple_of(BLOCK), 0.0);
        // Each influence has an error of this variance. Hermite's polynomials take it out of the powers.
        let (noise, mut cubes, mut fourths) = (count.recip(), 0.0, 0.0);
        vectorised!(simd => for places in pools.places.chunks(TILE) {
            let mut sums = [f64x8::splat(simd, 0.0); TILE];
            for (block, deviates) in deviates.as_chunks::<BLOCK>().0.iter().enumerate() {
                let counts = pools.draws.block(block);
                for (sum, &place) in sums.iter_mut().zip(places) {
                    let (counts, mut products) = (counts[usize::from(place)], *sum);
                    for vector in 0..VECTORS {
                        products = counts.vector(simd, vector).mul_add(load(simd, &deviates[vector * LANES..]), products);
                    }
                    *sum = products;
                }
            }
            for sum in &sums[..places.len()] {
                let influence = (sum.reduce_sum() - total) / count;
                let square = influence * influence;
                cubes += influence * (square - 3.0 * noise);
                fourths += square * (square - 6.0 * noise) + 3.0 * noise * noise;
            }
        });
        let pools = pools.places.len() as f64;
        let excess = fourths - 3.0 / pools;
        let trust = SIGNAL / (SIGNAL + 12.0 * pools * noise.powi(3));
        Self { skewness: (trust * cubes).clamp(-1.0, 1.0), kurtosis: (trust * excess).clamp(0.0, 1.0) }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;

    use super::*;
    use crate::statistics::draws::Draws;

    /// Of a sum in which the first `bearing` pools have equal terms, and the others none.
    fn of_sum(pools: usize, bearing: usize, sign: f64, replicates: usize) -> Influence {
        let draws = Draws::new(3, replicates, |pool| pool < pools).unwrap();
        let sum = |replicate: usize| {
            let counts = draws.block(replicate / BLOCK)[..bearing].iter();
            sign * counts.map(|counts| f64::from(counts.0[replicate % BLOCK])).sum::<f64>()
        };
        let sums = Array1::from_iter((0..replicates).map(sum));
        let deviates = (&sums - sums.mean().unwrap()) / sums.std(1.0);
        Influence::of(deviates.into_iter(), Resamples { draws: &draws, places: &draws.all_places() })
    }

    #[test]
    fn moments_are_those_of_the_terms() {
        for (pools, bearing, sign, replicates) in
            [(200, 4, 1.0, 1000), (200, 16, -1.0, 999), (4096, 9, 1.0, 5000)]
        {
            let Influence { skewness, kurtosis } = of_sum(pools, bearing, sign, replicates);
            let share = (bearing as f64).recip();
            assert!((skewness / (sign * share.sqrt()) - 1.0).abs() < 0.25, "{skewness} for {bearing}");
            assert!(((kurtosis + 3.0 / pools as f64) / share - 1.0).abs() < 0.35, "{kurtosis} for {bearing}");
        }
    }

    #[test]
    fn noise_is_not_taken_for_influence() {
        for replicates in [40, 200, 1000] {
            let Influence { skewness, kurtosis } = of_sum(4096, 4096, 1.0, replicates);
            assert!(skewness.abs() < 0.25 && kurtosis < 0.25, "{skewness} and {kurtosis} for {replicates}");
        }
    }
}
