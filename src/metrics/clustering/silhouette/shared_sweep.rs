//! Several labelings of the same rows from one sweep, since distances do not depend on labels.
//!
//! Rows are sorted by all their labels at once. A *cell* is the rows that share every cluster: its
//! distances are summed first, and that sum is then added to one cluster of each labeling.

use std::ops::Range;

use bytemuck::Zeroable;

use super::all_pairs::{block_size, round_robin};
use super::block_sums::{BlockSums, Packing, RunSums};
use super::clusters::Clusters;
use super::job::Job;
use super::method::Tiling;
use super::row_distances::{OtherClusters, RowDistances};
use super::sorted_rows::SortedRows;
use crate::numeric::panels::{Float, Line, PANEL};
use crate::numeric::simd::vectorised;
use crate::numeric::{check_room, reserve, zeros};
use crate::runtime::error::Result;
use crate::runtime::{self, checkpoint};

/// Measuring each pair once keeps every row's sum for every cluster. Beyond this many, pairs are measured twice.
const MOST_KEPT_SUMS: usize = 1 << 26;

pub struct SharedSweep<'a> {
    labelings: Vec<&'a Clusters<'a>>,
    cells: SortedRows,
    /// A row has a *slot* for its sum to each cluster of each labeling, noise included. Those of each labeling:
    slots: Vec<Range<usize>>,
    /// For each cell, its slot in each labeling.
    slots_of_cells: Vec<u32>,
}

impl<'a> SharedSweep<'a> {
    pub fn new(labelings: &[&'a Clusters<'a>]) -> Result<Self> {
        let rows = labelings[0].of_row.len();
        check_room(rows, 24)?;
        let mut order: Vec<u32> = (0..rows as u32).collect();
        for clusters in labelings.iter().rev() {
            order = SortedRows::new(order.into_iter(), &clusters.of_row, &clusters.sizes)?.order;
            checkpoint()?;
        }
        let mut starts_cell = vec![false; rows];
        let mut slots: Vec<Range<usize>> = vec![];
        for clusters in labelings {
            let mut previous = u32::MAX;
            for (starts, &row) in starts_cell.iter_mut().zip(&order) {
                *starts |= std::mem::replace(&mut previous, clusters.of_row[row as usize]) != previous;
            }
            let first = slots.last().map_or(0, |slots| slots.end);
            slots.push(first..first + clusters.len() + 1);
            checkpoint()?;
        }
        let mut starts: Vec<usize> = (0..rows).filter(|&position| starts_cell[position]).collect();
        let mut slots_of_cells = vec![];
        reserve(&mut slots_of_cells, starts.len() * labelings.len())?;
        for row in starts.iter().map(|&start| order[start] as usize) {
            let of_cell = labelings
                .iter()
                .zip(&slots)
                .map(|(clusters, slots)| slots.start as u32 + clusters.of_row[row]);
            slots_of_cells.extend(of_cell);
        }
        starts.push(rows);
        let cells = SortedRows { order, starts, masses: vec![] };
        Ok(Self { labelings: labelings.to_vec(), cells, slots, slots_of_cells })
    }

    pub fn cells_per_row(&self) -> f64 {
        (self.cells.starts.len() - 1) as f64 / self.cells.order.len() as f64
    }

    fn width(&self) -> usize {
        self.slots[self.slots.len() - 1].end
    }

    /// For each labeling, the distances of `rows`, or of all rows, that are not its noise.
    pub fn measure<T: Float>(
        &self,
        job: &Job<'_>,
        tiling: Tiling<'_>,
        rows: Option<&[u32]>,
    ) -> Result<Vec<RowDistances>> {
        let (order, job) = (&self.cells.order, Job { members: &self.cells, ..*job });
        let (panels, count) = (tiling.points.pack::<T>(order)?, order.len());
        let start = |rows: usize| zeros::<Line<f64>>(rows.div_ceil(PANEL), self.width());
        check_room(rows.map_or(count, <[u32]>::len) * self.labelings.len(), 64)?;
        let parts = if rows.is_none() && count * self.width() <= MOST_KEPT_SUMS {
            let meter = job.meter(job.pairs())?;
            let blocks = round_robin(
                &job,
                &panels,
                tiling.norm,
                std::iter::once(0..count),
                &meter,
                |positions| Ok((start(positions.len())?, positions)),
                |(table, _), sums| self.add(table, sums),
            )?;
            runtime::map(
                blocks.into_iter(),
                || (),
                |(), (table, positions)| self.finish(&order[positions], &table),
            )?
        } else {
            let rows = rows.unwrap_or(order);
            let meter = job.meter(rows.len() as f64 * count as f64)?;
            runtime::map(
                rows.chunks(block_size(rows.len(), panels.dims())),
                || BlockSums::new(&self.cells, tiling.norm),
                |sums, rows| {
                    let mut table = start(rows.len())?;
                    sums.sweep(
                        &tiling.points.pack(rows)?,
                        Packing::Whole(&panels),
                        0..count,
                        |sums, pairs| {
                            self.add(&mut table, sums);
                            meter.advance(pairs)
                        },
                    )?;
                    self.finish(rows, &table)
                },
            )?
        };
        let mut parts: Vec<_> = parts.into_iter().map(Vec::into_iter).collect();
        let next_labeling = |_| {
            let mut found = RowDistances::concat(parts.iter_mut().filter_map(Iterator::next))?;
            found.provenance.underflow_limit = tiling.underflow_limit;
            checkpoint().map(|()| found)
        };
        self.labelings.iter().map(next_labeling).collect()
    }

    /// `table` has a line for each slot of each panel of points.
    fn add(&self, table: &mut [Line<f64>], sums: &RunSums) {
        // Neighbouring cells mostly differ in the later labelings only. So from the last labeling to the
        // first, cells that no remaining labeling tells apart are summed into one.
        let count = self.labelings.len();
        let slots = |index: u32| &self.slots_of_cells[sums.runs[index as usize].cluster * count..][..count];
        let shared =
            |index: u32| slots(index).iter().zip(slots(index - 1)).take_while(|(a, b)| a == b).count();
        let mut groups: Vec<(u32, usize)> = (0..sums.runs.len() as u32)
            .map(|index| (index, if index == 0 { 0 } else { shared(index) }))
            .collect();
        let (mut merges, mut additions, mut ends) = (vec![], vec![], vec![]);
        for labeling in (0..count).rev() {
            groups.dedup_by(|&mut (next, shared), &mut (kept, _)| {
                merges.extend((shared > labeling).then_some([kept, next]));
                shared > labeling
            });
            additions.extend(groups.iter().map(|&(group, _)| [slots(group)[labeling], group]));
            ends.push([merges.len(), additions.len()]);
        }
        let mut lines = vec![Line::zeroed(); sums.runs.len()];
        vectorised!(simd => {
            let (lines, merges, additions) = (&mut lines[..], &merges[..], &additions[..]);
            for (panel, table) in table.chunks_exact_mut(self.width()).enumerate() {
                for (line, (_, of_cell)) in lines.iter_mut().zip(sums.by_run()) {
                    *line = of_cell[panel];
                }
                let mut starts = [0, 0];
                for &ends in &ends {
                    for &[kept, next] in &merges[starts[0]..ends[0]] {
                        let line = lines[next as usize];
                        lines[kept as usize].add(simd, &line);
                    }
                    for &[slot, group] in &additions[starts[1]..ends[1]] {
                        table[slot as usize].add(simd, &lines[group as usize]);
                    }
                    starts = ends;
                }
            }
        });
    }

    fn finish(&self, rows: &[u32], table: &[Line<f64>]) -> Result<Vec<RowDistances>> {
        let of_labeling = |(clusters, slots): (&&Clusters<'_>, &Range<usize>)| {
            let mut found = RowDistances::new(rows, &clusters.of_row, OtherClusters::Nearest);
            for (panel, table) in table.chunks_exact(self.width()).enumerate() {
                for (cluster, (sums, &size)) in table[slots.clone()].iter().zip(&clusters.sizes).enumerate() {
                    found.record(panel * PANEL, cluster, size, &**sums);
                }
            }
            let scored =
                (0..rows.len() as u32).filter(|&entry| !clusters.is_noise(rows[entry as usize] as usize));
            found.select(&scored.collect::<Vec<_>>())
        };
        Ok(self.labelings.iter().zip(&self.slots).map(of_labeling).collect())
    }
}
