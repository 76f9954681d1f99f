//! Metrics of how the true class's score compares with the others.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::columns::{Columns, Single};
use super::sums::{ClassLosses, Extent, Pass, RowLoss, Rows};
use crate::input::{ClassScores, Label, Weights, check_sorted};
use crate::numeric::real::Real;
use crate::runtime::error::{Error, Result, Warning};
use crate::runtime::warn;

fn check_not_two_columns(data: &ClassScores<'_>) -> Result<()> {
    if data.scores.columns() == 2 {
        return Err(Error::input(
            data.name,
            "has two columns; two classes take one, the greater label's, and more classes one each",
        ));
    }
    Ok(())
}

/// Half the loss, since the gap between two floats need not be one.
struct HalfHinge;

impl RowLoss for HalfHinge {
    const PROBABILITIES: bool = false;

    #[inline(always)]
    fn binary<S: Simd>(&self, score: f64x8<S>, is_positive: mask64x8<S>) -> f64x8<S> {
        (is_positive.select(-score, score) * 0.5 + 0.5).max(0.0)
    }

    #[inline(always)]
    fn multiclass<S: Simd>(&self, rows: Rows<'_, S>) -> f64x8<S> {
        let mut rival = rows.truth.constant(f64::MIN);
        for column in 0..rows.width {
            let (score, is_true) = rows.column(column);
            rival = is_true.select(rival, rival.max(score));
        }
        ((rival * 0.5 - rows.own() * 0.5) + 0.5).max(0.0)
    }
}

/// The mean of `max(1 - margin, 0)`. With several columns, the margin is the true class's lead over the best other.
#[derive(Debug, Clone, Default)]
pub struct HingeLoss {
    /// All classes; needed if the truth lacks some.
    pub labels: Option<Vec<Label>>,
}

impl HingeLoss {
    fn columns(&self) -> Columns<'_> {
        Columns { labels: self.labels.as_deref(), name: "pred_decision", single: Single::GreaterIfAny }
    }

    fn losses(&self, data: &ClassScores<'_>, extent: Extent) -> Result<ClassLosses> {
        check_not_two_columns(data)?;
        Pass { loss: HalfHinge, columns: self.columns(), weigh_classes: false }.run(data, extent)
    }

    fn score(&self, losses: &ClassLosses) -> Result<f64> {
        Ok(2.0 * Weights::mean_or_sum(losses.total(self.columns())?, true)?)
    }
}

struct Hit {
    k: usize,
    /// Above this, a single score predicts the positive class.
    threshold: f64,
}

impl RowLoss for Hit {
    const PROBABILITIES: bool = false;

    #[inline(always)]
    fn binary<S: Simd>(&self, score: f64x8<S>, is_positive: mask64x8<S>) -> f64x8<S> {
        (score.simd_gt(self.threshold) ^ is_positive)
            .select(score.constant(f64::from(self.k > 1)), score.constant(1.0))
    }

    #[inline(always)]
    fn multiclass<S: Simd>(&self, rows: Rows<'_, S>) -> f64x8<S> {
        let (own, zero) = (rows.own(), rows.truth.constant(0.0));
        let mut ahead = zero;
        for column in 0..rows.width {
            let score = rows.column(column).0;
            ahead += (score.simd_gt(own) | (score.simd_eq(own) & rows.truth.simd_lt(column as f64)))
                .select(zero + 1.0, zero);
        }
        ahead.simd_lt(self.k as f64).select(zero + 1.0, zero)
    }
}

/// The share of samples whose class is among the `k` of highest score; of tied classes the later comes first.
///
/// A single column predicts the greater label above 0.5 if all scores lie in [0, 1], and else above 0.
#[derive(Debug, Clone)]
pub struct TopKAccuracyScore {
    /// At least 1. It warns unless it is below the number of classes.
    pub k: usize,
    /// If false, their number or total weight.
    pub normalize: bool,
    /// All classes, sorted; needed if the truth lacks some.
    pub labels: Option<Vec<Label>>,
}

impl TopKAccuracyScore {
    fn columns(&self) -> Columns<'_> {
        Columns { labels: self.labels.as_deref(), name: "y_score", single: Single::Greater }
    }

    /// The hits if the scores are margins and, where that differs, if they are probabilities.
    fn losses(&self, data: &ClassScores<'_>, extent: Extent) -> Result<[ClassLosses; 2]> {
        if self.k == 0 {
            return Err(Error::parameter("k", "at least 1", 0));
        }
        check_sorted(self.labels.as_deref())?;
        check_not_two_columns(data)?;
        let hits = |threshold| {
            Pass { loss: Hit { k: self.k, threshold }, columns: self.columns(), weigh_classes: false }
                .run(data, extent)
        };
        let of_margins = hits(0.0)?;
        let may_differ = of_margins.width == 1 && self.k == 1 && !of_margins.has_margins;
        Ok([of_margins, if may_differ { hits(0.5)? } else { ClassLosses::default() }])
    }

    fn score(&self, [of_margins, of_probabilities]: &[ClassLosses; 2]) -> Result<f64> {
        let hits = if of_probabilities.rows == of_margins.rows { of_probabilities } else { of_margins };
        let score = Weights::mean_or_sum(hits.total(self.columns())?, self.normalize)?;
        if self.k >= hits.width.max(2) {
            warn(Warning::Undefined(format!("k = {} covers every class, so every sample is a hit", self.k)));
        }
        Ok(score)
    }
}

impl crate::Summary for [ClassLosses; 2] {
    const KIND: &str = "top-k hits";

    fn merge(&mut self, [first, second]: Self) -> Result<()> {
        // The second has seen some of the first's rows, so it cannot fail once the first has not.
        self[0].merge(first)?;
        self[1].merge(second)
    }

    fn is_consistent(&self) -> bool {
        let [all, some] = self;
        self.iter().all(ClassLosses::is_consistent)
            && [0, all.width].contains(&some.width)
            && some.labels.iter().all(|label| all.labels.binary_search(label).is_ok())
    }
}

from_class_losses!(HingeLoss: ClassLosses, TopKAccuracyScore: [ClassLosses; 2]);
