//! Metrics chosen by name, several at once, over batches, slices and resamples.

mod accumulator;
mod any_metric;
mod backlog;
mod design;
mod evaluator;
mod finish;
mod layout;
mod ledger;
mod plan;
mod registry;
mod resampling;
mod result;
mod slicing;
mod spec;
mod thresholds;
mod value;

pub use accumulator::{Accumulator, RowsSeen};
pub use design::{Design, Rows};
pub use evaluator::Evaluator;
pub use finish::OwnMetric;
pub use plan::{Plan, PlanSummary};
pub use resampling::interval::NoInterval;
pub use result::{Cause, Entry, Evaluation, Figures, Note, Results};
pub use spec::Spec;
pub use thresholds::Sweep;
pub use value::Value;
