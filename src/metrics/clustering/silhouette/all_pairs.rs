//! Every pair once, a pair of blocks at a time.
//!
//! In round `r` of a round robin, block `i` meets block `r - i`. Each block thus meets the others
//! in cyclic order: few of its clusters are ever half measured, and its sums have one order.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::block_sums::{BlockSums, Packing, RunSums, blocks};
use super::job::Job;
use super::row_distances::RowDistances;
use crate::distance::{Points, Transform};
use crate::numeric::panels::{Float, Panels};
use crate::numeric::tiles::{Norm, TILE_POINTS, block_points};
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;
use crate::runtime::{self, Meter, lock};

pub fn measure<T: Float>(job: &Job<'_>, points: &Points<'_>, norm: Norm) -> Result<RowDistances> {
    let (order, meter) = (&job.members.order, job.meter(job.pairs())?);
    match (job.sample, points.transform) {
        (None, _) => {
            within_groups(job, &points.pack::<T>(order)?, norm, std::iter::once(0..order.len()), &meter)
        }
        (Some(sample), Transform::Scale(_)) => {
            of_sample::<T>(job, sample, points, Packing::ByBlock(points), norm, &meter)
        }
        (Some(sample), _) => {
            of_sample::<T>(job, sample, points, Packing::Whole(&points.pack(order)?), norm, &meter)
        }
    }
}

/// Each task reads its own part of the members, so that they are read once and need not be kept.
fn of_sample<T: Float>(
    job: &Job<'_>,
    sample: &[u32],
    points: &Points<'_>,
    packing: Packing<'_, T>,
    norm: Norm,
    meter: &Meter,
) -> Result<RowDistances> {
    let (count, block, sizes) = (job.members.order.len(), block_points(points.dims()), &job.clusters.sizes);
    let of_chunk = |rows: &[u32]| {
        let (queries, mut whole) = (points.pack::<T>(rows)?, job.start(rows));
        let parts = runtime::map(
            pieces(0..count, count.div_ceil(64).next_multiple_of(block)),
            || BlockSums::new(job.members, norm),
            |sums, positions| {
                let mut found = job.start(rows);
                sums.sweep(&queries, packing, positions, |sums, pairs| {
                    sums.record(&mut found, sizes);
                    meter.advance(pairs)
                })?;
                Ok(found)
            },
        )?;
        for part in parts {
            whole.absorb(&part, |entry| entry);
            for partial in part.partial {
                whole.record_part(partial.cluster, partial.seen, sizes[partial.cluster], &partial.sums);
            }
        }
        Ok(whole)
    };
    let chunks = sample[job.shard.range(sample.len(), 0)].chunks(8 * block).map(of_chunk);
    RowDistances::concat(chunks.collect::<Result<Vec<_>>>()?)
}

/// Small enough that a round has work for several threads.
pub fn block_size(points: usize, dims: usize) -> usize {
    (points / 8).next_multiple_of(TILE_POINTS).clamp(2 * TILE_POINTS, 1 << 20).min(block_points(dims))
}

/// Measures the pairs inside each of `groups`, which together cover all positions in order.
pub fn within_groups<T: Float>(
    job: &Job<'_>,
    panels: &Panels<T>,
    norm: Norm,
    groups: impl Iterator<Item = Range<usize>>,
    meter: &Meter,
) -> Result<RowDistances> {
    job.check_room()?;
    let start = |positions| Ok(job.start(&job.members.order[positions]));
    let add = |found: &mut RowDistances, sums: &RunSums| sums.record(found, &job.clusters.sizes);
    round_robin(job, panels, norm, groups, meter, start, add).and_then(RowDistances::concat)
}

struct Block<S> {
    positions: Range<usize>,
    /// The next round to add, and the sums of those before it.
    state: Mutex<(usize, S)>,
}

impl<S> Block<S> {
    fn in_turn(&self, round: usize, add: impl FnOnce(&mut S)) -> Result<()> {
        // Rounds must be added in order. Tasks start in order, so the one awaited is already running.
        while lock(&self.state).0 != round {
            runtime::checkpoint()?;
            std::thread::yield_now();
        }
        let mut state = lock(&self.state);
        add(&mut state.1);
        state.0 += 1;
        Ok(())
    }
}

/// [`within_groups`] with any state for each block: `start` makes it, and `add` gives it each meeting's sums.
pub fn round_robin<T: Float, S: Send>(
    job: &Job<'_>,
    panels: &Panels<T>,
    norm: Norm,
    groups: impl Iterator<Item = Range<usize>>,
    meter: &Meter,
    start: impl Fn(Range<usize>) -> Result<S>,
    add: impl Fn(&mut S, &RunSums) + Sync,
) -> Result<Vec<S>> {
    // A shard takes consecutive rounds, so that it too leaves few clusters half measured.
    let cut = |(turn, group): (usize, Range<usize>)| {
        let parts = blocks(group.clone(), block_size(group.len(), panels.dims()));
        let rounds = job.shard.range(parts.len(), turn);
        let block = |positions: Range<usize>| {
            runtime::checkpoint()?;
            Ok(Block { state: Mutex::new((rounds.start, start(positions.clone())?)), positions })
        };
        Ok((parts.map(block).collect::<Result<_>>()?, rounds))
    };
    let groups: Vec<(Vec<Block<S>>, Range<usize>)> = groups.enumerate().map(cut).collect::<Result<_>>()?;
    let meetings = groups.iter().flat_map(|(blocks, rounds)| {
        let count = blocks.len();
        let all = rounds
            .clone()
            .flat_map(move |round| (0..count).map(move |i| (round, i, (round + count - i) % count)));
        all.filter(|(_, i, j)| i <= j).map(|(round, i, j)| (round, &blocks[i], &blocks[j]))
    });
    runtime::for_each(
        meetings,
        || BlockSums::new(job.members, norm),
        |sums, (round, a, b)| {
            let distinct = a.positions != b.positions;
            let [rows, columns] = [a, b].map(|block| panels.span(block.positions.clone()));
            sums.measure(rows, columns, b.positions.start, distinct)?;
            a.in_turn(round, |state| add(state, &sums.of_rows))?;
            if distinct {
                b.in_turn(round, |state| add(state, &sums.of_columns))?;
            }
            meter.advance(a.positions.len() * b.positions.len() / if distinct { 1 } else { 2 })
        },
    )?;
    let blocks = groups.into_iter().flat_map(|(blocks, _)| blocks);
    Ok(blocks.map(|block| block.state.into_inner().unwrap_or_else(PoisonError::into_inner).1).collect())
}
