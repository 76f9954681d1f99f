//! The agreement of two sets of biclusters.

use crate::input::Values;
use crate::numeric::assignment::best_matching;
use crate::numeric::bits::{WORD, common_ones, pack_bits};
use crate::numeric::wide::scale_towards;
use crate::numeric::{along, check_room, precise_sum, zeros};
use crate::runtime::chunks::{TASK_VALUES, pieces};
use crate::runtime::error::{Error, Result, same_size};
use crate::runtime::{self, checkpoint};

const SIMILARITY: &str = "the similarity of the biclusters";
/// Columns converted at a time.
const RUN: usize = 32 * WORD;

/// Biclusters, one a row of each matrix: which rows of the data it holds, and which columns.
#[derive(Debug, Clone, Copy)]
pub struct Biclusters<'a> {
    /// 1 where a bicluster holds a row.
    pub rows: Values<'a>,
    /// 1 where a bicluster holds a column.
    pub columns: Values<'a>,
}

impl<'a> Biclusters<'a> {
    fn indicators(&self, argument: &'static str) -> Result<[Indicator<'a>; 2]> {
        same_size("biclusters", (argument, self.columns.rows()), ("its row indicator", self.rows.rows()))?;
        Ok([Indicator::new(self.rows, argument)?, Indicator::new(self.columns, argument)?])
    }
}

/// One axis of each bicluster of a set.
struct Indicator<'a> {
    values: Values<'a>,
    /// Rows of whole words, if all values are 0 or 1. Other values count as weights.
    bits: Option<Vec<u64>>,
    /// Words in a row.
    width: usize,
}

impl<'a> Indicator<'a> {
    fn new(values: Values<'a>, argument: &'static str) -> Result<Self> {
        values.check_matrix(argument)?;
        values.check_not_empty(argument)?;
        let width = values.columns().div_ceil(WORD);
        let (mut bits, chunk) = (zeros::<u64>(values.rows(), width)?, TASK_VALUES / WORD);
        let are_exact =
            runtime::map(bits.chunks_mut(chunk).enumerate(), Vec::new, |scratch, (task, words)| {
                let (mut done, mut is_exact) = (0, true);
                while done < words.len() {
                    let (row, word) = ((task * chunk + done) / width, (task * chunk + done) % width);
                    let count = (RUN / WORD).min(width - word).min(words.len() - done);
                    let columns = word * WORD..values.columns().min((word + count) * WORD);
                    is_exact &=
                        pack_bits(values.lend(row..row + 1, columns, scratch), &mut words[done..][..count])
                            .is_exact;
                    done += count;
                }
                Ok(is_exact)
            })?;
        if are_exact.contains(&false) {
            return values.largest_magnitude(argument).map(|_| Self { values, bits: None, width });
        }
        Ok(Self { values, bits: Some(bits), width })
    }

    fn words(&self, row: usize) -> Option<&[u64]> {
        self.bits.as_ref().map(|bits| &bits[row * self.width..][..self.width])
    }

    fn size(&self, row: usize, scratch: &mut Vec<f64>) -> Result<f64> {
        if let Some(words) = self.words(row) {
            if (row * words.len()) % TASK_VALUES + words.len() >= TASK_VALUES {
                checkpoint()?;
            }
            return Ok(common_ones(words, words) as f64);
        }
        pieces(0..self.values.columns(), RUN).try_fold(0.0, |sum, columns| {
            checkpoint()?;
            Ok(sum + self.values.lend(row..row + 1, columns, scratch).iter().sum::<f64>())
        })
    }

    /// How much `row` has in common with `other_row` of `other`.
    #[inline(always)]
    fn overlap(
        &self,
        row: usize,
        other: &Self,
        other_row: usize,
        scratch: &mut [Vec<f64>; 2],
    ) -> Result<f64> {
        match (self.words(row), other.words(other_row)) {
            (Some(ours), Some(theirs)) => Ok(common_ones(ours, theirs) as f64),
            _ => self.product(row, other, other_row, scratch),
        }
    }

    fn product(
        &self,
        row: usize,
        other: &Self,
        other_row: usize,
        [ours, theirs]: &mut [Vec<f64>; 2],
    ) -> Result<f64> {
        pieces(0..self.values.columns(), RUN).try_fold(0.0, |sum, columns| {
            checkpoint()?;
            let ours = self.values.lend(row..row + 1, columns.clone(), ours);
            let theirs = other.values.lend(other_row..other_row + 1, columns, theirs);
            Ok(sum + along::sum(along::Term::Product, ours, theirs))
        })
    }
}

fn areas([rows, columns]: &[Indicator<'_>; 2]) -> Result<Vec<f64>> {
    let (mut areas, mut scratch) = (zeros(rows.values.rows(), 1)?, vec![]);
    for (bicluster, area) in areas.iter_mut().enumerate() {
        *area = rows.size(bicluster, &mut scratch)? * columns.size(bicluster, &mut scratch)?;
    }
    Ok(areas)
}

/// The Jaccard similarity of the best one-to-one matching, averaged over the larger set. In [0, 1].
///
/// # Errors
/// Empty or non-finite input, sizes that disagree, or an empty bicluster in both sets.
pub fn consensus_score(a: Biclusters<'_>, b: Biclusters<'_>) -> Result<f64> {
    let (a, b) = (a.indicators("a")?, b.indicators("b")?);
    let width = |set: &[Indicator<'_>; 2], axis: usize| set[axis].values.columns();
    (0..2).try_for_each(|axis| same_size("columns", ("b", width(&b, axis)), ("a", width(&a, axis))))?;
    let (a_areas, b_areas) = (areas(&a)?, areas(&b)?);
    // The similarities, and the solver's copy.
    check_room(a_areas.len().saturating_mul(b_areas.len()), 2 * size_of::<f64>())?;
    let mut similarities = zeros::<f64>(a_areas.len(), b_areas.len())?;
    let chunk = TASK_VALUES.div_ceil((width(&a, 0) + width(&a, 1)) / WORD + 16);
    runtime::for_each(
        similarities.chunks_mut(chunk).enumerate(),
        Default::default,
        |scratch, (task, out)| {
            for (pair, out) in (task * chunk..).zip(out) {
                let (ours, theirs) = (pair / b_areas.len(), pair % b_areas.len());
                let shared = a[0].overlap(ours, &b[0], theirs, scratch)?
                    * a[1].overlap(ours, &b[1], theirs, scratch)?;
                *out = shared / (a_areas[ours] + b_areas[theirs] - shared);
            }
            Ok(())
        },
    )?;
    let shape = (a_areas.len(), b_areas.len());
    consensus_from_similarities(
        ndarray::ArrayView2::from_shape(shape, &similarities).expect("allocated for this shape"),
    )
}

/// [`consensus_score`] from the similarity of each bicluster of one set to each of the other.
///
/// # Errors
/// If the matrix is empty or a similarity is not finite.
pub fn consensus_from_similarities<'a>(similarities: impl Into<Values<'a>>) -> Result<f64> {
    let values = similarities.into();
    values.check_not_empty(SIMILARITY)?;
    let values = if values.rows() > values.columns() { values.transposed() } else { values };
    let (rows, columns) = values.shape();
    let mut gains = zeros::<f64>(rows, columns)?;
    let (scale, chunk) =
        (scale_towards(values.largest_magnitude(SIMILARITY)?, 0), TASK_VALUES.div_ceil(columns));
    runtime::for_each(
        pieces(0..rows, chunk).zip(gains.chunks_mut(chunk * columns)),
        || (),
        |(), (rows, gains)| {
            values.copy_block(rows, 0..columns, gains, columns);
            gains.iter_mut().for_each(|gain| *gain *= scale);
            // The search would not end on a NaN that was written after the check.
            let is_in_range = gains.iter().all(|gain| gain.abs() <= 4.0);
            if is_in_range { Ok(()) } else { Err(Error::input(SIMILARITY, "changed during the call")) }
        },
    )?;
    let matched = best_matching(&gains, columns)?.into_iter().zip(gains.chunks(columns));
    Ok(precise_sum(matched.map(|(column, gains)| gains[column])) / columns as f64 / scale)
}
