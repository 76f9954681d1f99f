//! Cross-entropy.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::columns::{Columns, Single};
use super::sums::{ClassLosses, Extent, Pass, RowLoss, Rows};
use crate::error::{Result, Warning};
use crate::input::{ClassScores, Label, Weights, is_label_set};
use crate::numeric::real::Real;
use crate::numeric::sums::sums_of_others;
use crate::numeric::wide::Wide;
use crate::runtime::warn;
use crate::score::too_few;

/// Probabilities are kept this far from 0 and 1.
struct Clipped(f64);

impl RowLoss for Clipped {
    const PROBABILITIES: bool = true;

    #[inline(always)]
    fn binary<S: Simd>(&self, score: f64x8<S>, is_positive: mask64x8<S>) -> f64x8<S> {
        let (score, one) = (score.max(self.0).min(1.0 - self.0), score.constant(1.0));
        -is_positive.select(score, one - score).ln_ratio(one, is_positive.select(score - one, -score))
    }

    #[inline(always)]
    fn multiclass<S: Simd>(&self, rows: Rows<'_, S>) -> f64x8<S> {
        -Real::ln(rows.own().max(self.0).min(1.0 - self.0))
    }
}

pub(super) fn columns<'a>(labels: &'a Option<Vec<Label>>, single: Single<'a>) -> Columns<'a> {
    Columns { labels: labels.as_deref(), name: "y_proba", single }
}

pub(super) fn warn_if_unsorted(labels: &Option<Vec<Label>>) {
    if labels.as_deref().is_some_and(|labels| !is_label_set(labels)) {
        warn(Warning::Suspicious(
            "labels is not in increasing order, but the columns of y_proba are taken to be".into(),
        ));
    }
}

fn losses(
    labels: &Option<Vec<Label>>,
    data: &ClassScores<'_>,
    extent: Extent,
    weigh_classes: bool,
) -> Result<ClassLosses> {
    Pass { loss: Clipped(data.scores.epsilon), columns: columns(labels, Single::Greater), weigh_classes }
        .run(data, extent)
}

/// The mean of `-ln p`, where `p` is the probability of the true class, clipped at its type's epsilon.
#[derive(Debug, Clone)]
pub struct LogLoss {
    /// If false, the sum.
    pub normalize: bool,
    /// All classes; needed if the truth lacks some.
    pub labels: Option<Vec<Label>>,
}

impl LogLoss {
    fn losses(&self, data: &ClassScores<'_>, extent: Extent) -> Result<ClassLosses> {
        losses(&self.labels, data, extent, false)
    }

    fn score(&self, losses: &ClassLosses) -> Result<f64> {
        warn_if_unsorted(&self.labels);
        Weights::mean_or_sum(losses.total(columns(&self.labels, Single::Greater))?, self.normalize)
    }
}

/// `1 - log loss / log loss of the class frequencies`. At most 1.
///
/// A constant target scores 1 if predicted with certainty and else 0. A single sample gives NaN and a warning.
#[derive(Debug, Clone, Default)]
pub struct D2LogLossScore {
    /// All classes; needed if the truth lacks some.
    pub labels: Option<Vec<Label>>,
}

impl D2LogLossScore {
    fn losses(&self, data: &ClassScores<'_>, extent: Extent) -> Result<ClassLosses> {
        losses(&self.labels, data, if data.truth.len() == 1 { Extent::Batch } else { extent }, true)
    }

    fn score(&self, losses: &ClassLosses) -> Result<f64> {
        if losses.rows > 0 && too_few(losses.rows, "D2") {
            return Ok(f64::NAN);
        }
        warn_if_unsorted(&self.labels);
        let columns = columns(&self.labels, Single::Greater);
        let (total, weights) = (losses.total(columns)?, losses.column_weights(columns)?);
        Weights::check_total(total.weight)?;
        if weights.len() < 2 {
            // Clipping leaves a certain prediction a loss of about epsilon.
            return Ok(f64::from((total.sum / total.weight).value() < 1.5 * losses.epsilon));
        }
        // Negative weights can give a class a frequency outside (0, 1), which is clipped too.
        let surprise = |(&own, others): (&Wide, Wide)| match total.weight.ln_ratio(own, others) {
            surprise if surprise.value().is_nan() => own * -f64::EPSILON.ln(),
            surprise => own * surprise.at_least(0.0),
        };
        let null: Wide = weights.iter().zip(sums_of_others(weights.iter().copied())).map(surprise).sum();
        Ok(crate::score::explained_share(total.sum, null).value())
    }
}

from_class_losses!(LogLoss: ClassLosses, D2LogLossScore: ClassLosses);
