//! One validating pass that averages a score of each row.

use fearless_simd::{f64x8, mask64x8, prelude::*};
use serde::{Deserialize, Serialize};

use super::ranks::Ranks;
use crate::input::{BLOCK_VALUES, Matrix, Values, Weights};
use crate::metrics::score::warn_if_nan;
use crate::numeric::simd::{LANES, all_within, all_zero_or_one, first_lanes, load, vectorised};
use crate::numeric::sums::WeightedSum;
use crate::numeric::{check_room, grown};
use crate::runtime::checkpoint;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result, same_size};
use crate::statistics::summary::Summary;

/// The relevance and the score of each item: one row a query or sample, one column an item or label.
#[derive(Debug, Clone, Copy)]
pub struct Rankings<'a> {
    pub(crate) relevance: Matrix<'a>,
    pub(crate) scores: Values<'a>,
    pub(crate) weights: Weights<'a>,
}

impl<'a> Rankings<'a> {
    /// Rows of equal weight.
    pub fn new(y_true: impl Into<Matrix<'a>>, y_score: impl Into<Values<'a>>) -> Self {
        Self { relevance: y_true.into(), scores: y_score.into(), weights: Weights(None) }
    }

    /// Gives each row a weight.
    pub fn weighted(self, sample_weight: impl Into<Values<'a>>) -> Self {
        Self { weights: Weights(Some(sample_weight.into())), ..self }
    }
}

/// What relevance a metric takes.
pub enum Relevance {
    Any,
    NonNegative,
    ZeroOrOne,
}

impl Relevance {
    fn check(&self, block: &[f64], whole: &Matrix<'_>) -> Result<()> {
        match self {
            Self::Any if !vectorised!(_ => all_within(block, f64::MIN, f64::MAX)) => {
                whole.check_domain("y_true", "finite", |_| true)
            }
            Self::NonNegative if !vectorised!(_ => all_within(block, 0.0, f64::MAX)) => {
                whole.check_domain("y_true", "non-negative", |value| value >= 0.0)
            }
            Self::ZeroOrOne if !vectorised!(_ => all_zero_or_one(block)) => whole.check_indicator("y_true"),
            _ => Ok(()),
        }
    }
}

pub trait RowScore: Sync {
    const RELEVANCE: Relevance;
    const LEAST_ITEMS: usize = 2;

    fn of<S: Simd>(&self, simd: S, row: Row<'_>, ranks: &mut Ranks) -> Result<f64>;
}

/// Both slices start with the row and run on, so that whole vectors can be loaded.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub relevance: &'a [f64],
    pub scores: &'a [f64],
    pub items: usize,
}

impl Row<'_> {
    /// Eight scores from `first`, which of them are in the row, and which of those are relevant.
    #[inline(always)]
    fn vector<S: Simd>(&self, simd: S, first: usize) -> (f64x8<S>, mask64x8<S>, mask64x8<S>) {
        let inside = first_lanes(simd, self.items - first);
        (
            load(simd, &self.scores[first..]),
            inside,
            inside & load(simd, &self.relevance[first..]).simd_ne(0.0),
        )
    }

    /// The greatest `sign * score` of a relevant item; minus infinity if there is none.
    #[inline(always)]
    pub fn best_relevant<S: Simd>(&self, simd: S, sign: f64) -> f64 {
        let mut best = f64x8::splat(simd, f64::NEG_INFINITY);
        for first in (0..self.items).step_by(LANES) {
            let (scores, _, relevant) = self.vector(simd, first);
            best = relevant.select(best.max(scores * sign), best);
        }
        best.reduce_max()
    }

    /// How many items score above `level`, how many at it, and how many of the latter are relevant.
    #[inline(always)]
    pub fn around<S: Simd>(&self, simd: S, level: f64) -> [f64; 3] {
        let mut counts = [0; 3];
        for first in (0..self.items).step_by(LANES) {
            let (scores, inside, relevant) = self.vector(simd, first);
            let masks = [
                inside & scores.simd_gt(level),
                inside & scores.simd_eq(level),
                relevant & scores.simd_eq(level),
            ];
            for kind in 0..3 {
                counts[kind] += i64::from(masks[kind].to_bitmask().count_ones());
            }
        }
        counts.map(|count| count as f64)
    }
}

/// The weighted sum of the rows' scores.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct RowMean(Option<WeightedSum>);

impl Summary for RowMean {
    const KIND: &str = "a mean over rows";

    fn merge(&mut self, other: Self) -> Result<()> {
        if let Some(theirs) = other.0 {
            self.0.get_or_insert_default().add(theirs);
        }
        Ok(())
    }
}

impl RowMean {
    pub(super) fn of<R: RowScore>(data: &Rankings<'_>, scorer: &R) -> Result<Self> {
        let (rows, items) = data.relevance.shape();
        same_size("rows", ("y_score", data.scores.rows()), ("y_true", rows))?;
        data.weights.check_rows(("y_true", rows))?;
        if rows == 0 {
            return Ok(Self(None));
        }
        data.scores.check_matrix("y_score")?;
        same_size("columns", ("y_score", data.scores.columns()), ("y_true", items))?;
        if items < R::LEAST_ITEMS {
            return Err(Error::input("y_true", "must have at least 2 columns to rank"));
        }
        check_room(items, size_of::<[f64; 6]>())?;
        let sum = |rows| {
            let (mut total, mut ranks) = (WeightedSum::default(), Ranks::default());
            let [mut relevance, mut scores, mut weights, mut values] = Default::default();
            for rows in pieces(rows, (2 * BLOCK_VALUES).div_ceil(items)) {
                let (relevance, scores) = (
                    data.relevance.lend_rows(rows.clone(), &mut relevance),
                    data.scores.lend_rows(rows.clone(), &mut scores),
                );
                R::RELEVANCE.check(relevance, &data.relevance)?;
                if !vectorised!(_ => all_within(scores, f64::MIN, f64::MAX)) {
                    data.scores.check_finite("y_score")?;
                }
                let values = grown(&mut values, rows.len());
                vectorised!(simd => {
                    for (first, value) in (0..).step_by(items).zip(values.iter_mut()) {
                        *value = scorer.of(simd, Row { relevance: &relevance[first..], scores: &scores[first..], items }, &mut ranks)?;
                    }
                    if items > BLOCK_VALUES { checkpoint() } else { Ok(()) }
                })?;
                total.add(WeightedSum::of(values, data.weights.lend(rows, &mut weights)));
            }
            Ok(total)
        };
        let total = reduce(rows, task_rows(rows, 4 * items, 1), sum, WeightedSum::add)?;
        if !total.weight.value().is_finite() {
            data.weights.check_finite()?;
        }
        Ok(Self(Some(total)))
    }

    pub(super) fn value(&self) -> Result<f64> {
        let mean = Weights::mean_or_sum(self.0.ok_or(Error::Empty { argument: "y_true" })?, true)?;
        warn_if_nan(mean, "gains of both signs are too large for a float64");
        Ok(mean)
    }
}
