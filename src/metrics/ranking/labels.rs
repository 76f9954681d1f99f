//! How well scores rank a sample's true labels above the others. A tie counts against the true label.

use fearless_simd::prelude::*;

use super::mean::mean;
use crate::metrics::metric::metric;
use crate::runtime::error::Result;
use crate::statistics::row_means::{Ranks, Relevance, Row, RowScore, RowScores};

metric! {
    /// The mean number of top-scored labels that it takes to cover all true ones. Relevance must be 0 or 1.
    CoverageError {}: "coverage_error" in NON_NEGATIVE -> f64;
    statistic: RowScores<Coverage> = |_| RowScores(Coverage);
    of_sums: |_, rows| mean(rows);
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Coverage;

impl RowScore for Coverage {
    const RELEVANCE: Relevance = Relevance::ZeroOrOne;
    type Prepared = ();

    #[inline(always)]
    fn of<S: Simd>((): &(), simd: S, row: Row<'_>, _: &mut Ranks) -> Result<f64> {
        let [above, tied, _] = row.around(simd, -row.best_relevant(simd, -1.0));
        Ok(above + tied)
    }
}

metric! {
    /// For each true label, the share of true ones among those that score at least as much, averaged. In (0, 1].
    ///
    /// A sample with no true label scores 1. Relevance must be 0 or 1.
    LabelRankingAveragePrecisionScore {}: "label_ranking_average_precision_score" in ZERO_TO_ONE -> f64;
    statistic: RowScores<RankedPrecision> = |_| RowScores(RankedPrecision);
    of_sums: |_, rows| mean(rows);
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RankedPrecision;

impl RowScore for RankedPrecision {
    const RELEVANCE: Relevance = Relevance::ZeroOrOne;
    const LEAST_ITEMS: usize = 1;
    type Prepared = ();

    #[inline(always)]
    fn of<S: Simd>((): &(), simd: S, row: Row<'_>, ranks: &mut Ranks) -> Result<f64> {
        let (mut found, mut sum) = (0.0, 0.0);
        for (place, size, relevant) in ranks.ties(simd, row.scores, &row.relevance[..row.items])? {
            found += relevant;
            sum += relevant * found / f64::from((place + size) as u32);
        }
        Ok(if found == 0.0 { 1.0 } else { sum / found })
    }
}

metric! {
    /// The share of pairs of a true and a false label in which the false one scores at least as much. In [0, 1].
    ///
    /// A sample without such pairs scores 0. Relevance must be 0 or 1.
    LabelRankingLoss {}: "label_ranking_loss" in ZERO_TO_ONE -> f64;
    statistic: RowScores<Misorderings> = |_| RowScores(Misorderings);
    of_sums: |_, rows| mean(rows);
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Misorderings;

impl RowScore for Misorderings {
    const RELEVANCE: Relevance = Relevance::ZeroOrOne;
    type Prepared = ();

    #[inline(always)]
    fn of<S: Simd>((): &(), simd: S, row: Row<'_>, ranks: &mut Ranks) -> Result<f64> {
        let (mut found, mut wrong) = (0.0, 0.0);
        for (place, size, relevant) in ranks.ties(simd, row.scores, &row.relevance[..row.items])? {
            found += relevant;
            wrong += relevant * (f64::from((place + size) as u32) - found);
        }
        Ok(if wrong == 0.0 { 0.0 } else { wrong / (found * (row.items as f64 - found)) })
    }
}
