//! A statistic of plain totals: small sums for each slice, and totals for each pool to resample.

use std::any::Any;

use super::dense;
use super::pools::{Pools, SlicePools};
use super::rows::{BatchSlices, Placement};
use super::tracker::{Group, Replicates, Tracked, Tracker, Visit, own_type};
use crate::input::{ArgumentNames, Batch, View};
use crate::numeric::{check_room, joined, reserve};
use crate::runtime::chunks::TASK_VALUES;
use crate::runtime::error::Result;
use crate::runtime::{checkpoint, for_each, map};
use crate::statistics::draws::Draws;
use crate::statistics::terms::{Additive, Assembler};
use crate::statistics::{Summary, Summed, Sums, saved};

struct Summing<S: Additive> {
    whole: Summed<S>,
    slices: Vec<S::Sums>,
    /// Of all rows, and of the slices.
    pools: [Pools; 2],
}

impl<S: Additive> Tracked for S {
    fn tracker(self) -> Option<Box<dyn Tracker>> {
        Some(Box::new(Summing {
            whole: Summed::new(self, Default::default()),
            slices: vec![],
            pools: Default::default(),
        }))
    }
}

/// The sums of each slice, from a copy of its rows.
fn by_selection<S: Additive>(
    statistic: &S,
    batch: &Batch<'_>,
    names: ArgumentNames,
    slices: &BatchSlices,
    whole: &S::Sums,
) -> Result<Vec<S::Sums>> {
    let (grouping, batch) = (slices.grouping()?, batch.only(<S::Data<'_>>::PREDICTION));
    let width = batch.size() / slices.keyed.of_row.len() + 1;
    let parts = map(
        grouping.runs(TASK_VALUES.div_ceil(width)).into_iter(),
        || (),
        |(), run| {
            let selection = batch.select(grouping.rows(run.clone()))?;
            selection.batch().read(names, |data: &S::Data<'_>| {
                let mut end = 0;
                let sum = |&size: &usize| {
                    end += size;
                    let mut part = data.of_rows(end - size..end);
                    S::inform(&mut part, whole);
                    statistic.sum(&part)
                };
                slices.keyed.sizes[run].iter().map(sum).collect::<Result<Vec<_>>>()
            })
        },
    )?;
    joined(parts)
}

impl<S: Additive> Summing<S> {
    fn add_slices(&mut self, sums: Vec<S::Sums>, numbers: &[u32]) -> Result<()> {
        if self.slices.is_empty()
            && numbers.is_sorted()
            && numbers.last().is_none_or(|&last| last as usize + 1 == sums.len())
        {
            self.slices = sums;
            return Ok(());
        }
        let count = numbers.iter().max().map_or(0, |&last| last as usize + 1).max(self.slices.len());
        let more = count - self.slices.len();
        reserve(&mut self.slices, more)?;
        self.slices.resize_with(count, Default::default);
        for (at, (sums, &number)) in sums.into_iter().zip(numbers).enumerate() {
            self.slices[number as usize].merge(sums)?;
            if at % 1024 == 1023 {
                checkpoint()?;
            }
        }
        Ok(())
    }

    fn sums(&self, group: Group<'_>) -> &S::Sums {
        group.slice.map_or(self.whole.settled_sums(), |slice| &self.slices[slice])
    }

    /// A group's pools, and what makes sums of their totals.
    fn pools_of(&self, group: Group<'_>) -> Result<(SlicePools<'_>, Assembler<'_, S::Sums>)> {
        let pools = self.pools[usize::from(group.slice.is_some())].of_slice(group.slice.unwrap_or(0));
        let setting = pools.setting(self.sums(group), self.whole.settled_sums());
        Ok((pools, self.whole.statistic.assembler(setting)?))
    }
}

impl<S: Additive> Tracker for Summing<S> {
    fn keeps_rows(&self) -> bool {
        false
    }

    fn update(
        &mut self,
        batch: &Batch<'_>,
        names: ArgumentNames,
        placement: Placement<'_>,
        check: &dyn Fn(&dyn Any, &dyn Any) -> Result<()>,
    ) -> Result<()> {
        let (statistic, weights) = (self.whole.statistic.clone(), batch.sample_weight()?);
        batch.read(names, |data: &S::Data<'_>| {
            let whole = Summed::new(statistic.clone(), statistic.sum(data)?);
            self.whole.admit(&whole)?;
            check(self.whole.settled_sums(), whole.settled_sums())?;
            if let Some(slices) = placement.slices {
                // Sums are made slice by slice, and then joined.
                check_room(slices.len(), 3 * size_of::<S::Sums>())?;
                let sums = dense::sums(&statistic, data, weights, slices)?;
                let sums = sums.map_or_else(
                    || by_selection(&statistic, batch, names, slices, whole.settled_sums()),
                    Ok,
                )?;
                self.add_slices(sums, &slices.numbers)?;
            }
            if let Some(of_row) = placement.pools {
                let both = self
                    .pools
                    .iter_mut()
                    .zip([None, placement.slices])
                    .take(1 + usize::from(placement.slices.is_some()));
                for_each(
                    both,
                    || (),
                    |(), (pools, slices)| pools.add_batch(&statistic, data, weights, slices, of_row),
                )?;
            }
            self.whole.absorb(whole);
            Ok(())
        })
    }

    fn merge(&mut self, other: Box<dyn Tracker>, numbers: &[u32]) -> Result<()> {
        let Self { whole, slices, pools: [of_all, of_slices] } = *own_type(other)?;
        self.whole.merge(whole)?;
        self.add_slices(slices, numbers)?;
        self.pools[0].merge(&self.whole.statistic, of_all, &[0])?;
        self.pools[1].merge(&self.whole.statistic, of_slices, numbers)
    }

    fn settle(&mut self) -> Result<()> {
        self.whole.settle()?;
        self.slices.iter_mut().try_for_each(|slice| S::complete(slice, self.whole.settled_sums()))
    }

    fn visit(&self, group: Group<'_>, visit: Visit<'_>) -> Result<()> {
        visit(self.sums(group))
    }

    fn resample(
        &self,
        group: Group<'_>,
        draws: &Draws,
        call: &mut dyn FnMut(Replicates<'_>) -> Result<()>,
    ) -> Result<()> {
        let (pools, assemble) = self.pools_of(group)?;
        call(Replicates {
            retained: None,
            visit_block: &|block, visit| {
                pools.for_each_replicate(draws, block, &mut |replicate, totals| {
                    visit(replicate, &assemble(totals))
                })
            },
        })
    }

    fn visit_row_counts(&self, group: Group<'_>, visit: Visit<'_>) -> Result<()> {
        let (pools, assemble) = self.pools_of(group)?;
        visit(&pools.with_row_counts(assemble)?)
    }

    fn visit_pools(&self, slice: usize, visit: &mut dyn FnMut(u16)) {
        self.pools[1].pools_of_slice(slice).for_each(visit);
    }

    fn size(&self) -> usize {
        self.whole.size()
            + self.slices.iter().map(Sums::size).sum::<usize>()
            + self.pools.iter().map(Pools::size).sum::<usize>()
    }

    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        saved::write(&(&*self.whole.sums()?, &self.slices, &self.pools), out)
    }

    fn read<'b>(&mut self, bytes: &'b [u8]) -> Result<&'b [u8]> {
        let ((whole, slices, pools), rest) = saved::read(bytes)?;
        *self = Self { whole: Summed::new(self.whole.statistic.clone(), whole), slices, pools };
        Ok(rest)
    }
}
