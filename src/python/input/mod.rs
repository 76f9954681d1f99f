//! Reads a Python object as an [`Argument`]. Arrays and plain lists are read here; anything else passes
//! through its `lodestar_metrics._input.adapter` once, which takes it apart into those and Arrow data.

mod adapted;
mod arrays;
pub mod arrow;
mod lists;
mod objects;
mod role;

pub use adapted::{is_lazy, is_plain, read, read_optional};
pub use objects::label;
pub use role::Role;
