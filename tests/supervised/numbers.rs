//! Any metric's result as a flat list.

use lodestar_metrics::Score;
use lodestar_metrics::agreement::SparseCounts;
use lodestar_metrics::classification::{Counts, Report};
use lodestar_metrics::ndarray::{Dimension, Ix1};

pub trait Numbers {
    fn numbers(self) -> Vec<f64>;
}

macro_rules! numbers {
    ($($output:ty: $value:pat => $numbers:expr,)*) => {$(
        impl Numbers for $output {
            fn numbers(self) -> Vec<f64> {
                let $value = self;
                $numbers
            }
        }
    )*};
}

numbers! {
    f64: value => vec![value],
    (f64, f64): (a, b) => vec![a, b],
    (f64, f64, f64): (a, b, c) => vec![a, b, c],
    Score: score => score.values().to_vec(),
    [[u128; 2]; 2]: pairs => pairs.as_flattened().iter().map(|&count| count as f64).collect(),
    SparseCounts: counts => Counts::Whole(counts.to_dense().unwrap()).numbers(),
    Report: report => report.classes.iter().map(|row| row.scores[2]).collect(),
    (Score, Score, Score, Option<Counts<Ix1>>): (a, b, c, support) =>
        [a.numbers(), b.numbers(), c.numbers(), support.unwrap().numbers()].concat(),
}

impl<const N: usize> Numbers for [Vec<f64>; N] {
    fn numbers(self) -> Vec<f64> {
        self.concat()
    }
}

impl<D: Dimension> Numbers for Counts<D> {
    fn numbers(self) -> Vec<f64> {
        match self {
            Self::Whole(counts) => counts.iter().map(|&count| count as f64).collect(),
            Self::Real(sums) => sums.into_iter().collect(),
        }
    }
}
