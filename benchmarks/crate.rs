//! Times the Rust API at three sizes: `make bench-rust`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use lodestar_metrics::agreement::AdjustedRandScore;
use lodestar_metrics::classification::{Average, F1Score};
use lodestar_metrics::curves::RocAucScore;
use lodestar_metrics::ndarray::Array2;
use lodestar_metrics::probability::LogLoss;
use lodestar_metrics::ranking::{NdcgScore, Rankings};
use lodestar_metrics::regression::{R2Score, Targets};
use lodestar_metrics::*;

const SIZES: [usize; 3] = [100, 10_000, 1_000_000];

struct Data {
    truth: Vec<f64>,
    scores: Vec<f64>,
    flags: Vec<bool>,
    classes: [Vec<i64>; 2],
    matrices: [Array2<f64>; 2],
}

impl Data {
    fn new(rows: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        let [truth, scores] = [(); 2].map(|()| (0..rows).map(|_| random.f64()).collect());
        Self {
            truth,
            scores,
            flags: (0..rows).map(|_| random.bool()).collect(),
            classes: [(); 2].map(|()| (0..rows).map(|_| random.i64(0..4)).collect()),
            matrices: [(); 2].map(|()| Array2::from_shape_simple_fn((rows, 6), || random.f64())),
        }
    }
}

/// Prints the best time of `call` on each of `data`.
fn row<T>(name: &str, data: &[Data], call: impl Fn(&Data) -> Result<T>) {
    print!("| `{name}` |");
    for data in data {
        let (start, mut best) = (Instant::now(), Duration::MAX);
        while start.elapsed() < Duration::from_millis(300) {
            let begun = Instant::now();
            black_box(call(black_box(data))).expect("valid data");
            best = best.min(begun.elapsed());
        }
        print!(" {best:.1?} |");
    }
    println!();
}

fn main() {
    let data = SIZES.map(Data::new);
    println!("| call | 100 rows | 10k | 1M |\n|---|--:|--:|--:|");
    row("R2Score", &data, |data| R2Score::default().evaluate(&Targets::new(&data.truth, &data.scores)));
    row("R2::score", &data, |data| R2::score(&data.truth, &data.scores, 1, None, None, true));
    row("F1Score", &data, |data| {
        F1Score(Average::Macro.into()).evaluate(&LabelPairs::new(&data.classes[0], &data.classes[1]))
    });
    row("AdjustedRandScore", &data, |data| {
        AdjustedRandScore.evaluate(&LabelPairs::new(&data.classes[0], &data.classes[1]))
    });
    row("LogLoss", &data, |data| LogLoss::default().evaluate(&ClassScores::new(&data.flags, &data.scores)));
    row("RocAucScore", &data, |data| {
        RocAucScore::default().evaluate(&ClassScores::new(&data.flags, &data.scores))
    });
    row("NdcgScore", &data, |data| {
        NdcgScore::default().evaluate(&Rankings::new(&data.matrices[0], &data.matrices[1]))
    });
    row("calinski_harabasz_score", &data, |data| {
        calinski_harabasz_score(&data.matrices[0], &data.classes[0])
    });
    row("davies_bouldin_score", &data, |data| davies_bouldin_score(&data.matrices[0], &data.classes[0]));
    row("silhouette_score", &data[..2], |data| {
        silhouette_score(&data.matrices[0], &data.classes[0], Distance::Euclidean)
    });
}
