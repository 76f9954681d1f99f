//! A copy of some rows, for scores that are taken within them.

use ndarray::ArrayView2;

use crate::input::Values;
use crate::numeric::simd::vectorised;
use crate::numeric::{grown, reserve};
use crate::runtime::checkpoint;
use crate::runtime::error::Result;

/// Space for the copy, which keeps the precision of the rows.
#[derive(Default)]
pub struct Subset {
    single: Vec<f32>,
    double: Vec<f64>,
}

fn room<T: bytemuck::Pod>(buffer: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    reserve(buffer, len.saturating_sub(buffer.len()))?;
    Ok(grown(buffer, len))
}

impl Subset {
    pub fn of(&mut self, values: Values<'_>, rows: &[u32]) -> Result<Values<'_>> {
        let (dims, chunk) = (values.columns(), 4096usize.div_ceil(values.columns()));
        let (shape, len) = ((rows.len(), dims), rows.len().saturating_mul(dims));
        if !values.is_single_precision() {
            for (out, rows) in room(&mut self.double, len)?.chunks_mut(chunk * dims).zip(rows.chunks(chunk)) {
                checkpoint()?;
                values.gather_rows(rows, out);
            }
            return Ok(ArrayView2::from_shape(shape, &self.double[..len]).expect("whole rows").into());
        }
        for (out, rows) in room(&mut self.single, len)?.chunks_mut(chunk * dims).zip(rows.chunks(chunk)) {
            checkpoint()?;
            let block = room(&mut self.double, out.len())?;
            values.gather_rows(rows, block);
            vectorised!(_ => for (out, &value) in out.iter_mut().zip(&*block) {
                *out = value as f32;
            });
        }
        Ok(ArrayView2::from_shape(shape, &self.single[..len]).expect("whole rows").into())
    }
}
