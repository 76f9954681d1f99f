//! Turns what an evaluator has kept into values, intervals and differences.

mod intervals;

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;

use self::intervals::Resampler;
use super::evaluator::Evaluator;
use super::layout::Layout;
use super::resampling::interval::NoInterval;
use super::resampling::policy;
use super::result::{Cause, Entry, Evaluation, Figures, Note, Results};
use super::slicing::Group;
use super::slicing::rows::Grouping;
use super::spec::Spec;
use super::value::Value;
use crate::input::Label;
use crate::metrics::score::Bounds;
use crate::numeric::{UNCHECKED_BYTES, check_room, joined, zeros};
use crate::runtime::chunks::{TASK_VALUES, pieces};
use crate::runtime::error::{Error, Result};
use crate::runtime::{Meter, Warning, collect_warnings, map, single_threaded_if, warn};
use crate::statistics::draws::Draws;

/// Computes a metric that has no spec, given its place among the metrics, a model, and some rows by their
/// numbers among all that were added. It is called on the caller's thread alone.
pub type OwnMetric<'a> = &'a (dyn Fn(usize, usize, &[u32]) -> Result<Value> + Sync);

/// One metric of one model.
struct Series<'a> {
    model: usize,
    metric: usize,
    /// Its spec, and its tracker's place.
    native: Option<(&'a Spec, usize)>,
    refusal: Option<NoInterval>,
    bounds: Bounds,
    layout: Layout,
    /// Its numbers among a slice's.
    entries: Range<usize>,
}

/// A slice's place among the results, a metric, and what there is to say of them.
type Remark = (usize, usize, Cause);

struct Finisher<'a> {
    evaluator: &'a Evaluator,
    own: OwnMetric<'a>,
    series: Vec<Series<'a>>,
    entries: Vec<Entry>,
    /// For each difference: its metric, its entry, and the baseline's.
    pairs: Vec<(usize, usize, usize)>,
    grouping: Option<Grouping>,
}

/// `Err` of the inner result means that these rows have no value; that of the outer ends the evaluation.
fn attempt<T>(result: Result<T>) -> Result<Result<T>> {
    if let Err(error @ (Error::Interrupted | Error::OutOfMemory { .. })) = result {
        Err(error)
    } else {
        Ok(result)
    }
}

impl Evaluator {
    /// The evaluation of all rows so far. One warning says which figures are missing, and why.
    ///
    /// # Errors
    /// If a metric refuses the rows as a whole, or has no spec.
    pub fn finish(&mut self) -> Result<Evaluation> {
        self.finish_with(&|_, _, _| {
            Err(Error::parameter("metrics", "specs, unless finish_with computes them", "without one"))
        })
    }

    /// [`finish`](Self::finish), with `own` computing the metrics that have no spec. Where it fails on a slice
    /// or a resample, those rows have no value, unless the error is [`Error::Interrupted`].
    ///
    /// # Errors
    /// If a metric refuses the rows as a whole.
    pub fn finish_with(&mut self, own: OwnMetric<'_>) -> Result<Evaluation> {
        self.unless_spoilt(|this| {
            this.trackers.iter_mut().flatten().try_for_each(|tracker| tracker.settle())
        })?;
        if self.ledger.kept == 0 {
            return Err(Error::Empty { argument: "y_true" });
        }
        let evaluation = single_threaded_if(self.has_own_metrics(), || Finisher::run(self, own))?;
        let mut sentences =
            Vec::from_iter(evaluation.slices.sentences().chain(evaluation.overall.sentences()).take(13));
        if let Some(last) = sentences.get_mut(12) {
            *last = "and more".into();
        }
        if !sentences.is_empty() {
            warn(Warning::IncompleteEvaluation { notes: sentences.join("; ") });
        }
        Ok(evaluation)
    }
}

impl<'a> Finisher<'a> {
    fn run(evaluator: &'a Evaluator, own: OwnMetric<'a>) -> Result<Evaluation> {
        let (design, ledger) = (&evaluator.design, &evaluator.ledger);
        let mut this =
            Self { evaluator, own, series: vec![], entries: vec![], pairs: vec![], grouping: None };
        let (values, mut warnings) = collect_warnings(|| this.lay_out());
        warnings.sort();
        warnings.dedup();
        // Each slice has its place in the order, its size and a copy of its key.
        check_room(ledger.slices.sizes.len(), 48 + 2 * design.keys * size_of::<Label>())?;
        let (values, order) = (values?, ledger.slices.in_order()?);
        let mut overall = this.blank(1)?;
        let mut slices = this.blank(order.len())?;
        (overall.sizes, overall.scores.values) = (vec![ledger.kept], values);
        slices.sizes = order.iter().map(|&slice| ledger.slices.sizes[slice as usize]).collect();
        slices.keys = order.iter().flat_map(|&slice| ledger.slices.key(slice as usize)).cloned().collect();
        if !ledger.slice_of_row.is_empty() {
            this.grouping = Some(Grouping::new(
                &ledger.slice_of_row,
                ledger.slices.sizes.iter().map(|&size| size as usize),
            )?);
        }
        let mut remarks = [vec![], this.slice_values(&order, &mut slices.scores.values)?];
        for results in [&mut overall, &mut slices] {
            let rows = results.scores.values.chunks(this.entries.len().max(1));
            for (values, out) in rows.zip(results.differences.values.chunks_mut(this.pairs.len().max(1))) {
                out.iter_mut()
                    .zip(&this.pairs)
                    .for_each(|(out, &(_, own, base))| *out = values[own] - values[base]);
            }
        }
        if design.resamples > 0 {
            let draws = Draws::new(design.seed, design.resamples, |pool| ledger.pools.contains(pool))?;
            let groups =
                ledger.kept as f64 * (1.0 + f64::from(!order.is_empty())) + (1 + order.len()) as f64 * 1e3;
            let meter = Meter::new(groups * (draws.blocks() * this.series.len()) as f64);
            let mut resampler =
                Resampler { finisher: &this, draws: &draws, meter: &meter, are_twins: vec![] };
            remarks[0] = resampler.fill(&[None], &mut overall)?;
            resampler.are_twins = overall
                .differences
                .highs
                .iter()
                .zip(&overall.differences.lows)
                .map(|(high, low)| high == low)
                .collect();
            remarks[1].extend(
                resampler
                    .fill(&Vec::from_iter(order.iter().map(|&slice| Some(slice as usize))), &mut slices)?,
            );
        }
        [overall.notes, slices.notes] = remarks.map(|remarks| this.notes(remarks));
        warnings.into_iter().for_each(warn);
        Ok(Evaluation { slices, overall })
    }

    /// Computes each metric over all rows, which shows what numbers it has, and returns those.
    fn lay_out(&mut self) -> Result<Vec<f64>> {
        let (Evaluator { design, plan, ledger, trackers, .. }, mut values) = (self.evaluator, vec![]);
        for (model, trackers) in trackers.iter().enumerate() {
            let mut natives = plan.specs().iter().zip(plan.places.iter().copied());
            for (metric, (title, spec)) in design.metrics.iter().enumerate() {
                let (native, mut found) = (spec.as_ref().and_then(|_| natives.next()), (Value::None, None));
                match native {
                    Some((spec, place)) => {
                        trackers[place].visit(Group { slice: None, rows: &[], places: &[] }, &mut |sums| {
                            spec.metric
                                .of_any_sums(sums)
                                .map(|value| found = (value, spec.metric.classes_of(sums)))
                        })?
                    }
                    None => found.0 = (self.own)(metric, model, &ledger.origin_of_row)?,
                }
                let (layout, start) = (Layout::of(&found.0, found.1), values.len());
                values.resize(start + layout.len(), f64::NAN);
                layout.write(&found.0, || None, &mut values[start..]);
                self.entries.extend(
                    layout
                        .titles(title, ledger.columns[model].of_truth())
                        .into_iter()
                        .map(|title| Entry { model, title }),
                );
                self.series.push(Series {
                    model,
                    metric,
                    native,
                    refusal: spec.as_ref().and_then(|spec| policy::refusal(&spec.metric.any_identity())),
                    bounds: spec.as_ref().map_or(Bounds::ANY, |spec| spec.metric.any_bounds()),
                    layout,
                    entries: start..values.len(),
                });
            }
        }
        if let Some(baseline) = design.baseline {
            for series in self.series.iter().filter(|series| series.model != baseline) {
                let theirs = self.series[baseline * design.metrics.len() + series.metric].entries.clone();
                let theirs: BTreeMap<&str, usize> =
                    theirs.map(|entry| (&*self.entries[entry].title, entry)).collect();
                let pair =
                    |entry: usize| Some((series.metric, entry, *theirs.get(&*self.entries[entry].title)?));
                self.pairs.extend(series.entries.clone().filter_map(pair));
            }
        }
        Ok(values)
    }

    /// Room for the figures of so many slices.
    fn blank(&self, slices: usize) -> Result<Results> {
        let resampled = usize::from(self.evaluator.design.resamples > 0);
        check_room(slices.saturating_mul(self.entries.len() + self.pairs.len()), 8 * (1 + 4 * resampled))?;
        let figures = |entries: Vec<Entry>, are_tested: bool| {
            let column = |wanted: usize| zeros(slices * wanted, entries.len());
            let (lows, highs, standard_errors) = (column(resampled)?, column(resampled)?, column(resampled)?);
            Ok::<_, Error>(Figures {
                values: column(1)?,
                lows,
                highs,
                standard_errors,
                p_values: column(resampled * usize::from(are_tested))?,
                entries,
            })
        };
        let differences =
            figures(self.pairs.iter().map(|&(_, own, _)| self.entries[own].clone()).collect(), true)?;
        Ok(Results { scores: figures(self.entries.clone(), false)?, differences, ..Results::default() })
    }

    fn group(&self, slice: Option<usize>) -> Group<'_> {
        let rows = self
            .grouping
            .as_ref()
            .zip(slice)
            .map_or(&[][..], |(grouping, slice)| grouping.rows(slice..slice + 1));
        Group { slice, rows, places: &[] }
    }

    /// Writes a series' numbers for the caller's own metric of some of the kept rows.
    fn write_own(
        &self,
        series: &Series<'_>,
        rows: impl Iterator<Item = u32>,
        out: &mut [f64],
    ) -> Result<bool> {
        let rows = Vec::from_iter(rows.map(|row| self.evaluator.ledger.origin_of_row[row as usize]));
        Ok(series.layout.write(&(self.own)(series.metric, series.model, &rows)?, || None, out))
    }

    /// Writes a series' numbers for one slice, and says why if there are not all of them.
    fn write_slice(&self, series: &Series<'_>, slice: usize, out: &mut [f64]) -> Result<Option<Cause>> {
        let (group, mut is_whole) = (self.group(Some(slice)), true);
        let written = match series.native {
            Some((spec, place)) => self.evaluator.trackers[series.model][place].visit(group, &mut |sums| {
                write_native(spec, &series.layout, sums, out).map(|filled| is_whole = filled)
            }),
            None => self.write_own(series, group.rows.iter().copied(), out).map(|filled| is_whole = filled),
        };
        Ok(match attempt(written)? {
            Ok(()) => (!is_whole).then(|| Cause::NoValue("a class does not occur".into())),
            Err(error) => {
                out.fill(f64::NAN);
                Some(Cause::NoValue(error.to_string()))
            }
        })
    }

    /// The values that a metric has a quicker way to than slice by slice.
    fn quick_values(&self, series: &Series<'_>) -> Result<Vec<Option<f64>>> {
        let (Some((spec, place)), Some(grouping), mut found) = (series.native, &self.grouping, vec![]) else {
            return Ok(vec![]);
        };
        let (tracker, sizes) =
            (&self.evaluator.trackers[series.model][place], &self.evaluator.ledger.slices.sizes);
        if tracker.keeps_rows() && series.entries.len() == 1 {
            let runs = Vec::from_iter(
                grouping.runs(TASK_VALUES).into_iter().map(|run| (grouping.rows(run.clone()), &sizes[run])),
            );
            tracker.visit(self.group(None), &mut |sums| {
                spec.metric.of_any_slices(sums, &runs).map(|values| found = values)
            })?;
        }
        Ok(found)
    }

    fn slice_values(&self, order: &[u32], values: &mut [f64]) -> Result<Vec<Remark>> {
        let (width, quick) = (
            self.entries.len(),
            self.series.iter().map(|series| self.quick_values(series)).collect::<Result<Vec<_>>>()?,
        );
        let rows = if self.grouping.is_some() { self.evaluator.ledger.kept as usize } else { 0 };
        let step = (TASK_VALUES / (64 + rows / order.len().max(1))).max(1);
        let meter =
            Meter::new(if self.evaluator.design.resamples > 0 { f64::INFINITY } else { order.len() as f64 });
        let tasks = pieces(0..order.len(), step).zip(values.chunks_mut((step * width).max(1)));
        let remarks = map(
            tasks,
            || (),
            |(), (places, values)| {
                let mut remarks = vec![];
                for (series, quick) in self.series.iter().zip(&quick) {
                    let mut write = |place: usize| {
                        let (slice, out) = (
                            order[place] as usize,
                            &mut values[(place - places.start) * width..][series.entries.clone()],
                        );
                        let Some(&Some(value)) = quick.get(slice) else {
                            return self.write_slice(series, slice, out);
                        };
                        out[0] = value;
                        Ok(None)
                    };
                    let mut write_all = |places: Range<usize>| {
                        let remark = |place| Ok(write(place)?.map(|cause| (place, series.metric, cause)));
                        collect_warnings(|| {
                            places.map(remark).filter_map(Result::transpose).collect::<Result<Vec<_>>>()
                        })
                    };
                    // Telling warnings apart by slice has a cost, so it waits until there are any.
                    let (found, warnings) = write_all(places.clone());
                    remarks.extend(found?);
                    let is_of_value = |warning: &Warning| {
                        warning.is_undefined() || matches!(warning, Warning::NoPositives { .. })
                    };
                    for place in places.clone().filter(|_| warnings.iter().any(is_of_value)) {
                        let own =
                            if places.len() == 1 { warnings.clone() } else { write_all(place..place + 1).1 };
                        remarks.extend(
                            own.into_iter()
                                .filter(is_of_value)
                                .map(|warning| (place, series.metric, Cause::Undefined(warning))),
                        );
                    }
                    if series.native.is_none() {
                        let lacks_value = |place: &usize| {
                            values[(place - places.start) * width..][series.entries.clone()]
                                .iter()
                                .any(|value| value.is_nan())
                        };
                        remarks.extend(places.clone().filter(lacks_value).map(|place| {
                            (place, series.metric, Cause::NoValue("it gives NaN or fails".into()))
                        }));
                    }
                }
                // Remarks are allocated one by one.
                check_room(usize::from(remarks.len() >= 1 << 8), UNCHECKED_BYTES)?;
                meter.advance(places.len()).map(|()| remarks)
            },
        )?;
        joined(remarks)
    }

    fn notes(&self, remarks: Vec<Remark>) -> Vec<Note> {
        let mut slices = BTreeMap::<(Cause, usize), Vec<usize>>::new();
        remarks
            .into_iter()
            .for_each(|(place, metric, cause)| slices.entry((cause, metric)).or_default().push(place));
        let note = |((cause, metric), mut slices): ((Cause, usize), Vec<usize>)| {
            slices.sort_unstable();
            slices.dedup();
            Note { metric: self.evaluator.design.metrics[metric].0.clone(), cause, slices }
        };
        slices.into_iter().map(note).collect()
    }
}

#[inline]
fn write_native(spec: &Spec, layout: &Layout, sums: &dyn Any, out: &mut [f64]) -> Result<bool> {
    Ok(layout.write(&spec.metric.of_any_sums(sums)?, || spec.metric.classes_of(sums), out))
}
