//! Cohen's kappa, in time linear in the cells.

use super::confusion::{Confusion, from_confusion};
use crate::input::{Label, LabelPairs};
use crate::numeric::wide::Wide;
use crate::runtime::error::{Error, Result, Warning};
use crate::runtime::warn;
use crate::statistics::contingency::Contingency;
use crate::statistics::summary::Metric;

/// What a disagreement between the classes at places `i` and `j` costs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum KappaWeights {
    /// 1.
    #[default]
    Equal = 0,
    /// `|i - j|`.
    Linear = 1,
    /// `(i - j)^2`.
    Quadratic = 2,
}

/// `1 - observed disagreement / disagreement by chance`. In [-1, 1]. Multilabel data is refused.
#[derive(Debug, Clone)]
pub struct CohenKappaScore {
    /// The classes in their order. By default, all, sorted.
    pub labels: Option<Vec<Label>>,
    /// The cost of each disagreement.
    pub weights: KappaWeights,
    /// The result, with a warning, if chance gives no disagreement. In [-1, 1], or NaN.
    pub replace_undefined_by: f64,
}

/// The sum over `i > j` of `later[i] earlier[j] (i - j)^power`, by running moments of the distance.
fn by_chance(later: &[f64], earlier: &[f64], power: usize) -> Wide {
    let (mut sum, mut moments) = (Wide::ZERO, [Wide::ZERO; 3]);
    for (&later, &earlier) in later.iter().zip(earlier) {
        sum += moments[power] * later;
        let [mass, first, second] = [moments[0] + earlier, moments[1], moments[2]];
        moments = [mass, first + mass, second + first * 2.0 + mass];
    }
    sum
}

impl CohenKappaScore {
    fn score(&self, confusion: &Confusion, _: &Contingency) -> Result<f64> {
        let (replacement, power) = (self.replace_undefined_by, self.weights as usize);
        if replacement.abs() > 1.0 {
            return Err(Error::parameter("replace_undefined_by", "in [-1, 1] or NaN", replacement));
        }
        let [rows, columns] = confusion.margins();
        let errors = confusion.cells.iter().filter(|cell| cell.row != cell.column);
        let observed: Wide = errors
            .map(|cell| {
                Wide::from(cell.weight) * f64::from(cell.row.abs_diff(cell.column)).powi(power as i32)
            })
            .sum();
        let (expected, total) =
            (by_chance(&rows, &columns, power) + by_chance(&columns, &rows, power), rows.iter().sum::<f64>());
        if expected.is_zero() || total == 0.0 {
            warn(Warning::Undefined(format!(
                "kappa is {replacement}, since chance gives no disagreement; see replace_undefined_by"
            )));
            return Ok(replacement);
        }
        Ok(1.0 - (observed * total / expected).value())
    }
}

from_confusion!(CohenKappaScore => f64);
