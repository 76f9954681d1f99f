//! One state for each output.

use serde::{Deserialize, Serialize};

use crate::runtime::error::{Error, Result, same_size};

/// The state of each output over the rows seen so far.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outputs<T> {
    pub rows: usize,
    pub each: Vec<T>,
}

impl<T> Default for Outputs<T> {
    fn default() -> Self {
        Self { rows: 0, each: vec![] }
    }
}

impl<T> Outputs<T> {
    pub fn merge(&mut self, other: Self, merge: impl Fn(&mut T, T)) -> Result<()> {
        if self.rows == 0 {
            *self = other;
        } else if other.rows > 0 {
            same_size("outputs", ("y_true", other.each.len()), ("the earlier data", self.each.len()))?;
            self.rows = self.rows.saturating_add(other.rows);
            self.each.iter_mut().zip(other.each).for_each(|(ours, theirs)| merge(ours, theirs));
        }
        Ok(())
    }

    pub fn is_consistent(&self) -> bool {
        self.rows == 0 || !self.each.is_empty()
    }

    /// The outputs, unless there were no rows.
    pub fn seen(&self) -> Result<&[T]> {
        if self.rows == 0 { Err(Error::Empty { argument: "y_true" }) } else { Ok(&self.each) }
    }
}
