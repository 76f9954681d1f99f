//! Sums of a loss. A loss is its formula and its domain; [`fold`] does the rest.

use std::fmt::Debug;

use serde::{Deserialize, Serialize};

use super::fold::{TermSums, Terms, fold};
use super::outputs::Outputs;
use crate::input::{Targets, Weights};
use crate::numeric::real::Real;
use crate::numeric::wide::Wide;
use crate::runtime::error::Result;
use crate::statistics::{Statistic, Sums};

pub trait Loss: Debug + Clone + PartialEq + Send + Sync + 'static {
    /// NaN outside the domain.
    fn of<R: Real>(&self, truth: R, predicted: R) -> R;

    /// Names the first value outside the domain.
    fn check_domain(&self, _: &Targets<'_>) -> Result<()> {
        Ok(())
    }
}

impl<L: Loss> Terms<1> for L {
    #[inline(always)]
    fn terms<R: Real>(&self, truth: R, predicted: R) -> [R; 1] {
        [self.of(truth, predicted)]
    }

    fn check_domain(&self, data: &Targets<'_>) -> Result<()> {
        Loss::check_domain(self, data)
    }
}

/// The weighted sum of a loss for each output.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LossSums(pub(crate) Outputs<TermSums<1>>);

impl Sums for LossSums {
    const KIND: &str = "loss sums";

    fn admit(&mut self, other: &Self) -> Result<()> {
        self.0.admit(&other.0)
    }

    fn absorb(&mut self, others: &mut Vec<Self>) -> Result<()> {
        others.drain(..).for_each(|other| self.0.add(other.0, TermSums::add));
        Ok(())
    }

    fn size(&self) -> usize {
        self.0.size()
    }

    fn is_consistent(&self) -> bool {
        self.0.is_consistent()
    }
}

impl LossSums {
    pub(crate) fn of(loss: &impl Loss, data: &Targets<'_>) -> Result<Self> {
        Ok(Self(Outputs { each: fold(loss, data)?, rows: data.truth.rows() }))
    }

    pub(crate) fn outputs(&self) -> usize {
        if self.0.rows == 0 { 0 } else { self.0.each.len() }
    }

    pub(crate) fn means(&self) -> Result<impl ExactSizeIterator<Item = Wide> + Clone> {
        let outputs = self.0.seen()?;
        outputs.iter().try_for_each(|sums| Weights::check_total(sums.weight))?;
        Ok(outputs.iter().map(|sums| sums.terms[0] / sums.weight))
    }
}

/// The statistic of a mean loss.
#[derive(Debug, Clone, PartialEq)]
pub struct TotalLoss<L>(pub L);

impl<L: Loss> Statistic for TotalLoss<L> {
    type Data<'a> = Targets<'a>;
    type Sums = LossSums;

    fn sum(&self, data: &Targets<'_>) -> Result<LossSums> {
        LossSums::of(&self.0, data)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Squared;

impl Loss for Squared {
    #[inline(always)]
    fn of<R: Real>(&self, truth: R, predicted: R) -> R {
        (truth - predicted) * (truth - predicted)
    }
}
