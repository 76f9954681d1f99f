//! What an evaluator knows of the rows, whatever the metrics.

use serde::{Deserialize, Serialize};

use super::plan::ColumnNames;
use super::slicing::keys::Slices;
use super::slicing::rows::BatchSlices;
use crate::metrics::options::require;
use crate::numeric::reserve;
use crate::runtime::error::Result;
use crate::statistics::draws::POOLS;

/// Which pools have rows.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct PoolSet([u128; POOLS / 128]);

impl PoolSet {
    #[inline]
    fn insert(&mut self, pool: u16) {
        self.0[usize::from(pool) % POOLS / 128] |= 1 << (pool % 128);
    }

    fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| *ours |= theirs);
    }

    pub fn contains(&self, pool: usize) -> bool {
        self.0[pool / 128] >> (pool % 128) & 1 == 1
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// The rows before the next batch: all of them, and those that were not left out.
    pub offered: u64,
    pub numbered: u64,
    pub kept: u64,
    pub is_weighted: bool,
    pub is_clustered: bool,
    pub slices: Slices,
    pub pools: PoolSet,
    /// If units are clusters, the pools of each slice.
    pub pools_of_slices: Vec<PoolSet>,
    pub columns: Vec<ColumnNames>,
    /// If a metric keeps rows: each row's slice and pool, and for the caller's own metrics its original number.
    pub slice_of_row: Vec<u32>,
    pub pool_of_row: Vec<u16>,
    pub origin_of_row: Vec<u32>,
}

pub(super) fn extend<T>(values: &mut Vec<T>, more: impl ExactSizeIterator<Item = T>) -> Result<()> {
    reserve(values, more.len()).map(|()| values.extend(more))
}

impl Ledger {
    pub fn record(
        &mut self,
        count: usize,
        slices: Option<BatchSlices>,
        pools: Option<Vec<u16>>,
        keeps_rows: bool,
    ) -> Result<()> {
        (self.numbered, self.kept) = (self.numbered + count as u64, self.kept + count as u64);
        let pools = pools.unwrap_or_default();
        for part in pools.chunks(1 << 14) {
            if self.pools.len() < POOLS {
                part.iter().for_each(|&pool| self.pools.insert(pool));
            }
        }
        if let Some(BatchSlices { keyed, numbers, .. }) = slices {
            if self.is_clustered && !pools.is_empty() {
                self.cover_slices()?;
                keyed.of_row.iter().zip(&pools).for_each(|(&slice, &pool)| {
                    self.pools_of_slices[numbers[slice as usize] as usize].insert(pool)
                });
            }
            if keeps_rows && self.slice_of_row.is_empty() {
                self.slice_of_row = keyed.of_row;
            } else if keeps_rows {
                extend(&mut self.slice_of_row, keyed.of_row.iter().map(|&slice| numbers[slice as usize]))?;
            }
        }
        extend(&mut self.pool_of_row, pools[..if keeps_rows { pools.len() } else { 0 }].iter().copied())
    }

    fn cover_slices(&mut self) -> Result<()> {
        let lacking = self.slices.sizes.len() - self.pools_of_slices.len();
        extend(&mut self.pools_of_slices, std::iter::repeat_n(PoolSet::default(), lacking))
    }

    /// Our number for each of `other`'s slices.
    pub fn merge(&mut self, other: Self) -> Result<Vec<u32>> {
        for (ours, theirs) in self.columns.iter_mut().zip(other.columns) {
            ours.admit(&theirs).map(|()| ours.absorb(theirs))?;
        }
        let numbers = if other.slices.sizes.is_empty() { vec![] } else { self.slices.merge(other.slices)? };
        if !other.pools_of_slices.is_empty() {
            self.cover_slices()?;
            numbers
                .iter()
                .zip(&other.pools_of_slices)
                .for_each(|(&number, theirs)| self.pools_of_slices[number as usize].add(theirs));
        }
        let rows = self.pool_of_row.len().max(self.slice_of_row.len())
            + other.pool_of_row.len().max(other.slice_of_row.len());
        require(
            u32::try_from(rows).is_ok(),
            "the rows of a metric that keeps them",
            "fewer than 2^32",
            rows,
        )?;
        extend(&mut self.slice_of_row, other.slice_of_row.iter().map(|&slice| numbers[slice as usize]))?;
        extend(&mut self.pool_of_row, other.pool_of_row.into_iter())?;
        extend(&mut self.origin_of_row, other.origin_of_row.iter().map(|&row| self.offered as u32 + row))?;
        self.pools.add(&other.pools);
        (self.offered, self.kept) = (self.offered + other.offered, self.kept + other.kept);
        self.numbered = self.numbered.max(other.numbered);
        self.is_weighted |= other.is_weighted;
        self.is_clustered |= other.is_clustered;
        Ok(numbers)
    }
}
