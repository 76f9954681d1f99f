//! Tweedie deviances, without the cancellation of their textbook form.
//!
//! With `q = 2 - power` and `L = ln(y / p)`, the deviance is `2 p^q g(L)`, where
//! `g(L) = ((e^(qL) - 1) / q - (e^L - 1)) / (q - 1) = sum over j >= 2 of (1 + q + ... + q^(j-2)) L^j / j!`.

use serde::{Deserialize, Serialize};

use super::fold::{TermSums, Terms};
use super::losses::{Loss, LossSums};
use super::moments::{Moments, Residuals};
use super::outputs::Outputs;
use crate::input::{Targets, Weights};
use crate::numeric::real::Real;
use crate::numeric::wide::Wide;
use crate::runtime::error::{Error, Result};
use crate::statistics::{Statistic, Sums};

pub const GENERAL: u8 = 0;
pub const POISSON: u8 = 1;
pub const GAMMA: u8 = 2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Deviance<const FORM: u8> {
    q: f64,
    /// `g(L) / L^2` near a perfect fit, and the `|L|` below which that is exact to 1e-14.
    series: [f64; 4],
    near: f64,
}

impl<const FORM: u8> Deviance<FORM> {
    pub fn new(power: f64) -> Self {
        let q = 2.0 - power;
        let series =
            [1.0 / 2.0, (1.0 + q) / 6.0, (1.0 + q + q * q) / 24.0, (1.0 + q) * (1.0 + q * q) / 120.0];
        Self { q, series, near: 1e-3 / q.abs().max(1.0) }
    }

    /// `gap` is `truth - predicted`, which the caller may know better than those two do.
    #[inline(always)]
    fn between<R: Real>(&self, truth: R, predicted: R, gap: R) -> R {
        let (q, zero, undefined) = (self.q, truth.constant(0.0), truth.constant(f64::NAN));
        let (log, near) = (truth.ln_ratio(predicted, gap), truth.constant(self.near));
        let series = log * log * log.polynomial(&self.series);
        let (for_positive, for_zero_or_less) = match FORM {
            POISSON => (log.magnitude().if_below(near, predicted * series, truth * log - gap), predicted),
            GAMMA => (log.magnitude().if_below(near, series, gap / predicted - log), undefined),
            _ => {
                let (ratio, excess) = (truth / predicted, gap / predicted);
                // Two equal forms; each divides by what the other cannot.
                let far = if q < 0.5 {
                    ((log * q).exponential().1 * q.recip() - excess) * (q - 1.0).recip()
                } else {
                    (ratio * (log * (q - 1.0)).exponential().1 * (q - 1.0).recip() - excess) * q.recip()
                };
                let scale = (predicted.ln() * q).exponential().0;
                let at_zero =
                    if q > 0.0 { scale * (ratio * (1.0 - q).recip() + q.recip()) } else { undefined };
                (scale * log.magnitude().if_below(near, series, far), at_zero)
            }
        };
        let for_zero_or_less = if FORM == GENERAL && q > 2.0 {
            for_zero_or_less
        } else {
            truth.if_below(zero, undefined, for_zero_or_less + truth)
        };
        zero.if_below(predicted, zero.if_below(truth, for_positive, for_zero_or_less) * 2.0, undefined)
    }
}

impl<const FORM: u8> Loss for Deviance<FORM> {
    #[inline(always)]
    fn of<R: Real>(&self, truth: R, predicted: R) -> R {
        self.between(truth, predicted, truth - predicted)
    }

    fn check_domain(&self, data: &Targets<'_>) -> Result<()> {
        if self.q <= 0.0 {
            data.truth.check_domain("y_true", "positive for a power of 2 or more", |value| value > 0.0)?;
        } else if self.q <= 1.0 {
            data.truth
                .check_domain("y_true", "non-negative for a power of 1 or more", |value| value >= 0.0)?;
        }
        data.predicted.check_domain("y_pred", "positive for a power other than 0", |value| value > 0.0)
    }
}

/// A loss against one constant prediction.
#[derive(Debug, Clone, PartialEq)]
struct Against<L>(L, f64);

impl<L: Loss> Loss for Against<L> {
    #[inline(always)]
    fn of<R: Real>(&self, truth: R, _: R) -> R {
        self.0.of(truth, truth.constant(self.1))
    }
}

/// Evaluates `$body` with the loss of a valid `$power`.
macro_rules! with_deviance {
    ($power:expr, $loss:ident => $body:expr) => {{
        use $crate::statistics::regression::deviance::{Deviance, GAMMA, GENERAL, POISSON};
        match $power {
            0.0 => {
                let $loss = $crate::statistics::regression::losses::Squared;
                $body
            }
            1.0 => {
                let $loss = Deviance::<POISSON>::new(1.0);
                $body
            }
            2.0 => {
                let $loss = Deviance::<GAMMA>::new(2.0);
                $body
            }
            power => {
                let $loss = Deviance::<GENERAL>::new(power);
                $body
            }
        }
    }};
}
pub(crate) use with_deviance;

/// The statistic of the mean deviance at a valid power.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TotalDeviance(pub f64);

impl Statistic for TotalDeviance {
    type Data<'a> = Targets<'a>;
    type Sums = LossSums;

    fn sum(&self, data: &Targets<'_>) -> Result<LossSums> {
        data.truth.check_one_column("y_true")?;
        with_deviance!(self.0, loss => LossSums::of(&loss, data))
    }
}

/// The deviance of the predictions, and that of the truth from its own mean.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct DevianceSums {
    power: f64,
    model: LossSums,
    moments: Moments,
    null: Wide,
}

/// A mean as its anchor and the rest.
fn mean(sums: &TermSums<4>) -> (f64, Wide) {
    (sums.anchor[0], sums.terms[0] / sums.weight)
}

/// The best constant prediction; a mean that is not positive can only be approached.
fn constant(power: f64, (anchor, rest): (f64, Wide)) -> f64 {
    if power == 0.0 { (rest + anchor).value() } else { (rest + anchor).value().max(f64::MIN_POSITIVE) }
}

/// What a group's deviance gains when measured from `centre` rather than from its own mean.
fn displacement(power: f64, group: &TermSums<4>, centre: (f64, Wide)) -> Wide {
    let (own, predicted) = (mean(group), Wide::from(constant(power, centre)));
    let (truth, gap) = (own.1 + own.0, (Wide::from(own.0) - centre.0) + (own.1 - centre.1));
    group.weight
        * match power {
            _ if group.weight.is_zero() || gap.is_zero() => Wide::ZERO,
            0.0 => gap * gap,
            1.0 => Deviance::<POISSON>::new(power).between(truth.at_least(0.0), predicted, gap),
            2.0 => Deviance::<GAMMA>::new(power).between(truth, predicted, gap),
            _ => Deviance::<GENERAL>::new(power).between(
                if power > 0.0 { truth.at_least(0.0) } else { truth },
                predicted,
                gap,
            ),
        }
}

impl DevianceSums {
    /// From the totals of the predictions' deviance, the truth's offset from its anchor, and its deviance from that.
    pub fn about_constant(power: f64, rows: usize, totals: &TermSums<3>) -> Self {
        let TermSums { weight, anchor, terms: [model, offset, about_anchor] } = *totals;
        let moments = TermSums { weight, anchor, terms: [offset, Wide::ZERO, Wide::ZERO, Wide::ZERO] };
        let null = about_anchor - displacement(power, &moments, (anchor[0], Wide::ZERO));
        Self {
            power,
            model: LossSums(Outputs {
                rows,
                each: [TermSums { weight, anchor: [0.0; 2], terms: [model] }].into_iter().collect(),
            }),
            moments: Moments(Outputs { rows, each: [moments].into_iter().collect() }),
            // Equal values have none, although the anchor may be another value.
            null: if (null / about_anchor).value().abs() < 1e-13 { Wide::ZERO } else { null },
        }
    }

    /// The null deviance of both together.
    fn null_with(&self, other: &Self) -> Result<Wide> {
        let (Some(ours), Some(theirs)) = (self.moments.0.each.first(), other.moments.0.each.first()) else {
            return Ok(self.null + other.null);
        };
        let mut both = *ours;
        Residuals::merge(&mut both, theirs);
        let gains = [ours, theirs].map(|group| displacement(other.power, group, mean(&both)));
        let null = self.null + other.null + gains[0] + gains[1];
        // By more than rounding, which can take a mean of nearly zero just below it.
        let is_negative = |(anchor, rest): (f64, Wide)| rest + anchor < Wide::from(-1e-9 * anchor);
        if null.value().is_nan()
            || (other.power > 0.0 && [ours, theirs].map(mean).into_iter().any(is_negative))
        {
            return Err(Error::input(
                Weights::NAME,
                "is so negative that some of the batches have no valid mean",
            ));
        }
        Ok(null)
    }

    /// The rows, the mean deviance of the predictions, and that of the mean.
    pub(crate) fn means(&self) -> Result<(usize, Wide, Wide)> {
        Ok((self.model.0.rows, self.model.means()?.sum(), self.null / self.model.0.each[0].weight))
    }
}

impl Sums for DevianceSums {
    const KIND: &str = "deviance sums";

    fn admit(&mut self, other: &Self) -> Result<()> {
        self.null_with(other).map(drop)
    }

    fn absorb(&mut self, others: &mut Vec<Self>) -> Result<()> {
        for other in others.drain(..).filter(|other| other.model.0.rows > 0) {
            (self.null, self.power) = (self.null_with(&other)?, other.power);
            self.model.0.add(other.model.0, TermSums::add);
            self.moments.0.add(other.moments.0, Residuals::merge);
        }
        Ok(())
    }

    fn is_consistent(&self) -> bool {
        self.model.0.rows == self.moments.0.rows
            && self.model.0.each.len() == self.moments.0.each.len()
            && self.model.is_consistent()
            && self.model.0.each.len() <= 1
    }
}

/// The statistic of the share of deviance explained, at a valid power.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ExplainedDeviance(pub f64);

impl Statistic for ExplainedDeviance {
    type Data<'a> = Targets<'a>;
    type Sums = DevianceSums;

    fn sum(&self, data: &Targets<'_>) -> Result<DevianceSums> {
        let (power, model) = (self.0, TotalDeviance(self.0).sum(data)?);
        let (moments, mut null) = (Residuals::Raw.sum(data)?, Wide::ZERO);
        let sums = &moments.0.each[0];
        if !(sums.terms[0].is_zero() && sums.terms[1].is_zero()) {
            Weights::check_total(sums.weight)?;
            let (centre, truth) = (constant(power, mean(sums)), Targets { predicted: data.truth, ..*data });
            let about_centre = with_deviance!(power, loss => LossSums::of(&Against(loss, centre), &truth))?;
            // The centre differs from a mean that it can reach by rounding alone.
            let rounding = if centre == f64::MIN_POSITIVE {
                Wide::ZERO
            } else {
                displacement(power, sums, (centre, Wide::ZERO))
            };
            null = about_centre.0.each[0].terms[0] - rounding;
        }
        Ok(DevianceSums { power, model, moments, null })
    }
}
