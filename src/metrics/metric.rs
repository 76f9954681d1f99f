//! A metric is a statistic and a formula over its sums.

use std::fmt;

use super::options::Setting;
use super::score::{Bounds, Proportion};
use crate::input::{ArgumentNames, Label, listed};
use crate::runtime::error::{Error, Result};
use crate::statistics::draws::Resamples;
use crate::statistics::{Statistic, Summary, Summed, Sums};

/// A metric with its options.
pub trait Metric {
    /// A batch of rows.
    type Data<'a>;
    /// What is kept of a batch.
    type Summary: Summary;
    /// The metric's value.
    type Output;

    /// Validates and summarises a batch, which may be empty or degenerate.
    ///
    /// # Errors
    /// If an option is out of range, a value is not finite or is outside the domain, or sizes disagree.
    fn summarise(&self, data: &Self::Data<'_>) -> Result<Self::Summary>;

    /// The metric of all rows in `summary`.
    ///
    /// # Errors
    /// If the summary is of another statistic, or its rows as a whole have no score: there are none, say.
    fn finish(&self, summary: &Self::Summary) -> Result<Self::Output>;

    /// The metric of `data`.
    ///
    /// # Errors
    /// Those of [`summarise`](Self::summarise) and [`finish`](Self::finish).
    fn evaluate(&self, data: &Self::Data<'_>) -> Result<Self::Output>;

    /// The summary of no rows.
    fn empty_summary(&self) -> Self::Summary;

    /// [`summarise`](Self::summarise), for adding to `earlier`. `None` if `earlier` has taken the rows as they are.
    #[doc(hidden)]
    fn summarise_for(
        &self,
        earlier: &mut Self::Summary,
        data: &Self::Data<'_>,
    ) -> Result<Option<Self::Summary>>;

    /// Refuses a batch after which no rows could give a score.
    #[doc(hidden)]
    fn check_batch(&self, earlier: &Self::Summary, batch: &Self::Summary) -> Result<()>;

    /// The identity of each metric that it stands for.
    #[doc(hidden)]
    fn identities(&self) -> Vec<Identity>;

    /// Gives an error's row in a batch by its number in the data that the batch was selected from.
    #[doc(hidden)]
    fn located(_data: &Self::Data<'_>, error: Error) -> Error {
        error
    }

    /// The rows of a batch.
    #[doc(hidden)]
    fn count_rows(data: &Self::Data<'_>) -> usize;
}

/// A metric's stable name and those of its options that are not the defaults. It is a saved format.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Identity {
    pub name: String,
    pub options: Vec<(String, Setting)>,
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match listed(self.options.iter().map(|(name, setting)| format!("{name}={setting}"))) {
            options if options.is_empty() => f.write_str(&self.name),
            options => write!(f, "{}({options})", self.name),
        }
    }
}

/// A struct of options, which [`metric!`] declares.
pub trait Options: fmt::Debug + Clone + Default + Send + Sync + 'static {
    /// Its name in Python and in saved states.
    const NAME: &str;

    /// Returns whether there is an option of that name.
    fn set(&mut self, name: &str, setting: &Setting) -> Result<bool>;
    fn settings(&self) -> Vec<(&'static str, Setting)>;

    fn identity(&self) -> Identity {
        let changed = self
            .settings()
            .into_iter()
            .zip(Self::default().settings())
            .filter(|(ours, default)| ours != default);
        Identity {
            name: Self::NAME.into(),
            options: changed.map(|((name, setting), _)| (name.into(), setting)).collect(),
        }
    }
}

pub type SumsOf<F> = <<F as Formula>::Statistic as Statistic>::Sums;
pub type DataOf<'a, F> = <<F as Formula>::Statistic as Statistic>::Data<'a>;

/// The rows of consecutive slices, and how many each has.
pub type Run<'a> = (&'a [u32], &'a [u64]);

/// All that is particular to one metric. Its other methods may assume that [`check`](Self::check) passed.
pub trait Formula: Options {
    type Statistic: Statistic;
    type Output: Send;
    /// Whether it takes weights, if its statistic does.
    const TAKES_WEIGHTS: bool = true;

    fn statistic(&self) -> Self::Statistic;
    fn of_sums(&self, sums: &SumsOf<Self>) -> Result<Self::Output>;

    /// The one-shot value. A metric that retains rows scores them here, where they need no copy.
    fn of_rows(&self, data: &DataOf<'_, Self>) -> Result<Self::Output> {
        self.of_sums(&self.statistic().sum_all(data)?)
    }

    /// Refuses options that are out of range.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Refuses a batch after which no rows could give a score.
    fn admit(&self, _earlier: &SumsOf<Self>, _batch: &SumsOf<Self>) -> Result<()> {
        Ok(())
    }

    /// Whether [`admit`](Self::admit) refuses a batch for how many classes there are.
    fn limits_classes(&self) -> bool {
        false
    }

    fn arguments(&self) -> ArgumentNames {
        self.statistic().arguments()
    }

    /// The classes that its value has a number for, if it has one for each.
    fn classes(&self, _sums: &SumsOf<Self>) -> Option<Vec<Label>> {
        None
    }

    fn bounds(&self) -> Bounds {
        Bounds::ANY
    }

    /// The proportions of rows that each of its numbers is made of, if any. Intervals near 0 and 1 need that.
    fn proportions(&self, _sums: &SumsOf<Self>) -> Vec<Option<Proportion>> {
        vec![]
    }

    /// The values of slices of retained rows, if there is a quicker way than one by one.
    /// A slice that is left out, or has `None`, is scored on its own.
    fn of_slices(&self, _sums: &SumsOf<Self>, _runs: &[Run<'_>]) -> Result<Vec<Option<f64>>> {
        Ok(vec![])
    }

    /// The values of all resamples of retained rows, if there is a quicker way than one by one.
    fn of_resamples(
        &self,
        _sums: &SumsOf<Self>,
        _resamples: Resamples<'_>,
    ) -> Result<Option<Vec<Self::Output>>> {
        Ok(None)
    }
}

impl<F: Formula> Metric for F {
    type Data<'a> = DataOf<'a, F>;
    type Summary = Summed<F::Statistic>;
    type Output = F::Output;

    fn summarise(&self, data: &Self::Data<'_>) -> Result<Self::Summary> {
        let statistic = self.check().map(|()| self.statistic())?;
        statistic.sum(data).map(|sums| Summed::new(statistic, sums))
    }

    fn finish(&self, summary: &Self::Summary) -> Result<F::Output> {
        self.check()?;
        summary.check_statistic(&self.statistic())?;
        self.of_sums(&*summary.sums()?)
    }

    fn evaluate(&self, data: &Self::Data<'_>) -> Result<F::Output> {
        self.check().and_then(|()| self.of_rows(data))
    }

    fn empty_summary(&self) -> Self::Summary {
        Summed::new(self.statistic(), Default::default())
    }

    fn summarise_for(
        &self,
        earlier: &mut Self::Summary,
        data: &Self::Data<'_>,
    ) -> Result<Option<Self::Summary>> {
        let statistic = self.check().map(|()| self.statistic())?;
        let sums = statistic.sum_after(earlier.settled_sums().known_classes(), data)?;
        Ok(Some(Summed::new(statistic, sums)))
    }

    fn check_batch(&self, earlier: &Self::Summary, batch: &Self::Summary) -> Result<()> {
        let (settled, added) = (earlier.settled_sums(), batch.settled_sums());
        // Batches that wait to be merged may have brought classes too.
        if self.limits_classes() && (settled.new_classes(added) > 0 || batch.has_waiting()) {
            return self.admit(&*earlier.sums()?, &*batch.sums()?);
        }
        self.admit(settled, added)
    }

    fn identities(&self) -> Vec<Identity> {
        vec![self.identity()]
    }

    fn count_rows(data: &Self::Data<'_>) -> usize {
        crate::input::View::len(data)
    }
}

/// Declares a metric: its options with their defaults, its name, any [`Bounds`], its statistic and its formula.
///
/// The options stand in braces, or as one shared group in parentheses, or there are none. The formula is
/// `of_sums`, or `of_rows` if the statistic retains rows. Any other methods of [`Formula`] follow.
macro_rules! metric {
    (
        $(#[$doc:meta])* $type:ident $options:tt: $name:literal $(in $bounds:ident)? -> $output:ty;
        statistic: $statistic_type:ty = $statistic:expr;
        $reads:ident: $formula:expr;
        $($method:item)*
    ) => {
        metric!(@options $(#[$doc])* $type $name $options);

        impl $crate::metrics::metric::Formula for $type {
            type Statistic = $statistic_type;
            type Output = $output;

            fn statistic(&self) -> $statistic_type {
                let statistic: fn(&Self) -> $statistic_type = $statistic;
                statistic(self)
            }

            $(fn bounds(&self) -> $crate::metrics::score::Bounds {
                $crate::metrics::score::Bounds::$bounds
            })?

            metric!(@$reads $formula);
            $($method)*
        }
    };
    (@of_sums $formula:expr) => {
        #[inline]
        fn of_sums(&self, sums: &$crate::metrics::metric::SumsOf<Self>) -> $crate::runtime::error::Result<Self::Output> {
            let formula: fn(&Self, &$crate::metrics::metric::SumsOf<Self>) -> _ = $formula;
            formula(self, sums)
        }
    };
    (@of_rows $formula:expr) => {
        fn of_rows(&self, data: &$crate::metrics::metric::DataOf<'_, Self>) -> $crate::runtime::error::Result<Self::Output> {
            let formula: fn(&Self, &$crate::metrics::metric::DataOf<'_, Self>) -> _ = $formula;
            formula(self, data)
        }

        metric!(@of_sums |metric, retained| metric.of_rows(&retained.view()));
    };
    (@options $(#[$doc:meta])* $type:ident $name:literal {}) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default)]
        pub struct $type;

        metric!(@named $type $name);
    };
    (@options $(#[$doc:meta])* $type:ident $name:literal ($group:ty)) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default)]
        pub struct $type(pub $group);

        metric!(@named $type $name 0);
    };
    (@options $(#[$doc:meta])* $type:ident $name:literal {
        $($(#[$field_doc:meta])* $field:ident: $field_type:ty = $default:expr,)*
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone)]
        #[non_exhaustive]
        pub struct $type {
            $($(#[$field_doc])* pub $field: $field_type,)*
        }

        impl Default for $type {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $type {
            $(#[doc = concat!("Sets `", stringify!($field), "`.")]
            #[must_use]
            pub fn $field(mut self, $field: $field_type) -> Self {
                self.$field = $field;
                self
            })*
        }

        metric!(@named $type $name $($field)*);
    };
    (@named $type:ident $name:literal $($field:tt)*) => {
        #[allow(unused_mut, unused_variables, reason = "some metrics have no options")]
        impl $crate::metrics::metric::Options for $type {
            const NAME: &str = $name;

            #[inline]
            fn set(&mut self, name: &str, setting: &$crate::metrics::options::Setting) -> $crate::runtime::error::Result<bool> {
                Ok(false $(|| $crate::metrics::options::Field::set(&mut self.$field, stringify!($field), name, setting)?)*)
            }

            fn settings(&self) -> Vec<(&'static str, $crate::metrics::options::Setting)> {
                let mut settings = vec![];
                $($crate::metrics::options::Field::list(&self.$field, stringify!($field), &mut settings);)*
                settings
            }
        }
    };
}
pub(crate) use metric;
