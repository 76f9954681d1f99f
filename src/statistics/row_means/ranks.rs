//! Where each of a row's values stands among the others.

use fearless_simd::{f64x8, prelude::*};

use crate::numeric::grown;
use crate::numeric::real::INTEGER_IN_LOW_BITS;
use crate::numeric::simd::{LANES, load};
use crate::numeric::sort::order;
use crate::runtime::error::Result;

/// Up to this many items, comparing all pairs in vectors is faster than sorting.
const COMPARE_ALL: usize = 160;

/// Scratch space for ranking rows.
#[derive(Default)]
pub struct Ranks {
    above: Vec<u32>,
    /// For each number of items above, how many items share it: the size of their tie.
    tied: Vec<u32>,
    pub sums: Vec<f64>,
}

impl Ranks {
    /// For each of the first `items` values, how many are greater; and by that number, how many tie there.
    #[inline(always)]
    pub fn of<S: Simd>(
        &mut self,
        simd: S,
        values: &[f64],
        items: usize,
    ) -> Result<(&[u32], &mut [u32], &mut [f64])> {
        let above = grown(&mut self.above, items.next_multiple_of(2 * LANES));
        if items <= LANES {
            count_greater::<S, 1>(simd, values, items, above);
        } else if items <= COMPARE_ALL {
            count_greater::<S, 2>(simd, values, items, above);
        } else {
            let mut greater = items as u32;
            for tie in order(&values[..items])?.chunk_by(|&a, &b| values[a as usize] == values[b as usize]) {
                greater -= tie.len() as u32;
                tie.iter().for_each(|&item| above[item as usize] = greater);
            }
        }
        let (tied, sums) = (grown(&mut self.tied, items), grown(&mut self.sums, items));
        tied.fill(0);
        above[..items].iter().for_each(|&greater| tied[greater as usize] += 1);
        Ok((&above[..items], tied, sums))
    }

    /// Visits each place from the top with the size of the tie that starts there, or 0, and the tie's total relevance.
    #[inline(always)]
    pub fn ties<S: Simd>(
        &mut self,
        simd: S,
        scores: &[f64],
        relevance: &[f64],
    ) -> Result<impl Iterator<Item = (usize, usize, f64)>> {
        let (above, tied, sums) = self.of(simd, scores, relevance.len())?;
        sums.fill(0.0);
        above.iter().zip(relevance).for_each(|(&greater, relevance)| sums[greater as usize] += relevance);
        Ok(tied.iter().zip(&*sums).enumerate().map(|(place, (&size, &sum))| (place, size as usize, sum)))
    }
}

/// For each of the first `items` values, how many are greater, by comparing `VECTORS` of them at a time with all.
#[inline(always)]
fn count_greater<S: Simd, const VECTORS: usize>(simd: S, values: &[f64], items: usize, out: &mut [u32]) {
    for first in (0..items).step_by(VECTORS * LANES) {
        let [mut own, mut counts] = [[f64x8::splat(simd, 0.0); VECTORS]; 2];
        for vector in 0..VECTORS {
            own[vector] = load(simd, values.get(first + vector * LANES..).unwrap_or_default());
        }
        for &other in &values[..items] {
            for vector in 0..VECTORS {
                counts[vector] = own[vector].simd_lt(other).select(counts[vector] + 1.0, counts[vector]);
            }
        }
        let out = &mut out[first..][..VECTORS * LANES];
        for lane in 0..VECTORS * LANES {
            out[lane] = (counts[lane / LANES][lane % LANES] + INTEGER_IN_LOW_BITS).to_bits() as u32;
        }
    }
}
