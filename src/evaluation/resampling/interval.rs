//! Which method gives a value its confidence interval and p-value, and when none does.

use statrs::distribution::{ContinuousCDF, Normal};

use super::influence::Influence;
use super::percentiles::Percentiles;
use super::proportions::{Trials, row_effect};
use super::sample::Sample;
use crate::metrics::score::{Bounds, Proportion};

/// With fewer units, no interval can be trusted.
pub const LEAST_UNITS: usize = 10;
/// The share of resamples that may lack a value. It admits an AUC from about five rows of the rarer class.
const MOST_UNDEFINED: f64 = 0.01;
/// How far the replicates' mean may lie from the value, in standard errors, beyond its own noise.
const MOST_BIAS: f64 = 0.5;
/// Figures that agree to this share of a score differ only by rounding.
const ROUNDING: f64 = 1e-12;

/// Why a value has no interval.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its variant means")]
pub enum NoInterval {
    #[error("no resample can exceed a maximum")]
    Extreme,
    #[error("a total depends on the number of rows")]
    Total,
    #[error("resampling biases it")]
    Biased,
    #[error("there are too few rows or units to resample")]
    FewUnits,
    #[error("there are too few resamples for this confidence")]
    FewResamples,
    #[error("too many resamples have no value")]
    FewValues,
    #[error("nearly all resamples give the same value")]
    NoSpread,
}

/// One model's score on some rows.
#[derive(Debug, Clone, Copy)]
pub struct ModelScore<'a> {
    pub value: f64,
    pub proportion: Option<&'a Proportion>,
}

/// A score, or its difference from a baseline's.
#[derive(Debug, Clone, Copy)]
pub struct Estimate<'a> {
    pub score: ModelScore<'a>,
    pub baseline: Option<ModelScore<'a>>,
    pub bounds: Bounds,
}

impl Estimate<'_> {
    pub fn value(&self) -> f64 {
        self.score.value - self.baseline.map_or(0.0, |baseline| baseline.value)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    pub standard_error: f64,
    /// Of a difference: two-sided, against a true value of zero.
    pub p_value: f64,
}

/// `replicates` comes in the order of the draws, with NaN where a resample has no value, and is used up.
pub fn interval(
    estimate: &Estimate<'_>,
    sample: &Sample<'_>,
    replicates: &mut Vec<f64>,
    confidence: f64,
) -> Result<Interval, NoInterval> {
    let (&Estimate { score, baseline, bounds }, value) = (estimate, estimate.value());
    let drawn = replicates.len() as f64;
    if sample.units < LEAST_UNITS {
        return Err(NoInterval::FewUnits);
    }
    if (drawn + 1.0) * (1.0 - confidence) < 2.0 {
        return Err(NoInterval::FewResamples);
    }
    let noise = ROUNDING * value.abs().max(baseline.map_or(0.0, |baseline| baseline.value.abs()));
    let (spread, z) =
        (Spread::of(replicates, value, noise), Normal::standard().inverse_cdf(0.5 + confidence / 2.0));
    let Spread { count, standard_error, .. } = spread;
    let is_biased = (spread.mean - value).abs() > (MOST_BIAS + 3.0 / count.sqrt()) * standard_error;
    // Bias means that resamples often miss a class. The data may then miss one too, which a score interval ignores.
    let is_trusted = |proportion: &&Proportion| !(is_biased && matches!(proportion, Proportion::Mean { .. }));
    if let Some(proportion) = score.proportion.filter(is_trusted).filter(|_| baseline.is_none())
        && let Some([low, high]) = (Trials { sample, standard_error, z }).ends(value, proportion)
    {
        let standard_error = if standard_error > 0.0 { standard_error } else { (high - low) / (2.0 * z) };
        return Ok(Interval {
            low: low.min(value),
            high: high.max(value),
            standard_error,
            p_value: f64::NAN,
        });
    }
    if drawn - count > MOST_UNDEFINED * drawn {
        return Err(NoInterval::FewValues);
    }
    if standard_error == 0.0 {
        return Err(NoInterval::NoSpread);
    }
    if is_biased {
        return Err(NoInterval::Biased);
    }
    let ([low, high], p_value) = match baseline {
        None if bounds.is_root => {
            // In units of the value, so that no square overflows or vanishes.
            replicates.iter_mut().for_each(|root| *root = (*root / value).powi(2));
            let squares = Spread::of(replicates, 1.0, ROUNDING);
            let ends =
                percentiles(replicates, 1.0, ROUNDING, &squares, sample).of_score(z, [0.0, f64::INFINITY]);
            (ends.map(|square| value * square.sqrt()), f64::NAN)
        }
        None => {
            let range = [bounds.least, bounds.most];
            (percentiles(replicates, value, noise, &spread, sample).of_score(z, range), f64::NAN)
        }
        Some(baseline) => {
            let [own, theirs] = [score, baseline].map(|score| row_effect(score.proportion, sample.rows));
            let range = [bounds.least - bounds.most, bounds.most - bounds.least];
            percentiles(replicates, value, noise, &spread, sample).of_difference(z, range, own.min(theirs))
        }
    };
    if high - low > noise {
        Ok(Interval { low, high, standard_error, p_value })
    } else {
        Err(NoInterval::NoSpread)
    }
}

fn percentiles<'a>(
    replicates: &'a mut Vec<f64>,
    value: f64,
    noise: f64,
    &Spread { mean, standard_error, .. }: &Spread,
    sample: &Sample<'_>,
) -> Percentiles<'a> {
    let influence = Influence::of(replicates.iter().map(|each| (each - mean) / standard_error), sample.pools);
    replicates.retain(|replicate| replicate.is_finite());
    Percentiles { replicates, value, noise, standard_error, influence, units: sample.units }
}

/// The moments of the replicates that have a value.
#[derive(Clone, Copy)]
struct Spread {
    count: f64,
    /// The value itself, and a standard error of zero, if they vary by rounding alone.
    mean: f64,
    standard_error: f64,
}

impl Spread {
    fn of(replicates: &[f64], value: f64, noise: f64) -> Self {
        let gaps = replicates.iter().filter(|each| each.is_finite()).map(|each| each - value);
        let (count, scale) =
            gaps.clone().fold((0.0, 0.0), |(count, most), gap| (count + 1.0, gap.abs().max(most)));
        // Scaled, so that no square overflows or vanishes.
        let gaps = gaps.map(|gap| gap / scale);
        let bias = gaps.clone().sum::<f64>() / count;
        let standard_error =
            scale * (gaps.map(|gap| (gap - bias).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
        if standard_error > noise {
            Self { count, mean: value + scale * bias, standard_error }
        } else {
            Self { count, mean: value, standard_error: 0.0 }
        }
    }
}
