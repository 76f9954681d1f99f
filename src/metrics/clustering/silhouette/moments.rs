//! The second and third moments of a cluster, in the terms of [`projections`](super::projections).

use bytemuck::Zeroable;

use super::bounds::centre_rows;
use super::products::Product;
use super::symmetric::{Padded, add_multiple};
use crate::distance::Points;
use crate::numeric::panels::{Float, Line, PANEL, Panels};
use crate::numeric::simd::vectorised;
use crate::numeric::strip::Square;
use crate::numeric::zeros;
use crate::runtime::checkpoint;
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;
use crate::statistics::centroids::Place;

/// Products summed in the tiles' precision before they are added up in float64.
pub const RUN: usize = 256;

pub struct Moments {
    /// `S`, or `G` if that is smaller.
    pub matrix: Padded,
    /// `E[|w|^2 w]`.
    pub skew: Vec<f64>,
    /// `W`, beside `G` only.
    pub centred: Vec<f64>,
}

impl Moments {
    pub fn of<T: Float>(
        points: &Points<'_>,
        rows: &[u32],
        centroid: Place<'_>,
        variance: f64,
    ) -> Result<Self> {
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
