//! Counts the rows whose true class is among those of highest score.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::columns::Columns;
use super::pass::{ClassLoss, RowLanes, RowLoss};
use super::sums::ClassLosses;
use crate::input::{ArgumentNames, ClassScores, Label};
use crate::numeric::real::Real;
use crate::runtime::error::Result;
use crate::statistics::{Statistic, Sums};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hit {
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
    fn multiclass<S: Simd>(&self, rows: RowLanes<'_, S>) -> f64x8<S> {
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

/// The hits if the scores are margins and, where that differs, if they are probabilities.
pub type Hits = [ClassLosses; 2];

#[derive(Debug, Clone, PartialEq)]
pub struct TopK {
    pub k: usize,
    pub columns: Columns,
}

impl TopK {
    /// The statistic of one half of [`Hits`].
    pub fn half(&self, are_probabilities: bool) -> ClassLoss<Hit> {
        let loss = Hit { k: self.k, threshold: if are_probabilities { 0.5 } else { 0.0 } };
        ClassLoss { loss, columns: self.columns.clone(), weigh_classes: false }
    }

    /// Runs `call` on scores whose order is exact. A single column is compared with a threshold, and stays as it is.
    pub fn in_exact_order<T>(
        data: &ClassScores<'_>,
        call: impl FnOnce(&ClassScores<'_>) -> Result<T>,
    ) -> Result<T> {
        if data.scores.columns() == 1 { call(data) } else { data.in_exact_order(|data, _| call(data)) }
    }

    fn hits(
        &self,
        data: &ClassScores<'_>,
        sum: fn(&ClassLoss<Hit>, &ClassScores<'_>) -> Result<ClassLosses>,
    ) -> Result<Hits> {
        let of_margins = Self::in_exact_order(data, |data| sum(&self.half(false), data))?;
        let may_differ = of_margins.width == 1 && self.k == 1 && !of_margins.has_margins;
        Ok([of_margins, if may_differ { sum(&self.half(true), data)? } else { ClassLosses::default() }])
    }
}

impl Statistic for TopK {
    type Data<'a> = ClassScores<'a>;
    type Sums = Hits;

    fn sum(&self, data: &ClassScores<'_>) -> Result<Hits> {
        self.hits(data, |half, data| half.sum(data))
    }

    fn sum_all(&self, data: &ClassScores<'_>) -> Result<Hits> {
        self.hits(data, |half, data| half.sum_all(data))
    }

    fn arguments(&self) -> ArgumentNames {
        ["y_true", self.columns.name]
    }
}

impl Sums for Hits {
    const KIND: &str = "top-k hits";

    fn admit(&mut self, other: &Self) -> Result<()> {
        // The second half has seen some of the first's rows, so it fits if the first does.
        self[0].admit(&other[0])
    }

    fn absorb(&mut self, others: &mut Vec<Self>) -> Result<()> {
        let (mut first, mut second) =
            others.iter().map(|[first, second]| (first.clone(), second.clone())).unzip();
        let mut merged = self.clone();
        merged[0].absorb(&mut first).and(merged[1].absorb(&mut second))?;
        *self = merged;
        others.clear();
        Ok(())
    }

    fn size(&self) -> usize {
        self[0].size() + self[1].size()
    }

    fn visit_labels(&mut self, visit: &mut dyn FnMut(&mut Label)) {
        self.iter_mut().for_each(|half| half.visit_labels(visit));
    }

    fn is_consistent(&self) -> bool {
        let [all, some] = self;
        self.iter().all(ClassLosses::is_consistent)
            && [0, all.width].contains(&some.width)
            && some.labels.iter().all(|label| all.labels.binary_search(label).is_ok())
    }
}
