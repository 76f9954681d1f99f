//! Every pair once, a pair of blocks at a time.
//!
//! In round `r` of a round robin, block `i` meets block `r - i`. Each block thus meets the others
//! in cyclic order: few of its clusters are ever half measured, and its sums have one order.

use std::ops::Range;
use std::sync::Mutex;

use bytemuck::{Zeroable, cast_slice};

use super::clusters::Clusters;
use super::job::Job;
use super::row_distances::RowDistances;
use crate::distance::Points;
use crate::numeric::panels::{Float, Line, PANEL, Panels, Span, covering};
use crate::numeric::simd::vectorised;
use crate::numeric::tiles::{Norm, TILE_POINTS, Tiler, block_points};
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;
use crate::runtime::{self, Meter, lock};

pub fn measure<T: Float>(
    job: &Job<'_>,
    points: &Points<'_>,
    panels: &Panels<T>,
    norm: Norm,
) -> Result<RowDistances> {
    let (clusters, meter) = (job.clusters, Meter::new(job.pairs()));
    let Some(sample) = job.sample else {
        return within_groups(job, panels, norm, std::iter::once(0..panels.len()), &meter);
    };
    let tasks = job.shard.of(sample.chunks(block_size(sample.len(), panels.dims())));
    let parts = runtime::map(
        tasks,
        || BlockSums::new(norm),
        |sums, rows| {
            let (queries, mut found) = (points.pack::<T>(rows)?, job.start(rows));
            for columns in blocks(0..panels.len(), block_points(panels.dims())) {
                sums.measure(clusters, queries.all(), panels.span(columns.clone()), false)?;
                record(&mut found, clusters, &(0..rows.len()), &columns, &sums.of_rows);
                meter.advance(rows.len() * columns.len())?;
            }
            Ok(found)
        },
    )?;
    Ok(RowDistances::concat(parts))
}

/// Small enough that a round has work for several threads.
fn block_size(points: usize, dims: usize) -> usize {
    (points / 8).next_multiple_of(TILE_POINTS).clamp(2 * TILE_POINTS, 1 << 20).min(block_points(dims))
}

/// Cuts `positions` at the starts of panels, about `size` apart.
pub fn blocks(positions: Range<usize>, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let start = positions.start;
    pieces(start / PANEL * PANEL..positions.end, size).map(move |block| block.start.max(start)..block.end)
}

struct Block {
    positions: Range<usize>,
    /// The next round to add, and the sums of those before it.
    state: Mutex<(usize, RowDistances)>,
}

impl Block {
    fn add(&self, round: usize, clusters: &Clusters<'_>, other: &Self, sums: &[Line<f64>]) -> Result<()> {
        // Rounds must be added in order. Tasks start in order, so the one awaited is already running.
        while lock(&self.state).0 != round {
            runtime::checkpoint()?;
            std::thread::yield_now();
        }
        let mut state = lock(&self.state);
        record(&mut state.1, clusters, &self.positions, &other.positions, sums);
        state.0 += 1;
        Ok(())
    }
}

/// Measures the pairs inside each of `groups`, which together cover all positions in order.
pub fn within_groups<T: Float>(
    job: &Job<'_>,
    panels: &Panels<T>,
    norm: Norm,
    groups: impl Iterator<Item = Range<usize>>,
    meter: &Meter,
) -> Result<RowDistances> {
    let clusters = job.clusters;
    // A shard takes consecutive rounds, so that it too leaves few clusters half measured.
    let cut = |(turn, group): (usize, Range<usize>)| {
        let parts = blocks(group.clone(), block_size(group.len(), panels.dims()));
        let rounds = job.shard.range(parts.len(), turn);
        let block = |positions: Range<usize>| Block {
            state: Mutex::new((rounds.start, job.start(&clusters.order[positions.clone()]))),
            positions,
        };
        (parts.map(block).collect(), rounds)
    };
    let groups: Vec<(Vec<Block>, Range<usize>)> = groups.enumerate().map(cut).collect();
    let meetings = groups.iter().flat_map(|(blocks, rounds)| {
        let count = blocks.len();
        let all = rounds
            .clone()
            .flat_map(move |round| (0..count).map(move |i| (round, i, (round + count - i) % count)));
        all.filter(|(_, i, j)| i <= j).map(|(round, i, j)| (round, &blocks[i], &blocks[j]))
    });
    runtime::for_each(
        meetings,
        || BlockSums::new(norm),
        |sums, (round, a, b)| {
            let distinct = a.positions != b.positions;
            sums.measure(
                clusters,
                panels.span(a.positions.clone()),
                panels.span(b.positions.clone()),
                distinct,
            )?;
            a.add(round, clusters, b, &sums.of_rows)?;
            if distinct {
                b.add(round, clusters, a, &sums.of_columns)?;
            }
            meter.advance(a.positions.len() * b.positions.len() / if distinct { 1 } else { 2 })
        },
    )?;
    Ok(RowDistances::concat(
        groups.iter().flat_map(|(blocks, _)| blocks).map(|block| std::mem::take(&mut lock(&block.state).1)),
    ))
}

/// Adds `sums`, which has the panels that cover `points` once for each cluster of `others`.
fn record(
    found: &mut RowDistances,
    clusters: &Clusters<'_>,
    points: &Range<usize>,
    others: &Range<usize>,
    sums: &[Line<f64>],
) {
    for (cluster, lines) in clusters.within(others).zip(sums.chunks_exact(covering(points).len())) {
        let sums = &cast_slice(lines)[points.start % PANEL..];
        found.record_part(cluster, clusters.part(cluster, others).len(), clusters.sizes[cluster], sums);
    }
}

/// Each point's sum of distances to each cluster of the other block.
struct BlockSums<T> {
    tiler: Tiler<T>,
    of_rows: Vec<Line<f64>>,
    of_columns: Vec<Line<f64>>,
}

impl<T: Float> BlockSums<T> {
    fn new(norm: Norm) -> Self {
        Self { tiler: Tiler::new(norm), of_rows: vec![], of_columns: vec![] }
    }

    /// Columns are positions. Rows must be too if the sums of `both` sides are wanted.
    fn measure(
        &mut self,
        clusters: &Clusters<'_>,
        rows: Span<'_, T>,
        columns: Span<'_, T>,
        both: bool,
    ) -> Result<()> {
        let (row_panels, column_panels) = (covering(&rows.points), covering(&columns.points).len());
        let column_clusters = clusters.within(&columns.points);
        let row_clusters = if both { clusters.within(&rows.points) } else { 0..0 };
        self.of_rows.resize(column_clusters.len() * row_panels.len(), Line::zeroed());
        self.of_columns.clear();
        self.of_columns.resize(row_clusters.len() * column_panels, Line::zeroed());
        self.tiler.sweep(rows, columns.clone(), &mut |strip| {
            vectorised!(simd => {
                let panel = strip.rows().start / PANEL - row_panels.start;
                for (index, cluster) in column_clusters.clone().enumerate() {
                    let part = clusters.part(cluster, &columns.points);
                    self.of_rows[index * row_panels.len() + panel] = strip.row_sums(simd, part);
                }
                for cluster in if both { clusters.within(&strip.rows()) } else { 0..0 } {
                    let sums = &mut self.of_columns[(cluster - row_clusters.start) * column_panels..];
                    strip.add_column_sums(simd, clusters.part(cluster, &strip.rows()), sums);
                }
            });
        })
    }
}
