//! Most metrics are a function of a small summary of the rows, and summaries merge.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::runtime::error::{Error, Result};

/// What a metric remembers of the rows that it has seen. The default has seen none.
pub trait Summary: Default + Clone + Send + Sync + Serialize + DeserializeOwned + 'static {
    /// Its name in saved states, and so never to be reworded.
    const KIND: &str;

    /// Adds the rows of `other`.
    ///
    /// # Errors
    /// If the two describe data of different widths or kinds. `self` is then unchanged.
    fn merge(&mut self, other: Self) -> Result<()>;

    /// Whether the parts of a summary that was read from bytes fit together.
    fn is_consistent(&self) -> bool {
        true
    }
}

/// A metric with its options.
pub trait Metric {
    /// A batch of rows.
    type Data<'a>;
    /// What is kept of a batch.
    type Summary: Summary;
    /// The metric's value.
    type Output;

    /// Validates and summarises a batch, which may be empty or degenerate.
    ///
    /// # Errors
    /// If a value is not finite or is outside the metric's domain, or sizes disagree.
    fn summarise(&self, data: &Self::Data<'_>) -> Result<Self::Summary>;

    /// The metric of all rows in `summary`.
    ///
    /// # Errors
    /// If an option is out of range, or the rows as a whole have no score: there are none, say.
    fn finish(&self, summary: &Self::Summary) -> Result<Self::Output>;

    /// Whether a consistent summary that was read from bytes could be this metric's own.
    fn can_finish(&self, _summary: &Self::Summary) -> bool {
        true
    }

    /// The metric of `data`.
    ///
    /// # Errors
    /// Those of [`summarise`](Self::summarise) and [`finish`](Self::finish).
    fn evaluate(&self, data: &Self::Data<'_>) -> Result<Self::Output> {
        self.finish(&self.summarise(data)?)
    }
}

/// Refuses a merged count of rows that arithmetic on counts could round or overflow.
pub(crate) fn check_countable(rows: f64) -> Result<()> {
    if rows < (1u64 << 48) as f64 { Ok(()) } else { Err(Error::input("the data", "has 2^48 rows or more")) }
}
