//! One statistic of one model, over all rows, slices and resamples.

use std::any::Any;

use super::rows::Placement;
use crate::input::{ArgumentNames, Batch};
use crate::runtime::error::{Error, Result};
use crate::statistics::Statistic;
use crate::statistics::cluster_moments::Scatters;
use crate::statistics::draws::{Draws, Resamples};

/// All rows, or one slice.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    pub slice: Option<usize>,
    /// The rows of a slice, if any metric keeps rows.
    pub rows: &'a [u32],
    /// The places of the pools of the group's rows, if any metric keeps rows and there are resamples.
    pub places: &'a [u16],
}

/// Gets the sums of a statistic, as its own type.
pub type Visit<'a> = &'a mut dyn FnMut(&dyn Any) -> Result<()>;

/// Gets a replicate's number and its sums. One that drew no rows is left out.
pub type VisitReplicate<'a> = &'a mut dyn FnMut(usize, &dyn Any) -> Result<()>;

/// The resamples of one group.
pub struct Replicates<'a> {
    /// The group's retained rows with their resamples, for a metric that has a quicker way than one by one.
    pub retained: Option<(&'a (dyn Any + Sync), Resamples<'a>)>,
    /// Visits the replicates of one block of the draws.
    pub visit_block: &'a (dyn Fn(usize, VisitReplicate<'_>) -> Result<()> + Sync),
}

pub trait Tracker: Any + Send + Sync {
    fn keeps_rows(&self) -> bool;
    /// `check` gets the sums of the earlier batches, and those of this one.
    fn update(
        &mut self,
        batch: &Batch<'_>,
        names: ArgumentNames,
        placement: Placement<'_>,
        check: &dyn Fn(&dyn Any, &dyn Any) -> Result<()>,
    ) -> Result<()>;
    /// `numbers` has our number for each of `other`'s slices.
    fn merge(&mut self, other: Box<dyn Tracker>, numbers: &[u32]) -> Result<()>;
    /// Gets ready for the two methods below.
    fn settle(&mut self) -> Result<()>;
    fn visit(&self, group: Group<'_>, visit: Visit<'_>) -> Result<()>;
    fn resample(
        &self,
        group: Group<'_>,
        draws: &Draws,
        call: &mut dyn FnMut(Replicates<'_>) -> Result<()>,
    ) -> Result<()>;
    /// Visits the sums that would result if every row weighed 1, to count rows by class. Trackers that retain
    /// rows visit nothing.
    fn visit_row_counts(&self, _group: Group<'_>, _visit: Visit<'_>) -> Result<()> {
        Ok(())
    }
    /// Visits each pool that holds rows of the slice, at least once. Trackers that retain rows visit nothing.
    fn visit_pools(&self, _slice: usize, _visit: &mut dyn FnMut(u16)) {}
    /// About how many numbers it holds.
    fn size(&self) -> usize;
    fn write(&self, out: &mut Vec<u8>) -> Result<()>;
    fn read<'b>(&mut self, bytes: &'b [u8]) -> Result<&'b [u8]>;
}

pub fn own_type<T: Tracker>(other: Box<dyn Tracker>) -> Result<Box<T>> {
    (other as Box<dyn Any>).downcast().map_err(|_| Error::input("other", "evaluates other metrics"))
}

pub trait Tracked: Statistic {
    /// `None` if it is no statistic of predictions.
    fn tracker(self) -> Option<Box<dyn Tracker>>;
}

impl Tracked for Scatters {
    fn tracker(self) -> Option<Box<dyn Tracker>> {
        None
    }
}
