//! The forms in which metrics take their data, and the checks that they share.

mod argument;
#[cfg(feature = "arrow")]
pub(crate) mod arrow;
mod batch;
#[cfg(feature = "arrow")]
pub(crate) mod categories;
mod checks;
mod clustering;
mod codes;
mod dictionary;
pub(crate) mod element;
mod exact_order;
mod indicator;
mod label;
mod label_sets;
mod labels;
mod pairs;
mod partition;
mod rankings;
mod scores;
mod sparse;
pub(crate) mod storage;
mod targets;
pub(crate) mod times;
pub(crate) mod values;
mod weights;

pub use argument::Argument;
pub(crate) use batch::{ArgumentNames, View, check_column_order};
pub use batch::{Batch, Prediction, Selection};
pub use clustering::Clustering;
pub(crate) use clustering::DATA_FIRST;
pub(crate) use codes::Codes;
pub(crate) use dictionary::Dictionary;
pub use element::Element;
pub(crate) use exact_order::ExactOrder;
pub(crate) use indicator::Indicator;
pub use label::{Label, Span};
pub(crate) use label_sets::{Union, check_comparable, is_label_set, listed, sort_by_label};
pub use labels::{CategoryOrder, Labels};
pub use pairs::LabelPairs;
pub(crate) use partition::Partition;
pub use rankings::Rankings;
pub use scores::ClassScores;
pub(crate) use scores::{check_sorted, class_columns, positive_label};
pub use sparse::{Matrix, SparseRows, SparseStorage};
pub use targets::Targets;
pub(crate) use values::BLOCK_VALUES;
pub use values::{Storage, Values};
pub(crate) use weights::{WeightKind, Weights, weighted_mean};
