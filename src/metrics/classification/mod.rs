//! Scores of predicted labels. Each is a [`Metric`](crate::Metric) over [`LabelPairs`](crate::LabelPairs).
//!
//! All refuse empty input, missing or fractional labels, lengths that disagree, numbers compared
//! with strings, and weights that are all zero.

/// Implements a metric of the class tallies.
macro_rules! from_tallies {
    ($name:ty => $output:ty, $finish:expr) => {
        from_tallies!($name => $output, |_| $crate::metrics::classification::tallies::Detail::Totals, $finish);
    };
    ($name:ty => $output:ty, $detail:expr, $finish:expr) => {
        impl $crate::Metric for $name {
            type Data<'a> = $crate::LabelPairs<'a>;
            type Summary = $crate::metrics::classification::ClassTallies;
            type Output = $output;

            fn summarise(&self, data: &$crate::LabelPairs<'_>) -> $crate::Result<Self::Summary> {
                let detail: fn(&Self) -> $crate::metrics::classification::tallies::Detail<'_> = $detail;
                Self::Summary::of(data, detail(self))
            }

            fn finish(&self, tallies: &Self::Summary) -> $crate::Result<$output> {
                let finish: fn(&Self, &Self::Summary) -> $crate::Result<$output> = $finish;
                tallies.check_scorable()?;
                finish(self, tallies)
            }
        }
    };
}

mod accuracy;
mod confusion;
mod kappa;
mod multilabel;
mod precision;
mod report;
mod tallies;

pub use crate::metrics::score::Average;
pub use accuracy::{AccuracyScore, BalancedAccuracyScore, HammingLoss, MatthewsCorrcoef, ZeroOneLoss};
pub use confusion::{ClassLikelihoodRatios, ConfusionMatrix, Counts, MultilabelConfusionMatrix, Normalize};
pub use kappa::{CohenKappaScore, KappaWeights};
pub use precision::{
    Averaging, F1Score, FbetaScore, JaccardScore, PrecisionRecallFscoreSupport, PrecisionScore, RecallScore,
    ZeroDivision,
};
pub use report::{ClassificationReport, Report, ReportRow};
pub use tallies::ClassTallies;
