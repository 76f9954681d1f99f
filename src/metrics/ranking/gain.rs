//! Scores of search results. Tied items share their places, as if all their orders were equally likely.

use fearless_simd::prelude::*;

use super::ranks::Ranks;
use super::rows::{Relevance, Row, RowScore};
use crate::numeric::simd::largest_magnitude;
use crate::numeric::wide::scale_towards;
use crate::numeric::{two_sum, zeros};
use crate::runtime::error::{Error, Result};

/// The mean over rows of the sum of `relevance / log(place + 1)`, with places from 1.
#[derive(Debug, Clone, Copy)]
pub struct DcgScore {
    /// Counts only this many places; at least 1.
    pub k: Option<usize>,
    /// The base of the logarithm; positive.
    pub log_base: f64,
    /// Whether, of tied items, the later simply comes first.
    pub ignore_ties: bool,
}

/// The mean over rows of [`DcgScore`] divided by that of the best order. In [0, 1].
///
/// A row with nothing relevant scores 0. Negative relevance is refused.
#[derive(Debug, Clone, Copy, Default)]
pub struct NdcgScore {
    /// Counts only this many places; at least 1.
    pub k: Option<usize>,
    /// Whether, of tied items, the later simply comes first.
    pub ignore_ties: bool,
}

struct Discounts {
    each: Vec<f64>,
    /// The sum of those before each place, in two parts.
    before: Vec<[f64; 2]>,
    ignore_ties: bool,
}

impl Discounts {
    fn new(DcgScore { k, log_base, ignore_ties }: DcgScore, items: usize) -> Result<Self> {
        if k == Some(0) {
            return Err(Error::parameter("k", "at least 1", 0));
        }
        if !(log_base > 0.0 && log_base.is_finite()) {
            return Err(Error::parameter("log_base", "positive and finite", log_base));
        }
        let (mut each, mut before) = (zeros::<f64>(items, 1)?, zeros::<[f64; 2]>(items + 1, 1)?);
        for place in 0..items {
            if k.is_none_or(|k| place < k) {
                each[place] = log_base.log2() / (place as f64 + 2.0).log2();
            }
            let (sum, lost) = two_sum(before[place][0], each[place]);
            before[place + 1] = [sum, before[place][1] + lost];
        }
        Ok(Self { each, before, ignore_ties })
    }

    /// Summed in the order of the places, so that a perfect ranking has the very bits of the best one.
    #[inline(always)]
    fn gain<S: Simd>(
        &self,
        simd: S,
        row: Row<'_>,
        scale: f64,
        ignore_ties: bool,
        ranks: &mut Ranks,
    ) -> Result<f64> {
        let (above, tied, placed) = ranks.of(simd, row.scores, row.items)?;
        for (&greater, relevance) in above.iter().zip(row.relevance) {
            let first = greater as usize;
            tied[first] -= 1;
            placed[first + tied[first] as usize] = relevance * scale;
        }
        let pairs = row.items as u64 * (row.items as u64 - 1) / 2;
        if ignore_ties || above.iter().map(|&greater| u64::from(greater)).sum::<u64>() == pairs {
            return Ok(placed.iter().zip(&self.each).map(|(relevance, discount)| relevance * discount).sum());
        }
        above.iter().for_each(|&greater| tied[greater as usize] += 1);
        let shared = |(&greater, relevance): (&u32, &f64)| {
            let size = tied[greater as usize];
            let (start, end) = (self.before[greater as usize], self.before[(greater + size) as usize]);
            relevance * scale * (((end[0] - start[0]) + (end[1] - start[1])) / f64::from(size))
        };
        Ok(above.iter().zip(row.relevance).map(shared).sum())
    }
}

impl RowScore for Discounts {
    const RELEVANCE: Relevance = Relevance::Any;

    #[inline(always)]
    fn of<S: Simd>(&self, simd: S, row: Row<'_>, ranks: &mut Ranks) -> Result<f64> {
        self.gain(simd, row, 1.0, self.ignore_ties, ranks)
    }
}

struct Normalised(Discounts);

impl RowScore for Normalised {
    const RELEVANCE: Relevance = Relevance::NonNegative;

    #[inline(always)]
    fn of<S: Simd>(&self, simd: S, row: Row<'_>, ranks: &mut Ranks) -> Result<f64> {
        let scale = match largest_magnitude(&row.relevance[..row.items]) {
            0.0 => return Ok(0.0),
            1e-200..1e200 => 1.0,
            largest => scale_towards(largest, 0),
        };
        let best = self.0.gain(simd, Row { scores: row.relevance, ..row }, scale, true, ranks)?;
        Ok((self.0.gain(simd, row, scale, self.0.ignore_ties, ranks)? / best).min(1.0))
    }
}

/// The mean over rows of `1 / place` of the first item whose relevance is not zero. In [0, 1].
///
/// A row with none scores 0.
#[derive(Debug, Clone, Copy, Default)]
pub struct MeanReciprocalRank;

impl RowScore for MeanReciprocalRank {
    const RELEVANCE: Relevance = Relevance::Any;
    const LEAST_ITEMS: usize = 1;

    #[inline(always)]
    fn of<S: Simd>(&self, simd: S, row: Row<'_>, _: &mut Ranks) -> Result<f64> {
        let [above, tied, relevant] = row.around(simd, row.best_relevant(simd, 1.0));
        // `chance` is that the tie's first `taken` items are all irrelevant.
        let (mut expected, mut chance, mut taken) = (0.0, f64::from(relevant > 0.0), 0.0);
        while chance > 0.0 {
            expected += chance * relevant / ((tied - taken) * (above + taken + 1.0));
            chance *= (tied - taken - relevant) / (tied - taken);
            taken += 1.0;
        }
        Ok(expected)
    }
}

mean_over_rows!(
    DcgScore: |metric, items| Discounts::new(*metric, items),
    NdcgScore: |&Self { k, ignore_ties }, items| Discounts::new(DcgScore { k, log_base: 2.0, ignore_ties }, items).map(Normalised),
    MeanReciprocalRank: |metric, _| Ok(*metric),
);
