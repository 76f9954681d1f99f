//! How well two clusterings agree, whatever their labels are called.
//!
//! Each score is a [`Metric`](crate::Metric) over unweighted [`LabelPairs`].
//! All refuse missing labels, weights, and lengths that disagree. Two empty labelings agree perfectly.

/// Implements a metric of the contingency table.
macro_rules! agreement {
    ($name:ty => $output:ty, $finish:expr) => {
        impl $crate::Metric for $name {
            type Data<'a> = $crate::LabelPairs<'a>;
            type Summary = $crate::Contingency;
            type Output = $output;

            fn summarise(&self, data: &$crate::LabelPairs<'_>) -> $crate::Result<$crate::Contingency> {
                $crate::metrics::agreement::table(data)
            }

            fn finish(&self, table: &$crate::Contingency) -> $crate::Result<$output> {
                let finish: fn(&Self, &$crate::Contingency) -> $crate::Result<$output> = $finish;
                finish(self, table)
            }

            fn can_finish(&self, table: &$crate::Contingency) -> bool {
                table.kind == $crate::input::WeightKind::Unit
            }
        }
    };
}

mod consensus;
mod expected;
mod information;
mod matrix;
mod pairs;

pub use consensus::{Biclusters, consensus_from_similarities, consensus_score};
pub use information::{
    AdjustedMutualInfoScore, AverageMethod, CompletenessScore, HomogeneityCompletenessVMeasure,
    HomogeneityScore, MutualInfoScore, NormalizedMutualInfoScore, VMeasureScore,
};
pub use matrix::{ContingencyMatrix, SparseCounts};
pub use pairs::{AdjustedRandScore, FowlkesMallowsScore, PairConfusionMatrix, RandScore};

use crate::input::LabelPairs;
use crate::runtime::error::{Result, Warning};
use crate::statistics::contingency::Contingency;

fn table(data: &LabelPairs<'_>) -> Result<Contingency> {
    data.weights.check_absent("a score of agreement")?;
    let table = Contingency::of(data)?;
    if table.labels.iter().flatten().any(|label| label.is_fraction()) {
        let message = "some labels have fractions; each distinct value is taken as a cluster";
        crate::runtime::warn(Warning::Suspicious(message.into()));
    }
    Ok(table)
}
