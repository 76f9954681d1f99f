//! Scores built on mutual information.
//!
//! They are computed from conditional entropies, whose terms are all positive: the usual
//! differences of entropies cancel when clusters are nearly singletons or nearly everything.

use super::expected;
use crate::numeric::precise_sum;
use crate::runtime::error::{Error, Result};
use crate::statistics::contingency::Contingency;

/// `part ln(whole / part)`.
pub(super) fn surprise(part: f64, whole: f64) -> f64 {
    if part == 0.0 || part == whole { 0.0 } else { part * ((whole - part) / part).ln_1p() }
}

/// Entropies in nats, times the number of samples.
struct Entropies {
    samples: f64,
    sizes: [Vec<f64>; 2],
    /// Of the truth and of the prediction.
    own: [f64; 2],
    /// Of each, given the other.
    conditional: [f64; 2],
    /// The side with less entropy.
    coarser: usize,
    mutual: f64,
}

impl Entropies {
    fn of(table: &Contingency) -> Self {
        let sizes = table.margins();
        let samples: f64 = sizes[0].iter().sum();
        let own = [0, 1].map(|side| precise_sum(sizes[side].iter().map(|&size| surprise(size, samples))));
        let cells = table
            .cells
            .iter()
            .map(|cell| (cell.weight, [sizes[0][cell.row as usize], sizes[1][cell.column as usize]]));
        let conditional = [1, 0]
            .map(|given| precise_sum(cells.clone().map(|(count, sizes)| surprise(count, sizes[given]))));
        let coarser = usize::from(conditional[1] < conditional[0]);
        let mut mutual = own[coarser] - conditional[coarser];
        if mutual < 1e-3 * own[coarser] {
            // Near independence the direct sum keeps more digits, and gives exactly 0 at it.
            let term = |(count, [a, b]): (f64, [f64; 2])| {
                count * ((samples.mul_add(count, -a * b) - a.mul_add(b, -a * b)) / (a * b)).ln_1p()
            };
            let direct = precise_sum(cells.map(term));
            mutual = if direct.is_finite() { direct } else { mutual };
        }
        Self { samples, sizes, own, conditional, coarser, mutual: mutual.max(0.0) }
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

/// `sum p(u, v) ln(p(u, v) / (p(u) p(v)))`, in nats. At least 0.
///
/// [`Contingency::from_counts`] makes a summary to [`finish`](crate::Metric::finish) from a ready table.
#[derive(Debug, Clone, Copy, Default)]
pub struct MutualInfoScore;

agreement!(MutualInfoScore => f64, |_, table| {
    let entropies = Entropies::of(table);
    Ok(if entropies.mutual == 0.0 { 0.0 } else { entropies.mutual / entropies.samples })
});

/// Mutual information over a mean of the two entropies. In [0, 1].
#[derive(Debug, Clone, Copy, Default)]
pub struct NormalizedMutualInfoScore {
    /// Which mean.
    pub average_method: AverageMethod,
}

agreement!(NormalizedMutualInfoScore => f64, |metric, table| {
    let entropies = Entropies::of(table);
    Ok(match entropies.mutual {
        _ if entropies.is_identity() => 1.0,
        0.0 => 0.0,
        mutual => (mutual / (entropies.own[entropies.coarser] + entropies.excess(metric.average_method))).min(1.0),
    })
});

/// `(MI - E[MI]) / (mean entropy - E[MI])`: 0 by chance and 1 at best.
///
/// Where that is 0 / 0, identical partitions score 1 and others 0.
#[derive(Debug, Clone, Copy, Default)]
pub struct AdjustedMutualInfoScore {
    /// Which mean of the two entropies.
    pub average_method: AverageMethod,
}

agreement!(AdjustedMutualInfoScore => f64, |metric, table| {
    let entropies = Entropies::of(table);
    let (coarse, fine) = (&entropies.sizes[entropies.coarser], &entropies.sizes[1 - entropies.coarser]);
    if entropies.is_identity() || coarse.len() == 1 || fine.len() as f64 == entropies.samples {
        return Ok(f64::from(entropies.is_identity()));
    }
    let by_chance = expected::conditional_entropy(coarse, fine, entropies.samples)?;
    Ok((by_chance - entropies.conditional[entropies.coarser]) / (by_chance + entropies.excess(metric.average_method)))
});

fn v_measure(table: &Contingency, beta: f64) -> Result<(f64, f64, f64)> {
    if !(0.0..f64::INFINITY).contains(&beta) {
        return Err(Error::parameter("beta", "finite and at least 0", beta));
    }
    let entropies = Entropies::of(table);
    let (homogeneity, completeness) = (entropies.explained(0), entropies.explained(1));
    let mean = match beta * homogeneity + completeness {
        0.0 => homogeneity * f64::from(beta == 0.0),
        total => (1.0 + beta) * homogeneity * completeness / total,
    };
    Ok((homogeneity, completeness, mean.min(1.0)))
}

/// `1 - H(truth | prediction) / H(truth)`: 1 if no cluster mixes classes. In [0, 1].
#[derive(Debug, Clone, Copy, Default)]
pub struct HomogeneityScore;

agreement!(HomogeneityScore => f64, |_, table| Ok(Entropies::of(table).explained(0)));

/// `1 - H(prediction | truth) / H(prediction)`: 1 if no class is split. In [0, 1].
#[derive(Debug, Clone, Copy, Default)]
pub struct CompletenessScore;

agreement!(CompletenessScore => f64, |_, table| Ok(Entropies::of(table).explained(1)));

/// `(1 + beta) h c / (beta h + c)` for homogeneity `h` and completeness `c`. In [0, 1].
#[derive(Debug, Clone, Copy)]
pub struct VMeasureScore {
    /// The weight of completeness; refused if negative.
    pub beta: f64,
}

agreement!(VMeasureScore => f64, |metric, table| Ok(v_measure(table, metric.beta)?.2));

/// [`HomogeneityScore`], [`CompletenessScore`] and [`VMeasureScore`] at once.
#[derive(Debug, Clone, Copy)]
pub struct HomogeneityCompletenessVMeasure {
    /// The weight of completeness; refused if negative.
    pub beta: f64,
}

agreement!(HomogeneityCompletenessVMeasure => (f64, f64, f64), |metric, table| v_measure(table, metric.beta));
