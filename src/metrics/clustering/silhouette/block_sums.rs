//! Sums of the distances between two blocks of points, by run.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice};

use super::row_distances::RowDistances;
use super::sorted_rows::{Run, SortedRows};
use crate::distance::{Packer, Points};
use crate::numeric::panels::{Float, Line, PANEL, Panels, Span, covering};
use crate::numeric::simd::vectorised;
use crate::numeric::tiles::{Norm, Tiler, block_points};
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;

/// Cuts `positions` at the starts of panels, about `size` apart.
pub fn blocks(positions: Range<usize>, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let start = positions.start;
    pieces(start / PANEL * PANEL..positions.end, size).map(move |block| block.start.max(start)..block.end)
}

/// Each point's sum of distances to each run of another block, times the run's mass.
#[derive(Default)]
pub struct RunSums {
    pub runs: Vec<Run>,
    lines: Vec<Line<f64>>,
    /// The points, as places in their panels.
    points: Range<usize>,
}

impl RunSums {
    fn reset(&mut self, points: &Range<usize>, runs: impl Iterator<Item = Run>) {
        self.points = points.clone();
        self.runs.clear();
        self.runs.extend(runs);
        self.lines.clear();
        self.lines.resize(self.runs.len() * covering(points).len(), Line::zeroed());
    }

    fn weigh(&mut self) {
        for (run, lines) in self.runs.iter().zip(self.lines.chunks_exact_mut(covering(&self.points).len())) {
            if run.mass > 1 {
                lines.iter_mut().flat_map(|line| &mut line.0).for_each(|sum| *sum *= run.mass as f64);
            }
        }
    }

    /// Each run, and the sums of the panels that cover the points.
    #[inline(always)]
    pub fn by_run(&self) -> impl Iterator<Item = (&Run, &[Line<f64>])> {
        self.runs.iter().zip(self.lines.chunks_exact(covering(&self.points).len()))
    }

    /// `found` has an entry for each point.
    pub fn record(&self, found: &mut RowDistances, sizes: &[usize]) {
        for (run, lines) in self.by_run() {
            let sums = &cast_slice(lines)[self.points.start % PANEL..];
            found.record_part(run.cluster, run.positions.len() * run.mass, sizes[run.cluster], sums);
        }
    }
}

/// The rows to measure against, packed all at once or a block at a time.
#[derive(Clone, Copy)]
pub enum Packing<'a, T> {
    Whole(&'a Panels<T>),
    ByBlock(&'a Points<'a>),
}

/// One thread's means to measure blocks of `members`.
pub struct BlockSums<'a, T> {
    members: &'a SortedRows,
    tiler: Tiler<T>,
    block: (Packer, Panels<T>),
    pub of_rows: RunSums,
    pub of_columns: RunSums,
}

impl<'a, T: Float> BlockSums<'a, T> {
    pub fn new(members: &'a SortedRows, norm: Norm) -> Self {
        let (of_rows, of_columns) = Default::default();
        Self { members, tiler: Tiler::new(norm), block: Default::default(), of_rows, of_columns }
    }

    /// Measures `queries` against each block of `positions`, and hands `take` the sums and the pairs.
    pub fn sweep(
        &mut self,
        queries: &Panels<T>,
        packing: Packing<'_, T>,
        positions: Range<usize>,
        mut take: impl FnMut(&RunSums, usize) -> Result<()>,
    ) -> Result<()> {
        let (mut packer, mut block) = std::mem::take(&mut self.block);
        for positions in blocks(positions, block_points(queries.dims())) {
            let columns = match packing {
                Packing::Whole(panels) => panels.span(positions.clone()),
                Packing::ByBlock(points) => {
                    block.reshape(positions.len(), points.dims())?;
                    packer.pack(points, &self.members.order[positions.clone()], block.lines_mut())?;
                    block.all()
                }
            };
            self.measure(queries.all(), columns, positions.start, false)?;
            take(&self.of_rows, queries.len() * positions.len())?;
        }
        self.block = (packer, block);
        Ok(())
    }

    /// `columns` are the members from position `first`. If the sums of `both` sides are wanted, both
    /// must be spans of the panels of all members.
    pub fn measure(
        &mut self,
        rows: Span<'_, T>,
        columns: Span<'_, T>,
        first: usize,
        both: bool,
    ) -> Result<()> {
        let (row_panels, column_panels) = (covering(&rows.points), covering(&columns.points).len());
        let (of_rows, of_columns, shift) =
            (&mut self.of_rows, &mut self.of_columns, first - columns.points.start);
        of_rows.reset(&rows.points, self.members.runs(first..first + columns.points.len()));
        of_columns.reset(&columns.points, self.members.runs(if both { rows.points.clone() } else { 0..0 }));
        self.tiler.sweep(rows, columns.clone(), &mut |strip| {
            vectorised!(simd => {
                let rows = strip.rows();
                let panel = rows.start / PANEL - row_panels.start;
                for (index, run) in of_rows.runs.iter().enumerate() {
                    let part = run.positions.start - shift..run.positions.end - shift;
                    of_rows.lines[index * row_panels.len() + panel] = strip.row_sums(simd, part);
                }
                let before = of_columns.runs.partition_point(|run| run.positions.end <= rows.start);
                for (index, run) in of_columns.runs.iter().enumerate().skip(before) {
                    if run.positions.start >= rows.end {
                        break;
                    }
                    let part = run.positions.start.max(rows.start)..run.positions.end.min(rows.end);
                    strip.add_column_sums(simd, part, &mut of_columns.lines[index * column_panels..]);
                }
            });
        })?;
        of_rows.weigh();
        of_columns.weigh();
        Ok(())
    }
}
