//! The worst error.

use serde::{Deserialize, Serialize};

use super::Targets;
use crate::input::BLOCK_VALUES;
use crate::numeric::simd::vectorised;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result};
use crate::statistics::summary::{Metric, Summary};

/// The largest error so far, if there was any row.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct LargestError(Option<f64>);

impl Summary for LargestError {
    const KIND: &str = "the largest error";

    fn merge(&mut self, other: Self) -> Result<()> {
        self.0 = self.0.into_iter().chain(other.0).reduce(f64::max);
        Ok(())
    }

    fn is_consistent(&self) -> bool {
        self.0.is_none_or(|largest| largest >= 0.0)
    }
}

/// The largest `|y - p|` of one output. Weights are refused.
#[derive(Debug, Clone, Copy, Default)]
pub struct MaxError;

impl Metric for MaxError {
    type Data<'a> = Targets<'a>;
    type Summary = LargestError;
    type Output = f64;

    fn summarise(&self, data: &Targets<'_>) -> Result<LargestError> {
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

    fn finish(&self, largest: &LargestError) -> Result<f64> {
        largest.0.ok_or(Error::Empty { argument: "y_true" })
    }
}
