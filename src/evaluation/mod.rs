//! Metrics chosen by name, several at once, over batches, slices and resamples.

mod accumulator;
mod any_metric;
mod plan;
mod registry;
mod spec;
mod thresholds;
mod value;

pub use accumulator::Accumulator;
pub use plan::{Plan, PlanSummary};
pub use spec::Spec;
pub use thresholds::Sweep;
pub use value::Value;
