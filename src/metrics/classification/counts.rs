//! Results that are counts unless the samples have weights.

use ndarray::{Array, Dimension};

use crate::numeric::zeros;
use crate::runtime::error::Result;

/// Counts of samples, or sums and shares of their weights.
#[derive(Debug, Clone, PartialEq)]
pub enum Counts<D: Dimension> {
    /// Counts.
    Whole(Array<i64, D>),
    /// Anything else.
    Real(Array<f64, D>),
}

impl<D: Dimension> Counts<D> {
    /// Zero but for `entries`, which are given by their row-major place.
    pub(super) fn new(
        shape: D,
        whole: bool,
        entries: impl Iterator<Item = (usize, f64)> + Clone,
    ) -> Result<Self> {
        fn filled<T: bytemuck::Zeroable, D: Dimension>(
            shape: D,
            entries: impl Iterator<Item = (usize, T)>,
        ) -> Result<Array<T, D>> {
            let mut values = zeros(shape[0], shape.slice()[1..].iter().product())?;
            entries.for_each(|(place, value)| values[place] = value);
            Ok(Array::from_shape_vec(shape, values).expect("allocated for this shape"))
        }
        // Larger sums of integer weights have been rounded, and might not fit.
        Ok(if whole && entries.clone().all(|(_, value)| value.abs() < 2f64.powi(53)) {
            Self::Whole(filled(shape, entries.map(|(place, value)| (place, value as i64)))?)
        } else {
            Self::Real(filled(shape, entries)?)
        })
    }
}
