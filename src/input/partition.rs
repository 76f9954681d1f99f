//! Rows grouped by label, with the groups numbered in the labels' order.

use std::ops::Range;

use super::values::BLOCK_VALUES;
use super::{CategoryOrder, Codes, Label, Labels};
use crate::numeric::sums::count_slots;
use crate::numeric::{check_room, collected, grown, zeros};
use crate::runtime::chunks::{pieces, reduce, task_rows, walk};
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

    #[inline]
    pub fn from_codes(codes: Codes<'a>) -> Result<Self> {
        Self::in_order(codes, true)
    }

    fn in_order(codes: Codes<'a>, sorted: bool) -> Result<Self> {
        let count = |rows| {
            let (mut counts, mut scratch) = (zeros::<u32>(codes.slots, 1)?, vec![]);
            walk(pieces(rows, BLOCK_VALUES), BLOCK_VALUES, |rows| {
                count_slots(codes.lend(rows, &mut scratch), &mut counts);
            })?;
            Ok(counts)
        };
        let add = |a: &mut Vec<u32>, b: Vec<u32>| a.iter_mut().zip(b).for_each(|(a, b)| *a += b);
        let counts = reduce(codes.len, task_rows(codes.len, 1, codes.slots), count, add)?;
        let used = (0..codes.slots as u32).filter(|&slot| counts[slot as usize] > 0);
        let mut slots = collected(codes.slots.min(codes.len), used)?;
        if sorted {
            codes.sort_by_label(&mut slots)?;
        }
        // An unused slot needs a group too, since another thread may yet write its label into a row.
        let mut groups = None;
        if slots.len() < codes.slots || !slots.is_sorted() {
            let groups = groups.insert(zeros(codes.slots, 1)?);
            walk(slots.iter().zip(0..), 1, |(&slot, group)| groups[slot as usize] = group)?;
        }
        let sizes = collected(slots.len(), slots.iter().map(|&slot| counts[slot as usize] as usize))?;
        Ok(Self { codes, slots, groups, sizes })
    }

    /// Fails unless there is room for so many copies of the [`labels`](Self::labels).
    pub fn check_room_for_labels(&self, copies: usize) -> Result<()> {
        check_room(copies, self.codes.label_bytes(self.slots.len()))
    }

    /// Codes without unused slots.
    pub fn into_codes(self) -> Codes<'a> {
        if self.slots.len() == self.codes.slots {
            self.codes
        } else {
            Codes::stored(self.to_vec(), self.labels())
        }
    }

    /// [`into_codes`](Self::into_codes), or an error if there is no room for them.
    pub fn try_into_codes(self) -> Result<Codes<'a>> {
        if self.slots.len() < self.codes.slots {
            check_room(1, self.rows() * size_of::<u32>() + self.codes.label_bytes(self.slots.len()))?;
        }
        Ok(self.into_codes())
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

    /// [`labels`](Self::labels), where there may be as many as rows.
    pub fn try_labels(&self) -> Result<Vec<Label>> {
        self.codes.labels(&self.slots)
    }

    pub fn labels(&self) -> Vec<Label> {
        self.slots.iter().map(|&slot| self.codes.label(slot as usize)).collect()
    }
}
