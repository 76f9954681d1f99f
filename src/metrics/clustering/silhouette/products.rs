//! Dot products between points in panels: the matrix product behind covariances and projections.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::numeric::panels::{Float, Line, PANEL, Panels};
use crate::numeric::simd::vectorised;
use crate::numeric::strip::Square;

/// `left . (right - origin)` over some coordinates.
pub struct Product<'a, T> {
    /// One panel, of which only the first `lanes` points matter.
    pub left: &'a [Line<T>],
    pub lanes: usize,
    pub right: &'a Panels<T>,
    pub origin: &'a [T],
    pub dims: Range<usize>,
}

impl<T: Float> Product<'_, T> {
    /// Fills a square for each panel of `right` from `first`, with a line for each point of `left`.
    pub fn fill(&self, first: usize, out: &mut [Square<T>]) {
        vectorised!(simd => self.fill_on(simd, first, out));
    }

    #[inline(always)]
    fn fill_on<S: Simd>(&self, simd: S, first: usize, out: &mut [Square<T>]) {
        // As many sums as the registers hold: there are 32 with 512-bit vectors, and at least 16 otherwise.
        if const { S::f32s::LEN == 16 } {
            self.fill_by::<S, 8, 3>(simd, first, out);
        } else {
            self.fill_by::<S, 4, 2>(simd, first, out);
        }
    }

    #[inline(always)]
    fn fill_by<S: Simd, const R: usize, const C: usize>(&self, simd: S, first: usize, out: &mut [Square<T>]) {
        let vectors = out.len() * PANEL / <T::Native<S>>::LEN;
        for vector in (0..vectors / C * C).step_by(C) {
            for lane in (0..self.lanes).step_by(R) {
                self.tile::<S, R, C>(simd, lane, vector, first, out);
            }
        }
        for vector in vectors / C * C..vectors {
            for lane in (0..self.lanes).step_by(R) {
                self.tile::<S, R, 1>(simd, lane, vector, first, out);
            }
        }
    }

    /// `R` points of `left` from `lane`, against `C` vectors of points from `vector`.
    #[inline(always)]
    fn tile<S: Simd, const R: usize, const C: usize>(
        &self,
        simd: S,
        lane: usize,
        vector: usize,
        first: usize,
        out: &mut [Square<T>],
    ) {
        let (width, lane) = (<T::Native<S>>::LEN, lane % PANEL / R * R);
        let left = &self.left[self.dims.clone()];
        let origin = &self.origin[self.dims.start..][..left.len()];
        let mut right = [left; C];
        for c in 0..C {
            right[c] =
                &self.right.panel(first + (vector + c) * width / PANEL)[self.dims.start..][..left.len()];
        }
        let zero = <T::Native<S>>::splat(simd, T::default());
        let mut sums = [[zero; C]; R];
        for dim in 0..left.len() {
            let mut moved = [zero; C];
            for c in 0..C {
                moved[c] = right[c][dim].vector(simd, (vector + c) * width) - origin[dim];
            }
            for r in 0..R {
                let factor = <T::Native<S>>::splat(simd, left[dim][lane + r]);
                for c in 0..C {
                    sums[r][c] = factor.mul_add(moved[c], sums[r][c]);
                }
            }
        }
        for c in 0..C {
            let square = &mut out[(vector + c) * width / PANEL];
            for r in 0..R {
                square[lane + r].set_vector::<S>((vector + c) * width, sums[r][c]);
            }
        }
    }
}
