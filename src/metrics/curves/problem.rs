//! Binary, multiclass and multilabel data as one matrix of two-class questions.

use std::ops::Range;

use super::ranked::Ranked;
use crate::input::{
    BLOCK_VALUES, ClassScores, Indicator, Label, Matrix, Partition, Values, Weights, class_columns,
    positive_label,
};
use crate::numeric::grown;
use crate::numeric::simd::vectorised;
use crate::runtime::checkpoint;
use crate::runtime::chunks::pieces;
use crate::runtime::error::{Error, Result, same_size};
use crate::statistics::retained::RetainedScores;

/// Which scores belong to positives.
pub enum Truth<'a> {
    /// Those in the column that is given for the row's class.
    Classes(Partition<'a>, Vec<u32>),
    Indicator(Values<'a>),
}

/// Validated data.
pub struct Problem<'a> {
    pub truth: Truth<'a>,
    pub scores: Values<'a>,
    pub weights: Weights<'a>,
}

#[derive(Default)]
pub struct Scratch {
    pub ranked: Ranked,
    values: [Vec<f64>; 4],
    classes: [Vec<u32>; 2],
    positive: Vec<bool>,
}

impl<'a> Problem<'a> {
    pub fn new(data: &ClassScores<'a>, truth: Truth<'a>) -> Result<Self> {
        data.scores.check_not_empty("y_true")?;
        data.scores.largest_magnitude(data.name)?;
        if let Some(weights) = data.weights.0 {
            let (largest, (rows, columns)) = (weights.largest_magnitude(Weights::NAME)?, data.scores.shape());
            Weights::check_total(largest)?;
            // Weights that cancel in the order of the rows may still overflow in that of the scores.
            if (largest * (rows * columns) as f64).is_infinite() {
                let mass: f64 = (0..rows).map(|row| weights.get(row, 0).abs()).sum();
                data.weights.check_sum(mass * columns as f64)?;
            }
        }
        Ok(Self { truth, scores: data.scores, weights: data.weights })
    }

    /// One class against all others.
    pub fn binary(data: &ClassScores<'a>, classes: Partition<'a>, positive: &Label) -> Result<Self> {
        data.scores.check_not_empty("y_true")?;
        data.scores.check_one_column(data.name)?;
        let columns =
            classes.labels().iter().map(|label| if label == positive { 0 } else { u32::MAX }).collect();
        Self::new(data, Truth::Classes(classes, columns))
    }

    /// [`binary`](Self::binary) for `pos_label` or its default.
    pub fn for_label(data: &'a ClassScores<'_>, pos_label: Option<&Label>) -> Result<Self> {
        let classes = data.classes()?;
        let positive = positive_label(pos_label, data.all_classes.unwrap_or(&classes.labels()))?;
        Self::binary(data, classes, &positive)
    }

    /// `None` unless the data is multilabel.
    pub fn multilabel(data: &ClassScores<'a>) -> Result<Option<Self>> {
        let Some(Matrix::Dense(values)) = data.truth.indicator() else { return Ok(None) };
        data.rows()?;
        same_size("columns", (data.name, data.scores.columns()), ("y_true", values.columns()))?;
        Indicator::new(values, "y_true").check()?;
        Self::new(data, Truth::Indicator(values)).map(Some)
    }

    pub fn classes(&self) -> usize {
        match &self.truth {
            Truth::Classes(classes, _) => classes.sizes.len(),
            Truth::Indicator(values) => values.columns(),
        }
    }

    /// Hands `visit` blocks of scores, with whether each is a positive's and the weights of their rows.
    pub fn for_each_block(
        &self,
        rows: Range<usize>,
        columns: Range<usize>,
        scratch: &mut Scratch,
        mut visit: impl FnMut(&mut Ranked, &[f64], &[bool], Option<&[f64]>),
    ) -> Result<()> {
        let ([scores, truth, weights, repeated], width) = (&mut scratch.values, columns.len());
        for (index, rows) in pieces(rows, BLOCK_VALUES.div_ceil(width)).enumerate() {
            if index % 256 == 255 {
                checkpoint()?;
            }
            let positive = grown(&mut scratch.positive, rows.len() * width);
            match &self.truth {
                Truth::Indicator(values) => {
                    let flags = values.lend(rows.clone(), columns.clone(), truth);
                    vectorised!(_ => for (positive, &flag) in positive.iter_mut().zip(flags) {
                        *positive = flag > 0.0;
                    });
                }
                Truth::Classes(classes, own) if width == 1 => {
                    let wanted = own
                        .iter()
                        .position(|&own| own as usize == columns.start)
                        .map_or(u32::MAX, |class| class as u32);
                    let classes = classes.lend(rows.clone(), &mut scratch.classes);
                    vectorised!(_ => mark(classes, wanted, positive));
                }
                Truth::Classes(classes, own) => {
                    positive.fill(false);
                    for (row, &class) in classes.lend(rows.clone(), &mut scratch.classes).iter().enumerate() {
                        positive[row * width + own[class as usize] as usize] = true;
                    }
                }
            }
            let mut weights = self.weights.lend(rows.clone(), weights);
            if let Some(of_rows) = weights.filter(|_| width > 1) {
                let out = grown(repeated, positive.len());
                out.chunks_mut(width).zip(of_rows).for_each(|(out, &weight)| out.fill(weight));
                weights = Some(out);
            }
            visit(&mut scratch.ranked, self.scores.lend(rows, columns.clone(), scores), positive, weights);
        }
        Ok(())
    }

    /// Pools one column, or all of them, over all rows.
    pub fn rank<'b>(&self, columns: Range<usize>, scratch: &'b mut Scratch) -> Result<&'b Ranked> {
        let rows = self.scores.rows();
        let samples = rows.checked_mul(columns.len()).ok_or(Error::OutOfMemory { bytes: u128::MAX })?;
        scratch.ranked.reset(samples, self.weights.0.is_some())?;
        self.for_each_block(0..rows, columns, scratch, Ranked::push)?;
        self.weights.check_sum(scratch.ranked.totals.iter().sum())?;
        scratch.ranked.sort()?;
        Ok(&scratch.ranked)
    }
}

/// Refuses a batch for which [`Problem::for_label`] would fail whatever later batches hold.
pub fn check_binary(
    earlier: &RetainedScores,
    batch: &RetainedScores,
    pos_label: &Option<Label>,
) -> Result<()> {
    let data = batch.view();
    data.scores.check_one_column(data.name)?;
    positive_label(pos_label.as_ref(), &batch.classes_with(earlier)).map(drop)
}

/// Refuses scores that cannot be one column for two classes, or one for each of more, whatever classes follow.
pub fn check_columns_for(classes: &[Label], data: &ClassScores<'_>) -> Result<()> {
    match data.scores.columns() {
        columns if classes.len() > columns.max(2) => {
            class_columns(classes, None, (data.name, columns)).map(drop)
        }
        2 if data.truth.indicator().is_none() => data.scores.check_one_column(data.name),
        _ => Ok(()),
    }
}

#[inline(always)]
fn mark(classes: &[u32], wanted: u32, positive: &mut [bool]) {
    for (positive, &class) in positive.iter_mut().zip(classes) {
        *positive = class == wanted;
    }
}
