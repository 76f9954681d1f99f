//! What a method is asked to measure.

use std::ops::Range;

use super::clusters::Clusters;
use super::row_distances::{OtherClusters, RowDistances};

/// Rough processor cycles for one pair in a tile.
pub fn pair_cycles<T>(dims: usize) -> f64 {
    (dims as f64 * 0.6 + 10.0) * size_of::<T>() as f64 / 64.0
}

/// The part of the distances that one of several machines measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    /// Which machine this is, from 0.
    pub index: usize,
    /// How many there are.
    pub count: usize,
}

impl Shard {
    /// All of the work.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// This shard's tasks. They are dealt in turn, since neighbours cost about the same.
    pub(super) fn of<I: ExactSizeIterator>(self, tasks: I) -> impl ExactSizeIterator<Item = I::Item> {
        tasks.skip(self.index).step_by(self.count)
    }

    /// This shard's consecutive part of `0..len`. Each `turn` moves the parts on to the next machine.
    pub(super) fn range(self, len: usize, turn: usize) -> Range<usize> {
        let place = (self.index + turn) % self.count;
        len * place / self.count..len * (place + 1) / self.count
    }
}

/// The rows to score against all clusters.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub clusters: &'a Clusters<'a>,
    /// Some rows, sorted by cluster; `None` for all.
    pub sample: Option<&'a [u32]>,
    pub shard: Shard,
    pub others: OtherClusters,
}

impl<'a> Job<'a> {
    /// Every row against its nearest other cluster, on one machine.
    pub fn whole(clusters: &'a Clusters<'a>) -> Self {
        Self { clusters, sample: None, shard: Shard::WHOLE, others: OtherClusters::Nearest }
    }

    /// The rows sorted by cluster.
    pub fn queries(&self) -> &[u32] {
        self.sample.unwrap_or(&self.clusters.order)
    }

    /// The rows in the order that reads the input fastest.
    pub fn queries_as_stored(&self) -> Vec<u32> {
        self.sample.map_or_else(|| self.clusters.members(), <[u32]>::to_vec)
    }

    /// Entries for `rows`, of which nothing is measured yet.
    pub fn start(&self, rows: &[u32]) -> RowDistances {
        RowDistances::new(rows, &self.clusters.of_row, self.others)
    }

    /// The distances that measuring every pair takes.
    pub fn pairs(&self) -> f64 {
        let points = self.clusters.order.len() as f64;
        points * self.sample.map_or(points / 2.0, |sample| sample.len() as f64)
    }

    /// Whether the job ends too soon for other threads or float32 tiles to gain anything.
    pub fn is_small(&self, dims: usize) -> bool {
        self.pairs() * pair_cycles::<f64>(dims) < 1e5
    }
}
