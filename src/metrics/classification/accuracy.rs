//! Scores of all classes at once.

use crate::input::{Weights, listed};
use crate::metrics::metric::metric;
use crate::metrics::score::{Proportion, Rate, warn_if_nan};
use crate::numeric::precise_sum;
use crate::numeric::sums::sums_of_others;
use crate::numeric::wide::Wide;
use crate::runtime::error::Result;
use crate::runtime::{Warning, warn};
use crate::statistics::tallies::{ClassCounts, ClassTallies, Tallies};

fn share(part: f64, tallies: &ClassTallies, normalize: bool) -> Result<f64> {
    tallies.check_scorable()?;
    if normalize { Weights::check_total(tallies.total()).map(|()| part / tallies.total()) } else { Ok(part) }
}

metric! {
    /// The share of samples whose label, or whole set of labels, is right. In [0, 1].
    AccuracyScore {
        /// If false, their number or total weight instead.
        normalize: bool = true,
    }: "accuracy_score" -> f64;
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
    }: "zero_one_loss" -> f64;
    statistic: Tallies = |_| Tallies::Totals;
    of_sums: |metric, tallies| share(tallies.wrong, tallies, metric.normalize);

    fn proportions(&self, _: &ClassTallies) -> Vec<Option<Proportion>> {
        vec![self.normalize.then_some(Proportion::OF_ALL)]
    }
}

metric! {
    /// The share of single labels that are wrong. In [0, 1].
    HammingLoss {}: "hamming_loss" -> f64;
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
    MatthewsCorrcoef {}: "matthews_corrcoef" -> f64;
    statistic: Tallies = |_| Tallies::Totals;
    of_sums: |_, tallies| {
        tallies.check_scorable()?;
        tallies.check_one_label_a_sample()?;
        super::confusion::warn_of_one_class(tallies.labels.len());
        let each = |part: fn(ClassCounts) -> f64| tallies.classes.iter().map(move |&tally| Wide::from(part(tally)));
        let variance = |part| each(part).zip(sums_of_others(each(part))).map(|(own, others)| own * others).sum::<Wide>();
        // Each class's own 2 x 2 determinant: the usual difference of two large products cancels.
        let determinant = |(tally, other_correct): (&ClassCounts, Wide)| {
            let rejections = other_correct + (tallies.wrong - tally.false_positives - tally.false_negatives);
            rejections * tally.true_positives - Wide::from(tally.false_positives) * tally.false_negatives
        };
        let covariance: Wide = tallies.classes.iter().zip(sums_of_others(each(|tally| tally.true_positives))).map(determinant).sum();
        let variances = variance(ClassCounts::support) * variance(ClassCounts::predicted);
        let correlation = if variances.is_zero() { 0.0 } else { (covariance / variances.sqrt()).value() };
        warn_if_nan(correlation, "negative weights make a variance negative");
        Ok(correlation.clamp(-1.0, 1.0))
    };

    fn admit(&self, _: &ClassTallies, batch: &ClassTallies) -> Result<()> {
        batch.check_one_label_a_sample()
    }
}
