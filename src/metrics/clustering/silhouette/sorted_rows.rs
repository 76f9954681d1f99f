//! Rows sorted by cluster. A *position* is a place in that order.

use std::ops::Range;

use crate::numeric::zeros;
use crate::runtime::checkpoint;
use crate::runtime::error::Result;

/// Rows between two checkpoints of a simple loop.
pub const STRETCH: usize = 1 << 20;

pub struct SortedRows {
    /// The row at each position.
    pub order: Vec<u32>,
    /// The first position of each cluster, and then the end.
    pub starts: Vec<usize>,
    /// How many equal rows each position stands for, increasing within a cluster; empty if all stand for one.
    pub masses: Vec<u32>,
}

/// Consecutive positions with one cluster and one mass.
pub struct Run {
    pub cluster: usize,
    pub positions: Range<usize>,
    pub mass: usize,
}

impl SortedRows {
    /// A stable sort of `rows`, which drops those whose cluster is the one after the last.
    pub fn new(rows: impl ExactSizeIterator<Item = u32>, of_row: &[u32], sizes: &[usize]) -> Result<Self> {
        let mut starts = zeros(sizes.len() + 1, 1)?;
        (0..sizes.len()).for_each(|cluster| starts[cluster + 1] = starts[cluster] + sizes[cluster]);
        let (mut next, mut order) = (starts.clone(), zeros(rows.len(), 1)?);
        for (index, row) in rows.enumerate() {
            if index % STRETCH == STRETCH - 1 {
                checkpoint()?;
            }
            let next: &mut usize = &mut next[of_row[row as usize] as usize];
            // Labels that another thread writes need not match their sizes.
            if let Some(place) = order.get_mut(*next) {
                *place = row;
            }
            *next += 1;
        }
        if next[..sizes.len()] != starts[1..] {
            return Err(crate::Error::input("labels", "changed during the call"));
        }
        Ok(Self { order, starts, masses: vec![] })
    }

    #[inline]
    pub fn positions(&self, cluster: usize) -> Range<usize> {
        self.starts[cluster]..self.starts[cluster + 1]
    }

    /// The runs that `positions` fall into.
    pub fn runs(&self, positions: Range<usize>) -> impl Iterator<Item = Run> {
        let mut start = positions.start;
        let mut cluster = self.starts.partition_point(|&first| first <= start) - 1;
        std::iter::from_fn(move || {
            if start == positions.end {
                return None;
            }
            cluster += usize::from(start == self.starts[cluster + 1]);
            let (mut end, mut mass) = (self.starts[cluster + 1].min(positions.end), 1);
            if let Some(masses) = self.masses.get(start..end) {
                mass = masses[0];
                end = start + masses.partition_point(|&other| other == mass);
            }
            Some(Run { cluster, positions: std::mem::replace(&mut start, end)..end, mass: mass as usize })
        })
    }
}
