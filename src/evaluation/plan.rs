//! Several metrics, of which each distinct statistic is computed once.

use std::borrow::Cow;
use std::sync::Arc;

use super::any_metric::{AnySummary, concrete};
use super::backlog::Backlog;
use super::spec::Spec;
use super::value::Value;
use crate::input::{Batch, Label, check_column_order};
use crate::metrics::metric::{Identity, Metric};
use crate::numeric::check_room;
use crate::runtime::error::{Error, Result};
use crate::statistics::saved::{self, Format};
use crate::statistics::{Statistic, Summary, Summed};

/// Several metrics as one [`Metric`] over a [`Batch`]. Its value has an entry for each.
///
/// ```
/// use lodestar_metrics::{Argument, Batch, Metric, Plan, Spec, Value};
///
/// let plan = Plan::new([Spec::named("mean_squared_error")?, Spec::named("root_mean_squared_error")?]);
/// let (truth, predicted) = (Argument::from(&[1.0, 5.0]), Argument::from(&[3.0, 3.0]));
/// assert_eq!(plan.statistics(), 1);
/// assert_eq!(plan.evaluate(&Batch::new(&truth, &predicted))?, [Value::Number(4.0), Value::Number(2.0)]);
/// # Ok::<(), lodestar_metrics::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Plan {
    specs: Arc<[Spec]>,
    /// For each spec, its place among the distinct statistics.
    pub(super) places: Arc<[usize]>,
    /// For each distinct statistic, the first spec that has it.
    pub(super) owners: Arc<[usize]>,
    empty: Arc<PlanSummary>,
}

/// The summary of each of a plan's statistics.
#[derive(Debug)]
pub struct PlanSummary {
    pub(super) parts: Vec<Box<dyn AnySummary>>,
    pub(super) columns: ColumnNames,
    /// Rows that have been admitted, and are in none of the parts yet.
    backlog: Backlog,
}

/// The names of the columns of the truth, the prediction and the scores, where batches were frames.
#[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct ColumnNames([Vec<Label>; 3]);

impl ColumnNames {
    pub fn of(batch: &Batch<'_>) -> Self {
        Self(
            [Some(batch.truth), batch.predicted, batch.scores]
                .map(|given| given.map_or(vec![], |given| given.column_names.clone())),
        )
    }

    pub fn of_truth(&self) -> &[Label] {
        &self.0[0]
    }

    pub fn admit(&self, other: &Self) -> Result<()> {
        let mut pairs = ["y_true", "y_pred", "y_score"].into_iter().zip(other.0.iter().zip(&self.0));
        pairs.try_for_each(|(name, (theirs, ours))| {
            check_column_order((name, theirs), ("the earlier data", ours))
        })
    }

    pub fn absorb(&mut self, other: Self) {
        self.0
            .iter_mut()
            .zip(other.0)
            .filter(|(ours, _)| ours.is_empty())
            .for_each(|(ours, theirs)| *ours = theirs);
    }
}

impl Plan {
    /// The metrics in the order of their values.
    pub fn new(specs: impl IntoIterator<Item = Spec>) -> Self {
        let specs = Vec::from_iter(specs);
        let (mut parts, mut places, mut owners) = (Vec::<Box<dyn AnySummary>>::new(), vec![], vec![]);
        for (index, spec) in specs.iter().enumerate() {
            let summary = spec.metric.any_summary();
            places
                .push(parts.iter().position(|part| part.has_statistic_of(&*summary)).unwrap_or(parts.len()));
            if places[index] == parts.len() {
                parts.push(summary);
                owners.push(index);
            }
        }
        let empty = PlanSummary::of(parts, ColumnNames::default()).into();
        Self { specs: specs.into(), places: places.into(), owners: owners.into(), empty }
    }

    /// The metrics.
    pub fn specs(&self) -> &[Spec] {
        &self.specs
    }

    /// How many distinct statistics they need.
    pub fn statistics(&self) -> usize {
        self.owners.len()
    }

    /// The summary of a batch, for adding to one that has these [`known_classes`](PlanSummary::known_classes).
    pub(crate) fn summarise_after(
        &self,
        known: impl IntoIterator<Item = impl AsRef<[Label]>>,
        batch: &Batch<'_>,
    ) -> Result<PlanSummary> {
        let parts = self.empty.parts.iter().zip(&*self.owners).zip(known);
        let parts = parts.map(|((part, &owner), known)| {
            part.of_batch(known.as_ref(), batch, self.specs[owner].inputs().names)
        });
        Ok(PlanSummary::of(parts.collect::<Result<_>>()?, ColumnNames::of(batch)))
    }

    /// The metrics that share one of the distinct statistics.
    pub(super) fn specs_of(&self, place: usize) -> impl Iterator<Item = &Spec> {
        self.specs.iter().zip(&*self.places).filter_map(move |(spec, &own)| (own == place).then_some(spec))
    }

    fn parts<'a>(
        &'a self,
        summary: &'a PlanSummary,
    ) -> Result<impl Iterator<Item = (&'a Spec, &'a dyn AnySummary)>> {
        self.empty.check_alike(summary)?;
        Ok(self.specs.iter().zip(self.places.iter().map(|&place| &*summary.parts[place])))
    }
}

impl Metric for Plan {
    type Data<'a> = Batch<'a>;
    type Summary = PlanSummary;
    type Output = Vec<Value>;

    fn summarise(&self, batch: &Batch<'_>) -> Result<PlanSummary> {
        self.summarise_after(self.empty.known_classes(), batch)
    }

    fn summarise_for(&self, earlier: &mut PlanSummary, batch: &Batch<'_>) -> Result<Option<PlanSummary>> {
        let takes = |spec: &Spec| {
            !spec.metric.has_class_limit() && (batch.weights.is_none() || spec.inputs().takes_weights)
        };
        if earlier.parts.iter().all(|part| part.has_integer_classes()) && self.specs.iter().all(takes) {
            if earlier.backlog.is_due(earlier.size() - earlier.backlog.size()) {
                earlier.sum_backlog()?;
            }
            if earlier.backlog.take(batch)? {
                return Ok(None);
            }
        }
        self.summarise_after(earlier.known_classes(), batch).map(Some)
    }

    fn finish(&self, summary: &PlanSummary) -> Result<Vec<Value>> {
        self.parts(&*summary.with_backlog_summed()?)?
            .map(|(spec, part)| spec.metric.of_summary(part))
            .collect()
    }

    fn evaluate(&self, batch: &Batch<'_>) -> Result<Vec<Value>> {
        if self.owners.len() == self.specs.len() {
            // With nothing to share, no rows need to be retained.
            return self.specs.iter().map(|spec| spec.evaluate(batch)).collect();
        }
        self.finish(&self.summarise(batch)?).map_err(|error| batch.located(error))
    }

    fn empty_summary(&self) -> PlanSummary {
        (*self.empty).clone()
    }

    fn check_batch(&self, earlier: &PlanSummary, batch: &PlanSummary) -> Result<()> {
        self.parts(earlier)?
            .zip(self.parts(batch)?)
            .try_for_each(|((spec, earlier), (_, batch))| spec.metric.check_any_batch(earlier, batch))
    }

    fn identities(&self) -> Vec<Identity> {
        self.specs.iter().map(|spec| spec.metric.any_identity()).collect()
    }

    fn located(batch: &Batch<'_>, error: Error) -> Error {
        batch.located(error)
    }

    fn count_rows(batch: &Batch<'_>) -> usize {
        batch.truth.rows()
    }
}

impl PlanSummary {
    fn of(parts: Vec<Box<dyn AnySummary>>, columns: ColumnNames) -> Self {
        Self { parts, columns, backlog: Backlog::default() }
    }

    /// For each statistic, the classes that make a later batch cheaper to sum.
    pub(crate) fn known_classes(&self) -> impl Iterator<Item = &[Label]> {
        self.parts.iter().map(|part| part.known_classes())
    }

    fn with_backlog_summed(&self) -> Result<Cow<'_, Self>> {
        let mut whole = Cow::Borrowed(self);
        if !self.backlog.is_empty() {
            check_room(self.size(), size_of::<f64>())?;
            whole.to_mut().sum_backlog()?;
        }
        Ok(whole)
    }

    /// The summary of the first metric, whose statistic the caller knows.
    ///
    /// # Errors
    /// If it is of another statistic.
    pub fn first<S: Statistic>(&self) -> Result<&Summed<S>> {
        concrete(&**self.parts.first().ok_or(Error::Empty { argument: "the plan" })?)
    }

    fn check_alike(&self, other: &Self) -> Result<()> {
        if self.parts.len() == other.parts.len() {
            Ok(())
        } else {
            Err(Error::input("the summary", "is of another plan"))
        }
    }
}

impl Clone for PlanSummary {
    fn clone(&self) -> Self {
        let parts = self.parts.iter().map(|part| part.copy()).collect();
        Self { parts, columns: self.columns.clone(), backlog: self.backlog.clone() }
    }
}

impl Summary for PlanSummary {
    fn size(&self) -> usize {
        self.backlog.size() + self.parts.iter().map(|part| part.any_size()).sum::<usize>()
    }

    fn sum_backlog(&mut self) -> Result<()> {
        if !self.backlog.is_empty() {
            let parts = self.backlog.as_batch(|batch| {
                self.parts
                    .iter()
                    .map(|part| part.of_batch(&[], batch, ["y_true", "y_pred"]))
                    .collect::<Result<_>>()
            })?;
            self.merge(Self::of(parts, ColumnNames::default()))?;
            self.backlog = Backlog::default();
        }
        Ok(())
    }

    fn admit(&mut self, other: &Self) -> Result<()> {
        self.check_alike(other).and(self.columns.admit(&other.columns))?;
        self.parts.iter_mut().zip(&other.parts).try_for_each(|(ours, theirs)| ours.admit_any(&**theirs))
    }

    fn absorb(&mut self, other: Self) {
        self.parts.iter_mut().zip(other.parts).for_each(|(ours, theirs)| ours.absorb_any(theirs));
        self.columns.absorb(other.columns);
    }

    fn visit_labels(&mut self, visit: &mut dyn FnMut(&mut Label)) -> Result<()> {
        self.sum_backlog()?;
        self.parts.iter_mut().try_for_each(|part| part.visit_any_labels(visit))
    }

    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        saved::write(&self.columns, out)?;
        self.with_backlog_summed()?.parts.iter().try_for_each(|part| part.write_any(out))
    }

    fn read<'b>(&mut self, mut bytes: &'b [u8], format: Format) -> Result<&'b [u8]> {
        (self.columns.0, bytes) = saved::read_column_names(bytes)?;
        self.parts.iter_mut().try_fold(bytes, |bytes, part| part.read_any(bytes, format))
    }
}
