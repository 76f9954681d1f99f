//! A confidence interval and a p-value from a value's replicates.
//!
//! A score gets the BCa interval (Efron, 1987), with the acceleration from the replicates' moments. A
//! difference gets the percentile interval: between equally good models its skewness is noise, and
//! correcting for it would raise the false positives. Both are widened by Student's t (Hesterberg, 2015).

use statrs::distribution::{ContinuousCDF, Normal};

use crate::metrics::score::Proportion;

/// With fewer units, no interval can be trusted.
pub const LEAST_UNITS: usize = 10;
/// The share of resamples that may lack a value. It admits an AUC from about five rows of the rarer class.
const MOST_UNDEFINED: f64 = 0.01;
/// How far the replicates' mean may lie from the value, in standard errors, beyond its own noise.
const MOST_BIAS: f64 = 0.5;
/// With fewer successes or failures, a proportion's replicates do not show its error.
const LEAST_EVENTS: f64 = 10.0;
/// Figures that agree to this share of a score differ only by rounding.
const ROUNDING: f64 = 1e-12;

// These were chosen by simulation.
/// What the replicates' squared skewness adds to the reciprocal of the degrees of freedom: skewed replicates
/// rest on a few units, so their spread is uncertain.
const SKEWNESS_COST_OF_SCORE: f64 = 0.5;
const SKEWNESS_COST_OF_DIFFERENCE: f64 = 0.3;
/// A sum that rests on one unit has the skewness 1 of its Poisson weight. More comes from a formula's curvature.
const MOST_SKEWNESS_OF_SCORE: f64 = 1.0;
const MOST_SKEWNESS_OF_DIFFERENCE: f64 = 0.6;
/// A root or a ratio adds six times its bias to the skewness. Only part is taken out, since the bias is noisy.
const SKEWNESS_PER_BIAS: f64 = 3.6;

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
    /// If the value is a difference, the score that was subtracted.
    pub baseline: Option<f64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    pub standard_error: f64,
    /// Of a difference: two-sided, against a true value of zero.
    pub p_value: f64,
}

/// `replicates` is NaN where a resample has no value, and is left in no order.
pub fn interval(
    estimate: &Estimate,
    replicates: &mut Vec<f64>,
    confidence: f64,
) -> Result<Interval, NoInterval> {
    let &Estimate { value, units, baseline, .. } = estimate;
    let drawn = replicates.len() as f64;
    if units < LEAST_UNITS {
        return Err(NoInterval::FewUnits);
    }
    if (drawn + 1.0) * (1.0 - confidence) < 2.0 {
        return Err(NoInterval::FewResamples);
    }
    replicates.retain(|replicate| replicate.is_finite());
    let noise = ROUNDING * value.abs().max(baseline.unwrap_or(0.0).abs());
    let (count, shape) = (replicates.len() as f64, Shape::of(replicates, value, noise));
    let z = Normal::standard().inverse_cdf(0.5 + confidence / 2.0);
    if let Some(interval) = wilson(estimate, shape.standard_error, z) {
        return Ok(interval);
    }
    if drawn - count > MOST_UNDEFINED * drawn {
        return Err(NoInterval::FewValues);
    }
    if shape.standard_error == 0.0 {
        return Err(NoInterval::NoSpread);
    }
    if shape.bias.abs() > MOST_BIAS + 3.0 / count.sqrt() {
        return Err(NoInterval::Biased);
    }
    let found = match baseline {
        None => of_score(estimate, replicates, &shape, z, noise),
        Some(_) => {
            // Models that tie in a resample must do so exactly, whatever the order of their sums.
            replicates.iter_mut().for_each(|gap| *gap = if gap.abs() <= noise { 0.0 } else { *gap });
            of_difference(units, replicates, &shape, z)
        }
    };
    if found.high - found.low > noise { Ok(found) } else { Err(NoInterval::NoSpread) }
}

/// The ends stay among the replicates, and so within the metric's range.
fn of_score(estimate: &Estimate, replicates: &mut [f64], shape: &Shape, z: f64, noise: f64) -> Interval {
    let skewness = (shape.skewness - SKEWNESS_PER_BIAS * shape.bias)
        .clamp(-MOST_SKEWNESS_OF_SCORE, MOST_SKEWNESS_OF_SCORE);
    let reach = Student::new(estimate.units, SKEWNESS_COST_OF_SCORE * skewness.powi(2)).widened(z);
    // Ties count half, also those that rounding breaks.
    let halves = |&replicate: &f64| {
        usize::from(replicate < estimate.value - noise) + usize::from(replicate <= estimate.value + noise)
    };
    let below = replicates.iter().map(halves).sum::<usize>() as f64 / 2.0;
    let median_bias = Normal::standard().inverse_cdf((below + 0.5) / (replicates.len() as f64 + 1.0));
    let acceleration = skewness / 6.0;
    let [low, high] = [median_bias - reach, median_bias + reach]
        .map(|z| quantile(replicates, median_bias + z / (1.0 - acceleration * z).max(f64::EPSILON)));
    let (low, high) = (low.min(estimate.value), high.max(estimate.value));
    Interval { low, high, standard_error: shape.standard_error, p_value: f64::NAN }
}

/// The p-value is one minus the confidence at which an end of the interval is zero. Beyond the last replicate
/// both follow a normal tail, or a few skewed replicates would keep the plainest difference from a small p-value.
fn of_difference(units: usize, replicates: &mut [f64], shape: &Shape, z: f64) -> Interval {
    let (normal, count, standard_error) = (Normal::standard(), replicates.len() as f64, shape.standard_error);
    let skewness = shape.skewness.abs().min(MOST_SKEWNESS_OF_DIFFERENCE);
    let student = Student::new(units, SKEWNESS_COST_OF_DIFFERENCE * skewness.powi(2));
    let (reach, last) = (student.widened(z), normal.inverse_cdf(count / (count + 1.0)));
    let [low, high] =
        [-reach, reach].map(|z| quantile(replicates, z) + standard_error * (z - z.clamp(-last, last)));
    let reach_to_zero = |sign: f64| {
        let (mut crossed, mut below, mut above) = (0.0, f64::NEG_INFINITY, f64::INFINITY);
        for gap in replicates.iter().map(|gap| sign * gap) {
            (crossed, below, above) = if gap > 0.0 {
                (crossed, below, above.min(gap))
            } else {
                (crossed + 1.0, below.max(gap), above)
            };
        }
        if crossed == 0.0 {
            return last + above / standard_error;
        }
        -normal.inverse_cdf((crossed + below / (below - above)) / (count + 1.0))
    };
    let z = student.narrowed(reach_to_zero(1.0).max(reach_to_zero(-1.0)).max(0.0));
    Interval { low, high, standard_error, p_value: (2.0 * normal.sf(z)).clamp(1.0 / (count + 1.0), 1.0) }
}

/// Wilson's interval, if a proportion has too few successes or failures.
fn wilson(estimate: &Estimate, standard_error: f64, z: f64) -> Option<Interval> {
    let (value, Proportion { share, error_cost }) = (estimate.value, estimate.proportion?);
    let divisor = 1.0 - value + error_cost * value;
    let (rate, mut trials) = (error_cost * value / divisor, share * estimate.rows as f64);
    // Rounded, since the counts come back from a quotient.
    if !(trials > 0.0 && (0.0..=1.0).contains(&rate))
        || (trials * rate.min(1.0 - rate)).round() >= LEAST_EVENTS
    {
        return None;
    }
    if !estimate.rows_are_alike {
        // As many independent trials as would give the replicates' spread.
        let variance = (standard_error * error_cost / divisor.powi(2)).powi(2);
        let effective = rate * (1.0 - rate) / variance;
        trials =
            trials.min(if effective > 0.0 && variance > 0.0 { effective } else { estimate.units as f64 });
    }
    let centre = rate + z * z / (2.0 * trials);
    let reach = z * (rate * (1.0 - rate) / trials + (z / (2.0 * trials)).powi(2)).sqrt();
    let [low, high] = [centre - reach, centre + reach]
        .map(|end| (end / (1.0 + z * z / trials)).clamp(0.0, 1.0))
        .map(|rate| rate / (rate + error_cost * (1.0 - rate)));
    let standard_error = if standard_error > 0.0 { standard_error } else { (high - low) / (2.0 * z) };
    Some(Interval { low: low.min(value), high: high.max(value), standard_error, p_value: f64::NAN })
}

/// The replicate at the level of the normal deviate `z`, or the last one on that side.
fn quantile(replicates: &mut [f64], z: f64) -> f64 {
    let count = replicates.len() as f64;
    let place = ((count + 1.0) * Normal::standard().cdf(z) - 1.0).clamp(0.0, count - 1.0);
    let (_, &mut below, rest) = replicates.select_nth_unstable_by(place as usize, f64::total_cmp);
    below + (rest.iter().copied().reduce(f64::min).unwrap_or(below) - below) * place.fract()
}

/// The moments of replicates; all zero if they do not vary.
#[derive(Default)]
struct Shape {
    standard_error: f64,
    /// The mean less the value, in standard errors.
    bias: f64,
    skewness: f64,
}

impl Shape {
    fn of(replicates: &[f64], value: f64, noise: f64) -> Self {
        // Scaled, so that no cube overflows or vanishes.
        let scale = replicates.iter().fold(0.0, |most: f64, replicate| most.max((replicate - value).abs()));
        let (count, gaps) =
            (replicates.len() as f64, replicates.iter().map(|replicate| (replicate - value) / scale));
        let mean = gaps.clone().sum::<f64>() / count;
        let (squares, cubes) = gaps
            .map(|gap| gap - mean)
            .fold((0.0, 0.0), |(squares, cubes), gap| (squares + gap * gap, cubes + gap * gap * gap));
        let spread = (squares / (count - 1.0)).sqrt();
        let shape = Self {
            standard_error: spread * scale,
            bias: mean / spread,
            skewness: cubes / count / spread.powi(3),
        };
        if shape.standard_error > noise { shape } else { Self::default() }
    }
}

/// From a normal deviate to Student's t of the same level, and back.
/// Wallace's (1959) approximation has a closed form both ways.
struct Student {
    freedom: f64,
}

impl Student {
    fn new(units: usize, skewness_cost: f64) -> Self {
        Self { freedom: ((units as f64 - 1.0).recip() + skewness_cost).recip() }
    }

    fn wallace(&self) -> f64 {
        (8.0 * self.freedom + 3.0) / (8.0 * self.freedom + 1.0)
    }

    fn widened(&self, z: f64) -> f64 {
        (self.freedom * libm::expm1((z * self.wallace()).powi(2) / self.freedom)).sqrt()
    }

    fn narrowed(&self, reach: f64) -> f64 {
        (self.freedom * libm::log1p(reach * reach / self.freedom)).sqrt() / self.wallace()
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::StudentsT;

    use super::*;

    #[test]
    fn widening_is_students_t_and_has_an_inverse() {
        for (units, level) in [(10, 0.975), (10, 0.995), (20, 0.75), (200, 0.975)] {
            let (student, z) = (Student::new(units, 0.0), Normal::standard().inverse_cdf(level));
            let exact = StudentsT::new(0.0, 1.0, units as f64 - 1.0).unwrap().inverse_cdf(level);
            assert!((student.widened(z) / exact - 1.0).abs() < 0.005);
            assert!((student.narrowed(student.widened(z)) - z).abs() < 1e-12);
        }
    }
}
