//! Sums that know what they summed, and merge in time that depends on the batch alone.

use std::borrow::Cow;

use super::saved::{self, Format, inconsistent};
use super::statistic::{Statistic, Sums};
use crate::input::Label;
use crate::runtime::error::{Error, Result};

/// What a metric remembers of the rows that it has seen.
pub trait Summary: Clone + Send + Sync + 'static {
    /// Adds the rows of `other`.
    ///
    /// # Errors
    /// If the two sum different things, or data of different widths or kinds. `self` is then unchanged.
    fn merge(&mut self, mut other: Self) -> Result<()> {
        other.sum_backlog()?;
        self.admit(&other).map(|()| self.absorb(other))
    }

    /// About how many numbers it holds.
    fn size(&self) -> usize;

    /// Sums any rows that were set aside. It comes before a merge into another summary. No value changes.
    #[doc(hidden)]
    fn sum_backlog(&mut self) -> Result<()> {
        Ok(())
    }

    /// The half of a merge that can fail. No value changes.
    #[doc(hidden)]
    fn admit(&mut self, other: &Self) -> Result<()>;

    /// The half of a merge that cannot fail.
    #[doc(hidden)]
    fn absorb(&mut self, other: Self);

    #[doc(hidden)]
    fn visit_labels(&mut self, visit: &mut dyn FnMut(&mut Label)) -> Result<()>;

    #[doc(hidden)]
    fn write(&self, out: &mut Vec<u8>) -> Result<()>;

    /// Becomes the summary that `bytes` start with, and returns the rest of them.
    #[doc(hidden)]
    fn read<'b>(&mut self, bytes: &'b [u8], format: Format) -> Result<&'b [u8]>;
}

/// The sums of one statistic. Only a metric of an equal statistic can finish them.
#[derive(Debug, Clone)]
pub struct Summed<S: Statistic> {
    pub(crate) statistic: S,
    sums: S::Sums,
    /// Admitted batches. Merging a table costs its size, so they wait until they are larger together:
    /// four times as large while that takes little memory.
    waiting: Vec<S::Sums>,
    waiting_size: usize,
}

impl<S: Statistic> Summed<S> {
    pub(crate) fn new(statistic: S, sums: S::Sums) -> Self {
        Self { statistic, sums, waiting: vec![], waiting_size: 0 }
    }

    pub(crate) fn check_statistic(&self, wanted: &S) -> Result<()> {
        if self.statistic == *wanted {
            return Ok(());
        }
        Err(Error::input("the summary", format!("sums {:?}, not {wanted:?}", self.statistic)))
    }

    fn can_defer(&self, other: &S::Sums) -> bool {
        let size = self.sums.size();
        size > 64 && size + (3 * size).min(1 << 21) > self.waiting_size + other.size() && other.may_wait()
    }

    pub(crate) fn has_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub(crate) fn settle(&mut self) -> Result<()> {
        if !self.waiting.is_empty() {
            self.sums.absorb(&mut self.waiting)?;
            self.waiting_size = 0;
        }
        Ok(())
    }

    /// The sums of all rows.
    pub(crate) fn sums(&self) -> Result<Cow<'_, S::Sums>> {
        if self.waiting.is_empty() {
            return self.sums.check_room_to_score().map(|()| Cow::Borrowed(&self.sums));
        }
        self.check_room_for_copy()?;
        let mut copy = self.clone();
        copy.settle()?;
        copy.sums.check_room_to_score().map(|()| Cow::Owned(copy.sums))
    }

    /// The sums of the rows that are not waiting, which are enough to tell their width and kind.
    pub(crate) fn settled_sums(&self) -> &S::Sums {
        &self.sums
    }

    pub(crate) fn check_room_for_copy(&self) -> Result<()> {
        crate::numeric::check_room(self.size(), size_of::<f64>())
    }
}

impl<S: Statistic> Summary for Summed<S> {
    fn size(&self) -> usize {
        self.sums.size() + self.waiting_size
    }

    fn admit(&mut self, other: &Self) -> Result<()> {
        other.check_statistic(&self.statistic)?;
        if !(other.waiting.is_empty() && self.can_defer(&other.sums)) {
            self.settle()?;
        }
        self.sums.admit(&other.sums)
    }

    fn absorb(&mut self, mut other: Self) {
        let is_deferred = self.can_defer(&other.sums);
        self.waiting_size += other.size();
        self.waiting.push(other.sums);
        self.waiting.append(&mut other.waiting);
        if !is_deferred {
            // If it fails the rows keep waiting, and whatever needs them next reports the failure.
            _ = self.settle();
        }
    }

    fn visit_labels(&mut self, visit: &mut dyn FnMut(&mut Label)) -> Result<()> {
        self.settle()?;
        self.sums.visit_labels(visit);
        if self.sums.is_consistent() { Ok(()) } else { Err(inconsistent()) }
    }

    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        saved::write(&(S::Sums::KIND, &*self.sums()?), out)
    }

    fn read<'b>(&mut self, bytes: &'b [u8], format: Format) -> Result<&'b [u8]> {
        let (sums, rest) = saved::read_sums::<S::Sums>(bytes, format)?;
        if !(sums.is_consistent() && self.statistic.could_give(&sums)) {
            return Err(inconsistent());
        }
        *self = Self::new(self.statistic.clone(), sums);
        Ok(rest)
    }
}
