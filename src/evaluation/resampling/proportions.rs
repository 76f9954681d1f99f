//! Score intervals for proportions with few successes or failures, whose replicates do not show their error.
//!
//! Each holds the values that Pearson's chi-square does not reject at the likeliest rates that give them:
//! Wilson's interval for one rate, Koopman's for a ratio, and the like for a mean.

use super::sample::Sample;
use super::student::Student;
use crate::metrics::score::{Proportion, Rate};

/// With this many successes and failures of every rate, the replicates serve.
const LEAST_EVENTS: f64 = 10.0;

/// What turns shares of the rows into numbers of independent trials.
pub struct Trials<'a> {
    pub sample: &'a Sample<'a>,
    /// Of the replicates.
    pub standard_error: f64,
    pub z: f64,
}

/// An observed rate, and its independent trials.
type Binomial = (f64, f64);

impl Trials<'_> {
    /// `None` if the events are many, or the rates are none.
    pub fn ends(&self, value: f64, proportion: &Proportion) -> Option<[f64; 2]> {
        let critical = self.z * self.z;
        match *proportion {
            Proportion::One { share, error_cost } => {
                let divisor = 1.0 - value + error_cost * value;
                let rate = Rate { value: error_cost * value / divisor, share };
                let binomials = self.binomials(&[rate], |_| divisor.powi(2) / error_cost)?;
                let ends =
                    ends_of_sum(&binomials, critical).map(|shift| (rate.value + shift).clamp(0.0, 1.0));
                Some(ends.map(|rate| rate / (rate + error_cost * (1.0 - rate))))
            }
            Proportion::Mean { ref rates, slope } => {
                let ends = ends_of_sum(&self.binomials(rates, |_| slope)?, critical);
                Some(ends.map(|shift| (value + slope * shift).min(1.0)))
            }
            Proportion::Ratio(rates @ [_, below]) => {
                let binomials = self.binomials(&rates, |at| [1.0, value][at] / below.value)?;
                (below.value > 0.0).then(|| ends_of_ratio([binomials[0], binomials[1]], critical))
            }
        }
    }

    /// `slope` is how fast the score moves with the rate at a place.
    fn binomials(&self, rates: &[Rate], slope: impl Fn(usize) -> f64) -> Option<Vec<Binomial>> {
        let &Sample { rows, units, rows_are_alike, .. } = self.sample;
        let counted = rates.iter().map(|rate| (rate.value, rate.share * rows as f64));
        let are_rates = counted.clone().all(|(rate, trials)| trials > 0.0 && (0.0..=1.0).contains(&rate));
        // Rounded, since the counts come back from a quotient.
        let has_few = |(rate, trials): Binomial| (trials * rate.min(1.0 - rate)).round() < LEAST_EVENTS;
        if !are_rates || !counted.clone().any(has_few) {
            return None;
        }
        // Clusters and weights count for as many trials as would give the replicates' spread, and for fewer
        // as that is uncertain (Korn and Graubard, 1998).
        let term = |(at, (rate, trials)): (usize, Binomial)| slope(at).powi(2) * rate * (1.0 - rate) / trials;
        let spread = self.standard_error * Student::new(units, 0.0).widened(self.z) / self.z;
        let efficiency = counted.clone().enumerate().map(term).sum::<f64>() / spread.powi(2);
        let effective = |trials: f64| match rows_are_alike {
            true => trials,
            false if efficiency > 0.0 && spread > 0.0 => trials * efficiency.min(1.0),
            false => trials.min(units as f64),
        };
        Some(counted.map(|(rate, trials)| (rate, effective(trials))).collect())
    }
}

/// How far one row of its rarest class moves a score of several rates, even if no resample shows that.
pub fn row_effect(proportion: Option<&Proportion>, rows: usize) -> f64 {
    let of_all_rows = match proportion {
        Some(Proportion::Mean { rates, slope }) => {
            rates.iter().map(|rate| slope / rate.share).fold(0.0, f64::max)
        }
        Some(Proportion::Ratio([above, below])) if below.value > 0.0 => (above.share * below.value).recip(),
        _ => 0.0,
    };
    of_all_rows / rows as f64
}

/// The positive number at which `is_beyond` turns true, if it is within about 1e12 times `scale` either way.
fn threshold(scale: f64, is_beyond: impl Fn(f64) -> bool) -> f64 {
    let (odds, mut chance, mut step) = (|chance: f64| scale * chance / (1.0 - chance), 0.5, 0.25);
    while step > f64::EPSILON {
        chance += if is_beyond(odds(chance)) { -step } else { step };
        step /= 2.0;
    }
    odds(chance)
}

/// How far the sum of the rates may fall and rise.
fn ends_of_sum(binomials: &[Binomial], critical: f64) -> [f64; 2] {
    let fall = |side: fn(f64) -> f64| {
        if let [(rate, trials)] = *binomials {
            let (rate, half) = (side(rate), critical / (2.0 * trials));
            let lowest = rate * rate / (rate + half + (half * (half + 2.0 * rate * (1.0 - rate))).sqrt());
            return rate - lowest;
        }
        // Under a Lagrange multiplier each likeliest rate is a root of a quadratic, and the chi-square is
        // the multiplier times the fall of their sum.
        let fall_under = |multiplier: f64| {
            let of_one = |&(rate, trials): &Binomial| {
                let (rate, pull) = (side(rate), multiplier / trials);
                rate - 2.0 * rate / (1.0 + pull + ((1.0 - pull).powi(2) + 4.0 * pull * (1.0 - rate)).sqrt())
            };
            binomials.iter().map(of_one).sum::<f64>()
        };
        fall_under(threshold(critical, |multiplier| multiplier * fall_under(multiplier) > critical))
    };
    [-fall(|rate| rate), fall(|rate| 1.0 - rate)]
}

fn ends_of_ratio(binomials: [Binomial; 2], critical: f64) -> [f64; 2] {
    let [(above, above_trials), (below, below_trials)] = binomials;
    let (value, events) = (above / below, [above * above_trials, below * below_trials]);
    let is_rejected = |ratio: f64| {
        let (linear, all) =
            (ratio * (above_trials + events[1]) + events[0] + below_trials, events[0] + events[1]);
        let discriminant = linear * linear - 4.0 * (above_trials + below_trials) * ratio * all;
        let likeliest = 2.0 * all / (linear + discriminant.max(0.0).sqrt());
        let term = |((rate, trials), fit): (Binomial, f64)| {
            trials * (rate - fit).powi(2) / (fit * (1.0 - fit)).max(f64::EPSILON)
        };
        binomials.into_iter().zip([ratio * likeliest, likeliest]).map(term).sum::<f64>() > critical
    };
    [
        value / (1.0 + threshold(1.0, |excess| is_rejected(value / (1.0 + excess)))),
        value + threshold(below.recip(), |excess| is_rejected(value + excess)),
    ]
}
