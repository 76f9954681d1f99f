//! One fused, validating pass that sums a formula's terms for each output, whatever the layout.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::input::BLOCK_VALUES;
use crate::input::Targets;
use crate::numeric::real::Real;
use crate::numeric::simd::{LANES, first_lanes, largest_magnitude, load, vectorised};
use crate::numeric::wide::{SAFE_FACTOR, UNDERFLOW_RISK, Wide};
use crate::numeric::{grown, zeros};
use crate::runtime;
use crate::runtime::chunks::{pieces, reduce, task_rows};
use crate::runtime::error::{Error, Result};

/// `N` terms of a true and a predicted value, and how their sums merge.
pub trait Terms<const N: usize>: Sync {
    /// Whether values are taken relative to a row of the data.
    const ANCHORED: bool = false;

    /// The terms; NaN if a value is outside the domain or not finite.
    fn terms<R: Real>(&self, truth: R, predicted: R) -> [R; N];

    /// What to subtract from the true and the predicted values, given those of the anchor row.
    #[inline(always)]
    fn anchor<T: Copy>(&self, row: [T; 2]) -> [T; 2] {
        row
    }

    /// Names the first value outside the domain.
    fn check_domain(&self, _: &Targets<'_>) -> Result<()> {
        Ok(())
    }

    fn merge(sums: &mut TermSums<N>, other: &TermSums<N>) {
        sums.add(other);
    }
}

/// The weighted sums of one output's terms.
#[derive(Debug, Clone, Copy, bytemuck::Zeroable, Serialize, Deserialize)]
#[serde(bound(serialize = "[Wide; N]: Serialize", deserialize = "[Wide; N]: Deserialize<'de>"))]
pub struct TermSums<const N: usize> {
    pub weight: Wide,
    pub anchor: [f64; 2],
    pub terms: [Wide; N],
}

impl<const N: usize> TermSums<N> {
    pub const ZERO: Self = Self { weight: Wide::ZERO, anchor: [0.0; 2], terms: [Wide::ZERO; N] };

    /// Adds sums about the same anchor.
    #[inline]
    pub fn add(&mut self, other: &Self) {
        self.weight += other.weight;
        self.terms.iter_mut().zip(other.terms).for_each(|(sum, other)| *sum += other);
    }
}

/// The sums of each output.
pub fn fold<const N: usize, F: Terms<N>>(formula: &F, data: &Targets<'_>) -> Result<Vec<TermSums<N>>> {
    let (rows, outputs) = data.shape()?;
    let by_column = outputs > 1 && rows >= 256 && data.truth.is_column_major();
    let width = if by_column { 1 } else { outputs.div_ceil(outputs.div_ceil(512)) };
    // Sums about an anchor lose at most the digits of a block's length.
    let block_rows = if width < LANES { 8192 } else { 1024 };
    let chunk = task_rows(rows, width, 0).next_multiple_of(block_rows);
    let merge = |sums: &mut Vec<TermSums<N>>, other: Vec<TermSums<N>>| {
        sums.iter_mut().zip(&other).for_each(|(sums, other)| F::merge(sums, other));
    };
    let strip = |columns: Range<usize>| {
        let task = |rows: Range<usize>| {
            let mut scratch = Scratch::default();
            let mut sums = vec![TermSums::ZERO; columns.len()];
            for (index, rows) in pieces(rows, block_rows).enumerate() {
                Block { formula, data, rows, columns: columns.clone() }.add_to(
                    &mut sums,
                    index == 0,
                    &mut scratch,
                )?;
            }
            Ok(sums)
        };
        reduce(rows, chunk, task, merge)
    };
    if width == outputs {
        return strip(0..outputs);
    }
    // Threads go to the longer axis; the order of addition is the same either way.
    let group = if rows / chunk > outputs / width {
        outputs
    } else {
        task_rows(outputs, rows + 8, 0).next_multiple_of(width)
    };
    let mut all = zeros::<TermSums<N>>(outputs, 1)?;
    runtime::for_each(
        pieces(0..outputs, group).zip(all.chunks_mut(group)),
        Scratch::default,
        |scratch, (columns, out)| {
            for (columns, out) in pieces(columns, width).zip(out.chunks_mut(width)) {
                let mut weight = 0.0;
                let is_ordinary = vectorised!(simd => {
                    fold_ordinary(simd, (formula, data, columns.clone()), scratch, #[inline(always)] |_, _, weights| weight = weights[0])
                });
                if !is_ordinary {
                    out.copy_from_slice(&strip(columns)?);
                    continue;
                }
                for (out, lanes) in out.chunks_mut(LANES).zip(&scratch.lanes) {
                    for (out, lane) in out.iter_mut().zip(0..LANES) {
                        out.weight = Wide::unchecked(weight);
                        out.anchor = [lanes.anchor[0][lane], lanes.anchor[1][lane]];
                        (0..N).for_each(|term| out.terms[term] = Wide::unchecked(lanes.terms[term][lane]));
                    }
                }
            }
            Ok(())
        },
    )?;
    Ok(all)
}

/// Below this many rows, finishing each output on its own would take as long as summing it.
pub const FEW_ROWS: usize = 256;

/// Sums a strip of outputs, and gives `visit` the terms and the weight of eight at a time.
///
/// It does so only for few rows and ordinary sums: those that a formula can square and divide in float64.
/// Otherwise it returns false, and the strip needs [`fold`].
#[inline(always)]
pub fn fold_ordinary<S: Simd, const N: usize, F: Terms<N>>(
    simd: S,
    (formula, data, columns): (&F, &Targets<'_>, Range<usize>),
    scratch: &mut Scratch<N>,
    mut visit: impl FnMut(usize, [f64x8<S>; N], f64x8<S>),
) -> bool {
    let (rows, width) = (data.truth.rows(), columns.len());
    let block = Block { formula, data, rows: 0..rows, columns };
    if !(1..FEW_ROWS).contains(&rows) || block.period() != width {
        return false;
    }
    block.sum(scratch);
    let weight = if data.weights.0.is_some() { scratch.lanes[0].weight[0] } else { rows as f64 };
    let (zero, weights) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, weight));
    let (mut largest, mut least, mut least_nonzero, mut poison) = (zero, zero + 1.0, zero + 1.0, zero);
    for (vector, lanes) in scratch.lanes.iter().enumerate() {
        let mut terms = [zero; N];
        for index in 0..N {
            terms[index] = load(simd, &lanes.terms[index]);
            let size = terms[index].abs();
            (largest, least, poison) = (largest.max(size), least.min(size), size.mul_add(zero, poison));
            least_nonzero = least_nonzero.min(size.simd_eq(0.0).select(least_nonzero, size));
        }
        visit(vector * LANES, terms, weights);
    }
    (1e-20..1e20).contains(&weight.abs())
        && poison.reduce_sum() == 0.0
        && largest.reduce_max() < 1e60
        && least_nonzero.reduce_min() > 1e-60
        && (least.reduce_min() > 0.0 || !block.has_tiny_values())
}

#[derive(Default)]
pub struct Scratch<const N: usize> {
    inputs: [Vec<f64>; 4],
    /// Allocating such aligned memory takes longer than summing a hundred rows.
    lanes: SmallVec<Lanes<N>, LANES>,
}

/// The running sums and the anchors of eight positions of the period.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes<const N: usize> {
    terms: [[f64; LANES]; N],
    weight: [f64; LANES],
    anchor: [[f64; LANES]; 2],
}

/// A period this short keeps its sums in registers.
const SHORT_PERIOD: usize = 2 * LANES;

struct Block<'a, 'b, F> {
    formula: &'a F,
    data: &'a Targets<'b>,
    rows: Range<usize>,
    columns: Range<usize>,
}

impl<F> Block<'_, '_, F> {
    /// Row-major values repeat their outputs with this period, so each lane meets one output only.
    fn period(&self) -> usize {
        match self.columns.len() {
            width @ 64.. => width,
            width => {
                let whole_vectors = width * (LANES >> width.trailing_zeros().min(3));
                whole_vectors.max(SHORT_PERIOD)
            }
        }
    }

    /// The heaviest row: an anchor of little weight could lie any distance from the others.
    fn anchor_row(&self, scratch: &mut Vec<f64>) -> usize {
        let heaviest = self.data.weights.lend(self.rows.clone(), scratch).and_then(|weights| {
            vectorised!(_ => {
                let largest = largest_magnitude(weights);
                weights.iter().position(|weight| 2.0 * weight.abs() >= largest)
            })
        });
        self.rows.start + heaviest.unwrap_or(0)
    }

    /// Leaves the sums in the scratch's lanes.
    fn sum<const N: usize>(&self, scratch: &mut Scratch<N>)
    where
        F: Terms<N>,
    {
        let (data, width, period) = (self.data, self.columns.len(), self.period());
        let [truth, predicted, weights, spread] = &mut scratch.inputs;
        scratch.lanes.clear();
        let zero = Lanes { terms: [[0.0; LANES]; N], weight: [0.0; LANES], anchor: [[0.0; LANES]; 2] };
        scratch.lanes.resize(period.div_ceil(LANES), zero);
        let lanes = scratch.lanes.as_mut_slice();
        if F::ANCHORED && period == width {
            let row = self.anchor_row(weights);
            let truth = data.truth.lend(row..row + 1, self.columns.clone(), truth);
            let predicted = data.predicted.lend(row..row + 1, self.columns.clone(), predicted);
            vectorised!(simd => for (vector, lanes) in lanes.iter_mut().enumerate() {
                let at = vector * LANES;
                let anchor = self.formula.anchor([load(simd, &truth[at..]), load(simd, &predicted[at..])]);
                lanes.anchor = [*anchor[0], *anchor[1]];
            });
        } else if F::ANCHORED {
            let row = self.anchor_row(weights);
            for (output, column) in self.columns.clone().enumerate() {
                let anchor =
                    self.formula.anchor([data.truth.get(row, column), data.predicted.get(row, column)]);
                let mut position = output;
                while position < period {
                    (0..2).for_each(|side| {
                        lanes[position / LANES].anchor[side][position % LANES] = anchor[side]
                    });
                    position += width;
                }
            }
        }
        let borrowed = data.weights.0.is_none() && data.truth.is_plain() && data.predicted.is_plain();
        let values = match width {
            _ if borrowed && width == data.truth.columns() => self.rows.len() * width,
            // A part of one row needs no copy.
            256.. if borrowed => width,
            _ => BLOCK_VALUES,
        };
        for rows in pieces(self.rows.clone(), values.div_ceil(period) * period / width) {
            let truth = data.truth.lend(rows.clone(), self.columns.clone(), truth);
            let predicted = data.predicted.lend(rows.clone(), self.columns.clone(), predicted);
            match data.weights.lend(rows, weights) {
                None => vectorised!(simd => {
                    accumulate::<_, N, F, false>(simd, self.formula, [truth, predicted, truth], period, lanes)
                }),
                Some(weights) => vectorised!(simd => {
                    let weights = if width == 1 { weights } else { repeated(weights, width, spread) };
                    accumulate::<_, N, F, true>(simd, self.formula, [truth, predicted, weights], period, lanes)
                }),
            }
        }
    }

    fn add_to<const N: usize>(
        &self,
        totals: &mut [TermSums<N>],
        is_first: bool,
        scratch: &mut Scratch<N>,
    ) -> Result<()>
    where
        F: Terms<N>,
    {
        self.sum(scratch);
        let (data, width, period, lanes) = (self.data, self.columns.len(), self.period(), &scratch.lanes[..]);
        let mut has_tiny_values = None;
        for (output, total) in totals.iter_mut().enumerate() {
            let (mut terms, mut weight, mut position) = ([0.0; N], 0.0, output);
            while position < period {
                (0..N).for_each(|term| terms[term] += lanes[position / LANES].terms[term][position % LANES]);
                weight += lanes[position / LANES].weight[position % LANES];
                position += width;
            }
            let weight = if data.weights.0.is_some() { weight } else { self.rows.len() as f64 };
            let anchor = [0, 1].map(|side| lanes[output / LANES].anchor[side][output % LANES]);
            let in_range = weight.is_finite()
                && terms.iter().all(|term| term.is_finite())
                && !(terms.iter().any(|term| term.abs() < UNDERFLOW_RISK * weight.abs().max(1.0))
                    && *has_tiny_values.get_or_insert_with(|| self.has_tiny_values()));
            let sums = if in_range {
                TermSums { weight: weight.into(), anchor, terms: terms.map(Wide::from) }
            } else {
                self.wide_sums(self.columns.start + output, anchor)?
            };
            if is_first { *total = sums } else { F::merge(total, &sums) }
        }
        Ok(())
    }

    fn has_tiny_values(&self) -> bool {
        let Targets { truth, predicted, weights } = self.data;
        let all = [(Some(*truth), &self.columns), (Some(*predicted), &self.columns), (weights.0, &(0..1))];
        all.into_iter().any(|(values, columns)| {
            values.is_some_and(|values| {
                values.smallest_magnitude(self.rows.clone(), columns.clone()) < SAFE_FACTOR
            })
        })
    }

    /// The cold path: finds what was wrong with the input, or redoes the sums beyond float64's range.
    #[cold]
    fn wide_sums<const N: usize>(&self, column: usize, anchor: [f64; 2]) -> Result<TermSums<N>>
    where
        F: Terms<N>,
    {
        runtime::checkpoint()?;
        let (data, mut sums) = (self.data, TermSums { anchor, ..TermSums::ZERO });
        for row in self.rows.clone() {
            let values =
                [data.truth.get(row, column), data.predicted.get(row, column), data.weights.get(row)];
            let [truth, predicted, weight] = values.map(Wide::from);
            let terms = self.formula.terms(truth - anchor[0], predicted - anchor[1]);
            if values.iter().any(|value| !value.is_finite()) || terms.iter().any(|term| term.value().is_nan())
            {
                data.check_finite()?;
                self.formula.check_domain(data)?;
                return Err(Error::input("y_pred", format!("gives no defined loss in row {row}")));
            }
            sums.add(&TermSums { weight, anchor, terms: terms.map(|term| term * weight) });
        }
        Ok(sums)
    }
}

/// Each weight `width` times over.
#[inline(always)]
fn repeated<'a>(weights: &[f64], width: usize, scratch: &'a mut Vec<f64>) -> &'a [f64] {
    // Whole vectors are written, and the next row overwrites the excess.
    let out = grown(scratch, weights.len() * width + LANES);
    for (row, &weight) in weights.iter().enumerate() {
        for vector in 0..width.div_ceil(LANES) {
            out[row * width + vector * LANES..][..LANES].fill(weight);
        }
    }
    &out[..weights.len() * width]
}

#[inline(always)]
fn accumulate<S: Simd, const N: usize, F: Terms<N>, const WEIGHTED: bool>(
    simd: S,
    formula: &F,
    [truth, predicted, weights]: [&[f64]; 3],
    period: usize,
    lanes: &mut [Lanes<N>],
) {
    let mut done = 0;
    if period == SHORT_PERIOD {
        let mut registers = [lanes[0], lanes[1]];
        let periods = truth.as_chunks::<SHORT_PERIOD>().0.iter().zip(predicted.as_chunks::<SHORT_PERIOD>().0);
        for ((truth, predicted), weights) in periods.zip(weights.as_chunks::<SHORT_PERIOD>().0) {
            let [first, second] = &mut registers;
            step::<S, N, F, WEIGHTED>(simd, formula, [&truth[..LANES], predicted, weights], first);
            step::<S, N, F, WEIGHTED>(
                simd,
                formula,
                [&truth[LANES..], &predicted[LANES..], &weights[LANES..]],
                second,
            );
        }
        lanes.copy_from_slice(&registers);
        done = truth.len() / SHORT_PERIOD * SHORT_PERIOD;
    } else if N > 2 && period < 64 {
        // Many sums are slow to load and store, so each vector of them takes a run of periods in registers.
        let whole = truth.len() / period * period;
        for run in pieces(0..whole, 16 * period) {
            let [truth, predicted, weights] = [&truth[run.clone()], &predicted[run.clone()], &weights[run]];
            for (vector, lanes) in lanes.iter_mut().enumerate() {
                let (mut registers, mut at) = (*lanes, vector * LANES);
                while at + LANES <= truth.len() {
                    let values =
                        [&truth[at..at + LANES], &predicted[at..at + LANES], &weights[at..at + LANES]];
                    step::<S, N, F, WEIGHTED>(simd, formula, values, &mut registers);
                    at += period;
                }
                *lanes = registers;
            }
        }
        done = whole;
    }
    let periods = truth[done..].chunks(period).zip(predicted[done..].chunks(period));
    for ((truth, predicted), weights) in periods.zip(weights[done..].chunks(period)) {
        let (whole, rest) = truth.as_chunks::<LANES>();
        let vectors = whole.iter().zip(predicted.as_chunks::<LANES>().0).zip(weights.as_chunks::<LANES>().0);
        for (((truth, predicted), weights), lanes) in vectors.zip(lanes.iter_mut()) {
            step::<S, N, F, WEIGHTED>(simd, formula, [truth, predicted, weights], lanes);
        }
        if !rest.is_empty() {
            let done = whole.len() * LANES;
            step::<S, N, F, WEIGHTED>(
                simd,
                formula,
                [rest, &predicted[done..], &weights[done..]],
                &mut lanes[whole.len()],
            );
        }
    }
}

/// Adds the terms of up to eight values.
#[inline(always)]
fn step<S: Simd, const N: usize, F: Terms<N>, const WEIGHTED: bool>(
    simd: S,
    formula: &F,
    [truth, predicted, weights]: [&[f64]; 3],
    lanes: &mut Lanes<N>,
) {
    let (count, mut truth, mut predicted) = (truth.len(), load(simd, truth), load(simd, predicted));
    if F::ANCHORED {
        truth -= load(simd, &lanes.anchor[0]);
        predicted -= load(simd, &lanes.anchor[1]);
    }
    let (terms, weights) = (formula.terms(truth, predicted), load(simd, weights));
    for index in 0..N {
        let mut term = terms[index];
        if count < LANES {
            term = first_lanes(simd, count).select(term, f64x8::splat(simd, 0.0));
        }
        let sum = load(simd, &lanes.terms[index]);
        lanes.terms[index] = *(if WEIGHTED { term.mul_add(weights, sum) } else { term + sum });
    }
    if WEIGHTED {
        lanes.weight = *(load(simd, &lanes.weight) + weights);
    }
}
