//! A confidence interval and a p-value from a value's replicates.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::metrics::score::Proportion;

/// With fewer units, no interval can be trusted.
pub const LEAST_UNITS: usize = 10;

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
    #[error("too many resamples have no value")]
    FewValues,
    #[error("all resamples give the same value")]
    NoSpread,
}

/// A value, and the data that it is of.
#[derive(Debug, Clone, Copy)]
pub struct Estimate {
    pub value: f64,
    pub rows: usize,
    /// The units that are drawn: the rows, or the distinct keys of `resample_by`.
    pub units: usize,
    /// Whether each row is a unit, and has no weight.
    pub rows_are_alike: bool,
    pub proportion: Option<Proportion>,
}

#[derive(Debug, Clone, Copy)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    pub standard_error: f64,
    /// Two-sided, against a true value of zero.
    pub p_value: f64,
}

/// The normal quantile that is as far out as Student's t on so many units, in units of the bootstrap's spread.
fn expanded_quantile(confidence: f64, units: usize) -> f64 {
    let units = units as f64;
    StudentsT::new(0.0, 1.0, units - 1.0).expect("several units").inverse_cdf(0.5 + confidence / 2.0)
        * (units / (units - 1.0)).sqrt()
}

/// Wilson's interval, if a proportion has too few successes or failures for its replicates to show its error.
fn wilson(estimate: &Estimate, standard_error: f64, confidence: f64) -> Option<Interval> {
    let Proportion { share, error_cost } = estimate.proportion?;
    let rate = error_cost * estimate.value / (1.0 - estimate.value + error_cost * estimate.value);
    let mut trials = share * estimate.rows as f64;
    if !(trials > 0.0 && (0.0..=1.0).contains(&rate)) || trials * rate.min(1.0 - rate) >= 10.0 {
        return None;
    }
    if !estimate.rows_are_alike {
        let effective = if standard_error > 0.0 {
            rate * (1.0 - rate) / standard_error.powi(2)
        } else {
            estimate.units as f64
        };
        trials = trials.min(effective);
    }
    let z = Normal::standard().inverse_cdf(0.5 + confidence / 2.0);
    let (centre, reach) = (
        rate + z * z / (2.0 * trials),
        z * (rate * (1.0 - rate) / trials + (z / (2.0 * trials)).powi(2)).sqrt(),
    );
    let [low, high] = [centre - reach, centre + reach]
        .map(|end| (end / (1.0 + z * z / trials)).clamp(0.0, 1.0))
        .map(|rate| rate / (rate + error_cost * (1.0 - rate)));
    let standard_error = if standard_error > 0.0 { standard_error } else { (high - low) / (2.0 * z) };
    Some(Interval {
        low: low.min(estimate.value),
        high: high.max(estimate.value),
        standard_error,
        p_value: f64::NAN,
    })
}

/// `replicates` is NaN where a resample has no value, and is left in no order.
pub fn interval(
    estimate: &Estimate,
    replicates: &mut Vec<f64>,
    confidence: f64,
) -> Result<Interval, NoInterval> {
    if estimate.units < LEAST_UNITS {
        return Err(NoInterval::FewUnits);
    }
    let drawn = replicates.len();
    replicates.retain(|replicate| replicate.is_finite());
    let count = replicates.len() as f64;
    let mean =
        replicates.iter().map(|replicate| replicate - estimate.value).sum::<f64>() / count + estimate.value;
    let standard_error =
        (replicates.iter().map(|replicate| (replicate - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
    if let Some(interval) = wilson(estimate, standard_error, confidence) {
        return Ok(interval);
    }
    if count < (0.95 * drawn as f64).max(2.0) {
        return Err(NoInterval::FewValues);
    }
    replicates.sort_unstable_by(f64::total_cmp);
    let z = expanded_quantile(confidence, estimate.units);
    let [low, high] = [-z, z].map(|z| {
        let place = ((count + 1.0) * Normal::standard().cdf(z) - 1.0).clamp(0.0, count - 1.0);
        let (below, above) = (replicates[place as usize], replicates[place.ceil() as usize]);
        below + (above - below) * place.fract()
    });
    if high - low <= 1e-12 * estimate.value.abs() {
        return Err(NoInterval::NoSpread);
    }
    let below = (replicates.partition_point(|&value| value < 0.0)
        + replicates.partition_point(|&value| value <= 0.0)) as f64
        / 2.0;
    let units = estimate.units as f64;
    let z =
        Normal::standard().inverse_cdf((below + 0.5) / (count + 1.0)).abs() * ((units - 1.0) / units).sqrt();
    let p_value = 2.0 * StudentsT::new(0.0, 1.0, units - 1.0).expect("several units").sf(z);
    Ok(Interval { low, high, standard_error, p_value })
}
