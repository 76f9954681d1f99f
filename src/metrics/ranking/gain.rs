//! Scores of search results. Tied items share their places, as if all their orders were equally likely.

use fearless_simd::prelude::*;

use super::mean::mean;
use crate::metrics::metric::metric;
use crate::metrics::options::require;
use crate::numeric::simd::largest_magnitude;
use crate::numeric::wide::scale_towards;
use crate::numeric::{two_sum, zeros};
use crate::runtime::error::Result;
use crate::statistics::row_means::{Ranks, Relevance, Row, RowScore, RowScores};

metric! {
    /// The mean over rows of the sum of `relevance / log(place + 1)`, with places from 1.
    DcgScore {
        /// Counts only this many places; at least 1.
        k: Option<usize> = None,
        /// The base of the logarithm; positive.
        log_base: f64 = 2.0,
        /// Whether, of tied items, the later simply comes first.
        ignore_ties: bool = false,
    }: "dcg_score" -> f64;
    statistic: RowScores<Gain> = |&Self { k, log_base, ignore_ties }| RowScores(Gain { k, log_base, ignore_ties });
    of_sums: |_, rows| mean(rows);

    fn check(&self) -> Result<()> {
        require(self.log_base > 0.0 && self.log_base.is_finite(), "log_base", "positive and finite", self.log_base)?;
        require(self.k != Some(0), "k", "at least 1", 0)
    }
}

metric! {
    /// The mean over rows of [`DcgScore`] divided by that of the best order. In [0, 1].
    ///
    /// A row with nothing relevant scores 0. Negative relevance is refused.
    NdcgScore {
        /// Counts only this many places; at least 1.
        k: Option<usize> = None,
        /// Whether, of tied items, the later simply comes first.
        ignore_ties: bool = false,
    }: "ndcg_score" in ZERO_TO_ONE -> f64;
    statistic: RowScores<Normalised> = |&Self { k, ignore_ties }| {
        RowScores(Normalised(Gain { k, log_base: 2.0, ignore_ties }))
    };
    of_sums: |_, rows| mean(rows);

    fn check(&self) -> Result<()> {
        require(self.k != Some(0), "k", "at least 1", 0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Gain {
    k: Option<usize>,
    log_base: f64,
    ignore_ties: bool,
}

#[derive(Default)]
pub struct Discounts {
    each: Vec<f64>,
    /// The sum of those before each place, in two parts.
    before: Vec<[f64; 2]>,
    ignore_ties: bool,
}

impl Discounts {
    fn new(Gain { k, log_base, ignore_ties }: Gain, items: usize) -> Result<Self> {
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

impl RowScore for Gain {
    const RELEVANCE: Relevance = Relevance::Any;
    type Prepared = Discounts;

    fn prepare(&self, items: usize) -> Result<Discounts> {
        Discounts::new(*self, items)
    }

    #[inline(always)]
    fn of<S: Simd>(discounts: &Discounts, simd: S, row: Row<'_>, ranks: &mut Ranks) -> Result<f64> {
        discounts.gain(simd, row, 1.0, discounts.ignore_ties, ranks)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Normalised(Gain);

impl RowScore for Normalised {
    const RELEVANCE: Relevance = Relevance::NonNegative;
    type Prepared = Discounts;

    fn prepare(&self, items: usize) -> Result<Discounts> {
        Discounts::new(self.0, items)
    }

    #[inline(always)]
    fn of<S: Simd>(discounts: &Discounts, simd: S, row: Row<'_>, ranks: &mut Ranks) -> Result<f64> {
        let scale = match largest_magnitude(&row.relevance[..row.items]) {
            0.0 => return Ok(0.0),
            1e-200..1e200 => 1.0,
            largest => scale_towards(largest, 0),
        };
        let best = discounts.gain(simd, Row { scores: row.relevance, ..row }, scale, true, ranks)?;
        Ok((discounts.gain(simd, row, scale, discounts.ignore_ties, ranks)? / best).min(1.0))
    }
}

metric! {
    /// The mean over rows of `1 / place` of the first item whose relevance is not zero. In [0, 1].
    ///
    /// A row with none scores 0.
    MeanReciprocalRank {}: "mean_reciprocal_rank" in ZERO_TO_ONE -> f64;
    statistic: RowScores<ReciprocalRank> = |_| RowScores(ReciprocalRank);
    of_sums: |_, rows| mean(rows);
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ReciprocalRank;

impl RowScore for ReciprocalRank {
    const RELEVANCE: Relevance = Relevance::Any;
    const LEAST_ITEMS: usize = 1;
    type Prepared = ();

    #[inline(always)]
    fn of<S: Simd>((): &(), simd: S, row: Row<'_>, _: &mut Ranks) -> Result<f64> {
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
