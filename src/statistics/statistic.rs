//! A statistic says what is summed over rows, and its sums merge.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::input::{ArgumentNames, Label, View, WeightKind};
use crate::runtime::error::{Error, Result};

/// What is kept of some rows. The default has seen none. Its fields are a saved format.
pub trait Sums: Debug + Default + Clone + Send + Sync + Serialize + DeserializeOwned + 'static {
    /// Its name in saved states, and so never to be reworded.
    const KIND: &str;
    /// Whether its last field is a list that format 1 does not have.
    const ENDS_WITH_NEW_LIST: bool = false;

    /// Refuses sums that do not fit these, and makes room for those that do. No value changes.
    fn admit(&mut self, _other: &Self) -> Result<()> {
        Ok(())
    }

    /// Adds admitted sums, and empties the list. If it is interrupted or lacks memory, nothing changes.
    fn absorb(&mut self, others: &mut Vec<Self>) -> Result<()>;

    /// Admits and adds other sums.
    fn merge(&mut self, other: Self) -> Result<()> {
        self.admit(&other).and_then(|()| self.absorb(&mut vec![other]))
    }

    /// About how many numbers it holds.
    fn size(&self) -> usize {
        1
    }

    /// Fails unless there is room for the lists that any formula makes from these sums.
    fn check_room_to_score(&self) -> Result<()> {
        Ok(())
    }

    /// Whether merging these into larger sums costs as much as those, and is safe to put off.
    fn may_wait(&self) -> bool {
        false
    }

    /// Whether they are of single integer labels, so that any more of those would be admitted.
    fn has_integer_classes(&self) -> bool {
        false
    }

    /// How many classes of `other` these lack, if they [`may_wait`](Self::may_wait) and a metric limits them.
    fn new_classes(&self, _other: &Self) -> usize {
        0
    }

    /// The classes seen so far, if knowing them makes a later batch cheaper to sum.
    fn known_classes(&self) -> &[Label] {
        &[]
    }

    /// Whether sums that were read from bytes fit together.
    fn is_consistent(&self) -> bool {
        true
    }

    fn visit_labels(&mut self, _visit: &mut dyn FnMut(&mut Label)) {}
}

/// What is summed. Metrics whose statistics are equal can share one pass over the rows.
pub trait Statistic: Debug + Clone + PartialEq + Send + Sync + 'static {
    type Data<'a>: View<'a>;
    type Sums: Sums;

    /// Validates and sums a batch, which may be empty or degenerate.
    fn sum(&self, data: &Self::Data<'_>) -> Result<Self::Sums>;

    /// [`sum`](Self::sum), for adding to sums that have these [`known_classes`](Sums::known_classes).
    fn sum_after(&self, _known: &[Label], data: &Self::Data<'_>) -> Result<Self::Sums> {
        self.sum(data)
    }

    /// [`sum`](Self::sum), when no other rows will follow.
    fn sum_all(&self, data: &Self::Data<'_>) -> Result<Self::Sums> {
        let sums = self.sum(data)?;
        sums.check_room_to_score().map(|()| sums)
    }

    /// What scikit-learn calls the two data arguments.
    fn arguments(&self) -> ArgumentNames {
        ["y_true", "y_pred"]
    }

    fn takes_weights(&self) -> bool {
        true
    }

    /// Whether it needs all categories of an ordered column, used or not.
    fn reads_scale(&self) -> bool {
        false
    }

    /// Whether consistent sums that were read from bytes could be its own.
    fn could_give(&self, _sums: &Self::Sums) -> bool {
        true
    }

    /// If it depends on the counts of pairs of labels alone: overwrites `sums` with those of
    /// `[[tn, fp], [fn, tp]]` for the labels 0 and 1, and returns true.
    fn set_binary_counts(&self, _counts: [[f64; 2]; 2], _kind: WeightKind, _sums: &mut Self::Sums) -> bool {
        false
    }
}

/// Sums below this weight cannot make a total overflow, or a count inexact, in any lifetime of batches.
pub const LIGHT: f64 = (1u64 << 32) as f64;

/// Refuses a merged count of rows that arithmetic on counts could round or overflow.
pub fn check_countable(rows: f64) -> Result<()> {
    if rows < (1u64 << 48) as f64 { Ok(()) } else { Err(Error::input("the data", "has 2^48 rows or more")) }
}
