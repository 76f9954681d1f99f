//! Scores of all classes at once.

use super::tallies::{ClassTallies, Tally};
use crate::input::{Weights, listed};
use crate::metrics::score::warn_if_nan;
use crate::numeric::precise_sum;
use crate::numeric::sums::sums_of_others;
use crate::numeric::wide::Wide;
use crate::runtime::error::{Result, Warning};
use crate::runtime::warn;

fn share(part: f64, tallies: &ClassTallies, normalize: bool) -> Result<f64> {
    if normalize { Weights::check_total(tallies.total()).map(|()| part / tallies.total()) } else { Ok(part) }
}

/// The share of samples whose label, or whole set of labels, is right. In [0, 1].
#[derive(Debug, Clone, Copy)]
pub struct AccuracyScore {
    /// If false, their number or total weight instead.
    pub normalize: bool,
}

from_tallies!(AccuracyScore => f64, |metric, tallies| share(tallies.right, tallies, metric.normalize));

/// The share of samples whose label, or any of whose labels, is wrong. In [0, 1].
#[derive(Debug, Clone, Copy)]
pub struct ZeroOneLoss {
    /// If false, their number or total weight instead.
    pub normalize: bool,
}

from_tallies!(ZeroOneLoss => f64, |metric, tallies| share(tallies.wrong, tallies, metric.normalize));

/// The share of single labels that are wrong. In [0, 1].
#[derive(Debug, Clone, Copy, Default)]
pub struct HammingLoss;

from_tallies!(HammingLoss => f64, |_, tallies| {
    if !tallies.multilabel {
        return share(tallies.wrong, tallies, true);
    }
    Weights::check_total(tallies.total())?;
    let shares = tallies.classes.iter().map(|tally| (tally.false_alarms + tally.misses) / tallies.total());
    Ok(precise_sum(shares) / tallies.classes.len() as f64)
});

/// The mean recall of the classes in the truth. In [0, 1]. Multilabel data is refused.
#[derive(Debug, Clone, Copy, Default)]
pub struct BalancedAccuracyScore {
    /// Whether to rescale so that chance scores 0. With one true class that is undefined, and warns.
    pub adjusted: bool,
}

from_tallies!(BalancedAccuracyScore => f64, |metric, tallies| {
    tallies.check_one_label_a_sample()?;
    let classes = tallies.labels.iter().zip(&tallies.classes);
    let absent: Vec<_> = classes.filter(|(_, tally)| tally.support() == 0.0).map(|(label, _)| label.clone()).collect();
    if !absent.is_empty() {
        warn(Warning::Suspicious(format!("y_true has no sample of {}, which balanced accuracy leaves out", listed(&absent))));
    }
    super::confusion::warn_of_one_class(tallies.labels.len());
    let count = (tallies.labels.len() - absent.len()) as f64;
    let recalls = precise_sum(tallies.classes.iter().filter(|tally| tally.support() != 0.0).map(|tally| tally.hits / tally.support()));
    if metric.adjusted && count == 1.0 {
        warn(Warning::Undefined("adjusted balanced accuracy needs two classes in y_true".into()));
    }
    Ok(if metric.adjusted { (recalls - 1.0) / (count - 1.0) } else { recalls / count })
});

/// The correlation of the true and predicted one-hot vectors. In [-1, 1], and 0 if either is constant.
///
/// Multilabel data is refused.
#[derive(Debug, Clone, Copy, Default)]
pub struct MatthewsCorrcoef;

from_tallies!(MatthewsCorrcoef => f64, |_, tallies| {
    tallies.check_one_label_a_sample()?;
    super::confusion::warn_of_one_class(tallies.labels.len());
    let each = |part: fn(Tally) -> f64| tallies.classes.iter().map(move |&tally| Wide::from(part(tally)));
    let variance = |part| each(part).zip(sums_of_others(each(part))).map(|(own, others)| own * others).sum::<Wide>();
    // Each class's own 2 x 2 determinant: the usual difference of two large products cancels.
    let determinant = |(tally, other_hits): (&Tally, Wide)| {
        let rejections = other_hits + (tallies.wrong - tally.false_alarms - tally.misses);
        rejections * tally.hits - Wide::from(tally.false_alarms) * tally.misses
    };
    let covariance: Wide = tallies.classes.iter().zip(sums_of_others(each(|tally| tally.hits))).map(determinant).sum();
    let variances = variance(Tally::support) * variance(Tally::predicted);
    let correlation = if variances.is_zero() { 0.0 } else { (covariance / variances.sqrt()).value() };
    warn_if_nan(correlation, "negative weights make a variance negative");
    Ok(correlation.clamp(-1.0, 1.0))
});
