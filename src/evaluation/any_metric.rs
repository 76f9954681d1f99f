//! Any metric, and the summary of any statistic, behind one interface each.

use std::any::Any;
use std::fmt::Debug;

use super::slicing::{Tracked, Tracker};
use super::value::Value;
use crate::input::{ArgumentNames, Batch, Label, Prediction, View, WeightKind};
use crate::metrics::metric::{DataOf, Formula, Identity, Metric, Run, SumsOf};
use crate::metrics::options::Setting;
use crate::metrics::score::{Bounds, Proportion};
use crate::runtime::error::{Error, Result};
use crate::statistics::draws::Resamples;
use crate::statistics::saved::Format;
use crate::statistics::{Statistic, Summary, Summed, Sums};

/// The methods of [`Summary`], for one whose type is not known.
pub trait AnySummary: Any + Debug + Send + Sync {
    fn has_statistic_of(&self, other: &dyn AnySummary) -> bool;
    /// The summary of `batch` under the same statistic, for adding to one that has the `known` classes.
    fn of_batch(
        &self,
        known: &[Label],
        batch: &Batch<'_>,
        names: ArgumentNames,
    ) -> Result<Box<dyn AnySummary>>;
    fn known_classes(&self) -> &[Label];
    fn has_integer_classes(&self) -> bool;
    fn copy(&self) -> Box<dyn AnySummary>;
    fn any_size(&self) -> usize;
    fn admit_any(&mut self, other: &dyn AnySummary) -> Result<()>;
    fn absorb_any(&mut self, other: Box<dyn AnySummary>);
    fn visit_any_labels(&mut self, visit: &mut dyn FnMut(&mut Label)) -> Result<()>;
    fn write_any(&self, out: &mut Vec<u8>) -> Result<()>;
    fn read_any<'b>(&mut self, bytes: &'b [u8], format: Format) -> Result<&'b [u8]>;
}

pub fn concrete<S: Statistic>(summary: &dyn AnySummary) -> Result<&Summed<S>> {
    (summary as &dyn Any).downcast_ref().ok_or_else(|| Error::input("the summary", "is of another statistic"))
}

impl<S: Statistic> AnySummary for Summed<S> {
    fn has_statistic_of(&self, other: &dyn AnySummary) -> bool {
        (other as &dyn Any).downcast_ref::<Self>().is_some_and(|other| other.statistic == self.statistic)
    }

    fn known_classes(&self) -> &[Label] {
        self.settled_sums().known_classes()
    }

    fn has_integer_classes(&self) -> bool {
        self.settled_sums().has_integer_classes()
    }

    fn of_batch(
        &self,
        known: &[Label],
        batch: &Batch<'_>,
        names: ArgumentNames,
    ) -> Result<Box<dyn AnySummary>> {
        let sums = batch.read(names, |data| self.statistic.sum_after(known, data))?;
        Ok(Box::new(Self::new(self.statistic.clone(), sums)))
    }

    fn copy(&self) -> Box<dyn AnySummary> {
        Box::new(self.clone())
    }

    fn any_size(&self) -> usize {
        self.size()
    }

    fn admit_any(&mut self, other: &dyn AnySummary) -> Result<()> {
        self.admit(concrete(other)?)
    }

    fn absorb_any(&mut self, other: Box<dyn AnySummary>) {
        self.absorb(*(other as Box<dyn Any>).downcast().expect("an admitted summary"));
    }

    fn visit_any_labels(&mut self, visit: &mut dyn FnMut(&mut Label)) -> Result<()> {
        self.visit_labels(visit)
    }

    fn write_any(&self, out: &mut Vec<u8>) -> Result<()> {
        self.write(out)
    }

    fn read_any<'b>(&mut self, bytes: &'b [u8], format: Format) -> Result<&'b [u8]> {
        self.read(bytes, format)
    }
}

/// What a metric takes from a batch.
#[derive(Debug, Clone, Copy)]
pub struct Inputs {
    pub names: ArgumentNames,
    pub prediction: Prediction,
    /// Whether each of the two arguments holds labels, rather than numbers.
    pub are_labels: [bool; 2],
    /// Whether it needs all categories of an ordered column, used or not.
    pub needs_scale: bool,
    pub takes_weights: bool,
}

/// The methods of [`Formula`] and [`Metric`], for one whose type is not known.
pub trait AnyMetric: Debug + Send + Sync {
    fn name(&self) -> &'static str;
    fn set_option(&mut self, name: &str, setting: &Setting) -> Result<bool>;
    fn check_options(&self) -> Result<()>;
    fn any_identity(&self) -> Identity;
    fn inputs(&self) -> Inputs;
    fn of_batch(&self, batch: &Batch<'_>) -> Result<Value>;
    fn has_class_limit(&self) -> bool;
    fn any_summary(&self) -> Box<dyn AnySummary>;
    fn check_any_batch(&self, earlier: &dyn AnySummary, batch: &dyn AnySummary) -> Result<()>;
    fn of_summary(&self, summary: &dyn AnySummary) -> Result<Value>;
    /// Whether the counts of pairs of labels determine it.
    fn is_of_counts(&self) -> bool;
    /// Appends the numbers of the value for each `[[tn, fp], [fn, tp]]`, and returns the first value.
    /// `None` if values have no fixed shape.
    fn of_counts(
        &self,
        tables: &[[[f64; 2]; 2]],
        kind: WeightKind,
        out: &mut Vec<f64>,
    ) -> Result<Option<Value>>;
    /// `None` unless it scores predictions, and gives plain numbers.
    fn tracker(&self) -> Option<Box<dyn Tracker>>;
    /// This and the rest take the sums that its tracker gives.
    fn admit_sums(&self, earlier: &dyn Any, batch: &dyn Any) -> Result<()>;
    fn of_any_sums(&self, sums: &dyn Any) -> Result<Value>;
    fn classes_of(&self, sums: &dyn Any) -> Option<Vec<Label>>;
    fn any_bounds(&self) -> Bounds;
    fn any_proportions(&self, sums: &dyn Any) -> Vec<Option<Proportion>>;
    fn of_any_slices(&self, sums: &dyn Any, runs: &[Run<'_>]) -> Result<Vec<Option<f64>>>;
    fn of_any_resamples(&self, sums: &dyn Any, resamples: Resamples<'_>) -> Result<Option<Vec<Value>>>;
}

#[inline]
fn sums_of<F: Formula>(sums: &dyn Any) -> &SumsOf<F> {
    sums.downcast_ref().expect("a plan gives each metric a tracker of its own statistic")
}

impl<F: Formula<Output: Into<Value> + 'static, Statistic: Tracked>> AnyMetric for F {
    fn name(&self) -> &'static str {
        F::NAME
    }

    fn set_option(&mut self, name: &str, setting: &Setting) -> Result<bool> {
        self.set(name, setting)
    }

    fn check_options(&self) -> Result<()> {
        self.check()
    }

    fn any_identity(&self) -> Identity {
        self.identity()
    }

    fn inputs(&self) -> Inputs {
        let (prediction, are_labels) = (DataOf::<F>::PREDICTION, DataOf::<F>::ARE_LABELS);
        let statistic = self.statistic();
        Inputs {
            names: self.arguments(),
            prediction,
            are_labels,
            needs_scale: statistic.reads_scale(),
            takes_weights: F::TAKES_WEIGHTS && statistic.takes_weights(),
        }
    }

    fn of_batch(&self, batch: &Batch<'_>) -> Result<Value> {
        batch.read(self.arguments(), |data| self.of_rows(data)).map(Into::into)
    }

    fn has_class_limit(&self) -> bool {
        self.limits_classes()
    }

    fn any_summary(&self) -> Box<dyn AnySummary> {
        Box::new(self.empty_summary())
    }

    fn check_any_batch(&self, earlier: &dyn AnySummary, batch: &dyn AnySummary) -> Result<()> {
        self.check_batch(concrete(earlier)?, concrete(batch)?)
    }

    fn of_summary(&self, summary: &dyn AnySummary) -> Result<Value> {
        self.finish(concrete(summary)?).map(Into::into)
    }

    fn is_of_counts(&self) -> bool {
        self.statistic().set_binary_counts([[1.0; 2]; 2], WeightKind::Unit, &mut Default::default())
    }

    fn of_counts(
        &self,
        tables: &[[[f64; 2]; 2]],
        kind: WeightKind,
        out: &mut Vec<f64>,
    ) -> Result<Option<Value>> {
        let (statistic, mut sums, mut first) = (self.statistic(), Default::default(), None);
        for &table in tables {
            statistic.set_binary_counts(table, kind, &mut sums);
            let value: Value = self.of_sums(&sums)?.into();
            value.flatten_into(out);
            first.get_or_insert(value);
        }
        Ok(first.filter(|_| !out.is_empty()))
    }

    fn tracker(&self) -> Option<Box<dyn Tracker>> {
        Value::is_of_scores::<F::Output>().then(|| self.statistic().tracker())?
    }

    fn admit_sums(&self, earlier: &dyn Any, batch: &dyn Any) -> Result<()> {
        self.admit(sums_of::<F>(earlier), sums_of::<F>(batch))
    }

    fn of_any_sums(&self, sums: &dyn Any) -> Result<Value> {
        self.of_sums(sums_of::<F>(sums)).map(Into::into)
    }

    fn classes_of(&self, sums: &dyn Any) -> Option<Vec<Label>> {
        self.classes(sums_of::<F>(sums))
    }

    fn any_bounds(&self) -> Bounds {
        self.bounds()
    }

    fn any_proportions(&self, sums: &dyn Any) -> Vec<Option<Proportion>> {
        self.proportions(sums_of::<F>(sums))
    }

    fn of_any_slices(&self, sums: &dyn Any, runs: &[Run<'_>]) -> Result<Vec<Option<f64>>> {
        self.of_slices(sums_of::<F>(sums), runs)
    }

    fn of_any_resamples(&self, sums: &dyn Any, resamples: Resamples<'_>) -> Result<Option<Vec<Value>>> {
        Ok(self
            .of_resamples(sums_of::<F>(sums), resamples)?
            .map(|values| values.into_iter().map(Into::into).collect()))
    }
}
