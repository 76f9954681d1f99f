//! Scores built on mutual information.
//!
//! They are computed from conditional entropies, whose terms are all positive: the usual
//! differences of entropies cancel when clusters are nearly singletons or nearly everything.

use smallvec::SmallVec;

use super::expected::{self, surprise};
use super::table::checked;
use crate::metrics::metric::metric;
use crate::metrics::options::{choices, require};
use crate::numeric::long_sum;
use crate::runtime::error::Result;
use crate::statistics::contingency::{PairCounts, Table};

/// Entropies in nats, times the number of samples.
struct Entropies {
    samples: f64,
    sizes: [SmallVec<f64, 4>; 2],
    /// Of the truth and of the prediction.
    own: [f64; 2],
    /// Of each, given the other.
    conditional: [f64; 2],
    /// The side with less entropy.
    coarser: usize,
    mutual: f64,
}

impl Entropies {
    fn of(table: &Table) -> Result<Self> {
        let mut sizes = checked(table).margins();
        let samples: f64 = sizes[0].iter().sum();
        let entropy = |side: usize| long_sum(sizes[side].iter().map(|&size| surprise(size, samples)));
        let own = [entropy(0)?, entropy(1)?];
        let cells = table
            .cells
            .iter()
            .map(|cell| (cell.weight, [sizes[0][cell.row as usize], sizes[1][cell.column as usize]]));
        let given = |side: usize| long_sum(cells.clone().map(|(count, sizes)| surprise(count, sizes[side])));
        let conditional = [given(1)?, given(0)?];
        let coarser = usize::from(conditional[1] < conditional[0]);
        let mut mutual = own[coarser] - conditional[coarser];
        if mutual < 1e-3 * own[coarser] {
            // Near independence the direct sum keeps more digits, and gives exactly 0 at it.
            let term = |(count, [a, b]): (f64, [f64; 2])| {
                count * ((samples.mul_add(count, -a * b) - a.mul_add(b, -a * b)) / (a * b)).ln_1p()
            };
            let direct = long_sum(cells.map(term))?;
            mutual = if direct.is_finite() { direct } else { mutual };
        }
        // A table that was given may have empty rows and columns, which are no clusters.
        sizes.iter_mut().for_each(|sizes| sizes.retain(|size| *size > 0.0));
        Ok(Self { samples, sizes, own, conditional, coarser, mutual: mutual.max(0.0) })
    }

    /// How far the mean of the two entropies lies above the smaller.
    fn excess(&self, method: AverageMethod) -> f64 {
        let (least, gap) =
            (self.own[self.coarser], self.conditional[1 - self.coarser] - self.conditional[self.coarser]);
        match method {
            AverageMethod::Min => 0.0,
            AverageMethod::Geometric => gap / (1.0 + (1.0 + gap / least).sqrt()),
            AverageMethod::Arithmetic => gap / 2.0,
            AverageMethod::Max => gap,
        }
    }

    fn is_identity(&self) -> bool {
        self.conditional == [0.0; 2]
    }

    /// The share of one side's entropy that the other explains.
    fn explained(&self, side: usize) -> f64 {
        if self.conditional[side] == 0.0 { 1.0 } else { (self.mutual / self.own[side]).min(1.0) }
    }
}

/// Which mean of the two entropies normalises the mutual information.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AverageMethod {
    /// The smaller.
    Min,
    /// The root of their product.
    Geometric,
    /// Half their sum.
    #[default]
    Arithmetic,
    /// The larger.
    Max,
}

choices!(AverageMethod { "min" => Min, "geometric" => Geometric, "arithmetic" => Arithmetic, "max" => Max });

metric! {
    /// `sum p(u, v) ln(p(u, v) / (p(u) p(v)))`, in nats. At least 0.
    ///
    /// [`Contingency::from_counts`](crate::Contingency::from_counts) makes a summary to [`finish`](crate::Metric::finish) from a ready table.
    MutualInfoScore {}: "mutual_info_score" -> f64;
    statistic: PairCounts = |_| PairCounts::Clusters;
    of_sums: |_, table| {
        let entropies = Entropies::of(table)?;
        Ok(if entropies.mutual == 0.0 { 0.0 } else { entropies.mutual / entropies.samples })
    };
}

metric! {
    /// Mutual information over a mean of the two entropies. In [0, 1].
    NormalizedMutualInfoScore {
        /// Which mean of the two entropies.
        average_method: AverageMethod = AverageMethod::Arithmetic,
    }: "normalized_mutual_info_score" -> f64;
    statistic: PairCounts = |_| PairCounts::Clusters;
    of_sums: |metric, table| {
        let entropies = Entropies::of(table)?;
        Ok(match entropies.mutual {
            _ if entropies.is_identity() => 1.0,
            0.0 => 0.0,
            mutual => (mutual / (entropies.own[entropies.coarser] + entropies.excess(metric.average_method))).min(1.0),
        })
    };
}

metric! {
    /// `(MI - E[MI]) / (mean entropy - E[MI])`: 0 by chance and 1 at best.
    ///
    /// Where that is 0 / 0, identical partitions score 1 and others 0.
    AdjustedMutualInfoScore {
        /// Which mean of the two entropies.
        average_method: AverageMethod = AverageMethod::Arithmetic,
    }: "adjusted_mutual_info_score" -> f64;
    statistic: PairCounts = |_| PairCounts::Clusters;
    of_sums: |metric, table| {
        let entropies = Entropies::of(table)?;
        let (coarse, fine) = (&entropies.sizes[entropies.coarser], &entropies.sizes[1 - entropies.coarser]);
        if entropies.is_identity() || coarse.len() == 1 || fine.len() as f64 == entropies.samples {
            return Ok(f64::from(entropies.is_identity()));
        }
        let by_chance = expected::conditional_entropy(coarse, fine, entropies.samples)?;
        Ok((by_chance - entropies.conditional[entropies.coarser]) / (by_chance + entropies.excess(metric.average_method)))
    };
}

/// The result of [`HomogeneityCompletenessVMeasure`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct VMeasure {
    /// The value of [`HomogeneityScore`].
    pub homogeneity: f64,
    /// The value of [`CompletenessScore`].
    pub completeness: f64,
    /// The value of [`VMeasureScore`].
    pub v_measure: f64,
}

fn check_beta(beta: f64) -> Result<()> {
    require((0.0..f64::INFINITY).contains(&beta), "beta", "finite and at least 0", beta)
}

fn v_measure(table: &Table, beta: f64) -> Result<VMeasure> {
    let entropies = Entropies::of(table)?;
    let (homogeneity, completeness) = (entropies.explained(0), entropies.explained(1));
    let mean = match beta * homogeneity + completeness {
        0.0 => homogeneity * f64::from(beta == 0.0),
        total => (1.0 + beta) * homogeneity * completeness / total,
    };
    Ok(VMeasure { homogeneity, completeness, v_measure: mean.min(1.0) })
}

metric! {
    /// `1 - H(truth | prediction) / H(truth)`: 1 if no cluster mixes classes. In [0, 1].
    HomogeneityScore {}: "homogeneity_score" -> f64;
    statistic: PairCounts = |_| PairCounts::Clusters;
    of_sums: |_, table| Ok(Entropies::of(table)?.explained(0));
}

metric! {
    /// `1 - H(prediction | truth) / H(prediction)`: 1 if no class is split. In [0, 1].
    CompletenessScore {}: "completeness_score" -> f64;
    statistic: PairCounts = |_| PairCounts::Clusters;
    of_sums: |_, table| Ok(Entropies::of(table)?.explained(1));
}

metric! {
    /// `(1 + beta) h c / (beta h + c)` for homogeneity `h` and completeness `c`. In [0, 1].
    VMeasureScore {
        /// The weight of completeness, at least 0.
        beta: f64 = 1.0,
    }: "v_measure_score" -> f64;
    statistic: PairCounts = |_| PairCounts::Clusters;
    of_sums: |metric, table| Ok(v_measure(table, metric.beta)?.v_measure);

    fn check(&self) -> Result<()> {
        check_beta(self.beta)
    }
}

metric! {
    /// [`HomogeneityScore`], [`CompletenessScore`] and [`VMeasureScore`] at once.
    HomogeneityCompletenessVMeasure {
        /// The weight of completeness, at least 0.
        beta: f64 = 1.0,
    }: "homogeneity_completeness_v_measure" -> VMeasure;
    statistic: PairCounts = |_| PairCounts::Clusters;
    of_sums: |metric, table| v_measure(table, metric.beta);

    fn check(&self) -> Result<()> {
        check_beta(self.beta)
    }
}
