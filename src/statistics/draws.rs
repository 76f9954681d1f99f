//! Resamples as weights. Rows are dealt into pools, and each pool is drawn a Poisson(1) number of times.

use std::hash::{Hash, Hasher};

use fearless_simd::{f64x8, prelude::*};

use crate::numeric::simd::{LANES, vectorised};
use crate::numeric::zeros;
use crate::runtime::error::Result;
use crate::runtime::for_each;

/// With this many, pooling changes a standard error by about 1%.
pub const POOLS: usize = 1 << 12;
/// Replicates that are computed together, one in each lane of a few vectors.
pub const BLOCK: usize = VECTORS * LANES;
pub const VECTORS: usize = 4;

/// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
#[inline(always)]
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// Random bits that depend on a key and a counter alone, so that no thread or batch changes them.
#[inline(always)]
fn random(key: u64, counter: u64) -> u64 {
    mix(key.wrapping_add(counter.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

/// Deals units into pools at random.
#[derive(Clone, Copy)]
pub struct Dealer(u64);

impl Dealer {
    pub fn new(seed: u64) -> Self {
        Self(random(seed, POOLS as u64))
    }

    /// The pool of each row from the `first`.
    pub fn deal_rows(self, first: u64, pools: &mut [u16]) {
        vectorised!(_ => {
            let key = self.0;
            for (offset, pool) in pools.iter_mut().enumerate() {
                *pool = (random(key, first + offset as u64) % POOLS as u64) as u16;
            }
        });
    }

    /// The pool of the unit that `key` names.
    pub fn deal_key(mut self, key: impl Hash) -> u16 {
        key.hash(&mut self);
        (self.finish() % POOLS as u64) as u16
    }
}

// The standard hashers may change between releases of Rust, and a seed should outlast them.
impl Hasher for Dealer {
    fn write(&mut self, bytes: &[u8]) {
        for word in bytes.chunks(8) {
            self.0 =
                random(mix(self.0), word.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
        self.0 = random(self.0, bytes.len() as u64);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// `P(X <= k) 2^32` for a Poisson(1) variable. More than eleven draws have a chance under 1e-9.
const THRESHOLDS: [u32; 11] = {
    let (mut thresholds, mut chance, mut sum, mut count) = ([0; 11], 1.0 / std::f64::consts::E, 0.0, 0);
    while count < thresholds.len() {
        sum += chance;
        thresholds[count] = (sum * (1u64 << 32) as f64) as u32;
        count += 1;
        chance /= count as f64;
    }
    thresholds
};

/// How often one pool is drawn in each replicate of a block.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Counts(pub [u8; BLOCK]);

impl Counts {
    #[inline(always)]
    pub fn vector<S: Simd>(&self, simd: S, vector: usize) -> f64x8<S> {
        let mut counts = [0.0; LANES];
        for lane in 0..LANES {
            counts[lane] = self.0[vector * LANES + lane].into();
        }
        f64x8::load_array(simd, counts)
    }
}

/// How often each pool that has rows is drawn in each replicate.
pub struct Draws {
    pub replicates: usize,
    /// Where each pool stands in a block. One without rows stands anywhere.
    places: Vec<u16>,
    used: usize,
    counts: Vec<Counts>,
}

impl Draws {
    pub fn new(seed: u64, replicates: usize, is_used: impl Fn(usize) -> bool) -> Result<Self> {
        let (mut places, mut keys) = (vec![0; POOLS], vec![]);
        for pool in (0..POOLS).filter(|&pool| is_used(pool)) {
            places[pool] = keys.len() as u16;
            keys.push(random(seed, pool as u64));
        }
        let used = keys.len().max(1);
        let mut counts = zeros::<Counts>(replicates.div_ceil(BLOCK), used)?;
        let fill = |(): &mut (), (block, counts): (usize, &mut [Counts])| {
            vectorised!(_ => for (counts, &key) in counts.iter_mut().zip(&keys) {
                let mut uniform = [0; BLOCK];
                for pair in 0..BLOCK / 2 {
                    let bits = random(key, (block * BLOCK / 2 + pair) as u64);
                    (uniform[2 * pair], uniform[2 * pair + 1]) = (bits as u32, (bits >> 32) as u32);
                }
                for lane in 0..BLOCK {
                    let mut count = 0u32;
                    for threshold in THRESHOLDS {
                        count += u32::from(uniform[lane] > threshold);
                    }
                    counts.0[lane] = count as u8;
                }
            });
            Ok(())
        };
        for_each(counts.chunks_mut(used).enumerate(), || (), fill)?;
        Ok(Self { replicates, places, used, counts })
    }

    #[inline(always)]
    pub fn place(&self, pool: u16) -> u16 {
        self.places[usize::from(pool) % POOLS]
    }

    /// The places of all pools that have rows.
    pub fn all_places(&self) -> Vec<u16> {
        (0..self.used as u16).collect()
    }

    pub fn blocks(&self) -> usize {
        self.replicates.div_ceil(BLOCK)
    }

    /// The replicates in a block; the last may have fewer.
    pub fn lanes(&self, block: usize) -> usize {
        BLOCK.min(self.replicates - block * BLOCK)
    }

    /// The counts of a block, by [`place`](Self::place).
    pub fn block(&self, block: usize) -> &[Counts] {
        &self.counts[block * self.used..][..self.used]
    }
}

/// The resamples of some rows.
#[derive(Clone, Copy)]
pub struct Resamples<'a> {
    pub draws: &'a Draws,
    /// The place of each row's pool.
    pub places: &'a [u16],
}

impl Resamples<'_> {
    /// Each row of one replicate, as often as it is drawn.
    pub fn rows(&self, replicate: usize, rows: &mut Vec<u32>) -> Result<()> {
        let (counts, lane) = (self.draws.block(replicate / BLOCK), replicate % BLOCK);
        let count = |place: &u16| usize::from(counts[usize::from(*place)].0[lane]);
        let total: usize = self.places.iter().map(count).sum();
        rows.clear();
        crate::numeric::reserve(rows, total + 16)?;
        rows.resize(total + 16, 0);
        // Writing more than any count takes no branch, and the next row overwrites the excess.
        self.places.iter().zip(0..).fold(0, |at, (place, row)| {
            rows[at..at + 16].fill(row);
            at + count(place)
        });
        rows.truncate(total);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_poisson_and_independent() {
        let draws = Draws::new(7, 8 * BLOCK, |_| true).unwrap();
        let all: Vec<f64> = draws.counts.iter().flat_map(|counts| counts.0).map(f64::from).collect();
        let mean =
            |term: &dyn Fn(usize) -> f64| (0..all.len() - BLOCK).map(term).sum::<f64>() / all.len() as f64;
        let moments = [1, 2, 3].map(|power| mean(&|at| (all[at] - 1.0).powi(power)));
        assert!(
            moments[0].abs() < 0.005 && (moments[1] - 1.0).abs() < 0.01 && (moments[2] - 1.0).abs() < 0.03
        );
        for gap in [1, 2, BLOCK] {
            assert!(mean(&|at| (all[at] - 1.0) * (all[at + gap] - 1.0)).abs() < 0.005);
        }
    }
}
