//! Scores very many outputs a strip at a time, and keeps nothing of a strip but its share of the result.

use std::ops::Range;

use super::{Multioutput, NAME};
use crate::input::{Targets, Weights};
use crate::metrics::score::Score;
use crate::numeric::real::Real;
use crate::numeric::simd::{LANES, largest_magnitude, vectorised};
use crate::numeric::sums::WeightedSum;
use crate::numeric::wide::Wide;
use crate::numeric::zeros;
use crate::runtime;
use crate::runtime::chunks::{TASK_VALUES, pieces};
use crate::runtime::error::{Error, Result};
use crate::statistics::regression::{FEW_ROWS, Scratch, Terms, fold, fold_ordinary};

/// The sums of this many outputs stay in the first-level cache.
const STRIP: usize = 512;

/// How one output's sums become its score.
pub trait OutputScore<const N: usize>: Sync {
    /// The score, and its weight in [`Multioutput::VarianceWeighted`].
    fn of<R: Real>(&self, terms: [R; N], weight: R) -> [R; 2];

    /// Whether one output without variance leaves that average undefined.
    fn needs_variance(&self) -> bool {
        false
    }
}

/// Whether the sums of all outputs would be large beside the rows, or beside the cache.
#[inline]
pub fn is_wide(data: &Targets<'_>) -> bool {
    let (rows, outputs) = data.truth.shape();
    rows > 0 && outputs >= if rows < FEW_ROWS { STRIP / 2 } else { 16 * STRIP }
}

/// The scores of some outputs, added up.
#[derive(Clone, Copy, Default)]
struct Totals {
    /// Under the given weights, or equal ones.
    scores: WeightedSum,
    by_variance: WeightedSum,
    has_constant: bool,
    has_varied: bool,
}

impl Totals {
    fn add(&mut self, other: Self) {
        self.scores.add(other.scores);
        self.by_variance.add(other.by_variance);
        self.has_constant |= other.has_constant;
        self.has_varied |= other.has_varied;
    }
}

/// A score of weight zero has no effect, even if it is NaN.
fn weighted(score: Wide, weight: Wide) -> WeightedSum {
    if weight.is_zero() { WeightedSum::default() } else { WeightedSum { sum: score * weight, weight } }
}

struct Strips<'a, F, P> {
    multioutput: &'a Multioutput,
    formula: &'a F,
    score: &'a P,
    data: &'a Targets<'a>,
}

impl<F, P> Strips<'_, F, P> {
    fn weights(&self, columns: Range<usize>) -> Option<&[f64]> {
        if let Multioutput::Weights(weights) = self.multioutput { Some(&weights[columns]) } else { None }
    }

    /// On vectors, if the sums allow it. `out` is empty unless each score is wanted.
    fn ordinary<const N: usize>(
        &self,
        columns: Range<usize>,
        (scratch, [scores, variances]): &mut (Scratch<N>, [[f64; STRIP]; 2]),
        out: &mut [f64],
    ) -> Option<Totals>
    where
        F: Terms<N>,
        P: OutputScore<N>,
    {
        let (width, strip) = (columns.len(), (self.formula, self.data, columns.clone()));
        vectorised!(simd => fold_ordinary(simd, strip, scratch, #[inline(always)] |at, terms, weight| {
            let [score, variance] = self.score.of(terms, weight);
            scores[at..at + LANES].copy_from_slice(&*score);
            variances[at..at + LANES].copy_from_slice(&*variance);
        }))
        .then_some(())?;
        let (scores, variances, mut totals) = (&scores[..width], &variances[..width], Totals::default());
        if !out.is_empty() {
            out.copy_from_slice(scores);
            return Some(totals);
        }
        totals.scores = WeightedSum::of(scores, self.weights(columns));
        if matches!(self.multioutput, Multioutput::VarianceWeighted) {
            totals.by_variance = WeightedSum::of(scores, Some(variances));
            totals.has_constant = variances.contains(&0.0);
            totals.has_varied = vectorised!(_ => largest_magnitude(variances)) > 0.0;
        }
        Some(totals)
    }

    /// At any magnitude.
    fn general<const N: usize>(&self, columns: Range<usize>, out: &mut [f64]) -> Result<Totals>
    where
        F: Terms<N>,
        P: OutputScore<N>,
    {
        let (mut totals, weights) = (Totals::default(), self.weights(columns.clone()));
        for (at, sums) in fold(self.formula, &self.data.of_outputs(columns))?.iter().enumerate() {
            Weights::check_total(sums.weight)?;
            let [score, variance] = self.score.of(sums.terms, sums.weight);
            out.get_mut(at).into_iter().for_each(|out| *out = score.value());
            totals.add(Totals {
                scores: weighted(score, weights.map_or(Wide::ONE, |weights| weights[at].into())),
                by_variance: weighted(score, variance),
                has_constant: variance.is_zero(),
                has_varied: !variance.is_zero(),
            });
        }
        Ok(totals)
    }
}

impl Multioutput {
    /// [`combine`](Self::combine) for the scores of data that [`is_wide`].
    pub(in crate::metrics::regression) fn in_strips<const N: usize>(
        &self,
        formula: &impl Terms<N>,
        score: &impl OutputScore<N>,
        data: &Targets<'_>,
    ) -> Result<Score> {
        let (rows, outputs) = data.dimensions()?;
        self.check_outputs(outputs)?;
        let strips = Strips { multioutput: self, formula, score, data };
        let mut each = zeros::<f64>(outputs, usize::from(matches!(self, Self::RawValues)))?;
        let group = (TASK_VALUES / rows).max(outputs / 256).max(1).next_multiple_of(STRIP);
        let mut shares = each.chunks_mut(group);
        let groups = pieces(0..outputs, group).map(|columns| (columns, shares.next().unwrap_or_default()));
        let scratch = || (Scratch::default(), [[0.0; STRIP]; 2]);
        let parts = runtime::map(groups, scratch, |scratch, (columns, out)| {
            let (mut totals, mut shares) = (Totals::default(), out.chunks_mut(STRIP));
            for (index, columns) in pieces(columns, STRIP).enumerate() {
                if rows >= FEW_ROWS || index % 64 == 63 {
                    runtime::checkpoint()?;
                }
                let out = shares.next().unwrap_or_default();
                let ordinary = strips.ordinary(columns.clone(), scratch, out);
                totals.add(ordinary.map_or_else(|| strips.general(columns, out), Ok)?);
            }
            Ok(totals)
        });
        if parts.as_ref().is_err_and(|error| *error != Error::Interrupted) {
            // A strip's error counts columns from the strip's start.
            data.check_finite()?;
            formula.check_domain(data)?;
        }
        let mut totals = Totals::default();
        parts?.into_iter().for_each(|part| totals.add(part));
        let (argument, mean) = match self {
            Self::RawValues => return Ok(Score::Each(each)),
            Self::VarianceWeighted if totals.has_varied && totals.has_constant && score.needs_variance() => {
                return Ok(Score::One(f64::NAN));
            }
            Self::VarianceWeighted if totals.has_varied => ("the variance of y_true", totals.by_variance),
            _ => (NAME, totals.scores),
        };
        if mean.weight.is_zero() {
            return Err(Error::ZeroWeight { argument });
        }
        Ok(Score::One((mean.sum / mean.weight).value()))
    }
}
