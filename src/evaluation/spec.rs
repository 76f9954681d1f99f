//! A metric and its options, as a plain value.

use std::fmt;
use std::sync::Arc;

use super::any_metric::{AnyMetric, Reading};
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
pub struct Spec(pub(super) Arc<dyn AnyMetric>);

impl Spec {
    /// The metric that Python calls `name`, with the given options in place of its defaults.
    ///
    /// # Errors
    /// If there is no such metric or option, or an option is of the wrong type or out of range.
    pub fn new(name: &str, options: impl IntoIterator<Item = (impl AsRef<str>, Setting)>) -> Result<Self> {
        let mut spec = Self::unchecked(name)?;
        options.into_iter().try_for_each(|(option, setting)| spec.set(option.as_ref(), &setting))?;
        spec.checked()
    }

    /// The defaults, to [`set`](Self::set) options in and then have [`checked`](Self::checked).
    #[inline]
    pub(crate) fn unchecked(name: &str) -> Result<Self> {
        let unknown = || {
            Error::UnknownName(format!(
                "{name} is not a metric that can be computed from batches or slices of rows"
            ))
        };
        registry::by_name(name).map(Self).ok_or_else(unknown)
    }

    #[inline]
    pub(crate) fn set(&mut self, option: &str, setting: &Setting) -> Result<()> {
        let is_known = Arc::get_mut(&mut self.0).expect("not yet shared").set_option(option, setting)?;
        if is_known {
            Ok(())
        } else {
            Err(Error::UnknownName(format!("{} has no option {option}", self.name())))
        }
    }

    #[inline]
    pub(crate) fn checked(self) -> Result<Self> {
        self.0.check_options().map(|()| self)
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
        Self(Arc::new(metric)).checked()
    }

    /// The name, which never changes.
    pub fn name(&self) -> &'static str {
        self.0.name()
    }

    /// Which of a batch's predictions it is defined on.
    pub fn prediction(&self) -> Prediction {
        self.reading().prediction
    }

    /// How it reads a batch.
    #[doc(hidden)]
    pub fn reading(&self) -> Reading {
        self.0.reading()
    }

    /// The metric of a batch.
    ///
    /// # Errors
    /// Those of the metric.
    pub fn evaluate(&self, batch: &Batch<'_>) -> Result<Value> {
        self.0.of_batch(batch)
    }
}

impl PartialEq for Spec {
    fn eq(&self, other: &Self) -> bool {
        self.0.any_identity() == other.0.any_identity()
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.any_identity().fmt(f)
    }
}
