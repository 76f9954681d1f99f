//! A metric and its options, as a plain value.

use std::fmt;
use std::sync::Arc;

use super::any_metric::{AnyMetric, Inputs};
use super::registry;
use super::value::Value;
use crate::input::{Batch, Prediction};
use crate::metrics::options::Setting;
use crate::runtime::error::{Error, Result};

/// A metric with options that have been checked. Two are equal if their options mean the same.
///
/// ```
/// use lodestar_metrics::Spec;
/// use lodestar_metrics::classification::{Average, F1Score};
///
/// let by_name = Spec::new("f1_score", [("average", "macro".into()), ("pos_label", true.into())])?;
/// assert_eq!(by_name, Spec::of(F1Score(Average::Macro.into()))?);
/// assert!(Spec::new("fbeta_score", [("beta", (-1.0).into())]).is_err());
/// # Ok::<(), lodestar_metrics::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Spec {
    pub(super) metric: Arc<dyn AnyMetric>,
    inputs: Inputs,
}

impl Spec {
    /// The metric that Python calls `name`, with the given options in place of its defaults.
    ///
    /// # Errors
    /// If there is no such metric or option, or an option is of the wrong type or out of range.
    pub fn new(name: &str, options: impl IntoIterator<Item = (impl AsRef<str>, Setting)>) -> Result<Self> {
        let unknown =
            || format!("{name} is not a metric that can be computed from batches or slices of rows");
        let mut metric = registry::by_name(name).ok_or_else(|| Error::UnknownName(unknown()))?;
        let own = Arc::get_mut(&mut metric).expect("not yet shared");
        for (option, setting) in options {
            if !own.set_option(option.as_ref(), &setting)? {
                return Err(Error::UnknownName(format!("{name} has no option {}", option.as_ref())));
            }
        }
        Self::checked(metric)
    }

    fn checked(metric: Arc<dyn AnyMetric>) -> Result<Self> {
        metric.check_options().map(|()| Self { inputs: metric.inputs(), metric })
    }

    /// The metric that Python calls `name`, with its defaults.
    ///
    /// # Errors
    /// If there is no such metric, or it has an option without a default.
    pub fn named(name: &str) -> Result<Self> {
        Self::new(name, [] as [(&str, Setting); 0])
    }

    /// Any of this crate's metric structs.
    ///
    /// # Errors
    /// If an option is out of range.
    pub fn of(metric: impl AnyMetric + 'static) -> Result<Self> {
        Self::checked(Arc::new(metric))
    }

    /// The name, which never changes.
    pub fn name(&self) -> &'static str {
        self.metric.name()
    }

    /// Which of a batch's predictions it is defined on.
    pub fn prediction(&self) -> Prediction {
        self.inputs().prediction
    }

    /// What it takes from a batch.
    #[doc(hidden)]
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// The metric of a batch.
    ///
    /// # Errors
    /// Those of the metric.
    pub fn evaluate(&self, batch: &Batch<'_>) -> Result<Value> {
        self.metric.of_batch(batch)
    }
}

impl PartialEq for Spec {
    fn eq(&self, other: &Self) -> bool {
        self.metric.any_identity() == other.metric.any_identity()
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.metric.any_identity().fmt(f)
    }
}
