//! The terms of the statistics of true and predicted values.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use super::{Additive, Assembler, Dense, Key, Origin, Origins, Setting, Sink, Terms, Totals};
use crate::input::{BLOCK_VALUES, Targets};
use crate::numeric::real::Real;
use crate::numeric::simd::{LANES, load, vectorised};
use crate::numeric::wide::{SAFE_FACTOR, Wide};
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;
use crate::statistics::largest_error::{AbsoluteErrors, LargestError};
use crate::statistics::regression::deviance::{
    DevianceSums, ExplainedDeviance, TotalDeviance, with_deviance,
};
use crate::statistics::regression::fold::{self, TermSums, Terms as _};
use crate::statistics::regression::losses::{Loss, LossSums, TotalLoss};
use crate::statistics::regression::moments::{Moments, Residuals};
use crate::statistics::regression::outputs::Outputs;

/// `N` values of a truth, a prediction and the two parts of their origin.
trait Formula<const N: usize> {
    fn values<R: Real>(&self, truth: R, predicted: R, origin: [R; 2]) -> [R; N];
}

struct Plain<'a, L>(&'a L);

impl<L: Loss> Formula<1> for Plain<'_, L> {
    #[inline(always)]
    fn values<R: Real>(&self, truth: R, predicted: R, _: [R; 2]) -> [R; 1] {
        [self.0.of(truth, predicted)]
    }
}

impl Formula<1> for AbsoluteErrors {
    #[inline(always)]
    fn values<R: Real>(&self, truth: R, predicted: R, _: [R; 2]) -> [R; 1] {
        [(truth - predicted).magnitude()]
    }
}

impl Formula<4> for Residuals {
    #[inline(always)]
    fn values<R: Real>(&self, truth: R, predicted: R, origin: [R; 2]) -> [R; 4] {
        fold::Terms::terms(self, truth - origin[0], predicted - origin[1])
    }
}

/// The deviance of the prediction, the truth's offset from a constant, and its deviance from that constant.
struct BesideConstant<L>(L);

impl<L: Loss> Formula<3> for BesideConstant<L> {
    #[inline(always)]
    fn values<R: Real>(&self, truth: R, predicted: R, [constant, _]: [R; 2]) -> [R; 3] {
        [self.0.of(truth, predicted), truth - constant, self.0.of(truth, constant)]
    }
}

fn emit<const N: usize>(
    formula: &impl Formula<N>,
    data: &Targets<'_>,
    rows: Range<usize>,
    origins: Origins<'_>,
    sink: &mut dyn Sink,
) -> Result<()> {
    let outputs = data.truth.columns();
    let keys: Vec<u32> = (0..outputs as u32).map(|output| sink.key(Key::Part(output))).collect();
    let (mut values, mut about, [mut truth, mut predicted]) =
        ([[0.0; BLOCK_VALUES]; N], [[0.0; BLOCK_VALUES]; 2], [vec![], vec![]]);
    for rows in pieces(rows, BLOCK_VALUES) {
        for (output, &key) in keys.iter().enumerate() {
            let truth = data.truth.lend(rows.clone(), output..output + 1, &mut truth);
            let predicted = data.predicted.lend(rows.clone(), output..output + 1, &mut predicted);
            match origins.slices {
                _ if origins.table.is_empty() => {}
                None => (0..2).for_each(|side| about[side].fill(origins.table[output][side])),
                Some(slices) => {
                    for (at, &slice) in slices[rows.clone()].iter().enumerate() {
                        [about[0][at % BLOCK_VALUES], about[1][at % BLOCK_VALUES]] =
                            origins.table[slice as usize * outputs + output];
                    }
                }
            }
            vectorised!(simd => for at in (0..truth.len().min(BLOCK_VALUES)).step_by(LANES) {
                let origin = [load(simd, &about[0][at..]), load(simd, &about[1][at..])];
                let found: [f64x8<_>; N] = formula.values(load(simd, &truth[at..]), load(simd, &predicted[at..]), origin);
                for value in 0..N {
                    found[value].store_slice(&mut values[value][at..at + LANES]);
                }
            });
            sink.add(Terms::Run {
                rows: rows.clone(),
                key,
                values: &values.each_ref().map(|values| &values[..rows.len()]),
            })?;
        }
    }
    Ok(())
}

fn outputs<const N: usize>(totals: &Totals<'_>, outputs: usize, origins: &[Origin]) -> Outputs<TermSums<N>> {
    let of = |output: usize| TermSums {
        weight: totals.weight(output).into(),
        anchor: origins.get(output).copied().unwrap_or_default(),
        terms: std::array::from_fn(|term| totals.value(output, term).into()),
    };
    Outputs { rows: totals.count(0) as usize, each: (0..outputs).map(of).collect() }
}

/// The methods that all dense statistics of sums share.
macro_rules! dense_sums {
    () => {
        fn dense(&self, data: &Targets<'_>) -> Option<Dense> {
            Some(Dense { outputs: data.truth.columns(), is_maximum: false })
        }

        fn has_tiny_values(&self, data: &Targets<'_>) -> bool {
            let all = [data.truth, data.predicted].into_iter().chain(data.weights.0);
            all.into_iter()
                .any(|values| values.smallest_magnitude(0..values.rows(), 0..values.columns()) < SAFE_FACTOR)
        }
    };
    (LossSums) => {
        const VALUES: usize = 1;

        dense_sums!();

        fn of_dense(&self, totals: &Totals<'_>, count: usize, _: &[Origin]) -> Option<LossSums> {
            Some(LossSums(outputs(totals, count, &[])))
        }

        fn assembler<'a>(&'a self, setting: Setting<'a, LossSums>) -> Result<Assembler<'a, LossSums>> {
            Ok(Box::new(move |totals| LossSums(outputs(totals, setting.keys.len(), &[]))))
        }
    };
}

impl<L: Loss> Additive for TotalLoss<L> {
    dense_sums!(LossSums);

    fn terms(
        &self,
        data: &Targets<'_>,
        rows: Range<usize>,
        origins: Origins<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        emit(&Plain(&self.0), data, rows, origins, sink)
    }
}

impl Additive for TotalDeviance {
    dense_sums!(LossSums);

    fn terms(
        &self,
        data: &Targets<'_>,
        rows: Range<usize>,
        origins: Origins<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        with_deviance!(self.0, loss => emit(&Plain(&loss), data, rows, origins, sink))
    }
}

impl Additive for AbsoluteErrors {
    const VALUES: usize = 1;

    fn terms(
        &self,
        data: &Targets<'_>,
        rows: Range<usize>,
        origins: Origins<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        emit(self, data, rows, origins, sink)
    }

    fn dense(&self, _: &Targets<'_>) -> Option<Dense> {
        Some(Dense { outputs: 1, is_maximum: true })
    }

    fn of_dense(&self, totals: &Totals<'_>, _: usize, _: &[Origin]) -> Option<LargestError> {
        Some(LargestError(Some(totals.value(0, 0))))
    }

    fn assembler<'a>(&'a self, _: Setting<'a, LargestError>) -> Result<Assembler<'a, LargestError>> {
        Err(crate::runtime::error::Error::Unsupported { what: "resampling a maximum" })
    }
}

/// What is left of a sum of squares about the mean, as a share of it.
fn centred_share(weight: Wide, first: Wide, second: Wide) -> f64 {
    if second.is_zero() { 1.0 } else { 1.0 - (first * first / weight / second).value() }
}

impl Additive for Residuals {
    const VALUES: usize = 4;

    dense_sums!();

    fn terms(
        &self,
        data: &Targets<'_>,
        rows: Range<usize>,
        origins: Origins<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        emit(self, data, rows, origins, sink)
    }

    fn origins(&self, data: &Targets<'_>, row: usize, out: &mut Vec<Origin>) {
        let values = |output| [data.truth.get(row, output), data.predicted.get(row, output)];
        out.extend((0..data.truth.columns()).map(|output| self.anchor(values(output))));
    }

    fn move_origin(&self, weight: f64, values: &mut [f64], from: Origin, to: Origin) {
        let steps = [from[0] - to[0], (from[0] - to[0]) - (from[1] - to[1])];
        for ([first, second], step) in values.as_chunks_mut().0.iter_mut().zip(steps) {
            let moved = *first + weight * step;
            (*first, *second) = (moved, *second + step * (*first + moved));
        }
    }

    fn of_dense(&self, totals: &Totals<'_>, count: usize, origins: &[Origin]) -> Option<Moments> {
        let keeps_digits = |output: usize, first: usize| {
            let mean_square =
                totals.value(output, first) / totals.weight(output) * totals.value(output, first);
            mean_square.abs() <= 0.999 * totals.value(output, first + 1).abs()
        };
        let is_accurate = |output| keeps_digits(output, 0) && (*self == Self::Raw || keeps_digits(output, 2));
        (0..count).all(is_accurate).then(|| Moments(outputs(totals, count, origins)))
    }

    fn assembler<'a>(&'a self, setting: Setting<'a, Moments>) -> Result<Assembler<'a, Moments>> {
        Ok(Box::new(move |totals| {
            let mut moments = outputs::<4>(totals, setting.keys.len(), setting.origins);
            for TermSums { weight, terms, .. } in &mut moments.each {
                // A resample of equal values has no variance, although its origin may be another value.
                for [first, second] in terms.as_chunks_mut().0 {
                    if centred_share(*weight, *first, *second).abs() < 1e-13 {
                        *second = *first * *first / *weight;
                    }
                }
            }
            Moments(moments)
        }))
    }
}

impl Additive for ExplainedDeviance {
    const VALUES: usize = 3;

    fn terms(
        &self,
        data: &Targets<'_>,
        rows: Range<usize>,
        origins: Origins<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        with_deviance!(self.0, loss => emit(&BesideConstant(loss), data, rows, origins, sink))
    }

    fn origins(&self, data: &Targets<'_>, row: usize, out: &mut Vec<Origin>) {
        // The constant must be a valid prediction.
        let truth = data.truth.get(row, 0);
        out.push([if truth > 0.0 || self.0 == 0.0 { truth } else { data.predicted.get(row, 0) }; 2]);
    }

    /// The difference of the deviances from two constants is linear in the truth.
    fn move_origin(&self, weight: f64, values: &mut [f64], [from, _]: Origin, [to, _]: Origin) {
        let [there, back] = [(from, to), (to, from)]
            .map(|(a, b)| with_deviance!(self.0, loss => loss.of(Wide::from(a), Wide::from(b)).value()));
        values[2] += weight * there - values[1] * (there + back) / (to - from);
        values[1] += weight * (from - to);
    }

    fn assembler<'a>(&'a self, setting: Setting<'a, DevianceSums>) -> Result<Assembler<'a, DevianceSums>> {
        Ok(Box::new(move |totals| {
            let Outputs { rows, each } = outputs::<3>(totals, 1, setting.origins);
            DevianceSums::about_constant(self.0, rows, &each[0])
        }))
    }
}
