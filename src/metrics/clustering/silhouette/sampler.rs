//! Draws the rows whose exact values correct a prediction, until the error is small enough.
//!
//! The estimate is the mean of all predictions plus the mean of `exact - predicted`, which a stratified
//! sample estimates without bias however poor the prediction. Rows are stratified by their risk, so
//! that the few with large residuals are drawn more often and the standard error can be trusted.

use super::predictor::{PredictedValues, PredictionKind};
use super::random::Random;
use super::report::SilhouetteEstimate;
use super::sorted_rows::STRETCH;
use crate::numeric::{check_room, precise_sum, reserve, zeros};
use crate::runtime::checkpoint;
use crate::runtime::error::{Error, Result, same_size};

/// Residuals have heavy tails, and fewer rows than this understate their spread.
const FEWEST_ROWS: usize = 512;
const MOST_STRATA: usize = 12;
const FEWEST_IN_STRATUM: usize = 40;
/// A further round draws this much more than the spread so far asks for, so that it is likely the last.
const SURPLUS: f64 = 1.15;
/// Risks are binned by the leading bits of their floats, eight bins an octave.
const BIN_SHIFT: u32 = 20;

/// How much to sample.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Sampling {
    /// Until the standard error is at most this.
    Tolerance(f64),
    /// This many rows.
    Rows(usize),
}

impl Default for Sampling {
    fn default() -> Self {
        Self::Tolerance(1e-3)
    }
}

impl Sampling {
    /// The size of the first sample.
    pub(in super::super) fn first_rows(self, is_predicted: bool) -> Result<usize> {
        match self {
            Self::Rows(rows @ 2..) => Ok(rows),
            Self::Rows(rows) => Err(Error::parameter("sample_size", "at least 2", rows)),
            Self::Tolerance(tolerance) if tolerance > 0.0 && is_predicted => Ok(FEWEST_ROWS),
            // Only a sample can then find rare rows that are far off, and they matter once their share nears the tolerance.
            Self::Tolerance(tolerance) if tolerance > 0.0 => {
                Ok(((2.0 / tolerance) as usize).clamp(FEWEST_ROWS, 20_000))
            }
            Self::Tolerance(tolerance) => Err(Error::parameter("tolerance", "positive", tolerance)),
        }
    }
}

/// What a [`Sampler`] needs next.
#[derive(Debug, Clone, PartialEq)]
pub enum SamplerStep {
    /// The exact values of these rows, which increase, for [`Sampler::record`].
    Measure(Vec<u32>),
    /// The exact score, which costs less than the sample would.
    ScoreAll,
    /// Nothing: this is the estimate for each prediction.
    Done(Vec<SilhouetteEstimate>),
}

/// Its first `drawn` rows are a uniform sample of all of them.
#[derive(Default)]
struct Stratum {
    rows: Vec<u32>,
    drawn: usize,
}

/// One prediction, and its residuals so far in each stratum.
struct Correction {
    predicted: Vec<f64>,
    total: f64,
    scored_rows: f64,
    residuals: Vec<Vec<f64>>,
}

/// Corrects predictions for the same rows, such as those of several labelings, with one sample.
pub struct Sampler {
    sampling: Sampling,
    first_rows: usize,
    random: Random,
    strata: Vec<Stratum>,
    corrections: Vec<Correction>,
    /// The rows last asked for, and the stratum of each.
    pending: Vec<(u32, usize)>,
    is_exact: bool,
}

impl PredictedValues {
    /// For a distance without a predictor. `codes` give noise the number after the last cluster.
    ///
    /// # Errors
    /// If the rows do not fit in memory.
    pub fn absent(codes: &[u32], sizes: &[usize]) -> Result<Self> {
        check_room(codes.len(), 12)?;
        let size = |&code: &u32| sizes.get(code as usize);
        Ok(Self {
            values: codes.iter().map(|code| size(code).map_or(f64::NAN, |_| 0.0)).collect(),
            // The values of a small cluster may be unlike all others.
            risks: codes
                .iter()
                .map(|code| size(code).map_or(0.0, |&size| (size as f32).sqrt().recip()))
                .collect(),
            kind: PredictionKind::Absent,
        })
    }
}

impl Sampler {
    /// The same `seed` draws the same rows on any machine.
    ///
    /// # Errors
    /// No predictions, predictions of unequal length, a tolerance that is not positive, or fewer than 2 rows to draw.
    pub fn new(predictions: Vec<PredictedValues>, sampling: Sampling, seed: u64) -> Result<Self> {
        let rows = predictions.first().ok_or(Error::Empty { argument: "predictions" })?.values.len();
        let all_are = |kind| predictions.iter().all(|prediction| prediction.kind == kind);
        let (first_rows, is_exact) =
            (sampling.first_rows(all_are(PredictionKind::Approximate))?, all_are(PredictionKind::Exact));
        let strata = stratify(&predictions, rows, (first_rows / FEWEST_IN_STRATUM).clamp(1, MOST_STRATA))?;
        let correction = |prediction: PredictedValues| {
            let scored = prediction.values.iter().copied().filter(|value| !value.is_nan());
            let (total, scored_rows) = (precise_sum(scored.clone()), scored.count() as f64);
            checkpoint()?;
            Ok(Correction {
                total,
                scored_rows,
                predicted: prediction.values,
                residuals: vec![vec![]; strata.len()],
            })
        };
        let corrections = predictions.into_iter().map(correction).collect::<Result<_>>()?;
        Ok(Self {
            sampling,
            first_rows,
            random: Random(seed),
            strata,
            corrections,
            pending: vec![],
            is_exact,
        })
    }

    /// Call this until it asks for no more rows.
    ///
    /// # Errors
    /// If the rows last asked for were not recorded.
    pub fn step(&mut self) -> Result<SamplerStep> {
        if !self.pending.is_empty() {
            return Err(Error::input("the sampler", "still waits for the values of its last rows"));
        }
        let population: usize = self.strata.iter().map(|stratum| stratum.rows.len()).sum();
        let drawn: usize = self.strata.iter().map(|stratum| stratum.drawn).sum();
        let estimates: Vec<_> = self.corrections.iter().map(|correction| self.estimate(correction)).collect();
        let worst = estimates.iter().map(|estimate| estimate.standard_error).fold(0.0, f64::max);
        let wanted = match self.sampling {
            _ if drawn == 0 && !self.is_exact => self.first_rows,
            Sampling::Tolerance(tolerance) if worst > tolerance => {
                (drawn as f64 * (worst / tolerance).powi(2) * SURPLUS) as usize
            }
            _ => return Ok(SamplerStep::Done(estimates)),
        };
        // Scoring all rows measures each pair once, where a sample measures from both ends.
        if wanted >= if matches!(self.sampling, Sampling::Rows(_)) { population } else { population / 2 } {
            return Ok(SamplerStep::ScoreAll);
        }
        self.draw(wanted)?;
        Ok(SamplerStep::Measure(self.pending.iter().map(|&(row, _)| row).collect()))
    }

    /// Brings the sample to `wanted` rows, the same number from each stratum that has so many.
    fn draw(&mut self, mut wanted: usize) -> Result<()> {
        check_room(wanted * (4 + self.corrections.len()), 16)?;
        let mut smallest_first: Vec<usize> = (0..self.strata.len()).collect();
        smallest_first.sort_by_key(|&index| self.strata[index].rows.len());
        for (done, &index) in smallest_first.iter().enumerate() {
            let Stratum { rows, drawn } = &mut self.strata[index];
            while *drawn < rows.len().min(wanted / (smallest_first.len() - done)) {
                let chosen = *drawn + self.random.below(rows.len() - *drawn);
                rows.swap(*drawn, chosen);
                self.pending.push((rows[*drawn], index));
                *drawn += 1;
            }
            wanted = wanted.saturating_sub(*drawn);
        }
        self.pending.sort_unstable();
        Ok(())
    }

    /// Takes, for each prediction, the exact values of the rows last asked for. Those of noise are ignored.
    ///
    /// # Errors
    /// Another number of values.
    pub fn record(&mut self, values: &[Vec<f64>]) -> Result<()> {
        same_size("lists", ("values", values.len()), ("predictions", self.corrections.len()))?;
        values.iter().try_for_each(|values| {
            same_size("rows", ("values", values.len()), ("the sample", self.pending.len()))
        })?;
        for (correction, values) in self.corrections.iter_mut().zip(values) {
            for (&(row, stratum), value) in self.pending.iter().zip(values) {
                let predicted = correction.predicted[row as usize];
                correction.residuals[stratum].push(if predicted.is_nan() { 0.0 } else { value - predicted });
            }
        }
        self.pending.clear();
        Ok(())
    }

    fn estimate(&self, correction: &Correction) -> SilhouetteEstimate {
        let (mut total, mut variance) = (correction.total, 0.0);
        for (stratum, residuals) in
            self.strata.iter().zip(&correction.residuals).filter(|(stratum, _)| stratum.drawn > 0)
        {
            let (mean, rows) =
                (SilhouetteEstimate::of_sample(residuals, stratum.rows.len()), stratum.rows.len() as f64);
            total += rows * mean.estimate;
            variance += (rows * mean.standard_error).powi(2);
        }
        SilhouetteEstimate {
            estimate: total / correction.scored_rows,
            standard_error: variance.sqrt() / correction.scored_rows,
        }
    }
}

/// Cuts the rows that any prediction scores into up to `count` strata of like risk and equal weight.
fn stratify(predictions: &[PredictedValues], rows: usize, count: usize) -> Result<Vec<Stratum>> {
    const UNSCORED: u16 = u16::MAX;
    predictions
        .iter()
        .try_for_each(|each| same_size("rows", ("a prediction", each.values.len()), ("another", rows)))?;
    let (mut bins, mut counts) = (zeros::<u16>(rows, 1)?, vec![0usize; 1 << (31 - BIN_SHIFT)]);
    for (row, bin) in bins.iter_mut().enumerate() {
        if row % (STRETCH / 16) == 0 {
            checkpoint()?;
        }
        *bin = UNSCORED;
        if predictions.iter().any(|prediction| !prediction.values[row].is_nan()) {
            let risk: f32 = predictions.iter().map(|prediction| prediction.risks[row]).sum();
            *bin = (risk.abs().min(1e30).to_bits() >> BIN_SHIFT) as u16;
            counts[*bin as usize] += 1;
        }
    }
    let used = || counts.iter().enumerate().filter(|(_, count)| **count > 0);
    let risk = |bin: usize| f64::from(f32::from_bits((bin as u32) << BIN_SHIFT));
    let scored: usize = counts.iter().sum();
    let mean_risk = used().map(|(bin, &count)| risk(bin) * count as f64).sum::<f64>() / scored as f64;
    // A third of the sample ignores the risks, in case they mislead.
    let weight = |bin: usize| 0.5 + if mean_risk > 0.0 { risk(bin) / mean_risk } else { 1.0 };
    let (mut stratum_of_bin, mut sizes, mut before) = (vec![0; counts.len()], vec![0; count], 0.0);
    for (bin, &rows) in used() {
        let share = weight(bin) * rows as f64 / (1.5 * scored as f64);
        stratum_of_bin[bin] = (((before + share / 2.0) * count as f64) as usize).min(count - 1);
        sizes[stratum_of_bin[bin]] += rows;
        before += share;
    }
    let mut strata: Vec<Stratum> = sizes.iter().map(|_| Stratum::default()).collect();
    strata.iter_mut().zip(sizes).try_for_each(|(stratum, size)| reserve(&mut stratum.rows, size))?;
    for (row, &bin) in (0..).zip(&bins).filter(|(_, bin)| **bin != UNSCORED) {
        strata[stratum_of_bin[bin as usize]].rows.push(row);
    }
    strata.retain(|stratum| !stratum.rows.is_empty());
    Ok(strata)
}
