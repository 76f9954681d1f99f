//! The forms in which metrics take their data, and the checks that they share.

mod codes;
mod label;
mod labels;
mod pairs;
mod partition;
mod scores;
mod sparse;
mod values;
mod weights;

pub(crate) use codes::Codes;
pub use label::Label;
pub(crate) use label::{check_comparable, is_label_set, listed, spread, united};
pub(crate) use labels::Dictionary;
pub use labels::Labels;
pub use pairs::LabelPairs;
pub(crate) use partition::Partition;
pub use scores::ClassScores;
pub(crate) use scores::{check_sorted, class_columns, positive_label};
pub use sparse::{Matrix, SparseRows};
pub(crate) use values::BLOCK_VALUES;
#[cfg(feature = "python")]
pub(crate) use values::Flag;
pub use values::{Element, Values};
pub(crate) use weights::{WeightKind, Weights, weighted_mean};
