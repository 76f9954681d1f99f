//! Intervals from the percentiles of replicates, widened by Student's t (Hesterberg, 2015).

use statrs::distribution::{ContinuousCDF, Normal};

use super::influence::Influence;
use super::student::Student;

// Satterthwaite's approximation has 1/2 for both. These were chosen by simulation.
/// A score misses when its sample lacks the tail, and then the sample's kurtosis is too small as well.
const KURTOSIS_COST_OF_SCORE: f64 = 1.0;
/// Between equally good models, an outlier raises the spread along with the difference, which is a guard itself.
const KURTOSIS_COST_OF_DIFFERENCE: f64 = 0.4;
/// The acceleration has a pole, so it may only double a deviate.
const LEAST_DIVISOR: f64 = 0.5;

pub struct Percentiles<'a> {
    /// All finite, in any order.
    pub replicates: &'a mut [f64],
    pub value: f64,
    /// Figures this close differ only by rounding.
    pub noise: f64,
    pub standard_error: f64,
    pub influence: Influence,
    pub units: usize,
}

impl Percentiles<'_> {
    /// The BCa interval (Efron, 1987). Only the end on the side of the long tail may pass the last replicate.
    pub fn of_score(mut self, z: f64, range: [f64; 2]) -> [f64; 2] {
        let Self { value, noise, influence, .. } = self;
        let reach = Student::new(self.units, KURTOSIS_COST_OF_SCORE * influence.kurtosis).widened(z);
        // Ties count half, also those that rounding breaks.
        let halves = |&each: &f64| usize::from(each < value - noise) + usize::from(each <= value + noise);
        let below = self.replicates.iter().map(halves).sum::<usize>() as f64 / 2.0;
        let (median_bias, acceleration) = (self.deviate(below + 0.5), influence.skewness / 6.0);
        let [low, high] = [median_bias - reach, median_bias + reach].map(|z| {
            let level = median_bias + z / (1.0 - acceleration * z).max(LEAST_DIVISOR);
            let quantile = self.quantile(level);
            within(quantile + if acceleration * z > 0.0 { self.tail(level) } else { 0.0 }, range, quantile)
        });
        [low.min(value), high.max(value)]
    }

    /// The ends and the p-value, which is one minus the confidence at which an end is zero.
    ///
    /// Between equally good models skewness is noise, and BCa would raise the false positives. So the test is
    /// the percentiles', with ties at zero counted half. `row_effect` is the least that an unseen unit could add.
    pub fn of_difference(mut self, z: f64, range: [f64; 2], row_effect: f64) -> ([f64; 2], f64) {
        let Self { value, noise, standard_error, influence, .. } = self;
        // Models that tie in a resample must do so exactly, whatever the order of their sums.
        self.replicates.iter_mut().for_each(|gap| *gap = if gap.abs() <= noise { 0.0 } else { *gap });
        let student = Student::new(self.units, KURTOSIS_COST_OF_DIFFERENCE * influence.kurtosis);
        let (reach, zero) = (student.widened(z), self.deviate_of_zero());
        let unit = influence.kurtosis.sqrt().max(row_effect / standard_error);
        let ends = [-1.0, 1.0].map(|side: f64| {
            let quantile = self.quantile(side * reach);
            let end = if quantile == 0.0 {
                standard_error * (side * reach - zero)
            } else {
                quantile + self.tail(side * reach)
            };
            if side * end <= 0.0 {
                return end;
            }
            // A difference beyond those from zero to the value needs units that the sample lacks, and each
            // adds its square to the variance. The end is a root of that quadratic, like a score interval's.
            let [distance, to_zero] =
                [side * (end - value), (-side * value).max(0.0)].map(|gap| gap / standard_error);
            let growth = reach * reach * unit / 2.0;
            let distance =
                growth + (growth * growth + distance * distance - 2.0 * growth * to_zero).max(0.0).sqrt();
            within(value + side * distance * standard_error, range, quantile)
        });
        let p_value = 2.0 * Normal::standard().sf(student.narrowed(zero.abs()));
        (ends, p_value.clamp(1.0 / (self.count() + 1.0), 1.0))
    }

    fn count(&self) -> f64 {
        self.replicates.len() as f64
    }

    /// The normal deviate of a rank, counted from one.
    fn deviate(&self, rank: f64) -> f64 {
        Normal::standard().inverse_cdf(rank / (self.count() + 1.0))
    }

    /// The replicate at the level of the normal deviate `z`, or the last one on that side.
    fn quantile(&mut self, z: f64) -> f64 {
        let place = ((self.count() + 1.0) * Normal::standard().cdf(z) - 1.0).clamp(0.0, self.count() - 1.0);
        let (_, &mut below, rest) = self.replicates.select_nth_unstable_by(place as usize, f64::total_cmp);
        below + (rest.iter().copied().reduce(f64::min).unwrap_or(below) - below) * place.fract()
    }

    /// How far a normal tail goes on from the last replicate to the level of `z`.
    fn tail(&self, z: f64) -> f64 {
        let last = self.deviate(self.count());
        self.standard_error * (z - z.clamp(-last, last))
    }

    /// The normal deviate at which the replicates reach zero, extended beyond the outermost one.
    fn deviate_of_zero(&self) -> f64 {
        let (mut negative, mut tied, mut below, mut above) = (0.0, 0.0, f64::NEG_INFINITY, f64::INFINITY);
        for &gap in &*self.replicates {
            (negative, tied) = (negative + f64::from(gap < 0.0), tied + f64::from(gap == 0.0));
            (below, above) = if gap < 0.0 { (below.max(gap), above) } else { (below, above.min(gap)) };
        }
        if tied > 0.0 {
            self.deviate(negative + (tied + 1.0) / 2.0)
        } else if negative == 0.0 {
            self.deviate(1.0) - above / self.standard_error
        } else if negative == self.count() {
            self.deviate(negative) - below / self.standard_error
        } else {
            self.deviate(negative + below / (below - above))
        }
    }
}

/// Keeps an end in the metric's range, unless a replicate has left it, as negative weights allow.
fn within(end: f64, [least, most]: [f64; 2], replicate: f64) -> f64 {
    end.max(least.min(replicate)).min(most.max(replicate))
}
