//! Counts the rows whose true class is among those of highest score.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::columns::Columns;
use super::pass::ClassLoss;
use super::row_loss::{RowLanes, RowLoss};
use super::sums::ClassLosses;
use crate::input::{ArgumentNames, ClassScores, Label};
use crate::numeric::real::Real;
use crate::numeric::simd::LANES;
use crate::numeric::sort::key;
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

    /// The score and the column in the last place that counts. Of tied columns the later comes first.
    #[inline(always)]
    fn outline<S: Simd>(&self, rows: RowLanes<'_, S>) -> [f64x8<S>; 2] {
        let (mut last, mut row) = ([rows.truth.constant(f64::INFINITY); 2], Vec::with_capacity(rows.width));
        for lane in 0..if self.k > 0 { LANES } else { 0 } {
            row.clear();
            row.extend((0..rows.width).map(|column| (!key(rows.score(lane, column) + 0.0), !column)));
            let column = !row.select_nth_unstable(self.k.min(rows.width) - 1).1.1;
            (last[0][lane], last[1][lane]) = (rows.score(lane, column), column as f64);
        }
        last
    }

    #[inline(always)]
    fn of_column<S: Simd>(&self, [score, last]: [f64x8<S>; 2], own: f64x8<S>, column: f64x8<S>) -> f64x8<S> {
        (own.simd_gt(score) | (own.simd_eq(score) & column.simd_ge(last)))
            .select(own.constant(1.0), own.constant(0.0))
    }

    /// Counting the columns that are ahead of one is quicker than selecting.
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
        sum: impl Fn(&ClassLoss<Hit>, &ClassScores<'_>) -> Result<ClassLosses>,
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
        self.sum_after(&[], data)
    }

    fn sum_after(&self, known: &[Label], data: &ClassScores<'_>) -> Result<Hits> {
        self.hits(data, |half, data| half.sum_after(known, data))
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
        while let Some([first, second]) = others.last() {
            // The second half has at most two classes, so a copy is the cheap way to change both or neither.
            let mut merged = self[1].clone();
            merged.add(second).and_then(|()| self[0].add(first))?;
            self[1] = merged;
            others.pop();
        }
        Ok(())
    }

    fn size(&self) -> usize {
        self[0].size() + self[1].size()
    }

    fn known_classes(&self) -> &[Label] {
        self[0].known_classes()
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
