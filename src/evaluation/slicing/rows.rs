//! Where each row belongs: its slice, and its pool.

use std::sync::OnceLock;

use super::keys::Keyed;
use crate::numeric::zeros;
use crate::runtime::checkpoint;
use crate::runtime::error::Result;

/// Rows sorted by their slice.
pub struct Grouping {
    rows: Vec<u32>,
    /// Where each slice starts, and then the end.
    starts: Vec<u32>,
}

impl Grouping {
    pub fn new(slice_of_row: &[u32], sizes: impl ExactSizeIterator<Item = usize>) -> Result<Self> {
        let (mut rows, mut starts) =
            (zeros::<u32>(slice_of_row.len(), 1)?, zeros::<u32>(sizes.len() + 1, 1)?);
        // Each slice's next place stands where its end will be.
        starts[1..].iter_mut().zip(sizes).fold(0, |start, (next, size)| {
            *next = start;
            start + size as u32
        });
        for (part, slices) in slice_of_row.chunks(1 << 22).enumerate() {
            checkpoint()?;
            for (row, &slice) in (part as u32 * (1 << 22)..).zip(slices) {
                let next = &mut starts[slice as usize + 1];
                rows[*next as usize] = row;
                *next += 1;
            }
        }
        Ok(Self { rows, starts })
    }

    /// The rows of some consecutive slices.
    pub fn rows(&self, slices: std::ops::Range<usize>) -> &[u32] {
        &self.rows[self.starts[slices.start] as usize..self.starts[slices.end] as usize]
    }

    /// Cuts the slices into runs of about `rows` rows, counting each slice as a few more.
    pub fn runs(&self, rows: usize) -> Vec<std::ops::Range<usize>> {
        let (mut runs, mut first) = (vec![], 0);
        for end in 1..self.starts.len() {
            if self.rows(first..end).len() + 32 * (end - first) >= rows || end + 1 == self.starts.len() {
                runs.push(std::mem::replace(&mut first, end)..end);
            }
        }
        runs
    }
}

/// The slices of one batch.
pub struct BatchSlices {
    pub keyed: Keyed,
    /// The number of each among the slices of all batches.
    pub numbers: Vec<u32>,
    first_rows: OnceLock<Vec<u32>>,
    grouping: OnceLock<Result<Grouping>>,
}

impl BatchSlices {
    pub fn new(keyed: Keyed, numbers: Vec<u32>) -> Self {
        Self { keyed, numbers, first_rows: OnceLock::new(), grouping: OnceLock::new() }
    }

    pub fn len(&self) -> usize {
        self.numbers.len()
    }

    pub fn first_rows(&self) -> &[u32] {
        self.first_rows.get_or_init(|| {
            let (mut first_rows, mut lacking) = (vec![u32::MAX; self.len()], self.len());
            for (row, &slice) in (0..).zip(&self.keyed.of_row) {
                let first = &mut first_rows[slice as usize];
                lacking -= usize::from(*first == u32::MAX);
                *first = row.min(*first);
                if lacking == 0 {
                    break;
                }
            }
            first_rows
        })
    }

    pub fn grouping(&self) -> Result<&Grouping> {
        self.grouping
            .get_or_init(|| Grouping::new(&self.keyed.of_row, self.keyed.sizes.iter().copied()))
            .as_ref()
            .map_err(Clone::clone)
    }
}

/// Where the rows of one batch belong.
#[derive(Clone, Copy)]
pub struct Placement<'a> {
    pub slices: Option<&'a BatchSlices>,
    /// Each row's pool, if there are resamples.
    pub pools: Option<&'a [u16]>,
}
