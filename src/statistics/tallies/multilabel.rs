//! Tallies of two matrices of zeros and ones.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};
use foldhash::HashMap;

use super::classes::{ClassCounts, ClassTallies, column};
use crate::input::{BLOCK_VALUES, Indicator, Label, Matrix, SparseRows, Weights};
use crate::numeric::simd::{LANES, first_lanes, load, vectorised};
use crate::numeric::{aligned, check_room, collected, reserve, zeros};
use crate::runtime::checkpoint;
use crate::runtime::chunks::{TASK_VALUES, pieces, reduce, task_rows};
use crate::runtime::error::{Result, same_size};

const NAMES: [&str; 2] = ["y_true", "y_pred"];

/// What is kept of each sample.
#[derive(Clone, Copy, PartialEq)]
pub enum SampleDetail {
    None,
    Histogram,
    Each,
}

/// A sample's own tally counts the `labels`, or all columns.
pub fn tally(
    matrices: [Matrix<'_>; 2],
    weights: &Weights<'_>,
    (detail, labels): (SampleDetail, Option<&[Label]>),
) -> Result<ClassTallies> {
    let (rows, columns) = matrices[0].shape();
    same_size("columns", ("y_pred", matrices[1].shape().1), ("y_true", columns))?;
    check_room(columns, size_of::<(Label, [ClassCounts; 8])>())?;
    let mut repeats = zeros(columns.next_multiple_of(LANES), 1)?;
    match labels {
        Some(labels) => {
            labels
                .iter()
                .try_for_each(|label| column(label, columns).map(|column| repeats[column] += 1.0))?;
        }
        _ => repeats.fill(1.0),
    }
    let is_histogram = detail == SampleDetail::Histogram;
    let indicators = [0, 1].map(|side| Indicator::new(matrices[side], NAMES[side]));
    let kept = usize::from(detail == SampleDetail::Each);
    let count = |rows: Range<usize>| {
        let mut tallies = ClassTallies { is_histogram, ..ClassTallies::zeros(columns)? };
        // The first task's samples are joined by all the others.
        reserve(
            &mut tallies.samples,
            kept * if rows.start == 0 { matrices[0].shape().0 } else { rows.len() },
        )?;
        let mut counter = Counter { tallies, detail, repeats: &repeats, histogram: HashMap::default() };
        match matrices {
            [Matrix::Sparse(truth), Matrix::Sparse(predicted)] => {
                counter.add_sparse([truth, predicted], weights, rows)?
            }
            _ => counter.add_dense(&indicators, weights, rows)?,
        }
        let Counter { mut tallies, histogram, .. } = counter;
        if is_histogram {
            tallies.samples.extend(histogram.into_values());
            tallies.group_samples();
        }
        Ok(tallies)
    };
    let width = match matrices {
        [Matrix::Sparse(truth), Matrix::Sparse(predicted)] => {
            indicators.iter().try_for_each(Indicator::check)?;
            (truth.stored().len() + predicted.stored().len()) / rows + 4
        }
        _ => columns,
    };
    let tallies = reduce(rows, task_rows(rows, width, columns), count, ClassTallies::add_alike)?;
    let labels = collected(columns, (0..columns as i64).map(Label::from))?;
    Ok(ClassTallies { labels, multilabel: true, ..tallies })
}

struct Counter<'a> {
    tallies: ClassTallies,
    detail: SampleDetail,
    /// How often each column counts in a sample's own tally.
    repeats: &'a [f64],
    histogram: HashMap<(u64, u64, u64), (ClassCounts, f64)>,
}

impl Counter<'_> {
    #[inline(always)]
    fn end_sample(&mut self, is_right: bool, weight: f64, own: [f64; 3]) {
        self.tallies.right += weight * f64::from(is_right);
        self.tallies.wrong += weight * f64::from(!is_right);
        let [true_positives, false_positives, false_negatives] = own;
        let tally = ClassCounts { true_positives, false_positives, false_negatives };
        match self.detail {
            SampleDetail::Histogram if weight != 0.0 => {
                self.histogram.entry(own.map(f64::to_bits).into()).or_insert((tally, 0.0)).1 += weight;
            }
            SampleDetail::Each => self.tallies.samples.push((tally, weight)),
            _ => {}
        }
    }

    fn add_dense(
        &mut self,
        indicators: &[Indicator<'_>; 2],
        weights: &Weights<'_>,
        rows: Range<usize>,
    ) -> Result<()> {
        let columns = self.tallies.classes.len();
        // A sum that straddles two cache lines cannot be read back as soon as it is written.
        let mut padded = zeros::<f64>(3 * columns.div_ceil(LANES) + 1, LANES)?;
        let sums = aligned(&mut padded).as_chunks_mut::<LANES>().0.as_chunks_mut::<3>().0;
        let (mut first, mut second, mut scratch) = Default::default();
        for rows in pieces(rows, (2 * BLOCK_VALUES).div_ceil(columns)) {
            if columns > TASK_VALUES {
                checkpoint()?;
                // Room for the scratch rows, which other tasks may have taken.
                check_room(columns, size_of::<[f64; 8]>())?;
            }
            let blocks = [
                indicators[0].lend_rows(rows.clone(), &mut first)?,
                indicators[1].lend_rows(rows.clone(), &mut second)?,
            ];
            let weights = weights.lend(rows.clone(), &mut scratch);
            match self.detail {
                SampleDetail::None => {
                    vectorised!(simd => self.add_block::<_, false>(simd, blocks, weights, sums))
                }
                _ => vectorised!(simd => self.add_block::<_, true>(simd, blocks, weights, sums)),
            }
        }
        for (column, tally) in self.tallies.classes.iter_mut().enumerate() {
            [tally.true_positives, tally.false_positives, tally.false_negatives] =
                sums[column / LANES].map(|sums| sums[column % LANES]);
        }
        Ok(())
    }

    /// Adds rows to the `sums` of their columns. Each sample's `OWN` tally takes more registers than AVX2 has left.
    #[inline(always)]
    fn add_block<S: Simd, const OWN: bool>(
        &mut self,
        simd: S,
        blocks: [&[f64]; 2],
        weights: Option<&[f64]>,
        sums: &mut [[[f64; LANES]; 3]],
    ) {
        let (columns, zero) = (self.tallies.classes.len(), f64x8::splat(simd, 0.0));
        for row in 0..blocks[0].len() / columns {
            let (weight, mut own, mut errors) =
                (weights.map_or(1.0, |weights| weights[row]), [zero; 3], zero);
            for (first, sums) in (0..).step_by(LANES).zip(&mut *sums) {
                // The last vector reads on into the next row, and is masked.
                let (inside, at) = (first_lanes(simd, columns - first), row * columns + first);
                let truth = inside.select(load(simd, &blocks[0][at..]), zero);
                let predicted = inside.select(load(simd, &blocks[1][at..]), zero);
                let true_positives = truth * predicted;
                let terms = [true_positives, predicted - true_positives, truth - true_positives];
                errors += terms[1] + terms[2];
                for kind in 0..3 {
                    terms[kind].mul_add(weight, load(simd, &sums[kind])).store_array(&mut sums[kind]);
                    if OWN {
                        own[kind] = terms[kind].mul_add(load(simd, &self.repeats[first..]), own[kind]);
                    }
                }
            }
            let own =
                if OWN { [own[0].reduce_sum(), own[1].reduce_sum(), own[2].reduce_sum()] } else { [0.0; 3] };
            self.end_sample(errors.simd_ne(0.0).to_bitmask() == 0, weight, own);
        }
    }

    fn add_sparse(
        &mut self,
        matrices: [SparseRows<'_>; 2],
        weights: &Weights<'_>,
        rows: Range<usize>,
    ) -> Result<()> {
        let mut marks = zeros::<[f64; 2]>(self.tallies.classes.len(), 1)?;
        for row in rows {
            if row % 4096 == 4095 {
                checkpoint()?;
            }
            let (stored, weight) = (matrices.map(|matrix| matrix.row(row)), weights.get(row));
            for (side, (columns, values)) in stored.into_iter().enumerate() {
                columns
                    .iter()
                    .zip(values)
                    .for_each(|(&column, &value)| marks[column as usize][side] = f64::from(value > 0.0));
            }
            let (mut own, mut is_right) = ([0.0; 3], true);
            // Taking the marks clears them, so a column stored on both sides counts once.
            for column in stored[0].0.iter().chain(stored[1].0).map(|&column| column as usize) {
                let [truth, predicted] = std::mem::take(&mut marks[column]);
                let terms = [truth * predicted, predicted - truth * predicted, truth - truth * predicted];
                let [true_positives, false_positives, false_negatives] = terms.map(|term| term * weight);
                self.tallies.classes[column] = self.tallies.classes[column].plus(ClassCounts {
                    true_positives,
                    false_positives,
                    false_negatives,
                });
                (0..3).for_each(|kind| own[kind] += terms[kind] * self.repeats[column]);
                is_right &= truth == predicted;
            }
            self.end_sample(is_right, weight, own);
        }
        Ok(())
    }
}
