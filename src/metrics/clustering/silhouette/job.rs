//! What a method is asked to measure.

use std::ops::Range;

use super::clusters::Clusters;
use super::row_distances::{OtherClusters, RowDistances};
use super::sorted_rows::SortedRows;
use crate::runtime::Meter;
use crate::runtime::error::Result;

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
        let [index, count] = [self.index, self.count].map(|number| number as u128);
        let [start, end] = [0, 1].map(|next| len as u128 * ((index + turn as u128) % count + next) / count);
        start as usize..end as usize
    }
}

/// The part of a call's progress that some work stands for.
#[derive(Clone, Copy)]
pub struct Stage {
    start: f64,
    length: f64,
}

impl Stage {
    pub const WHOLE: Self = Self { start: 0.0, length: 1.0 };

    /// The stretch between two fractions of this stage.
    pub fn part(self, from: f64, to: f64) -> Self {
        Self { start: self.start + from * self.length, length: (to - from) * self.length }
    }
}

/// The rows to score against all clusters.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub clusters: &'a Clusters<'a>,
    /// The rows to measure against: those of the clusters, or only the distinct ones.
    pub members: &'a SortedRows,
    /// Some rows, sorted by cluster; `None` for all.
    pub sample: Option<&'a [u32]>,
    pub shard: Shard,
    pub others: OtherClusters,
    pub stage: Stage,
}

impl<'a> Job<'a> {
    /// Every row against its nearest other cluster, on one machine.
    pub fn whole(clusters: &'a Clusters<'a>) -> Self {
        Self {
            clusters,
            members: clusters,
            stage: Stage::WHOLE,
            sample: None,
            shard: Shard::WHOLE,
            others: OtherClusters::Nearest,
        }
    }

    /// The rows sorted by cluster.
    pub fn queries(&self) -> &[u32] {
        self.sample.unwrap_or(&self.members.order)
    }

    /// The rows in the order that reads the input fastest.
    pub fn queries_as_stored(&self) -> Vec<u32> {
        self.sample.map_or_else(|| self.clusters.members(), <[u32]>::to_vec)
    }

    /// Entries for `rows`, of which nothing is measured yet.
    pub fn start(&self, rows: &[u32]) -> RowDistances {
        RowDistances::new(rows, &self.clusters.of_row, self.others)
    }

    /// Fails unless the entries of all queries still fit in memory. Tasks allocate them in small pieces.
    pub fn check_room(&self) -> Result<()> {
        crate::numeric::check_room(self.queries().len(), 40)
    }

    /// Reports `work` as this job's stage of the call.
    pub fn meter(&self, work: f64) -> Result<Meter> {
        let whole = work / self.stage.length;
        let meter = Meter::new(whole);
        if self.stage.start > 0.0 {
            meter.advance((self.stage.start * whole) as usize)?;
        }
        Ok(meter)
    }

    /// The distances that measuring every pair takes.
    pub fn pairs(&self) -> f64 {
        let points = self.members.order.len() as f64;
        points * self.sample.map_or(points / 2.0, |sample| sample.len() as f64)
    }

    /// Whether the job ends too soon for other threads or float32 tiles to gain anything.
    pub fn is_small(&self, dims: usize) -> bool {
        self.pairs() * pair_cycles::<f64>(dims) < 1e5
    }
}
