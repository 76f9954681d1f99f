//! What every computation rests on: errors, warnings, and the threads that run its tasks.

pub mod chunks;
pub mod error;
mod tasks;

pub use tasks::{Host, with_host};
pub(crate) use tasks::{Meter, alone_if, checkpoint, for_each, lock, map, warn};
