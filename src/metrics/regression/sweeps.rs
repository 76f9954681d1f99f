//! Quantiles of many resamples of the same values: one sort, and a replicate in each lane.

use fearless_simd::{f64x8, prelude::*};

use super::losses::Pinball;
use crate::input::Targets;
use crate::metrics::score::Score;
use crate::numeric::simd::{LANES, vectorised};
use crate::numeric::sort::order_by;
use crate::numeric::{reserve, zeros};
use crate::runtime::error::Result;
use crate::runtime::{checkpoint, map};
use crate::statistics::draws::{BLOCK, Counts, Resamples, VECTORS};
use crate::statistics::regression::losses::Loss;

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Step {
    value: f64,
    predicted: f64,
    weight: f64,
    place: u16,
}

/// What one replicate gives for one output.
#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub quantile: f64,
    /// The total pinball loss of the predictions, and that of the quantile.
    pub losses: [f64; 2],
}

type Vectors<S> = [f64x8<S>; VECTORS];

/// Runs `visit` on each step, vector and drawn weight.
macro_rules! for_each_weight {
    ($simd:ident, $steps:ident, $counts:ident, |$step:ident, $vector:ident, $weight:ident| $body:expr) => {
        for steps in $steps.chunks(1 << 20) {
            checkpoint()?;
            for $step in steps {
                for $vector in 0..VECTORS {
                    let $weight = $counts[usize::from($step.place)].vector($simd, $vector) * $step.weight;
                    $body;
                }
            }
        }
    };
}

#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    steps: &[Step],
    counts: &[Counts],
    level: f64,
    with_losses: bool,
) -> Result<[Figures; BLOCK]> {
    let zeros: Vectors<S> = [f64x8::splat(simd, 0.0); VECTORS];
    let (mut totals, mut seen, mut losses) = (zeros, zeros, [zeros; 2]);
    for_each_weight!(simd, steps, counts, |step, vector, weight| totals[vector] += weight);
    // The last drawn value before which the weight is short of the level, and the last before which it is not past it.
    let [mut lower, mut upper] = [[f64x8::splat(simd, f64::NAN); VECTORS]; 2];
    let (mut short, mut past) = (zeros, zeros);
    for vector in 0..VECTORS {
        (short[vector], past[vector]) = (totals[vector] * (level - 1e-13), totals[vector] * (level + 1e-13));
    }
    for_each_weight!(simd, steps, counts, |step, vector, weight| {
        let (value, is_drawn) = (f64x8::splat(simd, step.value), weight.simd_gt(0.0));
        lower[vector] = (is_drawn & seen[vector].simd_lt(short[vector])).select(value, lower[vector]);
        upper[vector] = (is_drawn & seen[vector].simd_le(past[vector])).select(value, upper[vector]);
        seen[vector] += weight
    });
    if with_losses {
        for_each_weight!(simd, steps, counts, |step, vector, weight| {
            let truth = f64x8::splat(simd, step.value);
            losses[0][vector] += weight * Pinball(level).of(truth, f64x8::splat(simd, step.predicted));
            losses[1][vector] += weight * Pinball(level).of(truth, upper[vector])
        });
    }
    let mut figures = [Figures::default(); BLOCK];
    for (at, figures) in figures.iter_mut().enumerate() {
        let (vector, lane) = (at / LANES, at % LANES);
        let quantile = lower[vector][lane].midpoint(upper[vector][lane]);
        *figures = Figures { quantile, losses: [losses[0][vector][lane], losses[1][vector][lane]] };
    }
    Ok(figures)
}

/// `combine` of each replicate's figures for every output: of the absolute errors, or of the truth with its losses.
/// `None` for weights that are negative, or whose products might leave float64's range.
pub fn of_resamples(
    data: &Targets<'_>,
    level: f64,
    of_errors: bool,
    resamples: Resamples<'_>,
    combine: impl Fn(&[Figures]) -> Result<Score>,
) -> Result<Option<Vec<Score>>> {
    let Resamples { draws, places } = resamples;
    if !data.weights.are_ordinary() {
        return Ok(None);
    }
    let of_output = |output: usize| {
        let (mut samples, mut steps) = (vec![], zeros::<Step>(places.len(), 1)?);
        reserve(&mut samples, places.len())?;
        samples.extend(places.iter().enumerate().map(|(row, &place)| {
            let (truth, predicted) = (data.truth.get(row, output), data.predicted.get(row, output));
            Step {
                value: if of_errors { (truth - predicted).abs() } else { truth },
                predicted,
                weight: data.weights.get(row),
                place,
            }
        }));
        steps
            .iter_mut()
            .zip(order_by(&samples, |sample| sample.value)?)
            .for_each(|(step, at)| *step = samples[at as usize]);
        map(
            0..draws.blocks(),
            || (),
            |(), block| vectorised!(simd => sweep(simd, &steps, draws.block(block), level, !of_errors)),
        )
    };
    let (outputs, mut each) = ((0..data.truth.columns()).map(of_output).collect::<Result<Vec<_>>>()?, vec![]);
    let of_replicate = |replicate: usize| {
        each.clear();
        each.extend(outputs.iter().map(|blocks| blocks[replicate / BLOCK][replicate % BLOCK]));
        // A replicate that drew no weight has no quantile.
        if each.iter().any(|output: &Figures| output.quantile.is_nan()) {
            Ok(Score::One(f64::NAN))
        } else {
            combine(&each)
        }
    };
    (0..draws.replicates).map(of_replicate).collect::<Result<_>>().map(Some)
}
