//! Reads a Python object as an [`Argument`]. Arrays and plain lists are read here; anything else passes
//! through `lodestar_metrics._input.adapt` once, which takes it apart into those and Arrow data.

mod adapted;
mod arrays;
pub mod arrow;
mod lists;
mod objects;

pub use adapted::{Role, is_lazy, is_plain, read, read_optional};
pub use objects::label;
