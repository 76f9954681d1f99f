//! Why a metric refused its input.

use std::fmt;

/// The result of every fallible function of this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Where a value stands in an argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    /// The row, from 0.
    pub row: usize,
    /// The column, if the argument has more than one.
    pub column: Option<usize>,
}

impl Position {
    pub(crate) fn row(row: usize) -> Self {
        Self { row, column: None }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.column {
            Some(column) => write!(f, "row {}, column {column}", self.row),
            None => write!(f, "position {}", self.row),
        }
    }
}

/// Why a metric gave no result.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum Error {
    /// An argument holds no values.
    #[error("{argument} is empty")]
    Empty { argument: &'static str },
    /// An argument holds NaN or an infinity.
    #[error("{argument} contains {} at {position}", if value.is_nan() { "NaN or a missing value" } else { "infinity" })]
    NotFinite { argument: &'static str, position: Position, value: f64 },
    /// An argument lacks an entry.
    #[error("{argument} has a missing value at {position}")]
    Missing { argument: &'static str, position: Position },
    /// An entry cannot be used for another reason.
    #[error("{argument} {reason} at {position}")]
    InvalidValue { argument: &'static str, reason: String, position: Position },
    /// A value lies outside the metric's domain.
    #[error("{argument} must be {domain}, but holds {value} at {position}")]
    OutOfDomain { argument: &'static str, domain: &'static str, position: Position, value: f64 },
    /// Two arguments disagree on a size.
    #[error("{argument} has {found} {unit}, but {reference} has {expected}")]
    SizeMismatch {
        argument: &'static str,
        found: usize,
        reference: &'static str,
        expected: usize,
        unit: &'static str,
    },
    /// A cluster score needs between 2 and n - 1 distinct labels.
    #[error("Number of labels is {labels}. Valid values are 2 to n_samples - 1 (inclusive)")]
    LabelCount { labels: usize },
    /// Weights add up to zero, so that no average exists.
    #[error("{argument} sums to zero, so the weighted average is undefined")]
    ZeroWeight { argument: &'static str },
    /// Data that the metric cannot score for another reason.
    #[error("{argument} {reason}")]
    InvalidInput { argument: &'static str, reason: String },
    /// An option is out of range.
    #[error("{name} must be {expected}, not {found}")]
    InvalidParameter { name: &'static str, expected: &'static str, found: String },
    /// A name is not that of a metric, or of one of its options.
    #[error("{0}")]
    UnknownName(String),
    /// Options that are each valid have no meaning together.
    #[error("{what} is not implemented")]
    Unsupported { what: &'static str },
    /// Bytes are not a saved summary that this version can read.
    #[error("cannot load the saved state: {reason}")]
    BadState { reason: String },
    /// The result or the working memory could not be allocated.
    #[error("cannot allocate {bytes} bytes")]
    OutOfMemory { bytes: u128 },
    /// The [`Host`](crate::Host) asked the call to stop.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// The same error, at another position if it has one.
    pub(crate) fn moved(mut self, to: impl FnOnce(Position) -> Position) -> Self {
        if let Self::NotFinite { position, .. }
        | Self::Missing { position, .. }
        | Self::InvalidValue { position, .. }
        | Self::OutOfDomain { position, .. } = &mut self
        {
            *position = to(*position);
        }
        self
    }

    pub(crate) fn input(argument: &'static str, reason: impl Into<String>) -> Self {
        Self::InvalidInput { argument, reason: reason.into() }
    }

    /// Another thread wrote to an argument between two passes over it.
    pub(crate) fn changed(argument: &'static str) -> Self {
        Self::input(argument, "changed during the call")
    }

    pub(crate) fn parameter(name: &'static str, expected: &'static str, found: impl fmt::Display) -> Self {
        Self::InvalidParameter { name, expected, found: found.to_string() }
    }
}

/// Refuses two named sizes that differ.
pub(crate) fn same_size(
    unit: &'static str,
    (argument, found): (&'static str, usize),
    (reference, expected): (&'static str, usize),
) -> Result<()> {
    if found == expected {
        return Ok(());
    }
    Err(Error::SizeMismatch { argument, found, reference, expected, unit })
}
