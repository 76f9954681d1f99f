//! First and second moments of the truth and the residual, about a row of the data.
//!
//! A constant then has exactly no variance, and an offset costs no digits.

use std::ops::{Add, Mul, Sub};

use serde::{Deserialize, Serialize};

use super::fold::{TermSums, Terms, fold};
use super::outputs::Outputs;
use crate::input::Targets;
use crate::input::Weights;
use crate::numeric::real::Real;
use crate::numeric::wide::Wide;
use crate::runtime::error::Result;
use crate::statistics::{Statistic, Sums};

/// What R2 and explained variance keep of their rows: a few numbers for each output.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Moments(pub(crate) Outputs<TermSums<4>>);

/// Whether residuals are measured from zero or from their own mean.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Residuals {
    Raw,
    Centred,
}

impl Terms<4> for Residuals {
    const ANCHORED: bool = true;

    #[inline(always)]
    fn terms<R: Real>(&self, truth: R, predicted: R) -> [R; 4] {
        let residual = truth - predicted;
        [truth, truth * truth, residual, residual * residual]
    }

    #[inline(always)]
    fn anchor<T: Copy>(&self, [truth, predicted]: [T; 2]) -> [T; 2] {
        [truth, if *self == Self::Raw { truth } else { predicted }]
    }

    /// Moves both to an anchor between theirs. Unlike merging means, this needs no division by a
    /// total weight, which negative weights can make zero.
    #[inline]
    fn merge(sums: &mut TermSums<4>, other: &TermSums<4>) {
        if sums.weight.is_zero() && sums.terms.iter().all(|term| term.is_zero()) {
            *sums = *other;
            return;
        }
        let (ours, theirs) = (sums.weight.abs(), other.weight.abs());
        let share = if theirs.is_zero() { 0.0 } else { (theirs / (ours + theirs)).value() };
        let (from, to, share) = if share <= 0.5 {
            (sums.anchor, other.anchor, share)
        } else {
            (other.anchor, sums.anchor, 1.0 - share)
        };
        let anchor = [0, 1].map(|side| from[side] + (to[side] * share - from[side] * share));
        let terms = match (moved_plainly(sums, anchor), moved_plainly(other, anchor)) {
            (Some(ours), Some(theirs)) => std::array::from_fn(|at| Wide::from(ours[at] + theirs[at])),
            _ => {
                let [ours, theirs] = [&*sums, other].map(|sums| {
                    moved(
                        sums.weight,
                        sums.terms,
                        [0, 1].map(|side| Wide::from(sums.anchor[side]) - anchor[side]),
                    )
                });
                std::array::from_fn(|at| ours[at] + theirs[at])
            }
        };
        *sums = TermSums { weight: sums.weight + other.weight, anchor, terms };
    }
}

/// The terms about an anchor that is `steps` below their own.
#[inline(always)]
fn moved<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>>(
    weight: T,
    terms: [T; 4],
    steps: [T; 2],
) -> [T; 4] {
    let shift = |first: T, second: T, step: T| {
        let shifted = first + weight * step;
        (shifted, second + step * (first + shifted))
    };
    let (truth, residual) =
        (shift(terms[0], terms[1], steps[0]), shift(terms[2], terms[3], steps[0] - steps[1]));
    [truth.0, truth.1, residual.0, residual.1]
}

/// [`moved`] in float64, which is several times quicker, if nothing can leave its range.
#[inline(always)]
fn moved_plainly(sums: &TermSums<4>, anchor: [f64; 2]) -> Option<[f64; 4]> {
    let [a, b, c, d] = sums.terms;
    let terms = [a.moderate()?, b.moderate()?, c.moderate()?, d.moderate()?];
    let [truth, predicted] = [sums.anchor[0] - anchor[0], sums.anchor[1] - anchor[1]];
    let steps = [Wide::unchecked(truth).moderate()?, Wide::unchecked(predicted).moderate()?];
    Some(moved(sums.weight.moderate()?, terms, steps))
}

impl Sums for Moments {
    const KIND: &str = "moments";

    fn admit(&mut self, other: &Self) -> Result<()> {
        self.0.admit(&other.0)
    }

    fn absorb(&mut self, others: &mut Vec<Self>) -> Result<()> {
        others.drain(..).for_each(|other| self.0.add(other.0, Residuals::merge));
        Ok(())
    }

    fn size(&self) -> usize {
        self.0.size()
    }

    fn is_consistent(&self) -> bool {
        self.0.is_consistent()
    }
}

impl Statistic for Residuals {
    type Data<'a> = Targets<'a>;
    type Sums = Moments;

    fn sum(&self, data: &Targets<'_>) -> Result<Moments> {
        Ok(Moments(Outputs { each: fold(self, data)?, rows: data.truth.rows() }))
    }
}

impl Moments {
    pub(crate) fn outputs(&self) -> usize {
        if self.0.rows == 0 { 0 } else { self.0.each.len() }
    }

    /// Each output's weighted sums of squares: of the residuals, and of the truth about its mean.
    pub(crate) fn squares(
        &self,
        residuals: Residuals,
    ) -> Result<impl ExactSizeIterator<Item = (Wide, Wide)> + Clone> {
        let outputs = self.0.seen()?;
        outputs.iter().try_for_each(|sums| Weights::check_total(sums.weight))?;
        Ok(outputs.iter().map(move |sums| residuals.squares(sums.terms, sums.weight)))
    }
}

impl Residuals {
    /// One output's [`Moments::squares`].
    #[inline(always)]
    pub(crate) fn squares<R: Real>(self, terms: [R; 4], weight: R) -> (R, R) {
        let [truth, truth_squared, residual, residual_squared] = terms;
        let unexplained =
            if self == Self::Raw { residual_squared } else { centred(residual, residual_squared, weight) };
        (unexplained, centred(truth, truth_squared, weight))
    }
}

#[inline(always)]
fn centred<R: Real>(first: R, second: R, weight: R) -> R {
    second - first * first / weight
}
