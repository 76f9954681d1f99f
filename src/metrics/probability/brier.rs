//! The squared error of probabilities.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::columns::{Columns, Single};
use super::indicator::CellLoss;
use super::sums::{ClassLosses, Extent, Pass, RowLoss, Rows};
use crate::input::{ClassScores, Label, Weights};
use crate::runtime::error::Result;

struct Squared;

impl CellLoss for Squared {
    #[inline(always)]
    fn cell<S: Simd>(&self, probability: f64x8<S>, is_true: mask64x8<S>) -> f64x8<S> {
        let error = is_true.select(probability - 1.0, probability);
        error * error
    }
}

fn columns<'a>(labels: &'a Option<Vec<Label>>, pos_label: &'a Option<Label>) -> Columns<'a> {
    Columns::of_probabilities(labels, Single::Named(pos_label.as_ref()))
}

impl RowLoss for Squared {
    const PROBABILITIES: bool = true;

    #[inline(always)]
    fn binary<S: Simd>(&self, score: f64x8<S>, is_positive: mask64x8<S>) -> f64x8<S> {
        self.cell(score, is_positive) * 2.0
    }

    #[inline(always)]
    fn multiclass<S: Simd>(&self, rows: Rows<'_, S>) -> f64x8<S> {
        let mut sum = f64x8::splat(rows.truth.simd, 0.0);
        for column in 0..rows.width {
            let (score, is_true) = rows.column(column);
            sum += self.cell(score, is_true);
        }
        sum
    }
}

/// The mean of the squared distance from the probabilities to the one-hot truth. In [0, 2], or [0, 1] if halved.
#[derive(Debug, Clone, Default)]
pub struct BrierScoreLoss {
    /// The class that one column is for. By default 1 among {0, 1} or {-1, 1}, else the greater number.
    pub pos_label: Option<Label>,
    /// All classes; needed if there are several columns and the truth lacks some.
    pub labels: Option<Vec<Label>>,
    /// Whether to halve the loss. By default, for two classes only.
    pub scale_by_half: Option<bool>,
}

impl BrierScoreLoss {
    fn losses(&self, data: &ClassScores<'_>, extent: Extent) -> Result<ClassLosses> {
        Pass { loss: Squared, columns: columns(&self.labels, &self.pos_label), weigh_classes: false }
            .run_on_any_truth(data, extent)
    }

    fn score(&self, losses: &ClassLosses) -> Result<f64> {
        let mean = Weights::mean_or_sum(losses.total(columns(&self.labels, &self.pos_label))?, true)?;
        Ok(if self.scale_by_half.unwrap_or(losses.width <= 2) { mean / 2.0 } else { mean })
    }
}

/// `1 - Brier score / Brier score of the class frequencies`. At most 1.
///
/// A constant target scores 1 if predicted with certainty and else 0. A single sample gives NaN and a warning.
#[derive(Debug, Clone, Default)]
pub struct D2BrierScore {
    /// As for [`BrierScoreLoss`].
    pub pos_label: Option<Label>,
    /// As for [`BrierScoreLoss`].
    pub labels: Option<Vec<Label>>,
}

impl D2BrierScore {
    fn losses(&self, data: &ClassScores<'_>, extent: Extent) -> Result<ClassLosses> {
        let pass =
            Pass { loss: Squared, columns: columns(&self.labels, &self.pos_label), weigh_classes: true };
        pass.run_on_any_truth(data, extent)
    }

    fn score(&self, losses: &ClassLosses) -> Result<f64> {
        losses.explained(columns(&self.labels, &self.pos_label), 0.0, |own, others| {
            own * others / (own + others)
        })
    }
}

from_class_losses!(BrierScoreLoss: ClassLosses, D2BrierScore: ClassLosses);
