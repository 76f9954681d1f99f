//! What scores of several families have in common.

use super::options::choices;
use crate::numeric::wide::Wide;
use crate::runtime::{Warning, warn};

/// How the scores of several classes become the result.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Average {
    /// The positive class alone; refused for more than two classes.
    #[default]
    Binary,
    /// The score of all classes pooled.
    Micro,
    /// The mean over classes.
    Macro,
    /// The mean weighted by each class's share of the truth.
    Weighted,
    /// The mean over multilabel samples, each scored on its own labels.
    Samples,
    /// One score for each class.
    None,
}

choices!(Average {
    "binary" => Binary, "micro" => Micro, "macro" => Macro, "weighted" => Weighted, "samples" => Samples; None => None
});

/// A result that is averaged or not, as an option says.
#[derive(Debug, Clone, PartialEq)]
pub enum Score {
    /// The average.
    One(f64),
    /// One value for each output or class.
    Each(Vec<f64>),
}

impl Score {
    /// One value for each of `count` outputs; a single NaN stands for all of them.
    pub(crate) fn each(self, count: usize) -> Vec<f64> {
        match self {
            Self::One(value) => vec![value; count],
            Self::Each(values) => values,
        }
    }

    /// The average, or `None` if there is a value for each output or class.
    pub fn value(&self) -> Option<f64> {
        if let Self::One(value) = *self { Some(value) } else { None }
    }

    /// The value or values.
    pub fn values(&self) -> &[f64] {
        match self {
            Self::One(value) => std::slice::from_ref(value),
            Self::Each(values) => values,
        }
    }
}

/// The values that a score can take, among which its interval stays.
#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    pub least: f64,
    pub most: f64,
    /// Whether it is the square root of a mean, and so gets the root of that mean's interval.
    pub is_root: bool,
}

impl Bounds {
    pub const ANY: Self = Self { least: f64::NEG_INFINITY, most: f64::INFINITY, is_root: false };
    pub const NON_NEGATIVE: Self = Self { least: 0.0, ..Self::ANY };
    pub const ROOTS: Self = Self { is_root: true, ..Self::NON_NEGATIVE };
    pub const AT_MOST_ONE: Self = Self { most: 1.0, ..Self::ANY };
    pub const ZERO_TO_ONE: Self = Self { least: 0.0, ..Self::AT_MOST_ONE };
    pub const MINUS_ONE_TO_ONE: Self = Self { least: -1.0, ..Self::AT_MOST_ONE };
}

/// A score as a function of proportions of rows.
#[derive(Debug, Clone, PartialEq)]
pub enum Proportion {
    /// `hits / (hits + error_cost * errors)`, where a `share` of all rows are hits or errors.
    One { share: f64, error_cost: f64 },
    /// A constant plus `slope` times the sum of rates among disjoint rows. At most 1.
    Mean { rates: Vec<Rate>, slope: f64 },
    /// The first rate over the second, among disjoint rows.
    Ratio([Rate; 2]),
}

impl Proportion {
    pub const OF_ALL: Self = Self::One { share: 1.0, error_cost: 1.0 };

    /// Replaces shares of the weight by those of the same score without weights.
    pub fn take_shares(&mut self, unweighted: &Self) {
        let take = |ours: &mut [Rate], theirs: &[Rate]| {
            ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| ours.share = theirs.share)
        };
        match (self, unweighted) {
            (Self::One { share, .. }, Self::One { share: of_rows, .. }) => *share = *of_rows,
            (Self::Mean { rates, .. }, Self::Mean { rates: theirs, .. }) if rates.len() == theirs.len() => {
                take(rates, theirs)
            }
            (Self::Ratio(rates), Self::Ratio(theirs)) => take(rates, theirs),
            _ => {}
        }
    }
}

/// How often something happens among a `share` of all rows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rate {
    pub value: f64,
    pub share: f64,
}

impl Rate {
    pub fn new(events: f64, trials: f64, total: f64) -> Self {
        Self { value: events / trials, share: trials / total }
    }
}

/// `1 - loss / baseline`. A baseline of zero gives 1 for no loss and 0 otherwise.
pub(crate) fn explained_share(loss: Wide, baseline: Wide) -> Wide {
    if baseline.is_zero() { f64::from(loss.is_zero()).into() } else { Wide::ONE - loss / baseline }
}

/// No result is NaN without a word.
pub(crate) fn warn_if_nan(value: f64, cause: &'static str) {
    if value.is_nan() {
        warn(Warning::NotANumber { cause });
    }
}

/// Whether there are too few rows to compare a model with a constant; warns if so.
pub(crate) fn too_few(rows: usize, metric: &'static str) -> bool {
    if rows < 2 {
        warn(Warning::TooFewSamples { metric });
    }
    rows < 2
}
