//! Rows grouped by label, with the groups numbered in the labels' order.

use std::ops::Range;

use super::values::BLOCK_VALUES;
use super::{CategoryOrder, Codes, Label, Labels};
use crate::numeric::grown;
use crate::numeric::sums::count_slots;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::Result;

pub struct Partition<'a> {
    codes: Codes<'a>,
    /// The slot of each group.
    slots: Vec<u32>,
    /// The group of each slot, unless the two are the same.
    groups: Option<Vec<u32>>,
    /// Rows in each group; none is empty.
    pub sizes: Vec<usize>,
}

impl<'a> Partition<'a> {
    pub fn new(labels: &'a Labels<'_>, argument: &'static str) -> Result<Self> {
        Self::from_codes(Codes::new(labels, argument)?)
    }

    /// With the groups in the order of the categories, where that has a meaning.
    pub fn as_listed(labels: &'a Labels<'_>, argument: &'static str) -> Result<Self> {
        Self::in_order(Codes::new(labels, argument)?, labels.categories(CategoryOrder::Listing).is_none())
    }

    pub fn from_codes(codes: Codes<'a>) -> Result<Self> {
        Self::in_order(codes, true)
    }

    fn in_order(codes: Codes<'a>, sorted: bool) -> Result<Self> {
        let count = |rows| {
            let (mut counts, mut scratch) = (vec![0u32; codes.slots], vec![]);
            for rows in pieces(rows, BLOCK_VALUES) {
                count_slots(codes.lend(rows, &mut scratch), &mut counts);
            }
            Ok(counts)
        };
        let add = |a: &mut Vec<u32>, b: Vec<u32>| a.iter_mut().zip(b).for_each(|(a, b)| *a += b);
        let counts = reduce(codes.len, task_rows(codes.len, 1, codes.slots), count, add)?;
        let mut slots: Vec<u32> = (0..codes.slots as u32).filter(|&slot| counts[slot as usize] > 0).collect();
        if sorted {
            codes.sort_by_label(&mut slots)?;
        }
        let groups = slots.iter().zip(0..).any(|(&slot, group)| slot != group).then(|| {
            let mut groups = vec![0; codes.slots];
            slots.iter().zip(0..).for_each(|(&slot, group)| groups[slot as usize] = group);
            groups
        });
        let sizes = slots.iter().map(|&slot| counts[slot as usize] as usize).collect();
        Ok(Self { codes, slots, groups, sizes })
    }

    /// Codes without unused slots.
    pub fn into_codes(self) -> Codes<'a> {
        if self.slots.len() == self.codes.slots {
            self.codes
        } else {
            Codes::stored(self.to_vec(), self.labels())
        }
    }

    pub fn rows(&self) -> usize {
        self.codes.len
    }

    /// The group of each of `rows`.
    pub fn lend<'b>(&'b self, rows: Range<usize>, scratch: &'b mut [Vec<u32>; 2]) -> &'b [u32] {
        let [slots, out] = scratch;
        let slots = self.codes.lend(rows, slots);
        let Some(groups) = &self.groups else { return slots };
        let out = grown(out, slots.len());
        out.iter_mut().zip(slots).for_each(|(out, &slot)| *out = groups[slot as usize]);
        out
    }

    pub fn to_vec(&self) -> Vec<u32> {
        let (mut groups, mut scratch) = (Vec::with_capacity(self.rows()), Default::default());
        pieces(0..self.rows(), 4 * BLOCK_VALUES)
            .for_each(|rows| groups.extend_from_slice(self.lend(rows, &mut scratch)));
        groups
    }

    pub fn labels(&self) -> Vec<Label> {
        self.slots.iter().map(|&slot| self.codes.label(slot as usize)).collect()
    }
}
