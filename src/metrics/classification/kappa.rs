//! Cohen's kappa, in time linear in the cells.

use super::confusion::{Confusion, check_any_chosen, check_chosen};
use crate::input::{ArgumentNames, Label};
use crate::metrics::metric::metric;
use crate::metrics::options::{choices, require};
use crate::numeric::wide::Wide;
use crate::runtime::chunks::walk;
use crate::runtime::error::{Error, Result};
use crate::runtime::{Warning, warn};
use crate::statistics::contingency::{PairCounts, Table};

/// What a disagreement between the classes at places `i` and `j` costs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum KappaWeights {
    /// 1.
    #[default]
    Equal = 0,
    /// `|i - j|`.
    Linear = 1,
    /// `(i - j)^2`.
    Quadratic = 2,
}

choices!(KappaWeights { "linear" => Linear, "quadratic" => Quadratic; None => Equal });

metric! {
    /// `1 - observed disagreement / disagreement by chance`. In [-1, 1]. Multilabel data is refused.
    CohenKappaScore {
        /// The classes in their order. By default, the steps of an ordered categorical, or else all, sorted.
        labels: Option<Vec<Label>> = None,
        /// The cost of each disagreement.
        weights: KappaWeights = KappaWeights::Equal,
        /// The result, with a warning, if chance gives no disagreement. In [-1, 1], or NaN.
        replace_undefined_by: f64 = f64::NAN,
    }: "cohen_kappa_score" in MINUS_ONE_TO_ONE -> f64;
    statistic: PairCounts = |metric| match (metric.weights, &metric.labels) {
        (KappaWeights::Equal, _) | (_, Some(_)) => PairCounts::Classes,
        _ => PairCounts::Grades,
    };
    of_sums: |metric, table| metric.score(&Confusion::of(table, metric.labels.as_deref().or(scale(table)?))?);

    fn check(&self) -> Result<()> {
        let replacement = check_any_chosen(&self.labels).map(|()| self.replace_undefined_by)?;
        require(replacement.is_nan() || replacement.abs() <= 1.0, "replace_undefined_by", "in [-1, 1] or NaN", replacement)
    }

    fn admit(&self, _: &Table, batch: &Table) -> Result<()> {
        scale(batch).and(check_chosen(&self.labels, &batch.labels[0]))
    }

    fn arguments(&self) -> ArgumentNames {
        ["y1", "y2"]
    }
}

/// The order that the data declares, if it does.
#[inline]
fn scale(table: &Table) -> Result<Option<&[Label]>> {
    if table.scale.is_empty() {
        return Ok(None);
    }
    let steps = std::collections::BTreeSet::from_iter(&table.scale);
    table.labels.iter().flatten().find(|label| !steps.contains(label)).map_or(
        Ok(Some(&table.scale)),
        |label| {
            Err(Error::input(
                "the data",
                format!("holds {label}, which has no place in the order of its categories"),
            ))
        },
    )
}

/// The sum over `i != j` of `rows[i] columns[j] |i - j|^power`, by running moments of the distance to earlier classes.
fn by_chance(rows: &[f64], columns: &[f64], power: usize) -> Result<Wide> {
    let (mut sum, mut moments) = (Wide::ZERO, [[Wide::ZERO; 3]; 2]);
    walk(rows.iter().zip(columns), 1, |(&row, &column)| {
        let own = [Wide::from(row), Wide::from(column)];
        sum += moments[0][power] * own[1] + moments[1][power] * own[0];
        for (moments, own) in moments.iter_mut().zip(own) {
            moments[0] += own;
            if power > 0 {
                let [mass, first, second] = *moments;
                *moments = [mass, first + mass, second + first * 2.0 + mass];
            }
        }
    })?;
    Ok(sum)
}

impl CohenKappaScore {
    fn score(&self, confusion: &Confusion<'_>) -> Result<f64> {
        let (replacement, power) = (self.replace_undefined_by, self.weights as usize);
        let [rows, columns] = confusion.margins();
        let errors = confusion.cells.iter().filter(|cell| cell.row != cell.column);
        let observed: Wide = errors
            .map(|cell| {
                Wide::from(cell.weight) * u64::from(cell.row.abs_diff(cell.column)).pow(power as u32) as f64
            })
            .sum();
        let (expected, total) = (by_chance(&rows, &columns, power)?, rows.iter().sum::<f64>());
        if expected.is_zero() || total == 0.0 {
            warn(Warning::Replaced { score: "kappa", replacement: replacement.to_string() });
            return Ok(replacement);
        }
        Ok(1.0 - (observed * total / expected).value())
    }
}
