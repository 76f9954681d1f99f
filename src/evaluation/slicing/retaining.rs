//! A statistic that keeps its rows. Slices and resamples are selections of them.

use std::any::Any;

use super::rows::Placement;
use super::tracker::{Group, Replicates, Tracked, Tracker, Visit, own_type};
use crate::input::{ArgumentNames, Batch};
use crate::runtime::checkpoint;
use crate::runtime::error::Result;
use crate::statistics::draws::{BLOCK, Draws, Resamples};
use crate::statistics::retained::{AllScores, AllTargets, Retained};
use crate::statistics::saved::{self};
use crate::statistics::{Statistic, Sums};

struct Retaining<S: Statistic> {
    statistic: S,
    rows: S::Sums,
}

impl Tracked for AllScores {
    fn tracker(self) -> Option<Box<dyn Tracker>> {
        Some(Box::new(Retaining { statistic: self, rows: Default::default() }))
    }
}

impl Tracked for AllTargets {
    fn tracker(self) -> Option<Box<dyn Tracker>> {
        Some(Box::new(Retaining { statistic: self, rows: Default::default() }))
    }
}

impl<S: Statistic<Sums: Retained>> Retaining<S> {
    fn with_rows<T>(&self, group: Group<'_>, call: impl FnOnce(&S::Sums) -> Result<T>) -> Result<T> {
        if group.slice.is_some() { call(&self.rows.select(group.rows)?) } else { call(&self.rows) }
    }
}

impl<S: Statistic<Sums: Retained>> Tracker for Retaining<S> {
    fn keeps_rows(&self) -> bool {
        true
    }

    fn update(
        &mut self,
        batch: &Batch<'_>,
        names: ArgumentNames,
        _: Placement<'_>,
        check: &dyn Fn(&dyn Any, &dyn Any) -> Result<()>,
    ) -> Result<()> {
        let rows = batch.read(names, |data| self.statistic.sum(data))?;
        check(&self.rows, &rows).map_err(|error| batch.located(error))?;
        self.rows.merge(rows)
    }

    fn merge(&mut self, other: Box<dyn Tracker>, _: &[u32]) -> Result<()> {
        self.rows.merge(own_type::<Self>(other)?.rows)
    }

    fn settle(&mut self) -> Result<()> {
        Ok(())
    }

    fn visit(&self, group: Group<'_>, visit: Visit<'_>) -> Result<()> {
        self.with_rows(group, |rows| visit(rows))
    }

    fn resample(
        &self,
        group: Group<'_>,
        draws: &Draws,
        call: &mut dyn FnMut(Replicates<'_>) -> Result<()>,
    ) -> Result<()> {
        let resamples = Resamples { draws, places: group.places };
        self.with_rows(group, |rows| {
            call(Replicates {
                retained: Some((rows, resamples)),
                visit_block: &|block, visit| {
                    let mut drawn = vec![];
                    for replicate in (block * BLOCK..).take(draws.lanes(block)) {
                        checkpoint().and_then(|()| resamples.rows(replicate, &mut drawn))?;
                        if !drawn.is_empty() {
                            visit(replicate, &rows.select(&drawn)?)?;
                        }
                    }
                    Ok(())
                },
            })
        })
    }

    fn size(&self) -> usize {
        self.rows.size()
    }

    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        saved::write(&self.rows, out)
    }

    fn read<'b>(&mut self, bytes: &'b [u8]) -> Result<&'b [u8]> {
        let rest;
        (self.rows, rest) = saved::read(bytes)?;
        Ok(rest)
    }
}
