//! Six rows of each kind of data, and what every metric must do with them.

use std::fmt::Debug;

use lodestar_metrics::ndarray::{Array2, ArrayView2, aview2, s};
use lodestar_metrics::ranking::Rankings;
use lodestar_metrics::regression::Targets;
use lodestar_metrics::{Accumulator, ClassScores, Error, LabelPairs, Metric, Result};

use crate::numbers::Numbers;

pub const FLAGS: [i32; 6] = [0, 1, 1, 0, 1, 0];
const CLASSES: [i32; 6] = [0, 1, 1, 2, 2, 0];
const WEIGHTS: [f64; 6] = [1.0, 2.0, 0.5, 1.0, 3.0, 2.0];
const TAGS: [[u8; 3]; 6] = [[1, 0, 0], [0, 1, 1], [0, 1, 0], [1, 0, 1], [0, 0, 1], [1, 1, 0]];
const ODDS: [[f64; 3]; 6] = [
    [0.6, 0.3, 0.1],
    [0.2, 0.5, 0.3],
    [0.5, 0.1, 0.4],
    [0.1, 0.2, 0.7],
    [0.3, 0.45, 0.25],
    [0.25, 0.6, 0.15],
];

#[derive(Clone, Copy, PartialEq)]
pub enum Samples {
    Equal,
    Weighted,
}

fn assert_close(metric: &impl Debug, found: Result<impl Numbers>, expected: &[f64]) {
    let found = found.unwrap_or_else(|error| panic!("{metric:?}: {error}")).numbers();
    let is_close = |(a, b): (&f64, &f64)| a == b || (a - b).abs() < 1e-10;
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_close),
        "{metric:?}: {found:?}"
    );
}

/// `parts` are all rows together, and `misfits` have a row too few and a NaN.
fn check<'a, M: Metric<Output: Numbers> + Debug + Clone>(
    metric: M,
    whole: M::Data<'a>,
    parts: [M::Data<'a>; 3],
    misfits: [M::Data<'a>; 2],
    expected: &[f64],
) {
    assert_close(&metric, metric.evaluate(&whole), expected);
    assert!(matches!(metric.evaluate(&misfits[0]), Err(Error::SizeMismatch { .. })), "{metric:?}");
    assert!(matches!(metric.evaluate(&misfits[1]), Err(Error::NotFinite { .. })), "{metric:?}");

    let mut merged = Accumulator::new(metric.clone());
    for part in &parts {
        let mut other = Accumulator::new(metric.clone());
        other.update(part).unwrap();
        merged.merge(Accumulator::from_bytes(metric.clone(), &other.to_bytes()).unwrap()).unwrap();
    }
    assert!(misfits.iter().all(|misfit| merged.update(misfit).is_err()), "{metric:?}");
    assert_close(&metric, merged.compute(), expected);
    assert!(matches!(Accumulator::from_bytes(metric, &merged.to_bytes()[..9]), Err(Error::BadState { .. })));
}

/// Calls [`check`] with `$first` and `$second` as they are, and in parts as column-major views.
macro_rules! check {
    ($data:ident($first:expr, $second:expr), $samples:expr, $metric:expr, $expected:expr) => {{
        let (first, second) = (columns($first), columns($second));
        let (first, holed) = (first.t(), &second * f64::NAN);
        let whole = $data::new($first, $second);
        let whole = if $samples == Samples::Weighted { whole.weighted(&WEIGHTS) } else { whole };
        let parts = [3..6, 0..0, 0..3].map(|rows| {
            let part =
                $data::new(first.slice(s![rows.clone(), ..]), second.t().slice_move(s![rows.clone(), ..]));
            if $samples == Samples::Weighted { part.weighted(&WEIGHTS[rows]) } else { part }
        });
        let misfits = [second.t().slice_move(s![1.., ..]), holed.t()].map(|second| $data::new(first, second));
        check($metric, whole, parts, misfits, $expected)
    }};
}

/// One row for each column of the six samples.
fn columns<'a, T: Copy + Into<f64> + 'a>(values: impl IntoIterator<Item = &'a T>) -> Array2<f64> {
    let values: Vec<f64> = values.into_iter().map(|&value| value.into()).collect();
    ArrayView2::from_shape((6, values.len() / 6), &values).unwrap().t().as_standard_layout().into_owned()
}

pub trait Checked: Metric<Output: Numbers> + Debug + Clone {}
impl<M: Metric<Output: Numbers> + Debug + Clone> Checked for M {}

pub fn reals(samples: Samples, metric: impl for<'a> Checked<Data<'a> = Targets<'a>>, expected: &[f64]) {
    let (truth, predicted) = ([1f32, 2.0, 4.0, 8.0, 3.0, 0.5], vec![1.5, 2.0, 3.0, 6.0, 4.0, 1.0]);
    check!(Targets(&truth, &predicted), samples, metric, expected);
}

pub fn pairs(
    samples: Samples,
    [truth, predicted]: [&[i32]; 2],
    metric: impl for<'a> Checked<Data<'a> = LabelPairs<'a>>,
    expected: &[f64],
) {
    check!(LabelPairs(truth, predicted), samples, metric, expected);
}

pub fn classes(samples: Samples, metric: impl for<'a> Checked<Data<'a> = LabelPairs<'a>>, expected: &[f64]) {
    pairs(samples, [&CLASSES, &[0, 1, 2, 2, 0, 0]], metric, expected);
}

pub fn binary(samples: Samples, metric: impl for<'a> Checked<Data<'a> = ClassScores<'a>>, expected: &[f64]) {
    check!(ClassScores(&FLAGS, &[0.1, 0.8, 0.4, 0.5, 0.9, 0.4]), samples, metric, expected);
}

pub fn odds(metric: impl for<'a> Checked<Data<'a> = ClassScores<'a>>, expected: &[f64]) {
    check!(ClassScores(&CLASSES, aview2(&ODDS)), Samples::Weighted, metric, expected);
}

pub fn ranks(metric: impl for<'a> Checked<Data<'a> = Rankings<'a>>, expected: &[f64]) {
    check!(Rankings(aview2(&TAGS), aview2(&ODDS)), Samples::Weighted, metric, expected);
}
