//! The whole matrix of distances.

use ndarray::Array2;

use super::sparse::{Index, Rows, check_supported, safe_transform};
use super::{Distance, Points, Precision, Transform};
use crate::input::{Matrix, SparseRows, Values};
use crate::numeric::panels::{Float, PANEL, Panels, covering};
use crate::numeric::simd::vectorised;
use crate::numeric::tiles::{Norm, Tiler, block_points};
use crate::numeric::zeros;
use crate::runtime;
use crate::runtime::chunks::pieces;
use crate::runtime::error::{Error, Result, same_size};

/// Distances in the precision of the input.
#[derive(Debug, Clone, PartialEq)]
pub enum DistanceMatrix {
    /// Both inputs were dense `f32`.
    F32(Array2<f32>),
    /// Any other input.
    F64(Array2<f64>),
}

/// The distance from each row of `x` to each row of `y`, or of `x` if there is no `y`.
///
/// # Errors
/// Empty or non-finite input, widths that disagree, one dense and one sparse matrix,
/// [`Distance::Precomputed`], or a result too large to allocate.
pub fn pairwise_distances<'a>(
    x: impl Into<Matrix<'a>>,
    y: Option<Matrix<'a>>,
    distance: Distance,
) -> Result<DistanceMatrix> {
    let (x, same) = (x.into(), y.is_none());
    let y = y.unwrap_or(x);
    let (norm, transform) = distance
        .parts(x.shape().1)?
        .ok_or_else(|| Error::parameter("metric", "a distance to compute", "'precomputed'"))?;
    for (argument, matrix) in [("X", &x), ("Y", &y)] {
        if let Matrix::Dense(values) = matrix {
            values.check_matrix(argument)?;
        }
        if matrix.shape().0 == 0 || matrix.shape().1 == 0 {
            return Err(Error::Empty { argument });
        }
    }
    same_size("columns", ("Y", y.shape().1), ("X", x.shape().1))?;
    let job = Job { norm, transform, same, shape: (x.shape().0, y.shape().0) };
    match (x, y) {
        (Matrix::Dense(x), Matrix::Dense(y)) if x.is_single_precision() && y.is_single_precision() => {
            job.matrix(|out| job.dense(x, y, true, out)).map(DistanceMatrix::F32)
        }
        (Matrix::Dense(x), Matrix::Dense(y)) => {
            job.matrix(|out| job.dense(x, y, false, out)).map(DistanceMatrix::F64)
        }
        (Matrix::Sparse(x), Matrix::Sparse(y)) => {
            job.matrix(|out| job.sparse(x, y, out)).map(DistanceMatrix::F64)
        }
        _ => Err(Error::input("Y", "must be sparse if X is, and dense if X is")),
    }
}

struct Job {
    norm: Norm,
    transform: Transform,
    same: bool,
    shape: (usize, usize),
}

impl Job {
    fn matrix<O: Float>(&self, fill: impl FnOnce(&mut [O]) -> Result<()>) -> Result<Array2<O>> {
        let mut out = zeros(self.shape.0, self.shape.1)?;
        runtime::alone_if(out.len() < 1 << 14, || fill(&mut out))?;
        Ok(Array2::from_shape_vec(self.shape, out).expect("allocated for this shape"))
    }

    /// Two factors that turn a computed norm into the distance; their product may not be a float.
    fn unscaling(&self, transform: Transform) -> [f64; 2] {
        match transform {
            Transform::Scale(scale) => {
                [scale.recip(), if self.norm == Norm::Squared { scale.recip() } else { 1.0 }]
            }
            _ => [0.5, 1.0],
        }
    }

    /// Puts rows of zeros at cosine distance 1 from all other rows.
    fn mark_blanks<O: Float>(
        &self,
        out: &mut [O],
        x_blank: impl Fn(usize) -> bool,
        y_blank: impl Fn(usize) -> bool,
    ) {
        if self.transform != Transform::Unit {
            return;
        }
        let columns: Vec<usize> = (0..self.shape.1).filter(|&column| y_blank(column)).collect();
        for (row, out) in out.chunks_exact_mut(self.shape.1).enumerate() {
            columns.iter().for_each(|&column| out[column] = O::from(1u8));
            if x_blank(row) {
                out.fill(O::from(1u8));
                if self.same {
                    out[row] = O::default();
                }
            }
        }
    }

    fn dense<O: Float>(&self, x: Values<'_>, y: Values<'_>, single: bool, out: &mut [O]) -> Result<()> {
        let largest = x.largest_magnitude("X")?.max(y.largest_magnitude("Y")?);
        let smallest = |values: &Values<'_>| values.smallest_magnitude(0..values.rows(), 0..values.columns());
        let smallest = smallest(&x).min(smallest(&y));
        let precision = Precision::ladder(self.norm, single && !self.transform.is_angular())
            .find(|precision| precision.resolves(largest, smallest))
            .expect("the last rung has no floor");
        let transform = if self.transform.is_angular() {
            self.transform
        } else {
            Transform::Scale(precision.scale(largest))
        };
        let (xs, ys) =
            (Points { name: "X", values: x, transform }, Points { name: "Y", values: y, transform });
        if precision.single {
            self.tiles::<f32, O>(&xs, &ys, precision.norm, out)?;
        } else {
            self.tiles::<f64, O>(&xs, &ys, precision.norm, out)?;
        }
        let blank =
            |values: &Values<'_>, row| (0..values.columns()).all(|column| values.get(row, column) == 0.0);
        self.mark_blanks(out, |row| blank(&x, row), |row| blank(&y, row));
        Ok(())
    }

    fn tiles<T: Float, O: Float>(
        &self,
        x: &Points<'_>,
        y: &Points<'_>,
        norm: Norm,
        out: &mut [O],
    ) -> Result<()> {
        let pack =
            |points: &Points<'_>| points.pack::<T>(&(0..points.values.rows() as u32).collect::<Vec<_>>());
        let (xs, ys): (Panels<T>, _) = (pack(x)?, if self.same { None } else { Some(pack(y)?) });
        let ys = ys.as_ref().unwrap_or(&xs);
        let ([first, second], width) = (self.unscaling(x.transform), ys.len());
        let rows = (xs.len() / 16).clamp(48, 384).next_multiple_of(PANEL);
        let tasks = pieces(0..xs.len(), rows).zip(out.chunks_mut(rows * width));
        runtime::for_each(
            tasks,
            || Tiler::new(norm),
            |tiler, (rows, out)| {
                for columns in pieces(0..width, block_points(xs.dims())) {
                    runtime::checkpoint()?;
                    tiler.sweep(xs.span(rows.clone()), ys.span(columns.clone()), &mut |strip| {
                        vectorised!(_ => for row in strip.rows() {
                            let out = &mut out[(row - rows.start) * width..][columns.clone()];
                            let (whole, rest) = out.as_chunks_mut::<PANEL>();
                            for (out, panel) in whole.iter_mut().zip(covering(&columns)) {
                                *out = unscaled(&strip.line(row, panel).widened(), [first, second]);
                            }
                            if !rest.is_empty() {
                                let last = strip.line(row, covering(&columns).end - 1).widened();
                                rest.copy_from_slice(&unscaled(&last, [first, second])[..rest.len()]);
                            }

                        });
                    })?;
                }
                Ok(())
            },
        )
    }

    fn sparse(&self, x: SparseRows<'_>, y: SparseRows<'_>, out: &mut [f64]) -> Result<()> {
        check_supported(self.norm, self.transform)?;
        let transform = safe_transform(self.transform, &[x, y]);
        let first_y = if self.same { 0 } else { x.rows() };
        let both = (0..first_y).map(|row| x.row(row)).chain((0..y.rows()).map(|row| y.row(row)));
        let rows = Rows::collect(both, x.columns(), transform)?;
        let index = Index::new(&rows, first_y..first_y + y.rows(), self.norm)?;
        let [first, second] = self.unscaling(transform);
        runtime::for_each(
            out.chunks_exact_mut(y.rows()).enumerate(),
            || (),
            |(), (row, out)| {
                index.distances(rows.row(row), out);
                vectorised!(_ => for out in out {
                    *out = (if self.norm == Norm::Euclidean { out.sqrt() } else { *out }) * first * second;
                });
                Ok(())
            },
        )?;
        self.mark_blanks(out, |row| rows.is_blank(row), |row| rows.is_blank(first_y + row));
        Ok(())
    }
}

#[inline(always)]
fn unscaled<O: Float>(norms: &[f64; PANEL], [first, second]: [f64; 2]) -> [O; PANEL] {
    let mut distances = [O::default(); PANEL];
    for lane in 0..PANEL {
        distances[lane] = O::rounded(norms[lane] * first * second);
    }
    distances
}
