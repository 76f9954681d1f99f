//! Upper bounds on `v`, the variance of the squared distance from a point to a cluster.
//!
//! In the terms of [`bounds`](super::bounds), directions `B` and a level `t` with `S <= B'B + t I` give
//!
//! ```text
//! v <= Var[|w|^2] - 4 u . E[|w|^2 w] + 4 |B u|^2 + 4 t |u|^2
//! ```
//!
//! A few leading directions make that cheap, and the Cholesky factor of `S` makes it exact. A cluster with
//! fewer rows `W` than columns has the smaller matrix `G = W W' / n`. By Woodbury's identity, `G <= F'F + t I`
//! gives the same `t` and `B = (t I + F F')^(-1/2) F W / sqrt(n)`.
//!
//! Rounding: a dot product of `n` terms errs by at most `n` epsilons of the product of the lengths. So the
//! matrix, its factorisation and the projections together err by less than [`rounding`] times
//! `Var[|w|^2] + 4 (tr S + |B|^2) |u|^2`, which is added to the bound.

use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::prelude::*;

use super::bounds::Shape;
use super::moments::{Moments, RUN};
use super::products::Product;
use super::symmetric::{Padded, add_multiple};
use crate::distance::Points;
use crate::numeric::panels::{Float, Line, PANEL, Panels};
use crate::numeric::simd::vectorised;
use crate::numeric::strip::Square;
use crate::numeric::{check_room, zeros};
use crate::runtime::error::Result;
use crate::statistics::centroids::Place;

/// With the linear term, these fill a panel.
const LEADING: usize = PANEL - 1;
/// Up to this width, the exact variance costs little more than the leading directions.
const NARROW: usize = 32;
/// Panels projected at a time.
const BATCH: usize = 6;
/// Products of a cluster with less variance could underflow in float32.
const LEAST_VARIANCE: f64 = 1e-20;

/// Four times the error of the longest dot product in the tiles' precision, and of a float64 sum over the rows.
fn rounding<T>(size: usize, dims: usize) -> f64 {
    let epsilon = if size_of::<T>() == 4 { f32::EPSILON.into() } else { f64::EPSILON };
    2.0 * ((dims + RUN) as f64 * epsilon + (size + dims * dims) as f64 * f64::EPSILON)
}

/// Cycles for `count` multiplications in tiles.
fn product_cycles<T>(count: usize) -> f64 {
    count as f64 * size_of::<T>() as f64 / 110.0
}

pub struct Projection<T> {
    /// The linear term's direction, then those of `B`, all over the cluster's standard deviation.
    directions: Panels<T>,
    /// Whether direction `j + 1` is zero before coordinate `j`.
    is_triangular: bool,
    origin: Vec<T>,
    /// What 1, the first projection, the squares of the others, and `|u|^2` are multiplied by.
    constant: f64,
    linear: f64,
    quadratic: f64,
    isotropic: f64,
}

impl<T: Float> Projection<T> {
    /// Rough cycles for [`Self::all_of`].
    pub fn set_up_cycles(size: usize, dims: usize) -> f64 {
        let side = size.min(dims);
        let factoring =
            (side as f64).powi(2) * (side as f64 / 30.0 + if dims > NARROW { 40.0 } else { 15.0 });
        (size * (2 * dims + 30)) as f64
            + product_cycles::<T>(size * dims * (side + PANEL) / 2)
            + factoring
            + 4e3
    }

    /// The bounds that cost less than `measuring` cycles a point, cheapest first. Also tightens the shape's own.
    pub fn all_of(
        points: &Points<'_>,
        rows: &[u32],
        centroid: Place<'_>,
        shape: &mut Shape,
        measuring: f64,
    ) -> Result<Vec<Self>> {
        let (dims, size, variance) = (points.dims(), rows.len(), shape.variance);
        let rounding = rounding::<T>(size, dims);
        if variance < LEAST_VARIANCE || rounding > 0.01 {
            return Ok(vec![]);
        }
        let Moments { matrix, skew, centred } = Moments::of::<T>(points, rows, centroid, variance)?;
        let least = rounding * variance;
        shape.bound_widest(matrix.squared_norm().sqrt() + least);
        let mut bounds = vec![];
        let exact_cycles = product_cycles::<T>(dims * (dims + 3 * PANEL) / 2) + 2.0 * dims as f64;
        let exact = match centred.is_empty() && 2.0 * exact_cycles < measuring {
            true => matrix.cholesky(least, 1.0)?,
            false => None,
        };
        if (dims > NARROW || exact.is_none())
            && let Some((directions, level)) = matrix.dominate(LEADING.min(size.min(dims) - 1), least)?
        {
            let level_error = rounding * directions.squared_norm();
            let directions = match centred.is_empty() {
                true => Some(
                    directions
                        .values
                        .chunks(directions.stride)
                        .flat_map(|row| &row[..dims])
                        .copied()
                        .collect(),
                ),
                false => among_columns(&directions, level, &centred, dims)?,
            };
            if let Some(directions) = directions {
                bounds.push(Self::new(shape, &skew, directions, level + level_error, rounding)?);
            }
        }
        if let Some(factor) = exact {
            check_room(dims * dims, 2 * size_of::<f64>())?;
            let columns = (0..dims * dims).map(|at| factor.row(at % dims)[at / dims]).collect();
            bounds.push(Self { is_triangular: true, ..Self::new(shape, &skew, columns, 0.0, rounding)? });
        }
        bounds.retain(|bound| 1.5 * bound.cycles() < measuring);
        Ok(bounds)
    }

    fn new(shape: &Shape, skew: &[f64], directions: Vec<f64>, level: f64, rounding: f64) -> Result<Self> {
        let (deviation, radial) = (shape.variance.sqrt(), shape.radial_deviation);
        let total = shape.variance + directions.iter().map(|value| value * value).sum::<f64>();
        // Lengths near 1 keep the projections' squares in float32's range.
        let first = skew.iter().map(|value| if radial > 0.0 { value / radial } else { 0.0 });
        let scaled: Vec<f64> = first.chain(directions).map(|value| value / deviation).collect();
        Ok(Self {
            directions: Panels::of_rows(&scaled, skew.len())?,
            is_triangular: false,
            origin: shape.centre.iter().map(|&value| T::rounded(value)).collect(),
            constant: radial * radial * (1.0 + rounding),
            linear: -4.0 * radial * deviation,
            quadratic: 4.0 * shape.variance,
            isotropic: 4.0 * (level * (1.0 + rounding) + rounding * total),
        })
    }

    /// The coordinates in which a panel of directions is not zero.
    fn dims(&self, panel: usize) -> Range<usize> {
        (if self.is_triangular { (panel * PANEL).saturating_sub(1) } else { 0 })..self.origin.len()
    }

    /// Rough cycles for one point.
    pub fn cycles(&self) -> f64 {
        let panels = 0..self.directions.len().div_ceil(PANEL);
        panels.map(|panel| product_cycles::<T>(PANEL * (self.dims(panel).len() + 4))).sum::<f64>() + 3.0
    }

    /// For each panel of points from `first`, the part of the bound that [`Self::variance`] completes.
    pub fn project(&self, points: &Panels<T>, first: usize, out: &mut [Line<f64>]) {
        let mut squares = [Square::<T>::zeroed(); BATCH];
        for (batch, out) in out.chunks_mut(BATCH).enumerate() {
            for panel in 0..self.directions.len().div_ceil(PANEL) {
                let (left, lanes) =
                    (self.directions.panel(panel), PANEL.min(self.directions.len() - panel * PANEL));
                let product =
                    Product { left, lanes, right: points, origin: &self.origin, dims: self.dims(panel) };
                product.fill(first + batch * BATCH, &mut squares[..out.len()]);
                vectorised!(simd => self.add_squares(simd, &squares, lanes, panel == 0, out));
            }
        }
    }

    /// Adds the projections on a panel of `lanes` directions. The first panel starts with the linear term.
    #[inline(always)]
    fn add_squares<S: Simd>(
        &self,
        simd: S,
        squares: &[Square<T>],
        lanes: usize,
        is_first: bool,
        out: &mut [Line<f64>],
    ) {
        let (constant, linear, quadratic) = (self.constant, self.linear, self.quadratic);
        for (square, out) in squares.iter().zip(out) {
            let mut sums = Line::<T>::zeroed();
            for lane in (0..PANEL).step_by(<T::Native<S>>::LEN) {
                let mut sum = sums.vector(simd, lane);
                for line in &square[usize::from(is_first)..lanes] {
                    sum = line.vector(simd, lane).mul_add(line.vector(simd, lane), sum);
                }
                sums.set_vector::<S>(lane, sum);
            }
            let (sums, leading, mut total) = (sums.widened(), square[0].widened(), *out);
            for lane in 0..PANEL {
                total[lane] = quadratic * sums[lane]
                    + if is_first { constant + linear * leading[lane] } else { total[lane] };
            }
            *out = total;
        }
    }

    /// An upper bound on `v` for a point at `distance` from the centre.
    #[inline(always)]
    pub fn variance(&self, projected: f64, distance: f64) -> f64 {
        projected + self.isotropic * distance * distance
    }
}

/// `B` from the directions `F` of the rows' matrix `G`.
fn among_columns(directions: &Padded, level: f64, centred: &[f64], dims: usize) -> Result<Option<Vec<f64>>> {
    let (count, root) = (directions.len(), ((centred.len() / dims) as f64).sqrt());
    let mut found = zeros(count, dims)?;
    if count > 0 {
        let Some(factor) = directions.times_transposed(directions)?.cholesky(level, 1.0)? else {
            return Ok(None);
        };
        vectorised!(_ => for index in 0..count {
            let (earlier, rest) = found.split_at_mut(index * dims);
            let (row, pivot) = (&mut rest[..dims], factor.row(index)[index]);
            for (member, weight) in centred.chunks_exact(dims).zip(directions.row(index)) {
                add_multiple(row, weight / (root * pivot), member);
            }
            for (other, weight) in earlier.chunks_exact(dims).zip(factor.row(index)) {
                add_multiple(row, -weight / pivot, other);
            }
        });
    }
    Ok(Some(found))
}
