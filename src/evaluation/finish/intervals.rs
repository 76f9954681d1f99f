//! The replicates of each slice's numbers, and the intervals that they give.

use std::any::Any;

use super::{Finisher, Remark, Series, attempt, write_native};
use crate::evaluation::resampling::interval::{Estimate, Interval, LEAST_UNITS, NoInterval, interval};
use crate::evaluation::result::{Cause, Results};
use crate::evaluation::slicing::{Group, Replicates};
use crate::evaluation::spec::Spec;
use crate::metrics::score::Proportion;
use crate::numeric::{check_room, zeros};
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;
use crate::runtime::{Meter, checkpoint, collect_warnings, for_each, map};
use crate::statistics::draws::{BLOCK, Draws, Resamples};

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
        if count > 0 && width > 0 {
            self.replicate(slice, rows, &mut replicates, &mut proportions)?;
        }
        let (mut refusals, mut column) = (vec![], vec![]);
        let rows_are_alike = !ledger.is_clustered && !ledger.is_weighted;
        let mut interval_of =
            |metric: usize, proportion, baseline, is_twin: bool, number: &dyn Fn(&[f64]) -> f64| {
                let estimate =
                    Estimate { value: number(values), rows, units, rows_are_alike, proportion, baseline };
                column.clear();
                column.extend(replicates.chunks(width).map(number));
                if is_twin
                    && count > 0
                    && series[metric].refusal.is_none()
                    && estimate.value == 0.0
                    && column.iter().all(|gap| *gap == 0.0 || gap.is_nan())
                {
                    return Ok(Interval { low: 0.0, high: 0.0, standard_error: 0.0, p_value: 1.0 });
                }
                let found = series[metric]
                    .refusal
                    .map_or_else(|| interval(&estimate, &mut column, evaluator.design.confidence), Err);
                refusals
                    .extend(found.err().filter(|_| !estimate.value.is_nan()).map(|reason| (metric, reason)));
                checkpoint().map(|()| found.ok().filter(|_| estimate.value.is_finite()).unwrap_or(NONE))
            };
        let entries =
            series.iter().flat_map(|series| series.entries.clone().map(|entry| (series.metric, entry)));
        let scores = entries
            .map(|(metric, entry)| {
                interval_of(metric, proportions[entry], None, false, &|numbers| numbers[entry])
            })
            .collect::<Result<_>>()?;
        let difference = |(at, &(metric, own, base)): (usize, &(usize, usize, usize))| {
            // Only models that agree in every resample of all rows, while their scores vary, are known to be alike.
            let varies = || replicates.chunks(width).any(|numbers| (numbers[own] - values[own]).abs() > 0.0);
            let is_twin = self.are_twins.get(at).copied().unwrap_or_else(varies);
            interval_of(metric, None, Some(values[base]), is_twin, &|numbers| numbers[own] - numbers[base])
        };
        let differences = pairs.iter().enumerate().map(difference).collect::<Result<_>>()?;
        Ok(([scores, differences], refusals))
    }

    /// Fills `replicates` with the numbers of one replicate after another.
    fn replicate(
        &self,
        slice: Option<usize>,
        rows: usize,
        replicates: &mut [f64],
        proportions: &mut [Option<Proportion>],
    ) -> Result<()> {
        let (Finisher { evaluator, series, entries, .. }, pool_of_row) =
            (self.finisher, &self.finisher.evaluator.ledger.pool_of_row);
        let (group, width, work) = (self.finisher.group(slice), entries.len(), rows + 1000);
        let kept_row = |at: u32| if slice.is_some() { group.rows[at as usize] } else { at };
        check_room(rows, if pool_of_row.is_empty() { 0 } else { size_of::<u16>() })?;
        let places = Vec::from_iter(
            (0..rows.min(pool_of_row.len()) as u32)
                .map(|at| self.draws.place(pool_of_row[kept_row(at) as usize])),
        );
        let group = Group { places: &places, ..group };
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
                if !tracker.keeps_rows() {
                    tracker.visit(group, &mut |sums| {
                        for (spec, series) in &sharing {
                            let found = collect_warnings(|| spec.0.any_proportions(sums)).0;
                            let found = Vec::from_iter(found.into_iter().map(Some));
                            let (layout, out) = (&series.layout, &mut proportions[series.entries.clone()]);
                            layout.arrange(layout.fields_of(&found), None, || spec.0.classes_of(sums), out);
                        }
                        Ok(())
                    })?;
                }
                attempt(tracker.resample(group, self.draws, &mut |resamples| {
                    self.replicate_natives(&sharing, resamples, work, replicates)
                }))?
                .ok();
            }
        }
        let (resamples, mut drawn) = (Resamples { draws: self.draws, places: &places }, vec![]);
        let own = Vec::from_iter(series.iter().filter(|series| series.native.is_none()));
        for (replicate, out) in replicates.chunks_mut(width).enumerate().filter(|_| !own.is_empty()) {
            resamples.rows(replicate, &mut drawn)?;
            for series in own.iter().filter(|_| !drawn.is_empty()) {
                let write = || {
                    self.finisher.write_own(
                        series,
                        drawn.iter().map(|&at| kept_row(at)),
                        &mut out[series.entries.clone()],
                    )
                };
                attempt(collect_warnings(write).0)?.ok();
            }
            self.meter.advance(work * own.len() / BLOCK)?;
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
            let quick = resamples
                .retained
                .map(|(rows, resamples)| collect_warnings(|| spec.0.of_any_resamples(rows, resamples)).0);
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
