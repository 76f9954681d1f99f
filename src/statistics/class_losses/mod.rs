//! Sums of a loss of each row's scores and its true class.

mod columns;
pub mod indicator;
mod pass;
mod row_loss;
mod sums;
mod top_k;
mod undecided;

pub use columns::{Columns, Single};
pub use pass::ClassLoss;
pub use row_loss::{RowLanes, RowLoss};
pub use sums::{Class, ClassLosses, clipping};
pub use top_k::TopK;
