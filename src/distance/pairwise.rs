//! The whole matrix of distances.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayViewMut2};

use super::output::cut;
use super::sparse::{Index, Rows, check_supported, is_blank, safe_transform};
use super::tiled::{Sides, unscaling};
use super::{Distance, Points, Transform, few_sparse, single, streamed, tiled};
use crate::input::{Matrix, SparseRows};
use crate::numeric::panels::Float;
use crate::numeric::simd::vectorised;
use crate::numeric::tiles::Norm;
use crate::numeric::{joined, reserve, zeros};
use crate::runtime;
use crate::runtime::chunks::{TASK_VALUES, pieces, task_rows, walk};
use crate::runtime::error::{Error, Result, same_size};

/// Distances in the precision of the input.
#[derive(Debug, Clone, PartialEq)]
pub enum DistanceMatrix {
    /// Both inputs were dense `f32`, and the distance is a Minkowski one, its square, cosine or correlation.
    F32(Array2<f32>),
    /// Any other input.
    F64(Array2<f64>),
}

/// The distance from each row of `x` to each row of `y`, or of `x` if there is no `y`.
/// Without `y` the matrix is exactly symmetric, with zeros on its diagonal.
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
    for (argument, matrix) in [("X", &x), ("Y", &y)] {
        if let Matrix::Dense(values) = matrix {
            values.check_matrix(argument)?;
        }
        if matrix.shape().0 == 0 || matrix.shape().1 == 0 {
            return Err(Error::Empty { argument });
        }
    }
    same_size("columns", ("Y", y.shape().1), ("X", x.shape().1))?;
    let (norm, transform) = distance
        .parts(x.shape().1)?
        .ok_or_else(|| Error::parameter("metric", "a distance to compute", "'precomputed'"))?;
    let job = Job { norm, transform, same, shape: (x.shape().0, y.shape().0), dims: x.shape().1 };
    let are_single = |epsilons: [f64; 2]| epsilons == [f64::from(f32::EPSILON); 2];
    match (x, y) {
        (Matrix::Dense(x), Matrix::Dense(y)) => {
            let points = |name, values| Points { name, values, transform };
            let sides = Sides { x: points("X", x), y: points("Y", y), same };
            if are_single([x.epsilon, y.epsilon]) && !matches!(norm, Norm::Formula(_)) {
                job.matrix(|out| job.dense(sides, out, single::fill)).map(DistanceMatrix::F32)
            } else {
                job.matrix(|out| job.dense(sides, out, |_, _, _| Ok(false))).map(DistanceMatrix::F64)
            }
        }
        // scikit-learn keeps sparse float32 for these two.
        (Matrix::Sparse(x), Matrix::Sparse(y))
            if are_single([x.epsilon, y.epsilon])
                && matches!(distance, Distance::Euclidean | Distance::Cosine) =>
        {
            job.matrix(|out| job.sparse(x, y, out)).map(DistanceMatrix::F32)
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
    dims: usize,
}

impl Job {
    fn matrix<O: Float>(&self, fill: impl FnOnce(ArrayViewMut2<'_, O>) -> Result<()>) -> Result<Array2<O>> {
        let mut out = Array2::from_shape_vec(self.shape, zeros(self.shape.0, self.shape.1)?)
            .expect("allocated for this shape");
        let values = (self.shape.0 + self.shape.1).saturating_mul(self.dims);
        let is_small = out.len().saturating_mul(self.dims + 16) < 1 << 20 && values < 2 * TASK_VALUES;
        runtime::single_threaded_if(is_small, || fill(out.view_mut()))?;
        Ok(out)
    }

    /// Tries the methods from the most particular, of which `shortcut` is the one for this float type.
    fn dense<O: Float>(
        &self,
        sides: Sides<'_>,
        mut out: ArrayViewMut2<'_, O>,
        shortcut: fn(Sides<'_>, Norm, ArrayViewMut2<'_, O>) -> Result<bool>,
    ) -> Result<()> {
        if !streamed::fill(sides, self.norm, out.view_mut())? && !shortcut(sides, self.norm, out.view_mut())?
        {
            tiled::fill(sides, self.norm, out.view_mut())?;
        }
        self.mark_blanks(out, [&|row| sides.x.lacks_direction(row), &|row| sides.y.lacks_direction(row)])
    }

    /// Puts rows of zeros, of `X` and of `Y`, at cosine distance 1 from all other rows.
    fn mark_blanks<O: Float>(
        &self,
        mut out: ArrayViewMut2<'_, O>,
        is_blank: [&(dyn Fn(usize) -> bool + Sync); 2],
    ) -> Result<()> {
        if self.transform != Transform::Unit {
            return Ok(());
        }
        // As it stands, a blank row is at 1/2 from a unit row and at 0 from another blank. Only such rows are read.
        let find = |first: ArrayView1<'_, O>, is_blank: &(dyn Fn(usize) -> bool + Sync)| {
            let may_be_blank = |row: usize| {
                let distance: f64 = first[row].into();
                distance < 1e-5 || (distance - 0.5).abs() < 1e-5
            };
            let tasks = pieces(
                0..first.len(),
                task_rows(first.len(), 1, 1).min((TASK_VALUES << 6).div_ceil(self.dims.min(1 << 16))),
            );
            joined(runtime::map(
                tasks,
                || (),
                |(), rows| Ok(rows.filter(|&row| may_be_blank(row) && is_blank(row)).collect()),
            )?)
        };
        for blanks in [find(out.column(0), is_blank[0])?, find(out.row(0), is_blank[1])?] {
            walk(blanks, out.ncols(), |row: usize| {
                out.row_mut(row).fill(O::from(1u8));
                if self.same {
                    out[(row, row)] = O::default();
                }
            })?;
            out = out.reversed_axes();
        }
        Ok(())
    }

    fn sparse<O: Float>(
        &self,
        x: SparseRows<'_>,
        y: SparseRows<'_>,
        mut out: ArrayViewMut2<'_, O>,
    ) -> Result<()> {
        check_supported(self.norm, self.transform)?;
        let transform = safe_transform(self.transform, &[x, y]);
        let (sides, view) = if x.rows() < y.rows() {
            ([x, y], out.view_mut().reversed_axes())
        } else {
            ([y, x], out.view_mut())
        };
        if self.same || !few_sparse::fill(sides, (self.norm, transform), view)? {
            self.by_index([x, y], transform, out.view_mut())?;
        }
        self.mark_blanks(out, [&|row| is_blank(x.row(row)), &|row| is_blank(y.row(row))])
    }

    /// Symmetric as it is, since a pair's terms are added in the order of the columns either way round.
    fn by_index<O: Float>(
        &self,
        [x, y]: [SparseRows<'_>; 2],
        transform: Transform,
        mut out: ArrayViewMut2<'_, O>,
    ) -> Result<()> {
        let first_y = if self.same { 0 } else { x.rows() };
        let both = (0..first_y).map(|row| x.row(row)).chain((0..y.rows()).map(|row| y.row(row)));
        let rows = Rows::collect(both, x.columns(), transform)?;
        let (xs, ys) = (0..x.rows(), first_y..first_y + y.rows());
        // Indexing costs more than querying, so a few rows are indexed whichever side they are.
        let (queries, targets, view): (Range<usize>, _, _) = if x.rows() <= 64 && x.rows() < y.rows() {
            (ys, xs, out.view_mut().reversed_axes())
        } else {
            (xs, ys, out.view_mut())
        };
        let index = Index::new(&rows, targets.clone(), (&rows, queries.clone()), self.norm)?;
        let (root, factors) = (self.norm == Norm::Euclidean, unscaling(self.norm, transform));
        let chunk = (queries.len() / 16).min((1 << 20) / targets.len()).max(1);
        runtime::for_each(cut(view, 0, chunk), Vec::new, |norms, (run, mut out)| {
            reserve(norms, targets.len() - norms.len())?;
            norms.resize(targets.len(), 0.0);
            for (query, mut out) in run.zip(out.rows_mut()) {
                index.distances(rows.row(queries.start + query), norms)?;
                match out.as_slice_mut() {
                    Some(out) => vectorised!(_ => unscale(norms, root, factors, out.iter_mut())),
                    None => unscale(norms, root, factors, out.iter_mut()),
                }
            }
            Ok(())
        })
    }
}

#[inline(always)]
fn unscale<'a, O: Float>(norms: &[f64], root: bool, factors: [f64; 2], out: impl Iterator<Item = &'a mut O>) {
    for (out, &norm) in out.zip(norms) {
        *out = O::rounded(if root { norm.sqrt() } else { norm } * factors[0] * factors[1]);
    }
}
