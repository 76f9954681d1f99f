//! The worst error.

use serde::{Deserialize, Serialize};

use super::{Statistic, Sums};
use crate::input::{BLOCK_VALUES, Targets};
use crate::numeric::simd::vectorised;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::Result;

/// The largest error so far, if there was any row.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct LargestError(pub(crate) Option<f64>);

impl Sums for LargestError {
    const KIND: &str = "the largest error";

    fn absorb(&mut self, others: &mut Vec<Self>) -> Result<()> {
        self.0 = self.0.into_iter().chain(others.drain(..).filter_map(|other| other.0)).reduce(f64::max);
        Ok(())
    }

    fn is_consistent(&self) -> bool {
        self.0.is_none_or(|largest| largest >= 0.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AbsoluteErrors;

impl Statistic for AbsoluteErrors {
    type Data<'a> = Targets<'a>;
    type Sums = LargestError;

    fn takes_weights(&self) -> bool {
        false
    }

    fn sum(&self, data: &Targets<'_>) -> Result<LargestError> {
        data.truth.check_one_column("y_true")?;
        data.weights.check_absent("the maximum error")?;
        let (rows, _) = data.shape()?;
        // Sign-less floats order as their bits do, with NaN on top.
        let scan = |rows| {
            let (mut largest, [mut truth, mut predicted]) = (0, [vec![], vec![]]);
            for rows in pieces(rows, 2 * BLOCK_VALUES) {
                let pairs = data
                    .truth
                    .lend_rows(rows.clone(), &mut truth)
                    .iter()
                    .zip(data.predicted.lend_rows(rows, &mut predicted));
                largest = vectorised!(_ => pairs.fold(largest, #[inline(always)] |largest: i64, (truth, predicted)| {
                    largest.max((truth - predicted).abs().to_bits() as i64)
                }));
            }
            Ok(largest)
        };
        let largest =
            f64::from_bits(reduce(rows, task_rows(rows, 1, 1), scan, |a, b| *a = b.max(*a))? as u64);
        if !largest.is_finite() {
            data.check_finite()?;
        }
        Ok(LargestError((rows > 0).then_some(largest)))
    }
}
