//! The forms in which metrics take their data, and the checks that they share.

mod codes;
mod label;
mod labels;
mod partition;
mod sparse;
mod values;
mod weights;

pub(crate) use codes::Codes;
pub use label::Label;
pub(crate) use label::united;
pub(crate) use labels::Dictionary;
pub use labels::Labels;
pub(crate) use partition::Partition;
pub use sparse::{Matrix, SparseRows};
pub(crate) use values::BLOCK_VALUES;
#[cfg(feature = "python")]
pub(crate) use values::Flag;
pub use values::{Element, Values};
pub(crate) use weights::{Weights, weighted_mean};
