//! What every score of agreement does with its table first.

use crate::input::Label;
use crate::runtime::{Warning, warn};
use crate::statistics::contingency::Table;

/// Warns of labels that look like measurements.
pub fn checked(table: &Table) -> &Table {
    if table.labels.iter().flatten().any(Label::is_fraction) {
        warn(Warning::FractionalLabels);
    }
    table
}
