//! Samples of two classes in order of falling score, and the one walk over their thresholds.

use crate::error::{Error, Result};
use crate::numeric::simd::vectorised;
use crate::numeric::sort::{order, sort_each};
use crate::numeric::{two_sum, zeros};
use crate::runtime::checkpoint;

/// The weight of the negatives and of the positives that score at least a threshold.
pub type Passed = [f64; 2];

/// Filled with [`push`](Self::push), then [`sort`](Self::sort)ed, then [`walk`](Self::walk)ed; and so again.
#[derive(Default)]
pub struct Ranked {
    /// Without weights, a score's magnitude and its class fit in one integer, which sorts fastest.
    /// Scores of at least zero fill the front, inverted, and the others the back.
    keys: Vec<u64>,
    front: usize,
    weighted: Weighted,
    pub len: usize,
    pub totals: Passed,
}

/// Samples of any weight but zero.
#[derive(Default)]
struct Weighted {
    negated_scores: Vec<f64>,
    weights: Vec<f64>,
    positive: Vec<bool>,
    order: Vec<u32>,
}

impl Ranked {
    /// Empties it for exactly `samples` more.
    pub fn reset(&mut self, samples: usize, weighted: bool) -> Result<()> {
        (self.front, self.len, self.totals) = (0, 0, [0.0; 2]);
        if weighted {
            if u32::try_from(samples).is_err() {
                return Err(Error::input("sample_weight", "is limited to 2^32 - 1 scores"));
            }
            let (negated_scores, weights, positive) =
                (zeros(samples, 1)?, zeros(samples, 1)?, zeros(samples, 1)?);
            (self.keys, self.weighted) =
                (vec![], Weighted { negated_scores, weights, positive, order: vec![] });
        } else if self.keys.len() != samples {
            self.keys = zeros(samples, 1)?;
        }
        Ok(())
    }

    /// Scores must be finite.
    pub fn push(&mut self, scores: &[f64], positive: &[bool], weights: Option<&[f64]>) {
        let samples = scores.iter().zip(positive);
        if let Some(weights) = weights {
            let (out, mut totals) = (&mut self.weighted, [0.0; 2]);
            for ((&score, &positive), &weight) in samples.zip(weights) {
                (out.negated_scores[self.len], out.weights[self.len], out.positive[self.len]) =
                    (-score, weight, positive);
                self.len += usize::from(weight != 0.0);
                totals = [0, 1].map(|class| totals[class] + split(weight, positive)[class]);
            }
            self.totals = [0, 1].map(|class| self.totals[class] + totals[class]);
            return;
        }
        let key = |score: f64, positive: bool| score.to_bits() << 1 | u64::from(positive);
        let (mut front, mut back) = (self.front, self.keys.len() - (self.len - self.front));
        let (mut below_zero, mut positives) = (0, 0);
        vectorised!(_ => for (out, (&score, &positive)) in self.keys[front..back].iter_mut().zip(samples.clone()) {
            *out = !key(score, positive);
            below_zero += usize::from(score < 0.0);
            positives += usize::from(positive);
        });
        if below_zero > 0 {
            for (&score, &positive) in samples {
                (self.keys[front], self.keys[back - 1]) = (!key(score, positive), key(score, positive));
                self.keys[front] ^= if front + 1 == back && score >= 0.0 { u64::MAX } else { 0 };
                front += usize::from(score >= 0.0);
                back -= usize::from(score < 0.0);
            }
        }
        self.front += scores.len() - below_zero;
        self.len += scores.len();
        self.totals = [self.totals[0] + (scores.len() - positives) as f64, self.totals[1] + positives as f64];
    }

    pub fn sort(&mut self) -> Result<()> {
        if self.keys.is_empty() {
            self.weighted.order = order(&self.weighted.negated_scores[..self.len])?;
            return Ok(());
        }
        let (front, back) = self.keys.split_at_mut(self.front);
        sort_each(vec![front, back])
    }

    /// Visits each distinct score from the top. Unless `PRECISE`, weights are summed plainly in
    /// the order of the rows, so that a curve bends exactly where scikit-learn's does.
    #[inline(always)]
    pub fn walk<const PRECISE: bool>(&self, mut visit: impl FnMut(f64, Passed)) -> Result<()> {
        let (mut seen, mut positives) = (0i64, 0i64);
        for (keys, inversion, sign) in
            [(&self.keys[..self.front], u64::MAX, 0), (&self.keys[self.front..], 0, 1 << 63)]
        {
            for (index, &key) in keys.iter().enumerate() {
                seen += 1;
                positives += ((key ^ inversion) & 1) as i64;
                if keys.get(index + 1).is_none_or(|next| next ^ key > 1) {
                    visit(
                        f64::from_bits((key ^ inversion) >> 1 | sign),
                        [(seen - positives) as f64, positives as f64],
                    );
                }
            }
        }
        let Weighted { negated_scores, weights, positive, order } = &self.weighted;
        let (mut sums, mut lost) = ([0.0; 2], [0.0; 2]);
        for (index, row) in order.iter().map(|&row| row as usize).enumerate() {
            if index % (1 << 20) == (1 << 20) - 1 {
                checkpoint()?;
            }
            for (class, weight) in split(weights[row], positive[row]).into_iter().enumerate() {
                let (sum, error) = two_sum(sums[class], weight);
                (sums[class], lost[class]) = (sum, if PRECISE { lost[class] + error } else { 0.0 });
            }
            if order.get(index + 1).is_none_or(|&next| negated_scores[next as usize] != negated_scores[row]) {
                visit(-negated_scores[row], [sums[0] + lost[0], sums[1] + lost[1]]);
            }
        }
        Ok(())
    }
}

/// The weight under its class, without a branch that would be mispredicted half the time.
#[inline(always)]
fn split(weight: f64, positive: bool) -> Passed {
    let of_positive = weight * f64::from(positive);
    [weight - of_positive, of_positive]
}
