//! Areas of many slices or resamples of the same scores.

use fearless_simd::{f64x8, prelude::*};

use super::area::Area;
use super::problem::{Problem, Scratch};
use super::ranked::Ranked;
use crate::metrics::metric::Run;
use crate::metrics::score::{Average, Score};
use crate::numeric::simd::{LANES, vectorised};
use crate::numeric::sort::order_by;
use crate::numeric::{joined, reserve, zeros};
use crate::runtime::error::Result;
use crate::runtime::{checkpoint, collect_warnings, map};
use crate::statistics::draws::{BLOCK, Counts, Resamples, VECTORS};

/// One score on the way down from the top.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Step {
    /// Its weight as a negative, and as a positive.
    weights: [f64; 2],
    place: u16,
    /// Whether the area may grow here: it is the last of its tie, which for average precision has a positive.
    closes: bool,
}

/// For each replicate of a block: the negatives and the positives, and the area before it is normalised.
#[derive(Clone, Copy)]
struct Lanes<S: Simd> {
    passed: [[f64x8<S>; VECTORS]; 2],
    last: [[f64x8<S>; VECTORS]; 2],
    area: [f64x8<S>; VECTORS],
}

const WHOLE_ROC: u8 = 0;
const PARTIAL_ROC: u8 = 1;
const PRECISION: u8 = 2;

/// The lanes as plain numbers, between two runs of steps.
type Saved = [[f64; BLOCK]; 5];

#[inline(always)]
fn sweep<S: Simd, const KIND: u8>(
    simd: S,
    steps: &[Step],
    counts: &[Counts],
    limits: &[f64; BLOCK],
    saved: &mut Saved,
) {
    let zero = f64x8::splat(simd, 0.0);
    let mut lanes = Lanes { passed: [[zero; VECTORS]; 2], last: [[zero; VECTORS]; 2], area: [zero; VECTORS] };
    for vector in 0..VECTORS {
        let at = vector * LANES..(vector + 1) * LANES;
        for class in 0..2 {
            lanes.passed[class][vector] = f64x8::from_slice(simd, &saved[class][at.clone()]);
            lanes.last[class][vector] = f64x8::from_slice(simd, &saved[2 + class][at.clone()]);
        }
        lanes.area[vector] = f64x8::from_slice(simd, &saved[4][at]);
    }
    for step in steps {
        let counts = &counts[usize::from(step.place)];
        for vector in 0..VECTORS {
            let counts = counts.vector(simd, vector);
            for class in 0..2 {
                lanes.passed[class][vector] =
                    counts.mul_add(step.weights[class], lanes.passed[class][vector]);
            }
        }
        if !step.closes {
            continue;
        }
        for vector in 0..VECTORS {
            let ([x, y], [last_x, last_y]) = (
                [lanes.passed[0][vector], lanes.passed[1][vector]],
                [lanes.last[0][vector], lanes.last[1][vector]],
            );
            lanes.area[vector] += match KIND {
                WHOLE_ROC => (x - last_x) * (y + last_y),
                PARTIAL_ROC => {
                    let limit = f64x8::from_slice(simd, &limits[vector * LANES..][..LANES]);
                    let inside = x.min(limit) - last_x.min(limit);
                    inside * (last_y + last_y + (y - last_y) * (inside / (x - last_x).max(f64::MIN_POSITIVE)))
                }
                _ => (y - last_y) * (y / (x + y).max(f64::MIN_POSITIVE)),
            };
            (lanes.last[0][vector], lanes.last[1][vector]) = (x, y);
        }
    }
    for vector in 0..VECTORS {
        let at = vector * LANES..(vector + 1) * LANES;
        for class in 0..2 {
            lanes.passed[class][vector].store_slice(&mut saved[class][at.clone()]);
            lanes.last[class][vector].store_slice(&mut saved[2 + class][at.clone()]);
        }
        lanes.area[vector].store_slice(&mut saved[4][at]);
    }
}

impl Area {
    fn steps(
        self,
        problem: &Problem<'_>,
        columns: std::ops::Range<usize>,
        places: &[u16],
    ) -> Result<Vec<Step>> {
        let (mut samples, width) = (Vec::<(f64, Step)>::new(), columns.len());
        reserve(&mut samples, places.len().saturating_mul(width))?;
        problem.for_each_block(
            0..places.len(),
            columns,
            &mut Scratch::default(),
            |_, scores, positive, weights| {
                for (at, (&score, &positive)) in scores.iter().zip(positive).enumerate() {
                    let (weight, place) =
                        (weights.map_or(1.0, |weights| weights[at]), places[samples.len() / width]);
                    let of_positive = weight * f64::from(positive);
                    samples.push((
                        score,
                        Step { weights: [weight - of_positive, of_positive], place, closes: false },
                    ));
                }
            },
        )?;
        let (order, mut steps, mut gains) =
            (order_by(&samples, |sample| -sample.0)?, zeros::<Step>(samples.len(), 1)?, false);
        for (at, out) in steps.iter_mut().enumerate() {
            let (score, step) = samples[order[at] as usize];
            let ends_tie = order.get(at + 1).is_none_or(|&next| samples[next as usize].0 != score);
            gains |= matches!(self, Self::Roc(_)) || step.weights[1] != 0.0;
            (*out, gains) = (Step { closes: ends_tie & gains, ..step }, gains & !ends_tie);
        }
        Ok(steps)
    }

    /// The area of each replicate of a block, with the weight of its positives.
    fn of_block(self, steps: &[Step], counts: &[Counts]) -> Result<[(Option<f64>, f64); BLOCK]> {
        let run = |kind: u8, limits: &[f64; BLOCK]| {
            let mut saved = [[0.0; BLOCK]; 5];
            for steps in steps.chunks(1 << 20) {
                checkpoint()?;
                match kind {
                    WHOLE_ROC => {
                        vectorised!(simd => sweep::<_, WHOLE_ROC>(simd, steps, counts, limits, &mut saved))
                    }
                    PARTIAL_ROC => {
                        vectorised!(simd => sweep::<_, PARTIAL_ROC>(simd, steps, counts, limits, &mut saved))
                    }
                    _ => vectorised!(simd => sweep::<_, PRECISION>(simd, steps, counts, limits, &mut saved)),
                }
            }
            Ok::<Saved, crate::runtime::error::Error>(saved)
        };
        let mut saved = run(if matches!(self, Self::Roc(_)) { WHOLE_ROC } else { PRECISION }, &[0.0; BLOCK])?;
        if let Self::Roc(max_fpr @ ..1.0) = self {
            saved = run(PARTIAL_ROC, &saved[0].map(|negatives| max_fpr * negatives))?;
        }
        let [negatives, positives, .., area] = saved;
        Ok(std::array::from_fn(|lane| {
            (self.normalised(area[lane], [negatives[lane], positives[lane]]), positives[lane])
        }))
    }

    /// The average area of each replicate. `None` for what this sweep does not cover: a mean over samples,
    /// and weights that are negative or whose products might leave float64's range.
    pub fn of_resamples(
        self,
        problem: &Problem<'_>,
        average: Average,
        resamples: Resamples<'_>,
    ) -> Result<Option<Vec<Score>>> {
        let (Resamples { draws, places }, columns) = (resamples, problem.scores.columns());
        let average = if columns == 1 { Average::Micro } else { average };
        if average == Average::Samples
            || !problem.weights.are_ordinary()
            || u32::try_from(places.len() * columns).is_err()
        {
            return Ok(None);
        }
        let parts =
            crate::runtime::chunks::pieces(0..columns, if average == Average::Micro { columns } else { 1 });
        let of_columns = parts.map(|columns| {
            let steps = self.steps(problem, columns, places)?;
            map(0..draws.blocks(), || (), |(), block| self.of_block(&steps, draws.block(block)))
        });
        let areas = of_columns.collect::<Result<Vec<_>>>()?;
        let mut each = vec![];
        let combine = |replicate: usize| {
            each.clear();
            each.extend(areas.iter().map(|blocks| blocks[replicate / BLOCK][replicate % BLOCK]));
            self.combine(&each, average)
        };
        Ok(Some(collect_warnings(|| (0..draws.replicates).map(combine).collect()).0))
    }

    /// The area of each slice of binary data, where it has one. Other data gives nothing.
    pub fn of_slices(self, problem: &Problem<'_>, runs: &[Run<'_>]) -> Result<Vec<Option<f64>>> {
        let (rows, mut scratch, mut weights) = (problem.scores.rows(), vec![], vec![]);
        if problem.scores.columns() > 1 {
            return Ok(vec![]);
        }
        let mut positives = vec![];
        reserve(&mut positives, rows)?;
        problem.for_each_block(0..rows, 0..1, &mut Scratch::default(), |_, _, positive, _| {
            positives.extend_from_slice(positive)
        })?;
        let (scores, weights) =
            (problem.scores.lend_rows(0..rows, &mut scratch), problem.weights.lend(0..rows, &mut weights));
        fn gather<'a, T: Copy>(all: &[T], rows: &[u32], out: &'a mut Vec<T>) -> Result<&'a [T]> {
            out.clear();
            reserve(out, rows.len()).map(|()| out.extend(rows.iter().map(|&row| all[row as usize])))?;
            Ok(out)
        }
        let of_run = |(ranked, own_scores, own_positives, own_weights): &mut (Ranked, _, _, _),
                      &(rows, sizes): &Run<'_>| {
            let (scores, positives) =
                (gather(scores, rows, own_scores)?, gather(&positives, rows, own_positives)?);
            let (weights, mut end) =
                (weights.map(|weights| gather(weights, rows, own_weights)).transpose()?, 0);
            let of_slice = |&size: &u64| {
                let part = end..end + size as usize;
                end = part.end;
                ranked.reset(part.len(), weights.is_some())?;
                ranked.push(
                    &scores[part.clone()],
                    &positives[part.clone()],
                    weights.map(|weights| &weights[part]),
                );
                ranked.sort().and_then(|()| self.of(ranked))
            };
            sizes.iter().map(of_slice).collect::<Result<Vec<_>>>()
        };
        joined(map(runs.iter(), Default::default, of_run)?)
    }
}
