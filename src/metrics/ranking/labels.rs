//! How well scores rank a sample's true labels above the others. A tie counts against the true label.

use fearless_simd::prelude::*;

use super::ranks::Ranks;
use super::rows::{Relevance, Row, RowScore};
use crate::runtime::error::Result;

/// The mean number of top-scored labels that it takes to cover all true ones. Relevance must be 0 or 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct CoverageError;

impl RowScore for CoverageError {
    const RELEVANCE: Relevance = Relevance::ZeroOrOne;

    #[inline(always)]
    fn of<S: Simd>(&self, simd: S, row: Row<'_>, _: &mut Ranks) -> Result<f64> {
        let [above, tied, _] = row.around(simd, -row.best_relevant(simd, -1.0));
        Ok(above + tied)
    }
}

/// For each true label, the share of true ones among those that score at least as much, averaged. In (0, 1].
///
/// A sample with no true label scores 1. Relevance must be 0 or 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct LabelRankingAveragePrecisionScore;

impl RowScore for LabelRankingAveragePrecisionScore {
    const RELEVANCE: Relevance = Relevance::ZeroOrOne;
    const LEAST_ITEMS: usize = 1;

    #[inline(always)]
    fn of<S: Simd>(&self, simd: S, row: Row<'_>, ranks: &mut Ranks) -> Result<f64> {
        let (mut found, mut sum) = (0.0, 0.0);
        for (place, size, relevant) in ranks.ties(simd, row.scores, &row.relevance[..row.items])? {
            found += relevant;
            sum += relevant * found / f64::from((place + size) as u32);
        }
        Ok(if found == 0.0 { 1.0 } else { sum / found })
    }
}

/// The share of pairs of a true and a false label in which the false one scores at least as much. In [0, 1].
///
/// A sample without such pairs scores 0. Relevance must be 0 or 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct LabelRankingLoss;

impl RowScore for LabelRankingLoss {
    const RELEVANCE: Relevance = Relevance::ZeroOrOne;

    #[inline(always)]
    fn of<S: Simd>(&self, simd: S, row: Row<'_>, ranks: &mut Ranks) -> Result<f64> {
        let (mut found, mut wrong) = (0.0, 0.0);
        for (place, size, relevant) in ranks.ties(simd, row.scores, &row.relevance[..row.items])? {
            found += relevant;
            wrong += relevant * (f64::from((place + size) as u32) - found);
        }
        Ok(if wrong == 0.0 { 0.0 } else { wrong / (found * (row.items as f64 - found)) })
    }
}

mean_over_rows!(
    CoverageError: |metric, _| Ok(*metric),
    LabelRankingAveragePrecisionScore: |metric, _| Ok(*metric),
    LabelRankingLoss: |metric, _| Ok(*metric),
);
