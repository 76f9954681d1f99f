//! The distinct keys of some columns, numbered.

use foldhash::HashMap;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::input::{Argument, CategoryOrder, Label, Labels, Partition, sort_by_label};
use crate::numeric::{check_room, flagged, reserve, zeros};
use crate::runtime::chunks::{TASK_VALUES, pieces};
use crate::runtime::error::{Error, Result, same_size};
use crate::runtime::{checkpoint, for_each};

/// A label of each key column; `None` where it is missing.
pub type Key = [Option<Label>];

/// The rows of one batch by their key, numbered in the order in which keys are listed.
pub struct Keyed {
    pub of_row: Vec<u32>,
    pub sizes: Vec<usize>,
    /// One key after another.
    keys: Vec<Option<Label>>,
    width: usize,
}

impl Keyed {
    /// `columns` has at least one.
    pub fn of(columns: &[&Argument<'_>], argument: &'static str, rows: usize) -> Result<Self> {
        let mut each = columns.iter().map(|column| {
            same_size("rows", (argument, column.rows()), ("y_true", rows))
                .and_then(|()| Self::of_column(column, argument))
        });
        let first = each.next().ok_or(Error::Empty { argument })??;
        each.try_fold(first, |keyed, next| keyed.crossed(&next?))
    }

    fn of_labels(labels: &Labels<'_>, argument: &'static str) -> Result<Self> {
        let partition = Partition::as_listed(labels, argument)?;
        let mut of_row = zeros(partition.rows(), 1)?;
        for_each(of_row.chunks_mut(TASK_VALUES).enumerate(), Default::default, |scratch, (task, out)| {
            for (rows, out) in pieces(task * TASK_VALUES..task * TASK_VALUES + out.len(), 1 << 12)
                .zip(out.chunks_mut(1 << 12))
            {
                out.copy_from_slice(partition.lend(rows, scratch));
            }
            Ok(())
        })?;
        check_room(partition.sizes.len(), size_of::<Label>())?;
        Ok(Self {
            of_row,
            keys: partition.labels().into_iter().map(Some).collect(),
            sizes: partition.sizes,
            width: 1,
        })
    }

    fn of_column(column: &Argument<'_>, argument: &'static str) -> Result<Self> {
        match column.labels(argument).and_then(|labels| Self::of_labels(&labels, argument)) {
            Err(Error::Missing { .. } | Error::NotFinite { .. }) => {}
            keyed => return keyed,
        }
        let mut is_missing = zeros(column.rows(), 1)?;
        column.mark_missing(&mut is_missing);
        let present = unmarked(&is_missing)?;
        let at_origin = |error: Error| {
            error.moved(|at| crate::runtime::error::Position { row: present[at.row] as usize, ..at })
        };
        let mut keyed =
            Self::of_labels(&column.select(&present)?.labels(argument)?, argument).map_err(at_origin)?;
        let mut of_row = zeros(is_missing.len(), 1)?;
        of_row.fill(keyed.sizes.len() as u32);
        present.iter().zip(&keyed.of_row).for_each(|(&row, &key)| of_row[row as usize] = key);
        keyed.sizes.push(is_missing.len() - present.len());
        keyed.keys.push(None);
        Ok(Self { of_row, ..keyed })
    }

    /// The pairs of this key and `other`'s that occur.
    fn crossed(&self, other: &Self) -> Result<Self> {
        let (count, mut pairs) = (other.sizes.len() as u64, zeros::<u64>(self.of_row.len(), 1)?);
        for (pair, (&ours, &theirs)) in pairs.iter_mut().zip(self.of_row.iter().zip(&other.of_row)) {
            *pair = u64::from(ours) * count + u64::from(theirs);
        }
        let (both, width, mut keys) =
            (Self::of_labels(&Labels::from(&pairs), "by")?, self.width + other.width, vec![]);
        reserve(&mut keys, both.sizes.len() * width)?;
        for pair in both.keys.iter().flatten().filter_map(Label::whole).map(|pair| pair as u64) {
            keys.extend(
                self.key((pair / count) as usize).iter().chain(other.key((pair % count) as usize)).cloned(),
            );
        }
        Ok(Self { keys, width, ..both })
    }

    pub fn key(&self, index: usize) -> &Key {
        &self.keys[index * self.width..][..self.width]
    }
}

/// The rows that have no mark.
pub fn unmarked(marks: &[bool]) -> Result<Vec<u32>> {
    flagged(marks.iter().map(|mark| !mark), marks.len())
}

/// The slices of all batches, numbered in order of arrival.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Slices {
    /// For each key column, its categories in their own order; empty if it is to be sorted.
    listings: Vec<IndexSet<Label>>,
    keys: Vec<Option<Label>>,
    pub sizes: Vec<u64>,
    /// Whether later keys have come after those of the first batch, which were in order.
    is_shuffled: bool,
    /// The first slices, by key. One batch needs none.
    #[serde(skip)]
    index: HashMap<Box<Key>, u32>,
}

impl Slices {
    pub fn new(columns: usize) -> Self {
        Self { listings: vec![IndexSet::new(); columns], ..Self::default() }
    }

    pub fn columns(&self) -> usize {
        self.listings.len()
    }

    pub fn key(&self, slice: usize) -> &Key {
        &self.keys[slice * self.columns()..][..self.columns()]
    }

    /// The slice of each of a batch's keys.
    pub fn add_batch(&mut self, columns: &[&Argument<'_>], keyed: &mut Keyed) -> Result<Vec<u32>> {
        for (listing, column) in self.listings.iter_mut().zip(columns) {
            listing.extend(
                column
                    .unchecked_labels()
                    .categories(CategoryOrder::Listing)
                    .unwrap_or_default()
                    .iter()
                    .cloned(),
            );
        }
        self.add(std::mem::take(&mut keyed.keys), keyed.sizes.iter().map(|&size| size as u64))
    }

    /// Our number for each of `other`'s slices.
    pub fn merge(&mut self, other: Self) -> Result<Vec<u32>> {
        self.listings.iter_mut().zip(other.listings).for_each(|(ours, theirs)| ours.extend(theirs));
        self.is_shuffled |= other.is_shuffled;
        self.add(other.keys, other.sizes.into_iter())
    }

    fn add(
        &mut self,
        keys: Vec<Option<Label>>,
        sizes: impl ExactSizeIterator<Item = u64>,
    ) -> Result<Vec<u32>> {
        if self.sizes.is_empty() {
            (self.keys, self.sizes) = (keys, sizes.collect());
            return Ok((0..self.sizes.len() as u32).collect());
        }
        check_room(
            self.sizes.len() + sizes.len() - self.index.len(),
            4 * self.columns() * size_of::<Label>(),
        )?;
        for slice in self.index.len()..self.sizes.len() {
            self.index.insert(self.key(slice).into(), slice as u32);
        }
        let add = |(at, (key, size)): (usize, (&Key, u64))| {
            let slice = self.index.get(key).copied().unwrap_or_else(|| {
                self.index.insert(key.into(), self.sizes.len() as u32);
                self.keys.extend_from_slice(key);
                self.sizes.push(0);
                self.is_shuffled = true;
                self.sizes.len() as u32 - 1
            });
            self.sizes[slice as usize] += size;
            if at % TASK_VALUES == 0 { checkpoint().map(|()| slice) } else { Ok(slice) }
        };
        keys.chunks(self.listings.len()).zip(sizes).enumerate().map(add).collect()
    }

    /// The slices by their first key, then their second, and so on. A missing key comes last.
    pub fn in_order(&self) -> Result<Vec<u32>> {
        let mut order: Vec<u32> = (0..self.sizes.len() as u32).collect();
        for (column, listing) in self.listings.iter().enumerate().rev().filter(|_| self.is_shuffled) {
            let label = |slice: u32| self.key(slice as usize)[column].as_ref();
            let (mut present, missing): (Vec<u32>, Vec<u32>) =
                order.iter().partition(|&&slice| label(slice).is_some());
            let labels: Vec<&Label> = present.iter().filter_map(|&slice| label(slice)).collect();
            let mut places: Vec<u32> = (0..present.len() as u32).collect();
            if listing.is_empty() && labels.iter().all(|other| other.kind() == labels[0].kind()) {
                sort_by_label(&mut places, |at| labels[at as usize])?;
            } else {
                places.sort_by_key(|&at| {
                    (listing.get_index_of(labels[at as usize]).unwrap_or(usize::MAX), labels[at as usize])
                });
            }
            present = places.iter().map(|&at| present[at as usize]).collect();
            order = [present, missing].concat();
        }
        Ok(order)
    }
}
