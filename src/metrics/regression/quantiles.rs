//! The metrics that rest on a quantile.

use std::ops::Range;

use ndarray::{Array2, ArrayView1};

use super::losses::{Pinball, check_quantile};
use super::multioutput::Multioutput;
use super::sweeps::{self, Figures};
use super::variance::explained;
use crate::input::{Targets, Values, Weights};
use crate::metrics::metric::metric;
use crate::metrics::score::{Score, too_few};
use crate::numeric::select::{Column, ShortRuns, quantile};
use crate::numeric::simd::{LANES, vectorised};
use crate::numeric::wide::Wide;
use crate::numeric::{grown, zeros};
use crate::runtime;
use crate::runtime::chunks::{TASK_VALUES, pieces, task_rows};
use crate::runtime::error::{Error, Result};
use crate::statistics::draws::Resamples;
use crate::statistics::regression::FEW_ROWS;
use crate::statistics::regression::losses::LossSums;
use crate::statistics::retained::{AllTargets, RetainedTargets};

/// One output's truth, or its absolute errors.
struct Output<'a> {
    /// What an error names its place in; `data` may be a copy of some of its columns.
    whole: &'a Targets<'a>,
    data: &'a Targets<'a>,
    column: usize,
    errors: bool,
}

impl Column for Output<'_> {
    fn len(&self) -> usize {
        self.data.truth.rows()
    }

    fn get(&self, row: usize) -> (f64, f64) {
        let truth = self.data.truth.get(row, self.column);
        let value =
            if self.errors { (truth - self.data.predicted.get(row, self.column)).abs() } else { truth };
        (value, self.data.weights.get(row))
    }

    fn lend<'a>(
        &'a self,
        rows: Range<usize>,
        scratch: &'a mut [Vec<f64>; 4],
    ) -> (&'a [f64], Option<&'a [f64]>) {
        let ([truth, predicted, errors, weights], column) = (scratch, self.column..self.column + 1);
        let mut values = self.data.truth.lend(rows.clone(), column.clone(), truth);
        if self.errors {
            let (predicted, errors) =
                (self.data.predicted.lend(rows.clone(), column, predicted), grown(errors, rows.len()));
            vectorised!(_ => for ((error, truth), predicted) in errors.iter_mut().zip(values).zip(predicted) {
                *error = (truth - predicted).abs();
            });
            values = errors;
        }
        (values, self.data.weights.lend(rows, weights))
    }

    fn check(&self, total: f64) -> Result<()> {
        self.whole.check_finite()?;
        self.data.weights.check_sum(total)
    }
}

fn quantile_of(
    whole: &Targets<'_>,
    data: &Targets<'_>,
    column: usize,
    level: f64,
    errors: bool,
) -> Result<f64> {
    quantile(&Output { whole, data, column, errors }, level)?
        .ok_or(Error::ZeroWeight { argument: Weights::NAME })
}

/// A copy in which each column is contiguous.
fn by_column(values: &Values<'_>, columns: Range<usize>) -> Result<Array2<f64>> {
    let transposed = values.transposed().of_rows(columns);
    Ok(Array2::from_shape_vec(transposed.shape(), transposed.to_vec()?)
        .expect("allocated for this shape")
        .reversed_axes())
}

/// [`quantiles`] where setting up a pass for each output would cost more than the pass.
fn quantiles_of_few_rows(data: &Targets<'_>, level: f64, errors: bool) -> Result<Vec<f64>> {
    let (rows, outputs) = data.truth.shape();
    data.check_finite()?;
    let weights = data.weights.0.map(Values::to_vec).transpose()?;
    data.weights.check_sum(weights.iter().flatten().sum())?;
    let no_weight = || Error::ZeroWeight { argument: Weights::NAME };
    let (mut found, strip) = (zeros(outputs, 1)?, TASK_VALUES / 4 / rows);
    let sides = [data.truth.transposed(), data.predicted.transposed()];
    let strips = pieces(0..outputs, strip).zip(found.chunks_mut(strip));
    runtime::for_each(strips, <[Vec<f64>; 2]>::default, |[first, second], (columns, found)| {
        let mut runs = ShortRuns::new(rows, weights.as_deref()).ok_or_else(no_weight)?;
        let truth = sides[0].lend_rows(columns.clone(), first);
        let predicted = if errors { sides[1].lend_rows(columns, second) } else { truth };
        for (found, (truth, predicted)) in
            found.iter_mut().zip(truth.chunks(rows).zip(predicted.chunks(rows)))
        {
            let values = truth.iter().zip(predicted).map(|(&y, p)| if errors { (y - p).abs() } else { y });
            *found = runs.quantile(values, level)?.ok_or_else(no_weight)?;
        }
        Ok(())
    })?;
    Ok(found)
}

fn quantiles(data: &Targets<'_>, level: f64, errors: bool) -> Result<Vec<f64>> {
    let (rows, outputs) = data.shape()?;
    data.truth.check_not_empty("y_true")?;
    if rows < FEW_ROWS && outputs >= 2 * LANES {
        return quantiles_of_few_rows(data, level, errors);
    }
    let side_by_side = outputs >= 2 * LANES && !data.truth.is_column_major();
    let of = |columns: Range<usize>| {
        if !side_by_side {
            return columns.map(|column| quantile_of(data, data, column, level, errors)).collect();
        }
        // Reading one output at a time would fetch each cache line eight times.
        let mut found = vec![];
        for columns in pieces(columns, LANES) {
            let truth = by_column(&data.truth, columns.clone())?;
            let predicted = errors.then(|| by_column(&data.predicted, columns.clone())).transpose()?;
            let part = Targets {
                truth: (&truth).into(),
                predicted: predicted.as_ref().unwrap_or(&truth).into(),
                ..*data
            };
            for column in 0..columns.len() {
                found.push(quantile_of(data, &part, column, level, errors)?);
            }
        }
        Ok(found)
    };
    let group = match task_rows(outputs, 4 * rows, 0) {
        _ if rows >> 16 > outputs => outputs,
        group if side_by_side => group.next_multiple_of(LANES),
        group => group,
    };
    let groups = runtime::map(pieces(0..outputs, group), || (), |(), columns| of(columns))?;
    Ok(groups.concat())
}

metric! {
    /// The median of `|y - p|`. Where the weight splits exactly between two errors, it is their midpoint.
    MedianAbsoluteError {
        /// How outputs are combined.
        multioutput: Multioutput = Multioutput::UniformAverage,
    }: "median_absolute_error" in NON_NEGATIVE -> Score;
    statistic: AllTargets = |_| AllTargets;
    of_rows: |metric, data| metric.multioutput.combine(quantiles(data, 0.5, true)?.into_iter().map(Wide::from));

    fn check(&self) -> Result<()> {
        self.multioutput.check_without_variances()
    }

    fn admit(&self, _: &RetainedTargets, batch: &RetainedTargets) -> Result<()> {
        self.multioutput.check_outputs(batch.outputs())
    }

    fn of_resamples(&self, rows: &RetainedTargets, resamples: Resamples<'_>) -> Result<Option<Vec<Score>>> {
        let median = |each: &[Figures]| self.multioutput.combine(each.iter().map(|output| output.quantile.into()));
        sweeps::of_resamples(&rows.view(), 0.5, true, resamples, median)
    }
}

fn d2_pinball(data: &Targets<'_>, alpha: f64, multioutput: &Multioutput) -> Result<Score> {
    let loss = Pinball(alpha);
    let (model, best) = (LossSums::of(&loss, data)?, quantiles(data, alpha, false)?);
    let best = ArrayView1::from(&best);
    let predicted = Values::from(best.broadcast(data.truth.shape()).expect("one quantile an output"));
    let null = LossSums::of(&loss, &Targets { predicted, ..*data })?;
    let score = explained(model.means()?.zip(null.means()?), multioutput, true)?;
    Ok(if too_few(data.truth.rows(), "D2") { Score::One(f64::NAN) } else { score })
}

fn resampled_d2(
    rows: &RetainedTargets,
    alpha: f64,
    multioutput: &Multioutput,
    resamples: Resamples<'_>,
) -> Result<Option<Vec<Score>>> {
    let losses = |output: &Figures| output.losses.map(Wide::from).into();
    sweeps::of_resamples(&rows.view(), alpha, false, resamples, |each| {
        explained(each.iter().map(losses), multioutput, true)
    })
}

metric! {
    /// `1 - L(y, p) / L(y, the alpha-quantile of y)` for the pinball loss `L`. At most 1.
    ///
    /// A constant target scores 1 for no loss and else 0. A single sample gives NaN and a warning.
    D2PinballScore {
        /// The quantile that the predictions aim at, in [0, 1].
        alpha: f64 = 0.5,
        /// How outputs are combined.
        multioutput: Multioutput = Multioutput::UniformAverage,
    }: "d2_pinball_score" in AT_MOST_ONE -> Score;
    statistic: AllTargets = |_| AllTargets;
    of_rows: |metric, data| d2_pinball(data, metric.alpha, &metric.multioutput);

    fn check(&self) -> Result<()> {
        check_quantile(self.alpha).and(self.multioutput.check_without_variances())
    }

    fn admit(&self, _: &RetainedTargets, batch: &RetainedTargets) -> Result<()> {
        self.multioutput.check_outputs(batch.outputs())
    }

    fn of_resamples(&self, rows: &RetainedTargets, resamples: Resamples<'_>) -> Result<Option<Vec<Score>>> {
        resampled_d2(rows, self.alpha, &self.multioutput, resamples)
    }
}

metric! {
    /// `1 - sum |y - p| / sum |y - median y|`: [`D2PinballScore`] at the median.
    D2AbsoluteErrorScore {
        /// How outputs are combined.
        multioutput: Multioutput = Multioutput::UniformAverage,
    }: "d2_absolute_error_score" in AT_MOST_ONE -> Score;
    statistic: AllTargets = |_| AllTargets;
    of_rows: |metric, data| d2_pinball(data, 0.5, &metric.multioutput);

    fn check(&self) -> Result<()> {
        self.multioutput.check_without_variances()
    }

    fn admit(&self, _: &RetainedTargets, batch: &RetainedTargets) -> Result<()> {
        self.multioutput.check_outputs(batch.outputs())
    }

    fn of_resamples(&self, rows: &RetainedTargets, resamples: Resamples<'_>) -> Result<Option<Vec<Score>>> {
        resampled_d2(rows, 0.5, &self.multioutput, resamples)
    }
}
