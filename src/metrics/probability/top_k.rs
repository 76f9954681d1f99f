//! Top-k accuracy.

use crate::input::{Label, Weights, check_sorted};
use crate::metrics::metric::{SumsOf, metric};
use crate::metrics::options::require;
use crate::metrics::score::Proportion;
use crate::runtime::error::Result;
use crate::runtime::{Warning, warn};
use crate::statistics::class_losses::{Columns, Single, TopK};

metric! {
    /// The share of samples whose class is among the `k` of highest score; of tied classes the later comes first.
    ///
    /// A single column predicts the greater label above 0.5 if all scores lie in [0, 1], and else above 0.
    TopKAccuracyScore {
        /// At least 1. It warns unless it is below the number of classes.
        k: usize = 2,
        /// If false, their number or total weight.
        normalize: bool = true,
        /// All classes, sorted; needed if the truth lacks some.
        labels: Option<Vec<Label>> = None,
    }: "top_k_accuracy_score" in ZERO_TO_ONE -> f64;
    statistic: TopK = |metric| {
        TopK { k: metric.k, columns: Columns { labels: metric.labels.clone(), name: "y_score", single: Single::Greater } }
    };
    of_sums: |metric, [of_margins, of_probabilities]| {
        let hits = if of_probabilities.rows == of_margins.rows { of_probabilities } else { of_margins };
        let score = Weights::mean_or_sum(hits.total(&metric.statistic().columns)?, metric.normalize)?;
        if metric.k >= hits.width.max(2) {
            warn(Warning::EveryClassInTopK { k: metric.k });
        }
        Ok(score)
    };

    fn proportions(&self, _: &SumsOf<Self>) -> Vec<Option<Proportion>> {
        vec![self.normalize.then_some(Proportion::OF_ALL)]
    }

    fn check(&self) -> Result<()> {
        require(self.k >= 1, "k", "at least 1", self.k)?;
        check_sorted(self.labels.as_deref()).and(self.statistic().columns.check())
    }
}
