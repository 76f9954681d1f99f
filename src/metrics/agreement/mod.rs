//! How well two clusterings agree, whatever their labels are called.
//!
//! Each score is a [`Metric`](crate::Metric) over unweighted [`LabelPairs`](crate::LabelPairs).
//! All refuse missing labels, weights, and lengths that disagree. Two empty labelings agree perfectly.

mod consensus;
mod expected;
mod information;
mod matrix;
mod pairs;
mod table;

pub use consensus::{Biclusters, consensus_from_similarities, consensus_score};
pub use information::{
    AdjustedMutualInfoScore, AverageMethod, CompletenessScore, HomogeneityCompletenessVMeasure,
    HomogeneityScore, MutualInfoScore, NormalizedMutualInfoScore, VMeasure, VMeasureScore,
};
pub use matrix::{Contingency, ContingencyMatrix, SparseCounts};
pub use pairs::{AdjustedRandScore, FowlkesMallowsScore, PairConfusionMatrix, RandScore};
