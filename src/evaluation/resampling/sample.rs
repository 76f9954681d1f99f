//! The data that estimates are of.

use crate::statistics::draws::Resamples;

#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub rows: usize,
    /// The units that are drawn: the rows, or the distinct keys of `resample_by`.
    pub units: usize,
    /// Whether each row is a unit, and has no weight.
    pub rows_are_alike: bool,
    /// The draws of each pool that has rows, once.
    pub pools: Resamples<'a>,
}
