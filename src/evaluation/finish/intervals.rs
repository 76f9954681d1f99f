//! The replicates of each slice's numbers, and the intervals that they give.

use std::any::Any;

use super::{Finisher, Remark, Series, attempt, write_native};
use crate::evaluation::layout::Layout;
use crate::evaluation::resampling::interval::{
    Estimate, Interval, LEAST_UNITS, ModelScore, NoInterval, interval,
};
use crate::evaluation::resampling::sample::Sample;
use crate::evaluation::result::{Cause, Results};
use crate::evaluation::slicing::{Group, Replicates, Tracker};
use crate::evaluation::spec::Spec;
use crate::metrics::score::Proportion;
use crate::numeric::{check_room, zeros};
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;
use crate::runtime::{Meter, checkpoint, collect_warnings, for_each, map};
use crate::statistics::draws::{BLOCK, Draws, POOLS, Resamples};

pub(super) struct Resampler<'a> {
    pub finisher: &'a Finisher<'a>,
    pub draws: &'a Draws,
    pub meter: &'a Meter,
    /// For each difference, whether it is zero in every resample of all rows. Empty until that is known.
    pub are_twins: Vec<bool>,
}

/// The intervals of one slice's scores and differences, and the remarks on those that have none.
type SliceIntervals = ([Vec<Interval>; 2], Vec<(usize, NoInterval)>);

const NONE: Interval =
    Interval { low: f64::NAN, high: f64::NAN, standard_error: f64::NAN, p_value: f64::NAN };

/// The number among all kept rows of a group's row.
fn kept_row(group: Group<'_>, at: u32) -> u32 {
    if group.slice.is_some() { group.rows[at as usize] } else { at }
}

impl Resampler<'_> {
    pub fn fill(&self, slices: &[Option<usize>], results: &mut Results) -> Result<Vec<Remark>> {
        let (mut remarks, width) = (vec![], self.finisher.entries.len());
        for places in pieces(0..slices.len(), 1 << 12) {
            let of_slice = |(): &mut (), place: usize| {
                self.intervals(
                    slices[place],
                    results.sizes[place] as usize,
                    &results.scores.values[place * width..][..width],
                )
            };
            for (place, (intervals, refusals)) in places.clone().zip(map(places, || (), of_slice)?) {
                for (figures, intervals) in
                    [&mut results.scores, &mut results.differences].into_iter().zip(intervals)
                {
                    for (at, interval) in (place * intervals.len()..).zip(intervals) {
                        (figures.lows[at], figures.highs[at], figures.standard_errors[at]) =
                            (interval.low, interval.high, interval.standard_error);
                        figures
                            .p_values
                            .get_mut(at)
                            .into_iter()
                            .for_each(|p_value| *p_value = interval.p_value);
                    }
                }
                remarks.extend(
                    refusals.into_iter().map(|(metric, reason)| (place, metric, Cause::NoInterval(reason))),
                );
            }
        }
        Ok(remarks)
    }

    fn intervals(&self, slice: Option<usize>, rows: usize, values: &[f64]) -> Result<SliceIntervals> {
        let (Finisher { evaluator, series, pairs, .. }, ledger) =
            (self.finisher, &self.finisher.evaluator.ledger);
        let units = if ledger.is_clustered {
            slice.map_or(&ledger.pools, |slice| &ledger.pools_of_slices[slice]).len()
        } else {
            rows
        };
        let (width, count) = (values.len(), if units < LEAST_UNITS { 0 } else { self.draws.replicates });
        let (mut replicates, mut proportions) = (zeros::<f64>(count, width)?, vec![None; width]);
        replicates.fill(f64::NAN);
        let mut pools = vec![];
        if count > 0 && width > 0 {
            let places = self.places_of_rows(slice, rows)?;
            self.replicate(slice, rows, &places, &mut replicates, &mut proportions)?;
            pools =
                slice.map_or_else(|| self.draws.all_places(), |slice| self.places_of_pools(slice, &places));
        }
        let sample = Sample {
            rows,
            units,
            rows_are_alike: !ledger.is_clustered && !ledger.is_weighted,
            pools: Resamples { draws: self.draws, places: &pools },
        };
        let (mut refusals, mut column) = (vec![], vec![]);
        let score =
            |entry: usize| ModelScore { value: values[entry], proportion: proportions[entry].as_ref() };
        let mut interval_of = |metric: usize, own: usize, base: Option<usize>, is_twin: bool| {
            let Series { refusal, bounds, .. } = series[metric];
            let estimate = Estimate { score: score(own), baseline: base.map(score), bounds };
            let value = estimate.value();
            column.clear();
            column.extend(
                replicates.chunks(width).map(|numbers| numbers[own] - base.map_or(0.0, |base| numbers[base])),
            );
            if is_twin
                && count > 0
                && refusal.is_none()
                && value == 0.0
                && column.iter().all(|gap| *gap == 0.0 || gap.is_nan())
            {
                return Ok(Interval { low: 0.0, high: 0.0, standard_error: 0.0, p_value: 1.0 });
            }
            let found = refusal
                .map_or_else(|| interval(&estimate, &sample, &mut column, evaluator.design.confidence), Err);
            refusals.extend(found.err().filter(|_| !value.is_nan()).map(|reason| (metric, reason)));
            checkpoint().map(|()| found.ok().filter(|_| value.is_finite()).unwrap_or(NONE))
        };
        let entries =
            series.iter().flat_map(|series| series.entries.clone().map(|entry| (series.metric, entry)));
        let scores =
            entries.map(|(metric, entry)| interval_of(metric, entry, None, false)).collect::<Result<_>>()?;
        let difference = |(at, &(metric, own, base)): (usize, &(usize, usize, usize))| {
            // Only models that agree in every resample of all rows, while their scores vary, are known to be alike.
            let varies = || replicates.chunks(width).any(|numbers| (numbers[own] - values[own]).abs() > 0.0);
            interval_of(metric, own, Some(base), self.are_twins.get(at).copied().unwrap_or_else(varies))
        };
        let differences = pairs.iter().enumerate().map(difference).collect::<Result<_>>()?;
        Ok(([scores, differences], refusals))
    }

    /// The place of each row's pool, if any metric keeps rows.
    fn places_of_rows(&self, slice: Option<usize>, rows: usize) -> Result<Vec<u16>> {
        let (group, pool_of_row) = (self.finisher.group(slice), &self.finisher.evaluator.ledger.pool_of_row);
        let count = rows.min(pool_of_row.len());
        check_room(count, size_of::<u16>())?;
        Ok((0..count as u32).map(|at| self.draws.place(pool_of_row[kept_row(group, at) as usize])).collect())
    }

    /// The places of the pools that a slice has rows in, once each and in order, whichever metric tells them.
    fn places_of_pools(&self, slice: usize, places_of_rows: &[u16]) -> Vec<u16> {
        let (Finisher { evaluator, series, .. }, mut is_seen, mut places) =
            (self.finisher, [false; POOLS], vec![]);
        let mut add = |place: u16| {
            if !std::mem::replace(&mut is_seen[usize::from(place)], true) {
                places.push(place);
            }
        };
        match series.iter().find(|series| series.refusal.is_none()) {
            Some(&Series { model, native: Some((_, tracker)), .. }) if places_of_rows.is_empty() => {
                evaluator.trackers[model][tracker]
                    .visit_pools(slice, &mut |pool| add(self.draws.place(pool)));
            }
            _ => places_of_rows.iter().copied().for_each(add),
        }
        places.sort_unstable();
        places
    }

    /// Fills `replicates` with the numbers of one replicate after another.
    fn replicate(
        &self,
        slice: Option<usize>,
        rows: usize,
        places: &[u16],
        replicates: &mut [f64],
        proportions: &mut [Option<Proportion>],
    ) -> Result<()> {
        let Finisher { evaluator, series, entries, .. } = self.finisher;
        let (group, width, work) =
            (Group { places, ..self.finisher.group(slice) }, entries.len(), rows + 1000);
        for (model, trackers) in evaluator.trackers.iter().enumerate() {
            for (place, tracker) in trackers.iter().enumerate() {
                let of_tracker = |series: &'_ Series<'_>| {
                    series.model == model
                        && series.refusal.is_none()
                        && series.native.is_some_and(|native| native.1 == place)
                };
                let sharing = Vec::from_iter(
                    series
                        .iter()
                        .filter(|series| of_tracker(series))
                        .filter_map(|series| Some((series.native?.0, series))),
                );
                if sharing.is_empty() {
                    continue;
                }
                for &(spec, series) in sharing.iter().filter(|_| !tracker.keeps_rows()) {
                    self.find_proportions(
                        &**tracker,
                        group,
                        spec,
                        &series.layout,
                        &mut proportions[series.entries.clone()],
                    )?;
                }
                attempt(tracker.resample(group, self.draws, &mut |resamples| {
                    self.replicate_natives(&sharing, resamples, work, replicates)
                }))?
                .ok();
            }
        }
        let (resamples, mut drawn) = (Resamples { draws: self.draws, places }, vec![]);
        let own = Vec::from_iter(series.iter().filter(|series| series.native.is_none()));
        for (replicate, out) in replicates.chunks_mut(width).enumerate().filter(|_| !own.is_empty()) {
            resamples.rows(replicate, &mut drawn)?;
            for series in own.iter().filter(|_| !drawn.is_empty()) {
                let write = || {
                    self.finisher.write_own(
                        series,
                        drawn.iter().map(|&at| kept_row(group, at)),
                        &mut out[series.entries.clone()],
                    )
                };
                attempt(collect_warnings(write).0)?.ok();
            }
            self.meter.advance(work * own.len() / BLOCK)?;
        }
        Ok(())
    }

    /// Fills `out` with the proportions that a metric's numbers are made of.
    fn find_proportions(
        &self,
        tracker: &dyn Tracker,
        group: Group<'_>,
        spec: &Spec,
        layout: &Layout,
        out: &mut [Option<Proportion>],
    ) -> Result<()> {
        let arrange = |sums: &dyn Any, out: &mut [Option<Proportion>]| {
            let found = collect_warnings(|| spec.metric.any_proportions(sums)).0;
            layout.arrange(layout.fields_of(&found), None, || spec.metric.classes_of(sums), out);
            Ok(())
        };
        tracker.visit(group, &mut |sums| arrange(sums, out))?;
        // A class has as many trials as rows, however light or heavy they are.
        if self.finisher.evaluator.ledger.is_weighted && out.iter().any(Option::is_some) {
            let mut unweighted = vec![None; out.len()];
            attempt(tracker.visit_row_counts(group, &mut |sums| arrange(sums, &mut unweighted)))?.ok();
            for (own, unweighted) in out.iter_mut().zip(&unweighted) {
                own.iter_mut().zip(unweighted).for_each(|(own, unweighted)| own.take_shares(unweighted));
            }
        }
        Ok(())
    }

    /// The replicates of the metrics that share one statistic.
    fn replicate_natives(
        &self,
        sharing: &[(&Spec, &Series<'_>)],
        resamples: Replicates<'_>,
        work: usize,
        replicates: &mut [f64],
    ) -> Result<()> {
        let (width, mut one_by_one) = (self.finisher.entries.len(), vec![]);
        for &(spec, series) in sharing {
            let quick = resamples.retained.map(|(rows, resamples)| {
                collect_warnings(|| spec.metric.of_any_resamples(rows, resamples)).0
            });
            let Some(values) = quick.map(attempt).transpose()?.and_then(Result::ok).flatten() else {
                one_by_one.push((spec, series));
                continue;
            };
            for (value, out) in values.into_iter().zip(replicates.chunks_mut(width)) {
                series.layout.write(&value, || None, &mut out[series.entries.clone()]);
            }
            self.meter.advance(work * self.draws.blocks())?;
        }
        if one_by_one.is_empty() {
            return Ok(());
        }
        for_each(
            replicates.chunks_mut(BLOCK * width).enumerate(),
            || (),
            |(), (block, out)| {
                let mut write = |replicate: usize, sums: &dyn Any| {
                    let out = &mut out[replicate % BLOCK * width..];
                    one_by_one.iter().try_for_each(|(spec, series)| {
                        attempt(write_native(spec, &series.layout, sums, &mut out[series.entries.clone()]))
                            .map(drop)
                    })
                };
                collect_warnings(|| (resamples.visit_block)(block, &mut write)).0?;
                self.meter.advance(work * one_by_one.len())
            },
        )
    }
}
