//! Scores of all classes at once.

use crate::input::{Weights, listed};
use crate::metrics::metric::metric;
use crate::metrics::score::{Bounds, Proportion, Rate, warn_if_nan};
use crate::numeric::precise_sum;
use crate::numeric::wide::Wide;
use crate::runtime::error::Result;
use crate::runtime::{Warning, warn};
use crate::statistics::tallies::{ClassTallies, Tallies};

fn share(part: f64, tallies: &ClassTallies, normalize: bool) -> Result<f64> {
    tallies.check_scorable()?;
    if normalize { Weights::check_total(tallies.total()).map(|()| part / tallies.total()) } else { Ok(part) }
}

metric! {
    /// The share of samples whose label, or whole set of labels, is right. In [0, 1].
    AccuracyScore {
        /// If false, their number or total weight instead.
        normalize: bool = true,
    }: "accuracy_score" in ZERO_TO_ONE -> f64;
    statistic: Tallies = |_| Tallies::Totals;
    of_sums: |metric, tallies| share(tallies.right, tallies, metric.normalize);

    fn proportions(&self, _: &ClassTallies) -> Vec<Option<Proportion>> {
        vec![self.normalize.then_some(Proportion::OF_ALL)]
    }
}

metric! {
    /// The share of samples whose label, or any of whose labels, is wrong. In [0, 1].
    ZeroOneLoss {
        /// If false, their number or total weight instead.
        normalize: bool = true,
    }: "zero_one_loss" in ZERO_TO_ONE -> f64;
    statistic: Tallies = |_| Tallies::Totals;
    of_sums: |metric, tallies| share(tallies.wrong, tallies, metric.normalize);

    fn proportions(&self, _: &ClassTallies) -> Vec<Option<Proportion>> {
        vec![self.normalize.then_some(Proportion::OF_ALL)]
    }
}

metric! {
    /// The share of single labels that are wrong. In [0, 1].
    HammingLoss {}: "hamming_loss" in ZERO_TO_ONE -> f64;
    statistic: Tallies = |_| Tallies::Totals;
    of_sums: |_, tallies| {
        if !tallies.multilabel {
            return share(tallies.wrong, tallies, true);
        }
        Weights::check_total(tallies.total())?;
        let shares = tallies.classes.iter().map(|tally| (tally.false_positives + tally.false_negatives) / tallies.total());
        Ok(precise_sum(shares) / tallies.classes.len() as f64)
    };

    fn proportions(&self, _: &ClassTallies) -> Vec<Option<Proportion>> {
        vec![Some(Proportion::OF_ALL)]
    }
}

metric! {
    /// The mean recall of the classes in the truth. In [0, 1]. Multilabel data is refused.
    BalancedAccuracyScore {
        /// Whether to rescale so that chance scores 0. With one true class that is undefined, and warns.
        adjusted: bool = false,
    }: "balanced_accuracy_score" -> f64;
    statistic: Tallies = |_| Tallies::Totals;
    of_sums: |metric, tallies| {
        tallies.check_scorable()?;
        tallies.check_one_label_a_sample()?;
        let classes = tallies.labels.iter().zip(&tallies.classes);
        let absent: Vec<_> = classes.filter(|(_, tally)| tally.support() == 0.0).map(|(label, _)| label).collect();
        if !absent.is_empty() {
            warn(Warning::OnlyPredicted { classes: listed(&absent) });
        }
        super::confusion::warn_of_one_class(tallies.labels.len());
        let count = (tallies.labels.len() - absent.len()) as f64;
        let recalls = precise_sum(tallies.classes.iter().filter(|tally| tally.support() != 0.0).map(|tally| tally.true_positives / tally.support()));
        if metric.adjusted && count == 1.0 {
            warn(Warning::OneTrueClass { metric: "adjusted balanced accuracy" });
        }
        Ok(if metric.adjusted { (recalls - 1.0) / (count - 1.0) } else { recalls / count })
    };

    fn bounds(&self) -> Bounds {
        if self.adjusted { Bounds::MINUS_ONE_TO_ONE } else { Bounds::ZERO_TO_ONE }
    }

    fn proportions(&self, tallies: &ClassTallies) -> Vec<Option<Proportion>> {
        let present = tallies.classes.iter().filter(|tally| tally.support() != 0.0);
        let rates = Vec::from_iter(present.map(|tally| Rate::new(tally.true_positives, tally.support(), tallies.total())));
        let count = rates.len() as f64 - f64::from(self.adjusted);
        vec![(count > 0.0).then_some(Proportion::Mean { rates, slope: count.recip() })]
    }

    fn admit(&self, _: &ClassTallies, batch: &ClassTallies) -> Result<()> {
        batch.check_one_label_a_sample()
    }
}

metric! {
    /// The correlation of the true and predicted one-hot vectors. In [-1, 1], and 0 if either is constant.
    ///
    /// Multilabel data is refused.
    MatthewsCorrcoef {}: "matthews_corrcoef" in MINUS_ONE_TO_ONE -> f64;
    statistic: Tallies = |_| Tallies::Totals;
    of_sums: |_, tallies| {
        tallies.check_scorable()?;
        tallies.check_one_label_a_sample()?;
        super::confusion::warn_of_one_class(tallies.labels.len());
        // Sums over pairs of classes, since the usual differences of two large squares cancel.
        let (mut earlier, mut pairs, mut rest) = ([Wide::ZERO; 3], [Wide::ZERO; 3], Wide::ZERO);
        for class in &tallies.classes {
            let own = [class.true_positives, class.support(), class.predicted()].map(Wide::from);
            for part in 0..3 {
                pairs[part] += earlier[part] * own[part];
                earlier[part] += own[part];
            }
            rest += own[0] * tallies.other_errors(*class) - Wide::from(class.false_positives) * class.false_negatives;
        }
        let (covariance, variances) = (pairs[0] + rest * 0.5, pairs[1] * pairs[2]);
        let correlation = if variances.is_zero() { 0.0 } else { (covariance / variances.sqrt()).value() };
        warn_if_nan(correlation, "negative weights make a variance negative");
        Ok(correlation.clamp(-1.0, 1.0))
    };

    fn admit(&self, _: &ClassTallies, batch: &ClassTallies) -> Result<()> {
        batch.check_one_label_a_sample()
    }
}
