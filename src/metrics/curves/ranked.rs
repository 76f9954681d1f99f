//! Samples of two classes in order of falling score, and the one walk over their thresholds.

use crate::numeric::real::INTEGER_IN_LOW_BITS;
use crate::numeric::simd::vectorised;
use crate::numeric::sort::{order_by, sort};
use crate::numeric::{two_sum, zeros};
use crate::runtime::chunks::{TASK_VALUES, pieces};
use crate::runtime::error::{Error, Result};
use crate::runtime::{for_each, threads};

/// The weight of the negatives and of the positives that score at least a threshold.
pub type Passed = [f64; 2];

/// A plain sum of more weights could err by more than 1e-10.
const PLAIN_SUM_ROWS: usize = 1 << 19;
/// Weighted samples that one task puts in order.
const GATHERED_ROWS: usize = 2048;

/// Filled with [`push`](Self::push), then [`sort`](Self::sort)ed, then [`walk`](Self::walk)ed; and so again.
#[derive(Default)]
pub struct Ranked {
    /// Without weights, a score's magnitude and its class fit in one integer, which sorts fastest.
    /// Scores of at least zero fill the front, inverted, and the others the back.
    keys: Vec<u64>,
    front: usize,
    /// With weights instead: the samples of any weight but zero, their classes and their order.
    samples: Vec<Sample>,
    positive: Vec<bool>,
    order: Vec<u32>,
    pub len: usize,
    pub totals: Passed,
}

/// One cache line serves a sample, since they are read out of order.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Sample {
    score: f64,
    weight: f64,
}

impl Ranked {
    /// Empties it for exactly `samples` more.
    pub fn reset(&mut self, samples: usize, weighted: bool) -> Result<()> {
        (self.front, self.len, self.totals) = (0, 0, [0.0; 2]);
        if weighted {
            if u32::try_from(samples).is_err() {
                return Err(Error::input("sample_weight", "is limited to 2^32 - 1 scores"));
            }
            if self.samples.len() != samples {
                (self.samples, self.positive) = (zeros(samples, 1)?, zeros(samples, 1)?);
            }
        } else if self.keys.len() != samples {
            self.keys = zeros(samples, 1)?;
        }
        Ok(())
    }

    /// Scores must be finite.
    pub fn push(&mut self, scores: &[f64], positive: &[bool], weights: Option<&[f64]>) {
        let samples = scores.iter().zip(positive);
        if let Some(weights) = weights {
            let (out, classes) = (self.samples.as_mut_slice(), self.positive.as_mut_slice());
            let (mut len, mut totals) = (self.len, [0.0; 2]);
            for ((&score, &positive), &weight) in samples.zip(weights) {
                let weights = split(weight, positive);
                (out[len], classes[len]) = (Sample { score, weight }, positive);
                len += usize::from(weight != 0.0);
                totals = [totals[0] + weights[0], totals[1] + weights[1]];
            }
            self.len = len;
            self.totals = [0, 1].map(|class| self.totals[class] + totals[class]);
            return;
        }
        let key = |score: f64, positive: bool| score.to_bits() << 1 | u64::from(positive);
        let (mut front, mut back) = (self.front, self.keys.len() - (self.len - self.front));
        let (below_zero, positives) = vectorised!(_ => {
            let (mut below_zero, mut positives) = (0, 0);
            for (out, (&score, &positive)) in self.keys[front..back].iter_mut().zip(samples.clone()) {
                *out = !key(score, positive);
                below_zero += usize::from(score < 0.0);
                positives += usize::from(positive);
            }
            (below_zero, positives)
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
            self.order = order_by(&self.samples[..self.len], |sample| -sample.score)?;
            return Ok(());
        }
        let (front, back) = self.keys.split_at_mut(self.front);
        sort(front)?;
        sort(back)
    }

    /// Visits each distinct score from the top. Unless it is to be `precise`, the weights of few rows are
    /// summed plainly in their order, so that a curve bends exactly where scikit-learn's does.
    pub fn walk<T>(&self, precise: bool, state: T, visit: impl FnMut(T, f64, Passed) -> T) -> Result<T> {
        if !self.keys.is_empty() {
            Ok(self.walk_keys(state, visit))
        } else if precise || self.len > PLAIN_SUM_ROWS {
            self.walk_samples::<true, true, T>(state, visit)
        } else {
            self.walk_samples::<false, true, T>(state, visit)
        }
    }

    /// A [`walk`](Self::walk) of weighted samples that gives the weight at each score, without that above it.
    pub fn walk_ties<T>(&self, state: T, visit: impl FnMut(T, f64, Passed) -> T) -> Result<T> {
        self.walk_samples::<true, false, T>(state, visit)
    }

    // Apart from the other walk, whose calls would push the state out of its registers.
    #[inline(never)]
    fn walk_keys<T>(&self, mut state: T, mut visit: impl FnMut(T, f64, Passed) -> T) -> T {
        // Whole numbers in a float's low bits convert without an instruction that would wait for the last step.
        let mut counts = [INTEGER_IN_LOW_BITS.to_bits(); 2];
        for (keys, inversion, sign) in
            [(&self.keys[..self.front], u64::MAX, 0), (&self.keys[self.front..], 0, 1 << 63)]
        {
            for (index, &key) in keys.iter().enumerate() {
                let positive = (key ^ inversion) & 1;
                counts = [counts[0] + 1 - positive, counts[1] + positive];
                if keys.get(index + 1).is_none_or(|next| next ^ key > 1) {
                    let passed = counts.map(|count| f64::from_bits(count) - INTEGER_IN_LOW_BITS);
                    state = visit(state, f64::from_bits((key ^ inversion) >> 1 | sign), passed);
                }
            }
        }

        state
    }

    fn walk_samples<const PRECISE: bool, const CUMULATIVE: bool, T>(
        &self,
        mut state: T,
        mut visit: impl FnMut(T, f64, Passed) -> T,
    ) -> Result<T> {
        let (mut sums, mut lost) = ([0.0; 2], [0.0; 2]);
        // A long walk has several tasks a step, and so checkpoints. Alone, a thread keeps its step in the cache.
        let step = match self.len {
            ..=TASK_VALUES => 512,
            _ if threads() == 1 => 2 * GATHERED_ROWS,
            _ => 16 * GATHERED_ROWS,
        };
        let mut block = zeros::<(Sample, bool)>(self.len.min(step + 1), 1)?;
        for places in pieces(0..self.len, step) {
            let rows = &self.order[places.start..self.len.min(places.end + 1)];
            let block = &mut block[..rows.len()];
            // A loop that only gathers keeps many cache misses in flight, and threads can share it.
            let gather = |_: &mut (), (rows, block): (&[u32], &mut [(Sample, bool)])| {
                let (samples, positive) = (&self.samples[..], &self.positive[..self.samples.len()]);
                for (out, &row) in block.iter_mut().zip(rows) {
                    *out = (samples[row as usize], positive[row as usize]);
                }
                Ok(())
            };
            for_each(rows.chunks(GATHERED_ROWS).zip(block.chunks_mut(GATHERED_ROWS)), || (), gather)?;
            for (index, &(Sample { score, weight }, positive)) in block[..places.len()].iter().enumerate() {
                let weights = split(weight, positive);
                for class in 0..2 {
                    let (sum, error) = two_sum(sums[class], weights[class]);
                    (sums[class], lost[class]) = (sum, if PRECISE { lost[class] + error } else { 0.0 });
                }
                if block.get(index + 1).is_none_or(|(next, _)| next.score != score) {
                    state = visit(state, score, [sums[0] + lost[0], sums[1] + lost[1]]);
                    if !CUMULATIVE {
                        (sums, lost) = ([0.0; 2], [0.0; 2]);
                    }
                }
            }
        }
        Ok(state)
    }
}

/// The weight under its class, without a branch that would be mispredicted half the time.
#[inline(always)]
fn split(weight: f64, positive: bool) -> Passed {
    static SHARES: [Passed; 2] = [[1.0, 0.0], [0.0, 1.0]];
    SHARES[usize::from(positive)].map(|share| share * weight)
}

#[inline(always)]
pub fn precision([negatives, positives]: Passed) -> f64 {
    if negatives + positives == 0.0 { 0.0 } else { positives / (negatives + positives) }
}
