//! The area under given points.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use crate::input::{BLOCK_VALUES, Values};
use crate::numeric::simd::{LANES, load, vectorised};
use crate::numeric::wide::Wide;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result, same_size};

/// The area under the straight lines between points, whose `x` either never falls or never rises.
///
/// # Errors
/// Fewer than two points, lengths that disagree, a value that is not finite, or an `x` that turns back.
pub fn auc<'a>(x: impl Into<Values<'a>>, y: impl Into<Values<'a>>) -> Result<f64> {
    let (x, y) = (x.into(), y.into());
    x.check_one_column("x")?;
    y.check_one_column("y")?;
    same_size("rows", ("y", y.rows()), ("x", x.rows()))?;
    if x.rows() < 2 {
        return Err(Error::input("x", format!("must have at least 2 points, not {}", x.rows())));
    }
    let sum = |steps: Range<usize>| {
        let (mut area, mut directions, [mut first, mut second]) = (Wide::ZERO, [false; 2], [vec![], vec![]]);
        for steps in pieces(steps, 2 * BLOCK_VALUES) {
            let (xs, ys) = (
                x.lend_rows(steps.start..steps.end + 1, &mut first),
                y.lend_rows(steps.start..steps.end + 1, &mut second),
            );
            let (part, least, most) = vectorised!(simd => trapezoids(simd, xs, ys));
            directions = [directions[0] | (least < 0.0), directions[1] | (most > 0.0)];
            area += if part.is_finite() {
                part.into()
            } else if xs.iter().chain(ys).all(|value| value.is_finite()) {
                (0..steps.len())
                    .map(|at| (Wide::from(xs[at + 1]) - xs[at]) * (Wide::from(ys[at + 1]) + ys[at]))
                    .sum()
            } else {
                x.check_finite("x").and(y.check_finite("y")).map(|()| Wide::ZERO)?
            };
        }
        Ok((area, directions))
    };
    let (area, directions) = reduce(x.rows() - 1, task_rows(x.rows(), 1, 1), sum, |whole, part| {
        *whole = (whole.0 + part.0, [0, 1].map(|way| whole.1[way] | part.1[way]));
    })?;
    match directions {
        [true, true] => Err(Error::input("x", "both rises and falls; sort the points by it")),
        [falls, _] => Ok((area * if falls { -0.5 } else { 0.5 }).value()),
    }
}

/// Twice the area, and the least and the greatest step.
#[inline(always)]
fn trapezoids<S: Simd>(simd: S, xs: &[f64], ys: &[f64]) -> (f64, f64, f64) {
    let [mut area, mut least, mut most] = [f64x8::splat(simd, 0.0); 3];
    let steps = xs.len() - 1;
    for at in (0..steps).step_by(LANES) {
        let step = load(simd, &xs[at + 1..]) - load(simd, &xs[at..steps]);
        area = step.mul_add(load(simd, &ys[at + 1..]) + load(simd, &ys[at..steps]), area);
        (least, most) = (least.min(step), most.max(step));
    }
    (area.reduce_sum(), least.reduce_min(), most.reduce_max())
}
