//! The crate without Python: `cargo run --example quickstart`.

use lodestar_metrics::ndarray::array;
use lodestar_metrics::{Distance, R2, Result, silhouette_report};

fn main() -> Result<()> {
    let points = array![[0.0, 0.0], [0.1, 0.1], [5.0, 5.0], [5.1, 5.2], [5.0, 4.9]];
    println!("{}", silhouette_report(&points, &[0, 0, 1, 1, 1], Distance::Euclidean, None)?);

    // The documented types take flat row-major values and a count.
    let (truth, predicted) = ([0.5, 1.0, -1.0, 1.0, 7.0, -6.0], [0.0, 2.0, -1.0, 2.0, 8.0, -5.0]);
    println!("R2 of each output: {:.4?}", R2::per_output(&truth, &predicted, 2, None, true)?);
    Ok(())
}
