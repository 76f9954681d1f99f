//! A class's loss while later batches may still move its column.

use serde::{Deserialize, Serialize, Serializer};

use crate::numeric::wide::Wide;

/// The loss for each column from `first` that the class may yet have. It is saved as a list from column 0.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "Vec<Wide>")]
pub struct Undecided {
    pub first: usize,
    pub losses: Vec<Wide>,
}

impl Undecided {
    pub fn end(&self) -> usize {
        self.first + self.losses.len()
    }

    pub fn in_column(&self, column: usize) -> Wide {
        self.losses.get(column.wrapping_sub(self.first)).copied().unwrap_or_default()
    }

    /// The class has one of the columns that both allow, so the others are dropped.
    pub fn add(&mut self, other: &Self) {
        if self.losses.is_empty() {
            self.clone_from(other);
        } else if !other.losses.is_empty() {
            let (first, end) = (self.first.max(other.first), self.end().min(other.end()));
            self.losses.truncate(end.saturating_sub(self.first));
            self.losses.drain(..self.losses.len().min(first - self.first));
            self.losses.shrink_to_fit();
            self.first = first;
            let theirs = other.losses.iter().skip(first - other.first);
            self.losses.iter_mut().zip(theirs).for_each(|(ours, &theirs)| *ours += theirs);
        }
    }
}

impl From<Vec<Wide>> for Undecided {
    fn from(losses: Vec<Wide>) -> Self {
        Self { first: 0, losses }
    }
}

impl Serialize for Undecided {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq((0..self.end()).map(|column| self.in_column(column)))
    }
}
