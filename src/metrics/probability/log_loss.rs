//! Cross-entropy.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::columns::{Columns, Single};
use super::indicator::CellLoss;
use super::sums::{ClassLosses, Extent, Pass, RowLoss, Rows};
use crate::input::{ClassScores, Label, Weights};
use crate::numeric::real::Real;
use crate::numeric::wide::Wide;
use crate::runtime::error::Result;

/// Probabilities are kept this far from 0 and 1.
struct Clipped(f64);

impl Clipped {
    #[inline(always)]
    fn surprise<S: Simd>(&self, probability: f64x8<S>) -> f64x8<S> {
        -Real::ln(probability.max(self.0).min(1.0 - self.0))
    }
}

impl RowLoss for Clipped {
    const PROBABILITIES: bool = true;

    #[inline(always)]
    fn binary<S: Simd>(&self, score: f64x8<S>, is_positive: mask64x8<S>) -> f64x8<S> {
        let (score, one) = (score.max(self.0).min(1.0 - self.0), score.constant(1.0));
        -is_positive.select(score, one - score).ln_ratio(one, is_positive.select(score - one, -score))
    }

    #[inline(always)]
    fn multiclass<S: Simd>(&self, rows: Rows<'_, S>) -> f64x8<S> {
        self.surprise(rows.own())
    }
}

impl CellLoss for Clipped {
    #[inline(always)]
    fn cell<S: Simd>(&self, probability: f64x8<S>, is_true: mask64x8<S>) -> f64x8<S> {
        is_true.select(self.surprise(probability), probability.constant(0.0))
    }
}

fn columns(labels: &Option<Vec<Label>>) -> Columns<'_> {
    Columns::of_probabilities(labels, Single::Greater)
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
        Pass { loss: Clipped(data.scores.epsilon), columns: columns(&self.labels), weigh_classes: false }
            .run_on_any_truth(data, extent)
    }

    fn score(&self, losses: &ClassLosses) -> Result<f64> {
        Weights::mean_or_sum(losses.total(columns(&self.labels))?, self.normalize)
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
        Pass { loss: Clipped(data.scores.epsilon), columns: columns(&self.labels), weigh_classes: true }
            .run_on_any_truth(data, extent)
    }

    fn score(&self, losses: &ClassLosses) -> Result<f64> {
        // Negative weights can give a class a frequency outside (0, 1), which is clipped too.
        let surprise = |own: Wide, others: Wide| match (own + others).ln_ratio(own, others) {
            surprise if surprise.value().is_nan() => own * -f64::EPSILON.ln(),
            surprise => own * surprise.at_least(0.0),
        };
        // Clipping leaves a certain prediction a loss of about epsilon.
        losses.explained(columns(&self.labels), 1.5 * losses.epsilon, surprise)
    }
}

from_class_losses!(LogLoss: ClassLosses, D2LogLossScore: ClassLosses);
