//! Multilabel data: a matrix that says yes or no in each cell.

use std::ops::Range;
use std::sync::OnceLock;

use super::Matrix;
use crate::numeric::grown;
use crate::numeric::simd::{all_zero_or_one, vectorised};
use crate::runtime::error::Result;

/// A matrix of 0 and 1, of -1 and 1, or of 0 and another whole number, as a mask of 0 and 255 is.
/// The positive value is the yes.
pub struct Indicator<'a> {
    pub matrix: Matrix<'a>,
    argument: &'static str,
    checked: OnceLock<Result<()>>,
}

impl<'a> Indicator<'a> {
    pub fn new(matrix: impl Into<Matrix<'a>>, argument: &'static str) -> Self {
        Self { matrix: matrix.into(), argument, checked: OnceLock::new() }
    }

    /// Names the first value that is neither the matrix's yes nor its no. The matrix is read at most once.
    pub fn check(&self) -> Result<()> {
        let scan = || {
            let (yes, no) = match self.first(|value| (value != 0.0) & (value != 1.0)) {
                None => return Ok(()),
                Some(-1.0) if matches!(self.matrix, Matrix::Dense(_)) => (1.0, -1.0),
                Some(_) => {
                    (self.first(|value| value > 0.0).filter(|yes| yes.fract() == 0.0).unwrap_or(1.0), 0.0)
                }
            };
            let domain = "0 or 1 in each column, as multilabel data is (of logits or probabilities, take the \
                          argmax or a threshold first)";
            self.matrix.check_domain(self.argument, domain, |value| (value == yes) | (value == no))
        };
        self.checked.get_or_init(scan).clone()
    }

    fn first(&self, wanted: impl Fn(f64) -> bool) -> Option<f64> {
        self.matrix.find(wanted).map(|(_, value)| value)
    }

    /// A block that was read from the matrix, as zeros and ones.
    pub fn flags<'b>(&self, block: &'b [f64], scratch: &'b mut Vec<f64>) -> Result<&'b [f64]> {
        if vectorised!(_ => all_zero_or_one(block)) {
            return Ok(block);
        }
        self.check()?;
        let flags = grown(scratch, block.len());
        vectorised!(_ => for (flag, &value) in flags.iter_mut().zip(block) {
            *flag = f64::from(value > 0.0);
        });
        Ok(flags)
    }

    /// Whole rows as zeros and ones.
    pub fn lend_rows<'b>(&'b self, rows: Range<usize>, scratch: &'b mut [Vec<f64>; 2]) -> Result<&'b [f64]> {
        let [values, flags] = scratch;
        self.flags(self.matrix.lend_rows(rows, values), flags)
    }
}
