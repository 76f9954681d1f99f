//! Points stored sixteen at a time, one coordinate after another, so that vectors run across points.

use std::ops::{Deref, DerefMut, Range};

use fearless_simd::{f64x8, prelude::*};

use super::simd::{LANES, transposed, vectorised};
use super::zeros;
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;

/// Points in a panel.
pub const PANEL: usize = 16;
/// Points with more coordinates do not stay in the cache, and are swept a slab at a time.
pub const DEEP: usize = 1024;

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

// SAFETY: sixteen floats are 64 or 128 bytes, a multiple of the alignment, so there is no padding.
unsafe impl<T: Float> bytemuck::Pod for Line<T> {}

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

    /// Rounds `values` into eight lanes from `lane`.
    ///
    /// It takes a vector, since the compiler turns a scalar loop over lines into slow gathers across them.
    #[inline(always)]
    pub fn set_eight<S: Simd>(&mut self, lane: usize, values: f64x8<S>) {
        for offset in 0..LANES {
            self.0[lane + offset] = T::rounded(values[offset]);
        }
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, other: &Self) {
        for vector in 0..PANEL / <T::Native<S>>::LEN {
            let lane = vector * <T::Native<S>>::LEN;
            self.set_vector::<S>(lane, self.vector(simd, lane) + other.vector(simd, lane));
        }
    }

    /// Adds `other`, or keeps the `larger` of the two.
    #[inline(always)]
    pub fn combine<S: Simd>(&mut self, simd: S, other: &Self, larger: bool) {
        for vector in 0..PANEL / <T::Native<S>>::LEN {
            let lane = vector * <T::Native<S>>::LEN;
            let (ours, theirs) = (self.vector(simd, lane), other.vector(simd, lane));
            self.set_vector::<S>(lane, if larger { ours.max(theirs) } else { ours + theirs });
        }
    }

    #[inline(always)]
    pub fn mean<S: Simd>(&self, simd: S) -> T {
        let mut sum = self.vector(simd, 0);
        for vector in 1..PANEL / <T::Native<S>>::LEN {
            sum += self.vector(simd, vector * <T::Native<S>>::LEN);
        }
        sum.reduce_sum() * T::rounded(1.0 / PANEL as f64)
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
    /// The lines start at its first aligned value. A vector of lines would be zeroed, and so paged in,
    /// by the thread that allocates it; plain floats are first touched by those that fill them.
    values: Vec<T>,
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
        let lines = len.div_ceil(PANEL).saturating_mul(dims).saturating_add(1);
        if self.values.len() / PANEL < lines {
            self.values = zeros(lines, PANEL)?;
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
        &bytemuck::pod_align_to(&self.values).1[panels.start * self.dims..panels.end * self.dims]
    }

    #[inline(always)]
    pub fn panel(&self, panel: usize) -> &[Line<T>] {
        self.panels(panel..panel + 1)
    }

    /// Some coordinates of some panels.
    pub fn slab(&self, panels: Range<usize>, depth: Range<usize>) -> Slab<'_, T> {
        let (count, lines) = (panels.len(), self.panels(panels));
        Slab { lines: &lines[depth.start.min(lines.len())..], stride: self.dims, depth: depth.len(), count }
    }

    pub fn lines_mut(&mut self) -> &mut [Line<T>] {
        &mut bytemuck::pod_align_to_mut(&mut self.values).1[..self.len.div_ceil(PANEL) * self.dims]
    }

    /// The rows of a row-major matrix.
    pub fn of_rows(rows: &[f64], dims: usize) -> Result<Self> {
        let mut panels = Self::default();
        panels.reshape(rows.len() / dims, dims)?;
        pack_rows(rows, dims, 1.0, panels.lines_mut());
        Ok(panels)
    }

    /// Becomes a copy of the chosen points of `source`.
    pub fn gather(&mut self, source: &Self, points: &[usize]) -> Result<()> {
        let dims = source.dims;
        self.reshape(points.len(), dims)?;
        for (panel, points) in self.lines_mut().chunks_exact_mut(dims).zip(points.chunks(PANEL)) {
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

/// Fills panels with row-major `rows` times `factor`. Spare lanes repeat the last row.
pub fn pack_rows<T: Float>(rows: &[f64], dims: usize, factor: f64, lines: &mut [Line<T>]) {
    vectorised!(simd => for (panel, rows) in lines.chunks_exact_mut(dims).zip(rows.chunks(PANEL * dims)) {
        pack_panel(simd, rows, factor, panel);
    });
}

#[inline(always)]
fn pack_panel<S: Simd, T: Float>(simd: S, rows: &[f64], factor: f64, panel: &mut [Line<T>]) {
    let dims = panel.len();
    for first_lane in [0, LANES] {
        let mut sources = [rows; LANES];
        for lane in 0..LANES {
            sources[lane] = &rows[((first_lane + lane) * dims).min(rows.len() - dims)..][..dims];
        }
        let whole = dims / LANES * LANES;
        for first_dim in (0..whole).step_by(LANES) {
            let mut vectors = [f64x8::splat(simd, 0.0); LANES];
            for lane in 0..LANES {
                vectors[lane] =
                    f64x8::from_slice(simd, &sources[lane][first_dim..first_dim + LANES]) * factor;
            }
            let (vectors, lines) = (transposed(vectors), &mut panel[first_dim..first_dim + LANES]);
            for dim in 0..LANES {
                lines[dim].set_eight(first_lane, vectors[dim]);
            }
        }
        for dim in whole..dims {
            for lane in 0..LANES {
                panel[dim][first_lane + lane] = T::rounded(sources[lane][dim] * factor);
            }
        }
    }
}

/// The same `depth` coordinates of `count` panels, which start `stride` lines apart.
#[derive(Clone, Copy)]
pub struct Slab<'a, T> {
    pub lines: &'a [Line<T>],
    pub stride: usize,
    pub depth: usize,
    pub count: usize,
}

impl<'a, T> Slab<'a, T> {
    #[inline(always)]
    pub fn panels(self) -> impl Iterator<Item = &'a [Line<T>]> {
        (0..self.count).map(move |panel| &self.lines[panel * self.stride..][..self.depth])
    }
}

/// Consecutive points, which need not start or end with a panel.
#[derive(Clone)]
pub struct Span<'a, T> {
    pub panels: &'a Panels<T>,
    pub points: Range<usize>,
}

impl<T> Span<'_, T> {
    /// The lanes of `panel` that hold these points.
    pub fn lanes(&self, panel: usize) -> Range<usize> {
        let first = panel * PANEL;
        self.points.start.max(first) - first..self.points.end.min(first + PANEL) - first
    }
}
