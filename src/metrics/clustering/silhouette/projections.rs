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

use super::bounds::{Shape, centre_rows};
use super::products::Product;
use super::symmetric::{Padded, add_multiple};
use crate::distance::Points;
use crate::numeric::panels::{Float, Line, PANEL, Panels};
use crate::numeric::simd::vectorised;
use crate::numeric::strip::Square;
use crate::numeric::{check_room, zeros};
use crate::runtime::checkpoint;
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;
use crate::statistics::centroids::Place;

/// Products summed in the tiles' precision before they are added up in float64.
const RUN: usize = 256;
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
        let (constant, linear, quadratic) = (self.constant, self.linear, self.quadratic);
        for (batch, out) in out.chunks_mut(BATCH).enumerate() {
            for panel in 0..self.directions.len().div_ceil(PANEL) {
                let (left, lanes) =
                    (self.directions.panel(panel), PANEL.min(self.directions.len() - panel * PANEL));
                let product =
                    Product { left, lanes, right: points, origin: &self.origin, dims: self.dims(panel) };
                product.fill(first + batch * BATCH, &mut squares[..out.len()]);
                vectorised!(simd => for (square, out) in squares.iter().zip(out.iter_mut()) {
                    let mut sums = Line::<T>::zeroed();
                    for lane in (0..PANEL).step_by(lanes_of::<T, _>(simd)) {
                        let mut sum = sums.vector(simd, lane);
                        for line in &square[usize::from(panel == 0)..lanes] {
                            sum = line.vector(simd, lane).mul_add(line.vector(simd, lane), sum);
                        }
                        store(simd, &mut sums, lane, sum);
                    }
                    let (sums, leading) = (sums.widened(), square[0].widened());
                    for lane in 0..PANEL {
                        let before = if panel == 0 { constant + linear * leading[lane] } else { out[lane] };
                        out[lane] = before + quadratic * sums[lane];
                    }
                });
            }
        }
    }

    /// An upper bound on `v` for a point at `distance` from the centre.
    #[inline(always)]
    pub fn variance(&self, projected: f64, distance: f64) -> f64 {
        projected + self.isotropic * distance * distance
    }
}

#[inline(always)]
fn lanes_of<T: Float, S: Simd>(_: S) -> usize {
    <T::Native<S>>::LEN
}

#[inline(always)]
fn store<T: Float, S: Simd>(_: S, line: &mut Line<T>, lane: usize, vector: T::Native<S>) {
    line.set_vector::<S>(lane, vector);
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

struct Moments {
    /// `S`, or `G` if that is smaller.
    matrix: Padded,
    /// `E[|w|^2 w]`.
    skew: Vec<f64>,
    /// `W`, beside `G` only.
    centred: Vec<f64>,
}

impl Moments {
    fn of<T: Float>(points: &Points<'_>, rows: &[u32], centroid: Place<'_>, variance: f64) -> Result<Self> {
        let (dims, size) = (points.dims(), rows.len());
        let side = size.min(dims);
        let (mut matrix, mut skew, mut centred) = (Padded::zeros(side, side)?, zeros(dims, 1)?, vec![]);
        let mut centre = |block: &mut [f64]| {
            centre_rows(
                block,
                centroid,
                #[inline(always)]
                |member, squared| add_multiple(&mut skew, (squared - variance) / size as f64, member),
            );
        };
        if size < dims {
            centred = zeros(size, dims)?;
            centre(points.gather(rows, &mut centred)?);
            add_products(&Panels::<T>::of_rows(&centred, dims)?, size, &mut matrix)?;
        } else {
            // Here each column of the data is a point, and each row one of its coordinates.
            let (mut columns, mut scratch) = (Panels::<T>::default(), vec![]);
            for rows in rows.chunks(RUN) {
                columns.reshape(dims, rows.len())?;
                for part in pieces(0..rows.len(), PANEL) {
                    let block = points.gather(&rows[part.clone()], &mut scratch)?;
                    centre(block);
                    let lines = columns.lines_mut();
                    vectorised!(_ => for (row, member) in part.clone().zip(block.chunks_exact(dims)) {
                        for (panel, values) in member.chunks(PANEL).enumerate() {
                            lines[panel * rows.len() + row] = narrowed(values);
                        }
                    });
                }
                add_products(&columns, size, &mut matrix)?;
            }
        }
        for row in 0..side {
            matrix.row_mut(row)[side..].fill(0.0);
            (0..row).for_each(|column| matrix.row_mut(column)[row] = matrix.row(row)[column]);
        }
        Ok(Self { matrix, skew, centred })
    }
}

/// Up to a line of values, padded with zeros.
#[inline(always)]
fn narrowed<T: Float>(values: &[f64]) -> Line<T> {
    let mut line = Line::<T>::zeroed();
    match values.first_chunk::<PANEL>() {
        Some(whole) => (0..PANEL).for_each(|lane| line[lane] = T::rounded(whole[lane])),
        None => line.iter_mut().zip(values).for_each(|(out, &value)| *out = T::rounded(value)),
    }
    line
}

/// Adds the dot products of `points` with each other, over `size`, to the lower triangle of `matrix`.
fn add_products<T: Float>(points: &Panels<T>, size: usize, matrix: &mut Padded) -> Result<()> {
    let (panels, origin) = (points.len().div_ceil(PANEL), zeros::<T>(points.dims(), 1)?);
    let (mut squares, weight) = ([Square::<T>::zeroed(); 3], (size as f64).recip());
    for dims in pieces(0..points.dims(), RUN) {
        for batch in pieces(0..panels, squares.len()) {
            checkpoint()?;
            for panel in batch.start..panels {
                let lanes = PANEL.min(points.len() - panel * PANEL);
                let product = Product {
                    left: points.panel(panel),
                    lanes,
                    right: points,
                    origin: &origin,
                    dims: dims.clone(),
                };
                product.fill(batch.start, &mut squares[..batch.len()]);
                vectorised!(_ => for lane in 0..lanes {
                    let sums = matrix.row_mut(panel * PANEL + lane).as_chunks_mut::<PANEL>().0;
                    for (sums, square) in sums[batch.clone()].iter_mut().zip(&squares) {
                        add_multiple(sums, weight, &*square[lane].widened());
                    }
                });
            }
        }
    }
    Ok(())
}
