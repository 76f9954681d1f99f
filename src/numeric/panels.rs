//! Points stored sixteen at a time, one coordinate after another, so that vectors run across points.

use std::ops::{Deref, DerefMut, Range};

use fearless_simd::{f64x8, prelude::*};

use ndarray::{ArrayView2, Axis};

use super::simd::vectorised;
use super::transpose::copy_rows;
use super::{grown, zeros};
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;

/// Points in a panel.
pub const PANEL: usize = 16;

/// The precision in which distances are computed.
pub trait Float: SimdFloatElement + bytemuck::Pod + Into<f64> + Send + Sync {
    /// `|x|^2 + |y|^2 - 2 x.y` is accurate while it is at least this share of `|x|^2 + |y|^2`.
    const TRUSTED_SHARE: f64;
    /// A generous bound on the relative error of a computed distance.
    const DISTANCE_ERROR: f64;

    fn rounded(value: f64) -> Self;
}

impl Float for f32 {
    const TRUSTED_SHARE: f64 = 1.0 / 16.0;
    const DISTANCE_ERROR: f64 = 1e-4;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    const TRUSTED_SHARE: f64 = 1.0 / 8192.0;
    const DISTANCE_ERROR: f64 = 1e-7;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value
    }
}

/// One coordinate of a panel's points, aligned so that no vector straddles two cache lines.
#[derive(Debug, Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Line<T>(pub [T; PANEL]);

// SAFETY: sixteen float64s are 128 bytes, a multiple of the alignment, so there is no padding.
unsafe impl bytemuck::Pod for Line<f64> {}

impl Line<f64> {
    /// Eight lanes from `lane`.
    #[inline(always)]
    pub fn eight<S: Simd>(&self, simd: S, lane: usize) -> f64x8<S> {
        f64x8::from_slice(simd, &self.0[lane..lane + 8])
    }
}

impl<T: Float> Line<T> {
    /// The native vector at `lane`, a multiple of its length. The rounding proves it in bounds.
    #[inline(always)]
    pub fn vector<S: Simd>(&self, simd: S, lane: usize) -> T::Native<S> {
        let width = <T::Native<S>>::LEN;
        <T::Native<S>>::from_slice(simd, &self.0[lane % PANEL / width * width..][..width])
    }

    #[inline(always)]
    pub fn set_vector<S: Simd>(&mut self, lane: usize, vector: T::Native<S>) {
        let width = <T::Native<S>>::LEN;
        vector.store_slice(&mut self.0[lane % PANEL / width * width..][..width]);
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, other: &Self) {
        for vector in 0..PANEL / <T::Native<S>>::LEN {
            let lane = vector * <T::Native<S>>::LEN;
            self.set_vector::<S>(lane, self.vector(simd, lane) + other.vector(simd, lane));
        }
    }

    #[inline(always)]
    pub fn widened(&self) -> Line<f64> {
        let mut wide = [0.0; PANEL];
        for lane in 0..PANEL {
            wide[lane] = self.0[lane].into();
        }
        Line(wide)
    }
}

impl<T> Deref for Line<T> {
    type Target = [T; PANEL];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for Line<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// Points in panels. Lanes past the last point hold finite values that mean nothing.
#[derive(Default)]
pub struct Panels<T> {
    lines: Vec<Line<T>>,
    dims: usize,
    len: usize,
}

/// The panels that hold any of `points`.
pub fn covering(points: &Range<usize>) -> Range<usize> {
    points.start / PANEL..points.end.div_ceil(PANEL)
}

impl<T: Float> Panels<T> {
    /// Makes room for `len` points, and keeps the allocation if it is large enough.
    pub fn reshape(&mut self, len: usize, dims: usize) -> Result<()> {
        if self.lines.len() < len.div_ceil(PANEL).saturating_mul(dims) {
            self.lines = zeros(len.div_ceil(PANEL), dims)?;
        }
        (self.len, self.dims) = (len, dims);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn dims(&self) -> usize {
        self.dims
    }

    #[inline(always)]
    pub fn panels(&self, panels: Range<usize>) -> &[Line<T>] {
        &self.lines[panels.start * self.dims..panels.end * self.dims]
    }

    #[inline(always)]
    pub fn panel(&self, panel: usize) -> &[Line<T>] {
        self.panels(panel..panel + 1)
    }

    pub fn lines_mut(&mut self) -> &mut [Line<T>] {
        &mut self.lines[..self.len.div_ceil(PANEL) * self.dims]
    }

    /// Becomes the rows of a row-major matrix.
    pub fn of_rows(rows: &[f64], dims: usize) -> Result<Self> {
        let (mut panels, mut scratch) = (Self::default(), vec![]);
        panels.reshape(rows.len() / dims, dims)?;
        for (panel, rows) in panels.lines_mut().chunks_exact_mut(dims).zip(rows.chunks(PANEL * dims)) {
            pack_panel(rows, panel, &mut scratch);
        }
        Ok(panels)
    }

    /// Becomes a copy of the chosen points of `source`.
    pub fn gather(&mut self, source: &Self, points: &[usize]) -> Result<()> {
        let dims = source.dims;
        self.reshape(points.len(), dims)?;
        for (panel, points) in self.lines.chunks_exact_mut(dims).zip(points.chunks(PANEL)) {
            let origins: [(&[Line<T>], usize); PANEL] = std::array::from_fn(|lane| {
                let point = points[lane.min(points.len() - 1)];
                (&source.panel(point / PANEL)[..dims], point % PANEL)
            });
            for part in pieces(0..dims, 32) {
                for (lane, (origin, origin_lane)) in origins.iter().enumerate() {
                    for (line, origin) in panel[part.clone()].iter_mut().zip(&origin[part.clone()]) {
                        line[lane] = origin[origin_lane % PANEL];
                    }
                }
            }
        }
        Ok(())
    }

    pub fn span(&self, points: Range<usize>) -> Span<'_, T> {
        Span { panels: self, points }
    }

    pub fn all(&self) -> Span<'_, T> {
        self.span(0..self.len)
    }
}

/// Fills a panel from up to sixteen row-major rows.
pub fn pack_panel<T: Float>(rows: &[f64], panel: &mut [Line<T>], scratch: &mut Vec<Line<f64>>) {
    let rows = ArrayView2::from_shape((rows.len() / panel.len(), panel.len()), rows).expect("whole rows");
    for dims in pieces(0..panel.len(), 64) {
        let lines = grown(scratch, dims.len());
        if rows.nrows() < PANEL {
            lines.fill(Line([0.0; PANEL]));
        }
        let part = rows.split_at(Axis(1), dims.end).0.split_at(Axis(1), dims.start).1;
        copy_rows(part.t(), f64::from, bytemuck::cast_slice_mut(lines), PANEL);
        vectorised!(_ => for (out, line) in panel[dims].iter_mut().zip(lines.iter()) {
            for lane in 0..PANEL {
                out[lane] = T::rounded(line[lane]);
            }
        });
    }
}

/// Consecutive points, which need not start or end with a panel.
#[derive(Clone)]
pub struct Span<'a, T> {
    pub panels: &'a Panels<T>,
    pub points: Range<usize>,
}
