//! First and second moments of the truth and the residual, about a row of the data.
//!
//! A constant then has exactly no variance, and an offset costs no digits.

use serde::{Deserialize, Serialize};

use super::Targets;
use super::fold::{Formula, Sums, fold};
use super::outputs::Outputs;
use crate::input::Weights;
use crate::numeric::real::Real;
use crate::numeric::wide::Wide;
use crate::runtime::error::Result;
use crate::statistics::summary::Summary;

/// What R2 and explained variance keep of their rows: a few numbers for each output.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Moments(pub(super) Outputs<Sums<4>>);

/// Whether residuals are measured from zero or from their own mean.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Residuals {
    Raw,
    Centred,
}

impl Formula<4> for Residuals {
    const ANCHORED: bool = true;

    #[inline(always)]
    fn terms<R: Real>(&self, truth: R, predicted: R) -> [R; 4] {
        let residual = truth - predicted;
        [truth, truth * truth, residual, residual * residual]
    }

    fn anchor(&self, [truth, predicted]: [f64; 2]) -> [f64; 2] {
        [truth, if *self == Self::Raw { truth } else { predicted }]
    }

    /// Moves both to an anchor between theirs. Unlike merging means, this needs no division by a
    /// total weight, which negative weights can make zero.
    fn merge(sums: &mut Sums<4>, other: &Sums<4>) {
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
        *sums = moved(sums, anchor);
        sums.add(&moved(other, anchor));
    }
}

fn moved(sums: &Sums<4>, anchor: [f64; 2]) -> Sums<4> {
    let [truth_step, predicted_step] = [0, 1].map(|side| Wide::from(sums.anchor[side]) - anchor[side]);
    let shift = |first: Wide, second: Wide, step: Wide| {
        let shifted = first + sums.weight * step;
        (shifted, second + step * (first + shifted))
    };
    let truth = shift(sums.terms[0], sums.terms[1], truth_step);
    let residual = shift(sums.terms[2], sums.terms[3], truth_step - predicted_step);
    Sums { weight: sums.weight, anchor, terms: [truth.0, truth.1, residual.0, residual.1] }
}

impl Summary for Moments {
    const KIND: &str = "moments";

    fn merge(&mut self, other: Self) -> Result<()> {
        self.0.merge(other.0, |ours, theirs| Residuals::merge(ours, &theirs))
    }

    fn is_consistent(&self) -> bool {
        self.0.is_consistent()
    }
}

impl Moments {
    pub(super) fn of(data: &Targets<'_>, residuals: Residuals) -> Result<Self> {
        Ok(Self(Outputs { each: fold(&residuals, data)?, rows: data.truth.rows() }))
    }

    /// Each output's weighted sums of squares: of the residuals, and of the truth about its mean.
    pub(super) fn squares(
        &self,
        residuals: Residuals,
    ) -> Result<impl ExactSizeIterator<Item = (Wide, Wide)> + Clone> {
        let outputs = self.0.seen()?;
        outputs.iter().try_for_each(|sums| Weights::check_total(sums.weight))?;
        Ok(outputs.iter().map(move |sums| {
            let [truth, truth_squared, residual, residual_squared] = sums.terms;
            let centred = |first: Wide, second: Wide| second - first * first / sums.weight;
            let unexplained = if residuals == Residuals::Raw {
                residual_squared
            } else {
                centred(residual, residual_squared)
            };
            (unexplained, centred(truth, truth_squared))
        }))
    }
}
