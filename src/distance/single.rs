//! Euclidean and angular distances of float32 rows from float32 dot products, where those are accurate.
//!
//! Rows are centred and measured in float64, and only then rounded. Their products are summed in compensated
//! runs of 16, so that 15 roundings of `2 x.y` bound the error at any width. That is within 1e-6 of
//! `|x|^2 + |y|^2 - 2 x.y` unless the rows are close; such pairs are measured again from their differences.

use std::ops::Range;

use ndarray::ArrayViewMut2;

use super::points::room;
use super::sample::spread;
use super::tiled::{Sides, numbered, unscaling};
use super::{Points, Transform};
use crate::numeric::panels::{Line, PANEL, Panels, covering, pack_rows};
use crate::numeric::simd::vectorised;
use crate::numeric::strip::{Square, Strip};
use crate::numeric::tiles::{Norm, Tiler};
use crate::numeric::wide::scale_towards;
use crate::numeric::{along, grown, zeros};
use crate::runtime;
use crate::runtime::chunks::pieces;
use crate::runtime::error::Result;

/// The least share of `|x|^2 + |y|^2` at which a squared distance is accurate.
const TRUSTED_SHARE: f64 = 0.6;
/// Products of smaller rows lose digits to underflow.
const FLOOR: f64 = 1e-22;
/// Rows of each side that give the centre, and tell how many pairs are close.
const SAMPLE: usize = 32;

#[inline(always)]
fn is_close(squared: f64, lengths: f64) -> bool {
    squared < lengths * TRUSTED_SHARE + FLOOR
}

/// Returns false, with nothing written, if float64 tiles would be faster.
pub fn fill(sides: Sides<'_>, norm: Norm, out: ArrayViewMut2<'_, f32>) -> Result<bool> {
    let (rows, columns) = sides.shape();
    if !matches!(norm, Norm::Euclidean | Norm::Squared)
        || sides.x.dims() < 32
        || rows.min(columns) < 8 * SAMPLE
    {
        return Ok(false);
    }
    let scale = Transform::Scale(scale_towards(sides.largest_magnitude()?, 40));
    let sides = if sides.x.transform.is_angular() { sides } else { sides.with(scale) };
    let Some(centre) = centre_if_few_are_close(&sides)? else { return Ok(false) };
    let xs = Centred::new(&sides.x, &centre)?;
    let ys = (!sides.same).then(|| Centred::new(&sides.y, &centre)).transpose()?;
    let factors = unscaling(norm, sides.x.transform);
    let job = Job { sides, xs: &xs, ys: ys.as_ref().unwrap_or(&xs), root: norm == Norm::Euclidean, factors };
    let scratch = || (Tiler::new(Norm::Product), vec![], vec![], [vec![], vec![]]);
    runtime::for_each(sides.blocks(out), scratch, |(tiler, squares, close, rows), mut block| {
        let (columns, mut outcome) = (block.columns.clone(), Ok(()));
        tiler.sweep(
            xs.panels.span(block.rows.clone()),
            job.ys.panels.span(columns.clone()),
            &mut |strip| {
                let squares = grown(squares, covering(&columns).len());
                vectorised!(_ => job.convert(strip, &columns, squares, close));
                outcome =
                    outcome.clone().and_then(|()| job.measure_again(close, columns.start, squares, rows));
                block.write(strip.rows(), columns.clone(), squares);
            },
        )?;
        block.close();
        outcome
    })?;
    Ok(true)
}

fn centre_if_few_are_close(sides: &Sides<'_>) -> Result<Option<Vec<f64>>> {
    let dims = sides.x.dims();
    let mut sample = zeros::<f64>(2 * SAMPLE, dims)?;
    let (mut centre, mut scratch) = (zeros::<f64>(dims, 1)?, vec![]);
    room(&mut scratch, dims)?;
    let xs = spread(sides.shape().0, SAMPLE).map(|row| (&sides.x, row));
    let ys = spread(sides.shape().1, 2 * SAMPLE).skip(SAMPLE).map(|row| (&sides.y, row));
    for (out, (side, row)) in sample.chunks_exact_mut(dims).zip(xs.chain(ys)) {
        out.copy_from_slice(side.lend(row..row + 1, &mut scratch));
        centre.iter_mut().zip(&*out).for_each(|(centre, value)| *centre += value / (2 * SAMPLE) as f64);
    }
    let (mut lengths, mut close) = ([0.0; 2 * SAMPLE], 0);
    along::add_sums(along::Term::Square, &centre, &sample, &mut lengths);
    for (ours, length) in sample.chunks_exact(dims).zip(&lengths[..SAMPLE]) {
        runtime::checkpoint()?;
        let mut squared = [0.0; SAMPLE];
        along::add_sums(along::Term::Square, ours, &sample[SAMPLE * dims..], &mut squared);
        close +=
            (0..SAMPLE).filter(|&other| is_close(squared[other], length + lengths[SAMPLE + other])).count();
    }
    // What measuring a pair again costs, in units of what float32 saves on one.
    let cost = if sides.y.values.is_column_major() { 200 } else { 25 };
    Ok((close * cost <= SAMPLE * SAMPLE).then_some(centre))
}

/// Rows less the centre.
struct Centred {
    panels: Panels<f32>,
    squared_lengths: Vec<Line<f64>>,
}

impl Centred {
    fn new(points: &Points<'_>, centre: &[f64]) -> Result<Self> {
        let ((len, dims), mut panels) = (points.values.shape(), Panels::default());
        panels.reshape(len, dims)?;
        let mut squared_lengths = zeros::<Line<f64>>(len.div_ceil(PANEL), 1)?;
        let tasks = panels.lines_mut().chunks_mut(dims).zip(&mut squared_lengths).zip(pieces(0..len, PANEL));
        runtime::for_each(tasks, Vec::new, |scratch, ((panel, lengths), rows)| {
            let rows = points.gather(&numbered(rows)?, scratch)?;
            along::add_sums(along::Term::Square, centre, rows, &mut lengths.0);
            vectorised!(_ => for row in rows.chunks_exact_mut(dims) {
                for (value, centre) in row.iter_mut().zip(centre) {
                    *value -= centre;
                }
            });
            pack_rows(rows, dims, 1.0, panel);
            Ok(())
        })?;
        Ok(Self { panels, squared_lengths })
    }
}

struct Job<'a> {
    sides: Sides<'a>,
    xs: &'a Centred,
    ys: &'a Centred,
    root: bool,
    factors: [f64; 2],
}

impl Job<'_> {
    #[inline(always)]
    fn distance(root: bool, factors: [f64; 2], squared: f64) -> f32 {
        (if root { squared.sqrt() } else { squared } * factors[0] * factors[1]) as f32
    }

    /// Turns products into distances, and lists the pairs that are too close for that.
    #[inline(always)]
    fn convert(
        &self,
        strip: &Strip<'_, f32>,
        columns: &Range<usize>,
        out: &mut [Square<f32>],
        close: &mut Vec<(usize, usize)>,
    ) {
        let (root, factors) = (self.root, self.factors);
        close.clear();
        for row in strip.rows() {
            let ours = self.xs.squared_lengths[row / PANEL][row % PANEL];
            for (square, panel) in out.iter_mut().zip(covering(columns)) {
                let (theirs, mut squared) =
                    (self.ys.squared_lengths[panel], strip.line(row, panel).widened());
                let mut any_close = 0u64;
                for lane in 0..PANEL {
                    squared[lane] = ours + theirs[lane] - 2.0 * squared[lane];
                    any_close |= u64::from(is_close(squared[lane], ours + theirs[lane]));
                }
                for lane in 0..PANEL {
                    square[row % PANEL][lane] = Self::distance(root, factors, squared[lane]);
                }
                for lane in 0..if any_close == 0 { 0 } else { PANEL.min(columns.end - panel * PANEL) } {
                    // The diagonal and what is below it are written from the other half.
                    let column = panel * PANEL + lane;
                    if is_close(squared[lane], ours + theirs[lane]) && (!self.sides.same || column > row) {
                        close.push((row, column));
                    }
                }
            }
        }
    }

    fn measure_again(
        &self,
        close: &[(usize, usize)],
        first_column: usize,
        out: &mut [Square<f32>],
        [ours, theirs]: &mut [Vec<f64>; 2],
    ) -> Result<()> {
        for pairs in close.chunk_by(|a, b| a.0 == b.0) {
            runtime::checkpoint()?;
            let ours = self.sides.x.gather(&[pairs[0].0 as u32], ours)?;
            for &(row, column) in pairs {
                let squared =
                    along::sum(along::Term::Square, ours, self.sides.y.gather(&[column as u32], theirs)?);
                out[(column - first_column) / PANEL][row % PANEL][column % PANEL] =
                    Self::distance(self.root, self.factors, squared);
            }
        }
        Ok(())
    }
}
