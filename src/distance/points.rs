//! Dense rows as kernels want them: transformed, and packed into panels.

use std::ops::Range;

use super::Transform;
use crate::input::{BLOCK_VALUES, Values};
use crate::numeric::bits::{WORD, pack_bits};
use crate::numeric::panels::{DEEP, Float, Line, PANEL, Panels, pack_rows};
use crate::numeric::tiles::SLAB;
use crate::numeric::wide::UNDERFLOW_RISK;
use crate::numeric::{grown, reserve};
use crate::runtime::chunks::{TASK_VALUES, pieces, walk};
use crate::runtime::error::{Error, Result};
use crate::runtime::{self, checkpoint};

/// [`grown`], for a buffer whose length depends on the input.
pub fn room(buffer: &mut Vec<f64>, len: usize) -> Result<&mut [f64]> {
    reserve(buffer, len.saturating_sub(buffer.len()))?;
    Ok(grown(buffer, len))
}

/// A named dense matrix, read through a transform.
#[derive(Clone, Copy)]
pub struct Points<'a> {
    pub name: &'static str,
    pub values: Values<'a>,
    pub transform: Transform,
}

impl<'a> Points<'a> {
    pub fn plain(name: &'static str, values: Values<'a>) -> Self {
        Self { name, values, transform: Transform::Scale(1.0) }
    }

    pub fn dims(&self) -> usize {
        self.values.columns()
    }

    /// Some coordinates, which serve only under a transform that treats each on its own.
    pub fn strip(&self, columns: Range<usize>) -> Self {
        Self { values: self.values.strip(columns), ..*self }
    }

    /// Whether a row is to be a unit row, but is all zeros.
    pub fn lacks_direction(&self, row: usize) -> bool {
        let is_zero = |columns| self.values.smallest_magnitude(row..row + 1, columns).is_infinite();
        self.transform == Transform::Unit
            && self.values.get(row, 0) == 0.0
            && pieces(0..self.dims(), BLOCK_VALUES).all(is_zero)
    }

    /// Consecutive rows. A constant row, which has no correlation, reads as zeros here.
    pub fn lend<'b>(&'b self, rows: Range<usize>, scratch: &'b mut Vec<f64>) -> &'b [f64] {
        if self.transform == Transform::Scale(1.0) {
            return self.values.lend_rows(rows, scratch);
        }
        let out = grown(scratch, rows.len() * self.dims());
        self.values.copy_block(rows, 0..self.dims(), out, self.dims());
        self.transform.apply(out, self.dims());
        out
    }

    /// The chosen rows.
    pub fn gather<'b>(&self, rows: &[u32], scratch: &'b mut Vec<f64>) -> Result<&'b mut [f64]> {
        let out = room(scratch, rows.len() * self.dims())?;
        self.values.gather_rows(rows, out);
        if !self.transform.apply(out, self.dims()) {
            let blank =
                out.chunks(self.dims()).position(|row| row.iter().all(|value| value.abs() < UNDERFLOW_RISK));
            let row = rows[blank.unwrap_or(0)];
            return Err(Error::input(
                self.name,
                format!("is constant in row {row}, which has no correlation"),
            ));
        }
        Ok(out)
    }

    pub(super) fn pack_fitted<T: Float>(&self, rows: &[u32]) -> Result<Panels<T>> {
        let (mut panels, dims) = (Panels::default(), self.packed_dims());
        panels.reshape(rows.len(), dims)?;
        let count = (TASK_VALUES / 4).div_ceil(PANEL * self.dims());
        let tasks = panels.lines_mut().chunks_mut(count * dims).zip(rows.chunks(count * PANEL));
        runtime::for_each(tasks, Packer::default, |packer, (lines, rows)| packer.pack(self, rows, lines))?;
        Ok(panels)
    }

    /// Lines in a panel.
    pub(super) fn packed_dims(&self) -> usize {
        match self.transform {
            Transform::Bits => self.dims().div_ceil(WORD) + 1,
            // Always more than for `Bits`, which is how the kernel tells them apart.
            Transform::Fields { width, .. } => self.dims().div_ceil(WORD / width) + 2,
            Transform::Sphere => 3,
            _ => self.dims(),
        }
    }
}

/// Scratch space for packing on one thread.
#[derive(Default)]
pub struct Packer {
    rows: Vec<f64>,
}

impl Packer {
    pub fn pack<T: Float>(&mut self, points: &Points<'_>, rows: &[u32], lines: &mut [Line<T>]) -> Result<()> {
        let dims = points.dims();
        // Narrow rows are read several panels at a time, which spreads the cost of a call.
        let count = if matches!(points.transform, Transform::Bits | Transform::Fields { .. }) {
            1
        } else {
            (128 / dims).max(1)
        };
        for (lines, rows) in lines.chunks_mut(count * points.packed_dims()).zip(rows.chunks(count * PANEL)) {
            match points.transform {
                Transform::Bits => self.pack_bits(&points.values, rows, bytemuck::cast_slice_mut(lines))?,
                Transform::Fields { least, width } => {
                    self.pack_fields(&points.values, rows, (least, width), bytemuck::cast_slice_mut(lines))?
                }
                Transform::Sphere => pack_sphere(points.gather(rows, &mut self.rows)?, lines),
                Transform::Scale(scale) if dims > DEEP => {
                    self.pack_deep(&points.values, rows, scale, lines)?
                }
                Transform::Scale(scale) if rows.is_sorted_by(|a, b| a + 1 == *b) => {
                    let first = rows[0] as usize;
                    pack_rows(
                        points.values.lend_rows(first..first + rows.len(), &mut self.rows),
                        dims,
                        scale,
                        lines,
                    );
                }
                _ => pack_rows(points.gather(rows, &mut self.rows)?, dims, 1.0, lines),
            }
        }
        Ok(())
    }

    /// One panel, through a slab that stays in the cache.
    fn pack_deep<T: Float>(
        &mut self,
        values: &Values<'_>,
        rows: &[u32],
        scale: f64,
        panel: &mut [Line<T>],
    ) -> Result<()> {
        for depth in pieces(0..panel.len(), 4 * SLAB) {
            checkpoint()?;
            let slab = grown(&mut self.rows, rows.len() * depth.len());
            for (out, &row) in slab.chunks_exact_mut(depth.len()).zip(rows) {
                values.copy_block(row as usize..row as usize + 1, depth.clone(), out, depth.len());
            }
            pack_rows(slab, depth.len(), scale, &mut panel[depth]);
        }
        Ok(())
    }

    /// One panel: words of fields, and in the last line a word that has all bits set but the spare ones.
    fn pack_fields(
        &mut self,
        values: &Values<'_>,
        rows: &[u32],
        (least, width): (f64, usize),
        panel: &mut [[u64; PANEL]],
    ) -> Result<()> {
        let (count, full) = (WORD / width, (1u64 << (width - 1)) - 1);
        for (lane, row) in rows.iter().map(|&row| row as usize).enumerate() {
            walk(pieces(0..values.columns(), count * WORD), count * WORD, |depth| {
                let lines = &mut panel[depth.start / count..];
                for (line, fields) in
                    lines.iter_mut().zip(values.lend(row..row + 1, depth, &mut self.rows).chunks(count))
                {
                    line[lane] = fields
                        .iter()
                        .fold(0, |word, value| word << width | (value - least) as i64 as u64 & full);
                }
            })?;
        }
        panel[panel.len() - 1] = [(0..count).fold(0, |word, _| word << width | full); PANEL];
        Ok(())
    }

    /// One panel: words of bits, then the number of ones.
    fn pack_bits(&mut self, values: &Values<'_>, rows: &[u32], panel: &mut [Line<f64>]) -> Result<()> {
        if values.columns() <= WORD / 2 {
            // Short rows are read together, which spreads the cost of a call.
            let flat = grown(&mut self.rows, rows.len() * values.columns());
            values.gather_rows(rows, flat);
            for (lane, row) in flat.chunks_exact(values.columns()).enumerate() {
                let word = row.iter().rfold(0, |word, &value| word << 1 | u64::from(value != 0.0));
                (panel[0][lane], panel[1][lane]) = (f64::from_bits(word), word.count_ones().into());
            }
            return Ok(());
        }
        let mut words = [0; 16];
        for (lane, row) in rows.iter().map(|&row| row as usize).enumerate() {
            let mut ones = 0;
            for depth in pieces(0..values.columns(), words.len() * WORD) {
                if depth.start % (1 << 20) == 1 << 19 {
                    checkpoint()?;
                }
                let words = &mut words[..depth.len().div_ceil(WORD)];
                ones += pack_bits(values.lend(row..row + 1, depth.clone(), &mut self.rows), words).ones;
                for (line, &word) in panel[depth.start / WORD..].iter_mut().zip(&*words) {
                    line[lane] = f64::from_bits(word);
                }
            }
            panel[panel.len() - 1][lane] = ones as f64;
        }
        Ok(())
    }
}

/// Half the latitude, half the longitude, and the cosine of the latitude.
fn pack_sphere<T: Float>(angles: &[f64], lines: &mut [Line<T>]) {
    // The kernel reduces modest angles only.
    let half = |angle: f64| 0.5 * if angle.abs() > 1e4 { angle.sin().atan2(angle.cos()) } else { angle };
    for (panel, angles) in lines.as_chunks_mut::<3>().0.iter_mut().zip(angles.chunks(2 * PANEL)) {
        for (lane, &[latitude, longitude]) in angles.as_chunks().0.iter().enumerate() {
            for (line, value) in panel.iter_mut().zip([half(latitude), half(longitude), latitude.cos()]) {
                line[lane] = T::rounded(value);
            }
        }
    }
}
