//! Sums of every slice in one pass, by adding each row's terms to its slice's totals.

use super::rows::BatchSlices;
use crate::input::Weights;
use crate::numeric::wide::UNDERFLOW_RISK;
use crate::numeric::{joined, reserve, zeros};
use crate::runtime::chunks::{pieces, reduce};
use crate::runtime::error::Result;
use crate::runtime::{checkpoint, map};
use crate::statistics::terms::{Additive, Dense, Key, Origins, Shape, Sink, Terms, Totals};

struct Scatter<'a> {
    totals: Vec<f64>,
    slices: &'a [u32],
    dense: Dense,
    weights: Weights<'a>,
    scratch: Vec<f64>,
}

impl Scatter<'_> {
    #[inline(always)]
    fn add_run<const N: usize>(&mut self, rows: std::ops::Range<usize>, output: usize, values: &[&[f64]]) {
        let (slices, outputs) = (&self.slices[rows.clone()], self.dense.outputs);
        let values: [&[f64]; N] = std::array::from_fn(|value| &values[value][..slices.len()]);
        let place = |row: usize| slices[row] as usize * outputs + output;
        match self.weights.lend(rows, &mut self.scratch) {
            Some(weights) => {
                for (row, weight) in weights[..slices.len()].iter().enumerate() {
                    let totals = &mut self.totals[place(row) * (N + 1)..][..N + 1];
                    totals[0] += weight;
                    (0..N).for_each(|value| totals[value + 1] += weight * values[value][row]);
                }
            }
            None if self.dense.is_maximum => {
                for row in 0..slices.len() {
                    let largest = &mut self.totals[place(row)];
                    *largest = if values[0][row] > *largest { values[0][row] } else { *largest };
                }
            }
            None => {
                let totals = self.totals.as_chunks_mut::<N>().0;
                for row in 0..slices.len() {
                    let totals = &mut totals[place(row)];
                    (0..N).for_each(|value| totals[value] += values[value][row]);
                }
            }
        }
    }
}

impl Sink for Scatter<'_> {
    fn key(&mut self, key: Key) -> u32 {
        if let Key::Part(output) = key { output } else { 0 }
    }

    fn add(&mut self, terms: Terms<'_>) -> Result<()> {
        let Terms::Run { rows, key, values } = terms else { unreachable!("dense statistics give runs") };
        if rows.start % (1 << 18) == 0 {
            checkpoint()?;
        }
        match values.len() {
            1 => self.add_run::<1>(rows, key as usize, values),
            _ => self.add_run::<4>(rows, key as usize, values),
        }
        Ok(())
    }
}

/// The sums of each slice of a valid batch. `None` unless the statistic is dense, and plain totals are accurate.
pub fn sums<S: Additive>(
    statistic: &S,
    data: &S::Data<'_>,
    weights: Weights<'_>,
    slices: &BatchSlices,
) -> Result<Option<Vec<S::Sums>>> {
    let (Some(dense), of_row) = (statistic.dense(data), &*slices.keyed.of_row) else { return Ok(None) };
    let (shape, mut table) =
        (Shape { is_counted: false, is_weighted: weights.0.is_some(), values: S::VALUES }, vec![]);
    statistic.origins(data, 0, &mut table);
    if !std::mem::take(&mut table).is_empty() {
        reserve(&mut table, slices.len() * dense.outputs)?;
        slices.first_rows().iter().for_each(|&row| statistic.origins(data, row as usize, &mut table));
    }
    let (origins, per_slice) =
        (Origins { slices: Some(of_row), table: &table }, dense.outputs * shape.width());
    let scatter = |rows| {
        let mut sink = Scatter {
            totals: zeros(slices.len(), per_slice)?,
            slices: of_row,
            dense,
            weights,
            scratch: vec![],
        };
        statistic.terms(data, rows, origins, &mut sink).map(|()| sink.totals)
    };
    // Short runs keep totals accurate, but each has a table to clear and to add. An even number suits two threads.
    let runs = of_row.len().div_ceil((16 * slices.len()).max(1 << 18));
    let run =
        of_row.len().div_ceil(if runs > 1 { runs.next_multiple_of(2) } else { 1 }).next_multiple_of(1 << 10);
    let totals = reduce(of_row.len(), run, scatter, |whole, part| {
        whole.iter_mut().zip(part).for_each(|(whole, part)| {
            *whole = if dense.is_maximum { whole.max(part) } else { *whole + part }
        });
    })?;
    let may_have_underflowed =
        || totals.iter().any(|total| total.abs() < UNDERFLOW_RISK) && statistic.has_tiny_values(data);
    if !totals.iter().all(|total| total.is_finite()) || may_have_underflowed() {
        return Ok(None);
    }
    let of_slice = |slice: usize| {
        let totals = Totals {
            numbers: &totals[slice * per_slice..],
            step: 1,
            shape,
            rows: slices.keyed.sizes[slice] as f64,
        };
        statistic.of_dense(&totals, dense.outputs, table.get(slice * dense.outputs..).unwrap_or_default())
    };
    let parts = map(
        pieces(0..slices.len(), 1 << 12),
        || (),
        |(), part| Ok(part.map(of_slice).collect::<Option<Vec<_>>>()),
    )?;
    parts.into_iter().collect::<Option<_>>().map(joined).transpose()
}
