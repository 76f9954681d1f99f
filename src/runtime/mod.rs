//! What every computation rests on: errors, warnings, and the threads that run its tasks.

pub mod chunks;
pub mod error;
mod tasks;
mod warning;

pub use tasks::{Host, collect_warnings, with_host};
pub(crate) use tasks::{Meter, checkpoint, for_each, lock, map, single_threaded_if, threads, warn};
pub use warning::Warning;
