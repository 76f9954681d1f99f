//! One state for each output.

use serde::{Deserialize, Serialize};

use crate::runtime::error::{Error, Result, same_size};
use crate::statistics::saved::long_list;

/// The state of each output over the rows seen so far.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outputs<T> {
    pub rows: usize,
    #[serde(deserialize_with = "long_list", bound(deserialize = "T: Deserialize<'de>"))]
    pub each: Vec<T>,
}

impl<T> Default for Outputs<T> {
    fn default() -> Self {
        Self { rows: 0, each: vec![] }
    }
}

impl<T> Outputs<T> {
    pub fn admit(&self, other: &Self) -> Result<()> {
        if self.rows == 0 || other.rows == 0 {
            return Ok(());
        }
        same_size("outputs", ("y_true", other.each.len()), ("the earlier data", self.each.len()))
    }

    pub fn add(&mut self, other: Self, add: impl Fn(&mut T, &T)) {
        if self.rows == 0 {
            *self = other;
        } else if other.rows > 0 {
            self.rows = self.rows.saturating_add(other.rows);
            self.each.iter_mut().zip(&other.each).for_each(|(ours, theirs)| add(ours, theirs));
        }
    }

    /// About how many numbers it holds.
    pub fn size(&self) -> usize {
        size_of_val(self.each.as_slice()) / size_of::<f64>()
    }

    pub fn is_consistent(&self) -> bool {
        self.rows == 0 || !self.each.is_empty()
    }

    /// The outputs, unless there were no rows.
    pub fn seen(&self) -> Result<&[T]> {
        if self.rows == 0 { Err(Error::Empty { argument: "y_true" }) } else { Ok(&self.each) }
    }
}
