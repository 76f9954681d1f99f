//! One validating pass that averages a score of each row.

use std::fmt::Debug;
use std::ops::Range;

use fearless_simd::{f64x8, mask64x8, prelude::*};
use serde::{Deserialize, Serialize};

use super::ranks::Ranks;
use crate::input::{ArgumentNames, BLOCK_VALUES, ExactOrder, Indicator, Rankings};
use crate::numeric::simd::{LANES, all_within, first_lanes, load, vectorised};
use crate::numeric::sums::WeightedSum;
use crate::numeric::{check_room, grown};
use crate::runtime::checkpoint;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result, same_size};
use crate::statistics::{Statistic, Sums};

/// What relevance a metric takes.
pub enum Relevance {
    Any,
    NonNegative,
    ZeroOrOne,
}

impl Relevance {
    /// Checks the relevance of some rows, and gives it as the metric reads it.
    fn lend<'b>(
        &self,
        truth: &'b Indicator<'_>,
        rows: Range<usize>,
        scratch: &'b mut [Vec<f64>; 2],
    ) -> Result<&'b [f64]> {
        let (least, domain) = match self {
            Self::ZeroOrOne => return truth.lend_rows(rows, scratch),
            Self::NonNegative => (0.0, "non-negative"),
            Self::Any => (f64::MIN, "finite"),
        };
        let block = truth.matrix.lend_rows(rows, &mut scratch[0]);
        if !vectorised!(_ => all_within(block, least, f64::MAX)) {
            truth.matrix.check_domain("y_true", domain, |value| value >= least)?;
        }
        Ok(block)
    }
}

pub trait RowScore: Debug + Clone + PartialEq + Send + Sync + 'static {
    const RELEVANCE: Relevance;
    const LEAST_ITEMS: usize = 2;
    /// What is worked out once for all rows of a length.
    type Prepared: Default + Sync;

    fn prepare(&self, _items: usize) -> Result<Self::Prepared> {
        Ok(Default::default())
    }

    fn of<S: Simd>(prepared: &Self::Prepared, simd: S, row: Row<'_>, ranks: &mut Ranks) -> Result<f64>;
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
pub struct RowMean(pub(crate) Option<WeightedSum>);

impl Sums for RowMean {
    const KIND: &str = "a mean over rows";

    fn absorb(&mut self, others: &mut Vec<Self>) -> Result<()> {
        others
            .drain(..)
            .filter_map(|other| other.0)
            .for_each(|theirs| self.0.get_or_insert_default().add(theirs));
        Ok(())
    }
}

/// The statistic of a mean score of rankings.
#[derive(Debug, Clone, PartialEq)]
pub struct RowScores<R>(pub R);

/// Gets some consecutive rows, their scores and their weights.
pub type Visit<'a> = &'a mut dyn FnMut(Range<usize>, &[f64], Option<&[f64]>) -> Result<()>;

impl<R: RowScore> RowScores<R> {
    /// Checks a batch that has rows, and gives `call` a function that scores any range of them.
    pub fn with_scorer<T>(
        &self,
        data: &Rankings<'_>,
        call: impl FnOnce(&(dyn Fn(Range<usize>, Visit<'_>) -> Result<()> + Sync)) -> Result<T>,
    ) -> Result<T> {
        let items = data.relevance.shape().1;
        data.scores.check_matrix("y_score")?;
        same_size("columns", ("y_score", data.scores.columns()), ("y_true", items))?;
        if items < R::LEAST_ITEMS {
            return Err(Error::input("y_true", "must have at least 2 columns to rank"));
        }
        check_room(items, size_of::<[f64; 6]>())?;
        let (prepared, order) = (self.0.prepare(items)?, ExactOrder::of(&data.scores, "y_score")?);
        let (truth, all_scores) =
            (Indicator::new(data.relevance, "y_true"), order.as_ref().map_or(data.scores, ExactOrder::ranks));
        call(&|rows, visit| {
            let (mut ranks, mut relevance, [mut scores, mut weights, mut values]) =
                (Ranks::default(), Default::default(), Default::default());
            for rows in pieces(rows, (2 * BLOCK_VALUES).div_ceil(items)) {
                let relevance = R::RELEVANCE.lend(&truth, rows.clone(), &mut relevance)?;
                let scores = all_scores.lend_rows(rows.clone(), &mut scores);
                if !vectorised!(_ => all_within(scores, f64::MIN, f64::MAX)) {
                    data.scores.check_finite("y_score")?;
                }
                let values = grown(&mut values, rows.len());
                vectorised!(simd => {
                    for (first, value) in (0..).step_by(items).zip(values.iter_mut()) {
                        let row = Row { relevance: &relevance[first..], scores: &scores[first..], items };
                        *value = R::of(&prepared, simd, row, &mut ranks)?;
                    }
                    if items > BLOCK_VALUES { checkpoint() } else { Ok(()) }
                })?;
                visit(rows.clone(), values, data.weights.lend(rows, &mut weights))?;
            }
            Ok(())
        })
    }
}

impl<R: RowScore> Statistic for RowScores<R> {
    type Data<'a> = Rankings<'a>;
    type Sums = RowMean;

    fn sum(&self, data: &Rankings<'_>) -> Result<RowMean> {
        let (rows, items) = data.relevance.shape();
        same_size("rows", ("y_score", data.scores.rows()), ("y_true", rows))?;
        data.weights.check_rows(("y_true", rows))?;
        if rows == 0 {
            return Ok(RowMean(None));
        }
        let total = self.with_scorer(data, |score| {
            let sum = |rows| {
                let mut total = WeightedSum::default();
                score(rows, &mut |_, values, weights| {
                    total.add(WeightedSum::of(values, weights));
                    Ok(())
                })?;
                Ok(total)
            };
            reduce(rows, task_rows(rows, 4 * items, 1), sum, WeightedSum::add)
        })?;
        if !total.weight.value().is_finite() {
            data.weights.check_finite()?;
        }
        Ok(RowMean(Some(total)))
    }

    fn arguments(&self) -> ArgumentNames {
        ["y_true", "y_score"]
    }
}
